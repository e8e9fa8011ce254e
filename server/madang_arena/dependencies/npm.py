"""npm's packages, and the TypeScript compiler that comes from there."""

import json
import os
import re
from collections.abc import Iterable, Sequence

from madang.errors import MadangError, quoted
from madang_arena.dependencies.base import Fetcher, ToolError, Workshop, has_folder
from madang_arena.dependencies.target import Target
from madang_arena.languages.javascript import package_json, script, typescript_sources
from madang_arena.languages.project import Project
from madang_arena.languages.python import table
from madang_arena.languages.recipe import Recipe

NOT_COMPILED = (
    "A server does not compile TypeScript. Upload the folder with madang submit, which does. Or run npm install and"
    " npx tsc, name the resulting .js file as main in package.json, and zip the folder."
)

_INSTALL = ("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--install-links")
_BUNDLER = "esbuild@0.25"
_BUNDLE = re.compile(r"(.*/)\.([^/]+\.[cm]?ts)\.([cm]js)")
_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}


class NpmPackages(Fetcher):
    language, listed_in, outputs = ("javascript", "typescript"), "package.json", ("node_modules/",)
    missing_pattern = r"Cannot find (?:module|package) '([@\w][^'\n]{0,200})'"
    other_cure = "Or run npm install, and zip the folder with its node_modules."

    def lacking(self, project: Project, recipe: Recipe, target: Target) -> list[str]:
        runs_in_place = target.in_place and not typescript_sources(project)
        if (runs_in_place and (project.folder / "node_modules").is_dir()) or has_folder(project, "node_modules"):
            return []
        return list(table(package_json(project), "dependencies"))

    def inputs(self, project: Project) -> Iterable[str]:
        if re.search(r'"file:|"workspaces"', project.text("package.json")):
            return project.files
        return {"package.json", "package-lock.json", "yarn.lock", ".npmrc"}.intersection(project.files)

    def circumstances(self, recipe: Recipe, target: Target) -> object:
        return target.processor, bool(target.glibc)

    def fetch(self, shop: Workshop) -> list[str]:
        """An install script would build for this machine, so none is run."""
        flags = ["--omit=dev", "--no-bin-links", "--ignore-scripts"]
        if (target := shop.target).is_server:
            cpu = _PROCESSORS.get(target.processor, target.processor)
            flags += ["--os=linux", f"--cpu={cpu}", f"--libc={'glibc' if target.glibc else 'musl'}"]
        shop.run(*_INSTALL, *flags)
        index = shop.folder / "node_modules/.package-lock.json"
        added = []
        for path, about in json.loads(index.read_bytes())["packages"].items():
            name, folder = path.rpartition("node_modules/")[2], shop.folder / path
            if (folder / "binding.gyp").is_file() and not any(folder.rglob("*.node")):
                cure = "Use a package that is plain JavaScript, or that comes with its binaries."
                raise MadangError(f"{quoted(name)} is compiled when it is installed, which a server cannot do. {cure}")
            added.append(f"{name} {about.get('version', '')}".strip())
        return added


class Compiler(Fetcher):
    language, listed_in, outputs = NpmPackages.language, "package.json", ("",)

    def lacking(self, project: Project, recipe: Recipe, target: Target) -> list[str]:
        """What an earlier `npm run build` left may be out of date, so it is built again."""
        if recipe.run[0] != "node" or recipe.build or not typescript_sources(project):
            return []
        return ["TypeScript"] if recipe.language == "typescript" or script(project, "build") else []

    def inputs(self, project: Project) -> Iterable[str]:
        return [name for name in project.files if not re.search(r"^node_modules/|\.tsbuildinfo$", name)]

    def circumstances(self, recipe: Recipe, target: Target) -> object:
        return recipe.run

    def fetch(self, shop: Workshop) -> list[str]:
        entry = next((word for word in shop.recipe.run if word.endswith("js")), shop.recipe.run[-1])
        if bundle := _BUNDLE.fullmatch(entry):
            flags = ("--bundle", "--platform=node", "--packages=external", "--target=node18", "--log-level=error")
            form = f"--format={'esm' if bundle[3] == 'mjs' else 'cjs'}"
            source, out = bundle[1] + bundle[2], f"--outfile={entry}"
            shop.run("npm", "exec", "--yes", "--prefer-offline", "--", _BUNDLER, source, *flags, form, out)
        else:
            _run_build_script(shop, entry)
        return [entry.removeprefix("./")]

    def doing(self, names: Sequence[str], target: Target) -> str:
        return "Compiling the TypeScript..."

    def failure(self, names: Sequence[str], target: Target) -> str:
        return "The TypeScript does not compile. Fix the error above."


def _run_build_script(shop: Workshop, entry: str) -> None:
    """tsc reports type errors as a failure, but writes the program all the same."""
    shop.run(*_INSTALL, "--include=dev", "--no-save")
    if (path := shop.folder / entry).is_file():
        os.utime(path, (0, 0))
    try:
        shop.run("npm", "run", "--silent", "build")
    except ToolError as error:
        if not path.is_file() or not path.stat().st_mtime:
            raise
        shop.say(f"{error}\nThe compiler wrote {entry} in spite of these errors.")
    if not path.is_file():
        raise MadangError(f"npm run build did not make {quoted(entry)}. Name what it makes in the start script.")
