"""Which files of a folder belong to the bot in it. Names are relative to the folder, and written with `/`."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from madang import manifest
from madang.errors import MadangError, quoted
from madang.manifest import Manifest
from madang.words import first_few

MAX_DEPTH = 40

_LITTER = re.compile(
    r"__MACOSX|\.DS_Store|\._.*|Icon\r|Thumbs\.db|[dD]esktop\.ini|.*:Zone\.Identifier"  # File managers.
    r"|.*~|\..*\.sw[a-p]|\.#.*|#.*#|__pycache__|\.ipynb_checkpoints|\.(mypy|pytest|ruff)_cache"  # Editors and tools.
)
_UNWANTED = re.compile(
    r"\.(git|hg|svn|jj|venv|tox|idea|vscode|vs|gradle|madang|env)|node_modules|cmake-build-.*|madang-data"
)
_VENDORED = {"vendor", "node_modules"}
_MARKERS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt")
_OWNERS_OF_TARGET = ("Cargo.toml", "pom.xml")


class ArchiveError(MadangError):
    """A bot's files cannot be packed or unpacked, for a reason that its author can fix."""


class TooLargeError(ArchiveError):
    """A bot's files are over a limit on their size or number."""


@dataclass(frozen=True)
class Filter:
    """Decides which files are left out of an upload.

    `.gitignore` is not used, since it often lists a model's weights.
    """

    exists: Callable[[str], bool]
    settings: Manifest
    also_keep: tuple[str, ...] = ()

    def is_litter(self, name: str) -> bool:
        """Whether `name` is left out without telling the author."""
        *parents, last = name.split("/")
        if last.endswith("~") and _VENDORED.intersection(parents):
            return False
        return bool(_LITTER.fullmatch(last)) and not self._wanted(name)

    def is_unwanted(self, name: str) -> bool:
        """Whether `name` is left out, and its author should be told."""
        *parents, last = name.split("/")
        if _VENDORED.intersection(parents):  # Cargo checks every vendored file against a list.
            return last == ".git"
        if last == "target":
            unwanted = not parents or any(self.exists("/".join([*parents, owner])) for owner in _OWNERS_OF_TARGET)
        else:
            unwanted = bool(_UNWANTED.fullmatch(last)) or any(self.exists(f"{name}/{mark}") for mark in _MARKERS)
        return unwanted and not self._wanted(name)

    def is_kept(self, name: str) -> bool:
        """Whether madang.toml asks for `name`, or for a folder that holds it."""
        return self._wanted(name) or name.startswith(tuple(f"{path}/" for path in self.settings.keep))

    def _wanted(self, name: str) -> bool:
        kept = (*self.settings.keep, *self.also_keep)
        return name.rpartition("/")[2] in kept or any(f"{path}/".startswith(f"{name}/") for path in kept)


@dataclass
class Listing:
    files: dict[str, Path] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def list_folder(folder: Path, most_files: int, also_keep: tuple[str, ...] = (), follow_links: bool = False) -> Listing:
    """A link is listed as what it points to. One that leaves the folder is refused, unless `follow_links`."""
    root = folder.resolve()
    rules = Filter(lambda name: os.path.lexists(root / name), manifest.read(root), also_keep)
    listing = Listing()
    folders = 0

    def walk(here: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
        nonlocal folders
        folders += 1
        if folders > most_files:
            raise too_many_files(most_files)
        if len(above) > MAX_DEPTH:
            raise ArchiveError(f"{quoted(prefix)} is more than {MAX_DEPTH} folders deep. Move it up.")
        for path in sorted(here.iterdir()):
            name = prefix + unicodedata.normalize("NFC", path.name)
            if rules.is_litter(name):
                continue
            if rules.is_unwanted(name):
                listing.left_out.append(name)
                continue
            real = Path(os.path.realpath(path))
            if not follow_links and not real.is_relative_to(root):
                raise link_leaves(name)
            if real.is_dir() and real not in above:
                yield from walk(real, f"{name}/", (*above, real))
            elif real.is_file():
                yield name, real

    try:
        for name, path in walk(root, "", (root,)):
            listing.files[name] = path
            if len(listing.files) > most_files:
                raise too_many_files(most_files)
    except OSError as error:
        raise ArchiveError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return listing


def is_runnable(start: bytes) -> bool:
    """Whether a file that starts so is a script or a program. Run bits do not survive Windows, so this sets them."""
    return start.startswith((b"#!", b"\xef\xbb\xbf#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0"))


def left_out_remark(names: list[str] | tuple[str, ...]) -> str:
    """What to tell the author, or nothing."""
    if not names:
        return ""
    shown = first_few(names, 8)
    needed = next((name for name in names if not name.rpartition("/")[2].startswith(".")), None)
    return f"Left out {shown}." + (f' If the bot needs one, add to madang.toml: keep = ["{needed}"]' if needed else "")


def too_many_files(most: int) -> ArchiveError:
    return TooLargeError(
        f"The bot has more than {most:,} files. Put it in a folder of its own, with only what it needs."
    )


def link_leaves(name: str) -> ArchiveError:
    return ArchiveError(f"{quoted(name)} is a link that leaves the bot's folder. Put a copy in its place.")
