"""C and C++, which a bot may mix, with CMake or as plain files."""

import re
from pathlib import Path, PurePosixPath

from madang_arena.languages.base import Language
from madang_arena.languages.project import Project
from madang_arena.languages.recipe import BINARY, EXE, OUTPUT, Recipe, here
from madang_arena.languages.toolchain import Toolchain, ask, in_prefix

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inl")


class C(Language):
    name, title = "c", "C"
    suffixes: tuple[str, ...] = (".c",)
    companion_suffixes = (".c", *_CPP_SUFFIXES, *_HEADER_SUFFIXES)
    main_pattern = r"(?m)\b(int|int32_t|auto|void|signed)\s+main\s*\(|^main\s*\("
    builds_one_binary = True
    tools, toolchain_title = {"gcc": ("cc", "clang"), "g++": ("c++", "clang++")}, "GCC or Clang"

    def recipe(self, project: Project, entry: str) -> Recipe:
        sources = project.sources(".c", *_CPP_SUFFIXES)
        included = {
            PurePosixPath(path).name
            for name in {entry, *project.sources(*self.companion_suffixes)}
            for path in re.findall(r'#\s*include\s*"([^"\n]+)"', project.text(name))
        }
        others = [name for name in sources if name != entry and PurePosixPath(name).name not in included]
        units = [entry, *(name for name in others if not self.has_main(project, name))]
        folders = [name for name in ("include", "src", "vendor", "third_party") if (project.folder / name).is_dir()]
        flags = ("-O2", "-pthread", "-I.", *(f"-I{name}" for name in folders))
        plain = [name for name in units if name.lower().endswith(".c")]
        if plain == units:
            return Recipe("c", (BINARY,), (("gcc", *flags, "-o", BINARY, *here(*units), "-lm"),))
        objects = {name: f"{OUTPUT}/{index}.o" for index, name in enumerate(plain)}
        steps = [("gcc", *flags, "-c", "-o", *here(target, name)) for name, target in objects.items()]
        link = ("g++", "-std=gnu++20", *flags, "-o", BINARY, *here(*(objects.get(name, name) for name in units)))
        return Recipe("cpp", (BINARY,), (*steps, link))


class Cpp(C):
    name, title, other_names = "cpp", "C++", ("c++",)
    file_to_edit = "bot.cpp"
    suffixes = _CPP_SUFFIXES
    project_file, text_files = "CMakeLists.txt", ("CMakeLists.txt", "Makefile", "makefile")
    server_cure = "Install GCC (apt install g++), with `g++` on the server's PATH."
    too_old_pattern = r"unrecognized command.line option \W{1,3}std="

    def project_recipe(self, project: Project) -> Recipe | None:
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
        return Recipe("cpp", here(f"{out}/bin/{name}{EXE}"), (configure, build))

    def find_toolchain(self) -> Toolchain:
        version = ask("g++", "-dumpfullversion")
        prefix = Path(ask("g++", "-print-libgcc-file-name")).resolve().parents[4]  # PREFIX/lib/gcc/TARGET/VERSION/FILE
        parts = ("bin/*g++*", "bin/*gcc*", "bin/c++", "bin/cc", "lib*/gcc", "lib64", "include", "*-linux-*")
        return in_prefix(f"g++ {version}", prefix, *parts)


class CppHeader(Language):
    name, suffixes, companion_suffixes = "header", _HEADER_SUFFIXES, C.companion_suffixes

    def can_run(self, project: Project, name: str) -> bool:
        return False
