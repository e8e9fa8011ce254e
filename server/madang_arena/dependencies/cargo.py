"""Rust's crates."""

import json
import shutil
import tomllib
from pathlib import Path

from madang_arena.dependencies.base import Fetcher, Workshop, has_folder
from madang_arena.dependencies.target import Target
from madang_arena.languages.project import Project, read_source
from madang_arena.languages.python import table
from madang_arena.languages.recipe import Recipe

_KINDS = ("dependencies", "build-dependencies", "dev-dependencies")
"""Cargo looks for all three, even to build a release."""


class Crates(Fetcher):
    language, listed_in, outputs = ("rust",), "Cargo.toml", ("vendor/", "Cargo.lock", ".cargo/config")
    missing_pattern = r"no matching package named `([\w-]+)` found|failed to get `([\w-]+)` as a dependency"
    other_cure = "Or run cargo vendor before you zip the folder."

    def lacking(self, project: Project, recipe: Recipe, target: Target) -> list[str]:
        if target.in_place or "Cargo.toml" not in project.files or has_folder(project, "vendor"):
            return []  # A local build fetches for itself.
        manifests = [project.parsed(name, tomllib.loads) for name in project.files if Path(name).name == "Cargo.toml"]
        sections = [part for one in manifests for part in (one, *table(one, "target").values())]
        crates = {name: how for part in sections for kind in _KINDS for name, how in table(part, kind).items()}
        return [name for name, how in crates.items() if "path" not in table(how)]

    def circumstances(self, recipe: Recipe, target: Target) -> object:
        return target.processor, bool(target.glibc)

    def fetch(self, shop: Workshop) -> list[str]:
        triple = f"{shop.target.processor}-unknown-linux-{'gnu' if shop.target.glibc else 'musl'}"
        if not shop.target.is_server:
            triple = shop.run("rustc", "-vV").partition("host: ")[2].split()[0]
        sources = shop.run("cargo", "vendor", "--respect-source-config")
        # The author's own sources, such as a mirror, must give way to the vendored one.
        config = min(shop.folder.glob(".cargo/config*"), default=shop.folder / ".cargo/config.toml")
        settings = read_source(config) if config.is_file() else ""
        config.parent.mkdir(exist_ok=True)
        config.write_text(sources if "[source" in settings else f"{settings}\n{sources}", encoding="utf-8")
        graph = json.loads(shop.run("cargo", "metadata", "--format-version=1", "--filter-platform", triple))
        used = {node["id"] for node in graph["resolve"]["nodes"]}
        crates = [crate for crate in graph["packages"] if crate["source"] and crate["id"] in used]
        folders = {Path(crate["manifest_path"]).parent.name for crate in crates}
        for folder in (shop.folder / "vendor").iterdir():
            if folder.name not in folders:
                _empty(folder)
        return [f"{crate['name']} {crate['version']}" for crate in crates]


def _empty(crate: Path) -> None:
    """Empties a crate that is for another system, since it can be huge.

    Cargo still needs its manifest and its checksum.
    """
    manifest, sums = (crate / "Cargo.toml").read_bytes(), json.loads((crate / ".cargo-checksum.json").read_bytes())
    shutil.rmtree(crate)
    (crate / "src").mkdir(parents=True)
    (crate / "src/lib.rs").touch()
    (crate / "Cargo.toml").write_bytes(manifest)
    (crate / ".cargo-checksum.json").write_text(json.dumps(sums | {"files": {}}), encoding="utf-8")
