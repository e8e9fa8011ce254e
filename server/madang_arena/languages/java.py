"""Java, as source or as a jar."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath

from madang_arena.languages.base import Language
from madang_arena.languages.project import Project
from madang_arena.languages.recipe import COMMON_ENV, OUTPUT, Argv, Recipe, here
from madang_arena.languages.toolchain import Toolchain, ask

# The serial collector starts fastest and runs no threads between turns. Before Java 19 the streams' encoding had
# the sun.* names.
_JVM_FLAGS = (
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    *(f"-D{name}.encoding=UTF-8" for name in ("file", "stdout", "stderr", "sun.stdout", "sun.stderr")),
)
_LATE_OPTIMISER = (
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
)
"""Twenty times the usual counts. Code that searches reaches them at once, and code that reads turns never does."""
_JAVAC_FLAGS = ("-encoding", "UTF-8", "-XDstringConcat=inline")
"""Without the last, each `+` of strings makes classes as it first runs, which takes longer than the JVM's own start."""
_ENV = COMMON_ENV | {"LC_ALL": "C.UTF-8"}
"""The JVM takes the encoding of file names from the locale alone."""
_MAIN_CLASS = re.compile(r"""\b(?:mainClass(?:Name)?|Main-Class)(?:\.set)?['"\]]{0,2}[\s=:(>'"]{1,40}([\w.]+)""")
_MAX_MODULES = 50


class Java(Language):
    name, title = "java", "Java"
    file_to_edit = "Bot.java"
    suffixes = (".java",)
    main_pattern = r"\bvoid\s+main\s*\("
    marker_files = ("pom.xml", "build.gradle", "build.gradle.kts")
    runtime = "java"
    tools, toolchain_title = {"java": (), "javac": ()}, "a JDK"
    server_cure = "Install a JDK (apt install default-jdk-headless), with `javac` on the server's PATH."
    too_old_pattern = "class file has wrong version|more recent version of the Java Runtime|a preview feature"

    def recipe(self, project: Project, entry: str) -> Recipe:
        code = project.code(entry)
        package = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
        main = (f"{package[1]}." if package else "") + (_class_with_main(code) or PurePosixPath(entry).stem)
        libraries = [name for name in project.files if re.match(r"(libs?/.*|[^/]*)\.jar$", name)]
        vendored = ["vendor/*"] if (project.folder / "vendor").is_dir() or build_files(project) else []
        classes = f"{OUTPUT}/classes"
        path = os.pathsep.join(
            here(classes, *libraries, *vendored, "src/main/resources", ".", *_of_modules(project, "resources"))
        )
        sources = project.sources(*self.suffixes)
        # Another file with a main is often an old copy. javac itself finds those that the bot really uses.
        others = [name for name in sources if name != entry and not self.has_main(project, name)]
        others = [name for name in others if not name.endswith("module-info.java")]
        root = PurePosixPath(entry).parents[min(main.count("."), entry.count("/"))].as_posix()
        roots = os.pathsep.join(dict.fromkeys(here(root, *_of_modules(project, "java"))))
        flags = (*_JAVAC_FLAGS, "-d", *here(classes), "-cp", path, "-sourcepath", roots)
        build = ("javac", *flags, *here(entry, *others))
        return Recipe("java", ("java", *_JVM_FLAGS, *_LATE_OPTIMISER, "-cp", path, main), (build,), _ENV)

    def stated_entry(self, project: Project) -> str | None:
        mains = {main for name in build_files(project) for main in _MAIN_CLASS.findall(project.text(name))}
        endings = tuple(f"/{main.replace('.', '/')}.java" for main in mains)
        # Not `project.sources`, which takes the generators' own package, org.example, for a folder of examples.
        found = [name for name in project.files if f"/{name}".endswith(endings) and "src/test/" not in name]
        return found[0] if len(found) == 1 else None

    def find_toolchain(self) -> Toolchain:
        home = Path(shutil.which("javac") or "javac").resolve(strict=True).parent.parent
        if not (home / "release").exists():
            settings = ask("java", "-XshowSettings:properties", "-version")
            home = Path(re.findall(r"java\.home = (.*)", settings)[0])
        version = re.findall(r'JAVA_VERSION="(.*)"', (home / "release").read_text())[0]
        return Toolchain(version, home / "bin", (home,))

    def limit_heap(self, command: Argv, heap_mb: int) -> tuple[Argv, dict[str, str]]:
        """Flags are better where they can be given, since the JVM mentions the variable in the bot's log."""
        flags = ("-Xms16m", f"-Xmx{heap_mb}m")
        if command[0] == "java":
            return ("java", *flags, *command[1:]), {}
        return command, {"JAVA_TOOL_OPTIONS": " ".join(flags)}


class Jar(Language):
    name = "jar"

    def can_run(self, project: Project, name: str) -> bool:
        return name.lower().endswith(".jar")

    def recipe(self, project: Project, entry: str) -> Recipe:
        return Recipe("java", ("java", *_JVM_FLAGS, *_LATE_OPTIMISER, "-jar", *here(entry)), env=_ENV)


def build_files(project: Project) -> list[str]:
    """Maven's and Gradle's, of the project and of its modules."""
    return [name for name in project.files if PurePosixPath(name).name in Java.marker_files][:_MAX_MODULES]


def _of_modules(project: Project, kind: str) -> list[str]:
    """The modules' folders of sources or of resources. `gradle init` puts the program in a module, `app`."""
    folders = (f"{name.rpartition('/')[0]}/src/main/{kind}" for name in build_files(project) if "/" in name)
    return [folder for folder in folders if (project.folder / folder).is_dir()]


def _class_with_main(code: str) -> str | None:
    depth, name = 0, None
    for found in re.finditer(r"[{}]|\b(?:class|record|enum|interface)\s+(\w+)|\bvoid\s+main\s*\(", code):
        if found[0] in "{}":
            depth += 1 if found[0] == "{" else -1
        elif not found[1]:
            return name if depth else None
        elif depth == 0:
            name = found[1]
    return None
