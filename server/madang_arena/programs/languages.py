"""Each language's recipe, given the file in which the bot starts."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from madang.errors import UsageError, quoted
from madang_arena.programs.commands import WINDOWS, is_python
from madang_arena.programs.recipe import COMMON_ENV, OUTPUT, PYTHON, Argv, Recipe
from madang_arena.programs.sources import is_script, language_of, read_source, start_of

_EXE = ".exe" if WINDOWS else ""
_LOOKED_AT = 128 * 1024
_BINARY = f"./{OUTPUT}/bot{_EXE}"
_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_C_MAIN = re.compile(r"\b(int|int32_t|auto|void|signed)\s+main\s*\(|^main\s*\(", re.MULTILINE)
_STARTS = {
    "python": re.compile(r"\bmadang\.run\b|^ *run\(|\bstdin\b|\binput\(|__main__|\bopen\(0", re.MULTILINE),
    "javascript": re.compile(r"\bstdin\b|readFileSync\(0"),
    "go": re.compile(r"^func main\(", re.MULTILINE),
    "rust": re.compile(r"\bfn main\s*\("),
    "java": re.compile(r"\bvoid\s+main\s*\("),
    "cpp": _C_MAIN,
    "c": _C_MAIN,
}
_ASIDE = re.compile(
    r"(^|/)(tests?|examples?|bench(es|marks?)?|docs?|build|dist|out)/|(^|/)test_|[_.]test\.|Tests?\.java$"
)
# The serial collector starts fastest and runs no threads between turns. Before Java 19 the streams' encoding had
# the sun.* names.
_JVM_FLAGS = (
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    *(f"-D{name}.encoding=UTF-8" for name in ("file", "stdout", "stderr", "sun.stdout", "sun.stderr")),
)


@dataclass(frozen=True)
class Project:
    folder: Path
    files: tuple[str, ...]

    def text(self, name: str) -> str:
        """Of a large file, only the start and the end: an upload must not be able to make the search long."""
        text = read_source(self.folder / name)
        return text if len(text) <= 2 * _LOOKED_AT else f"{text[:_LOOKED_AT]}\n{text[-_LOOKED_AT:]}"

    def code(self, name: str) -> str:
        """The text without C-style comments and strings."""
        return _COMMENT.sub(" ", self.text(name))

    def sources(self, *languages: str) -> list[str]:
        return [name for name in self.files if language_of(name) in languages and not is_aside(name)]

    def starts_in(self, name: str) -> bool:
        """Whether a program could start in this source file."""
        language = language_of(name) or ""
        if language not in _STARTS:
            return False
        return bool(_STARTS[language].search(self.text(name) if language == "python" else self.code(name)))

    def kind(self, name: str) -> str | None:
        """The key of RECIPES that runs this file."""
        if (language := language_of(name)) and language != "header":
            return language
        if name.lower().endswith(".jar"):
            return "jar"
        if is_script(self.folder / name):
            return "script"
        is_library = re.search(r"\.(so[.\d]*|o|node)$", name)
        return "binary" if start_of(self.folder / name, 4) == b"\x7fELF" and not is_library else None


def is_aside(name: str) -> bool:
    """Whether a file is a test, an example or a product of a build."""
    return bool(_ASIDE.search(name))


def _here(*names: str) -> Argv:
    return tuple(f"./{name}" for name in names)


def _python(project: Project, entry: str) -> Recipe:
    return Recipe("python", (PYTHON, *_here(entry)))


def _javascript(project: Project, entry: str) -> Recipe:
    return Recipe("javascript", ("node", *_here(entry)))


def _go(project: Project, entry: str) -> Recipe:
    package = PurePosixPath(entry).parent
    if "go.mod" in project.files:
        what = _here(package.as_posix())
    else:
        beside = (name for name in project.sources("go") if PurePosixPath(name).parent == package)
        what = _here(entry, *(name for name in beside if name != entry and not project.starts_in(name)))
    return Recipe("go", (_BINARY,), (("go", "build", "-trimpath", "-buildvcs=false", "-o", _BINARY, *what),))


def _rust(project: Project, entry: str) -> Recipe:
    flags = ("--edition=2021", "-Copt-level=3", "--crate-name=bot")
    return Recipe("rust", (_BINARY,), (("rustc", *flags, "-o", _BINARY, *_here(entry)),))


def _java(project: Project, entry: str) -> Recipe:
    code = project.code(entry)
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
    main = (f"{package[1]}." if package else "") + (_class_with_main(code) or PurePosixPath(entry).stem)
    libraries = [name for name in project.files if re.match(r"(libs?/.*|[^/]*)\.jar$", name)]
    vendored = ["vendor/*"] if (project.folder / "vendor").is_dir() else []
    classes = f"{OUTPUT}/classes"
    path = os.pathsep.join(_here(classes, *libraries, *vendored, "src/main/resources", "."))
    # Other files that start a program are old copies as often as not. javac finds those that the bot really uses.
    others = [name for name in project.sources("java") if name != entry and not project.starts_in(name)]
    others = [name for name in others if not name.endswith("module-info.java")]
    root = PurePosixPath(entry).parents[min(main.count("."), entry.count("/"))].as_posix()
    flags = ("-encoding", "UTF-8", "-d", *_here(classes), "-cp", path, "-sourcepath", *_here(root))
    build = ("javac", *flags, *_here(entry, *others))
    return Recipe("java", ("java", *_JVM_FLAGS, "-cp", path, main), (build,), _java_env())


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


def _java_env() -> dict[str, str]:
    """The JVM takes the encoding of file names from the locale alone."""
    return COMMON_ENV | {"LC_ALL": "C.UTF-8"}


def _jar(project: Project, entry: str) -> Recipe:
    return Recipe("java", ("java", *_JVM_FLAGS, "-jar", *_here(entry)), env=_java_env())


def _c_family(project: Project, entry: str) -> Recipe:
    sources = project.sources("c", "cpp")
    included = {
        PurePosixPath(path).name
        for name in {entry, *project.sources("c", "cpp", "header")}
        for path in re.findall(r'#\s*include\s*"([^"\n]+)"', project.text(name))
    }
    others = [name for name in sources if name != entry and PurePosixPath(name).name not in included]
    units = [entry, *(name for name in others if not project.starts_in(name))]
    folders = [name for name in ("include", "src", "vendor", "third_party") if (project.folder / name).is_dir()]
    flags = ("-O2", "-pthread", "-I.", *(f"-I{name}" for name in folders))
    plain = [name for name in units if language_of(name) == "c"]
    if plain == units:
        return Recipe("c", (_BINARY,), (("gcc", *flags, "-o", _BINARY, *_here(*units), "-lm"),))
    objects = {name: f"{OUTPUT}/{index}.o" for index, name in enumerate(plain)}
    steps = [("gcc", *flags, "-c", "-o", *_here(target, name)) for name, target in objects.items()]
    link = ("g++", "-std=gnu++20", *flags, "-o", _BINARY, *_here(*(objects.get(name, name) for name in units)))
    return Recipe("cpp", (_BINARY,), (*steps, link))


def _script(project: Project, entry: str) -> Recipe:
    """Names the interpreter, so that neither a run bit nor the author's own path to it matters."""
    first = project.text(entry).partition("\n")[0]
    words = first[2:].split() if first.startswith("#!") else []
    if words and PurePosixPath(words[0]).name == "env":
        words = [word for word in words[1:] if word != "-S"]
    program, *arguments = words or ["bash"]
    program = PurePosixPath(program).name
    if is_python(program) or re.fullmatch(r"python3\.\d+", program):
        return _python(project, entry)
    return Recipe("script", (program, *arguments, *_here(entry)))


def _binary(project: Project, entry: str) -> Recipe:
    return Recipe("binary", _here(entry))


RECIPES: dict[str, Callable[[Project, str], Recipe]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "jar": _jar,
    "cpp": _c_family,
    "c": _c_family,
    "script": _script,
    "binary": _binary,
}


def _parsed(project: Project, name: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(project.text(name))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} cannot be read: {error}.") from None


def _cargo(project: Project) -> Recipe | None:
    settings = _parsed(project, "Cargo.toml", tomllib.loads)
    try:
        package = settings.get("package", {})
        names = [target["name"] for target in settings.get("bin", [])]
        if "src/main.rs" in project.files and not any(t.get("path") == "src/main.rs" for t in settings.get("bin", [])):
            names = [package["name"]]
        names = names or [PurePosixPath(name).stem for name in project.files if re.match(r"src/bin/[^/]+\.rs$", name)]
        name = package.get("default-run") or (names[0] if len(names) == 1 else "bot" if "bot" in names else None)
    except (AttributeError, KeyError, TypeError):
        name = None
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
        cure = 'build = "cargo build --release" and run = "target/release/NAME"'
        raise UsageError(f"Cargo.toml does not name one program. Write a madang.toml with the lines {cure}")
    build: Argv = ("cargo", "build", "--release", "--bin", name, "--target-dir", f"{OUTPUT}/target")
    # `cargo vendor` only prints the settings that make Cargo use its result.
    if (project.folder / "vendor").is_dir() and not any((project.folder / ".cargo").glob("config*")):
        build += ("--config", 'source.crates-io.replace-with="here"', "--config", 'source.here.directory="vendor"')
    return Recipe("rust", _here(f"{OUTPUT}/target/release/{name}{_EXE}"), (build,))


def _cmake(project: Project) -> Recipe | None:
    text = re.sub("#.*", "", project.text("CMakeLists.txt"))
    if title := re.search(r"\bproject\s*\(\s*([\w.-]+)", text, re.IGNORECASE):
        text = text.replace("${PROJECT_NAME}", title[1])
    names = re.findall(r"\badd_executable\s*\(\s*([\w.-]+)", text, re.IGNORECASE)
    if len(names) != 1 and "bot" not in names:
        return None
    name, out = "bot" if "bot" in names else names[0], f"{OUTPUT}/cmake"
    settings = ("BUILD_TYPE=Release", "RUNTIME_OUTPUT_DIRECTORY_RELEASE=bin", "BUILD_RPATH_USE_ORIGIN=ON")
    configure = ("cmake", "-S", ".", "-B", out, *(f"-DCMAKE_{setting}" for setting in settings))
    build = ("cmake", "--build", out, "--config", "Release", "--target", name)
    return Recipe("cpp", _here(f"{out}/bin/{name}{_EXE}"), (configure, build))


def _npm(project: Project) -> Recipe | None:
    settings = _parsed(project, "package.json", json.loads)
    if not isinstance(settings, dict):
        raise UsageError(f"package.json must hold an object, not {quoted(settings)}.")
    scripts = settings.get("scripts")
    start = re.fullmatch(r"node\s+(\S+)", str(scripts.get("start"))) if isinstance(scripts, dict) else None
    for entry in (start[1] if start else "", str(settings.get("main"))):
        if entry.removeprefix("./") in project.files:
            return _javascript(project, entry.removeprefix("./"))
    return None


PROJECT_FILES: dict[str, Callable[[Project], Recipe | None]] = {
    "Cargo.toml": _cargo,
    "CMakeLists.txt": _cmake,
    "package.json": _npm,
}
"""Files that can say themselves where the bot starts."""
