"""A bot as a zip: `pack` on the author's machine, `inspect` on arrival, `unpack` before the build.

Every refusal is a MadangError whose one line is fit for the author. No link is ever written: one that stays in the
folder becomes a copy.
"""

import hashlib
import io
import json
import os
import posixpath
import re
import shutil
import stat
import struct
import subprocess
import sys
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, TypeVar

from madang import manifest
from madang.contents import (
    MAX_DEPTH,
    ArchiveError,
    Filter,
    TooLargeError,
    is_runnable,
    left_out_remark,
    link_leaves,
    list_folder,
    too_many_files,
)
from madang.errors import quoted
from madang.text import encoding_of

__all__ = ["ArchiveError", "Contents", "Limits", "Packed", "inspect", "pack", "unpack"]

MB = 1024 * 1024
_PACKED_HERE = b"madang"  # The comment of a zip whose top level is the bot's own, even if it holds a single folder.
_MAX_PATH_BYTES = 1024
_MAX_NAME_BYTES = 255
_INDEX_BYTES_A_FILE = 1024
_MAX_HOPS = 8
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ARCHIVE = re.compile(r"\.(zip|7z|t[gx]z|tbz2?|tar|(tar\.)?(gz|bz2|xz|zst)|rar|alz|egg|dmg|zipx)$", re.IGNORECASE)
_OTHER_KIND = re.compile(rb"Rar!|\x28\xb5\x2f\xfd|ALZ\x01|EGGA")
_CONVERTED_KIND = re.compile(rb"7z\xbc\xaf|\x1f\x8b|BZh|\xfd7zXZ|.{257}ustar", re.DOTALL)
_SECONDS_TO_CONVERT = 120
# Many tools write names in UTF-8 without saying so, and Windows writes its country's code page. The standard is CP437.
# File names are too short to tell more encodings apart.
_NAME_ENCODINGS = ("utf-8", "cp949", "euc_kr", "cp932", "cp437")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError, OverflowError)

_Source = TypeVar("_Source")
_Opened = tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo], "Contents"]


@dataclass(frozen=True)
class Limits:
    size: int = 100 * MB
    unpacked: int = 500 * MB
    files: int = 10_000


DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Contents:
    files: tuple[str, ...]
    unpacked: int
    left_out: tuple[str, ...]
    names_remark: str = field(default="", kw_only=True)
    """How the file names were read, if they were not UTF-8."""

    @property
    def remark(self) -> str:
        """A line for the author about what was left out and how the names were read, or nothing."""
        return f"{self.names_remark} {left_out_remark(self.left_out)}".strip()


@dataclass(frozen=True)
class Packed(Contents):
    size: int
    sha256: str


def is_archive(path: Path) -> bool:
    """Whether the file is named as an archive, even of a kind that `pack` refuses."""
    return bool(_ARCHIVE.search(path.name)) and path.is_file()


def plain_name(path: Path) -> str:
    """`mybot` for `mybot.tar.gz`, `mybot.py.txt` or `mybot`."""
    name, found = _ARCHIVE.subn("", path.name)
    return name if found else Path(name.removesuffix(".txt")).stem


def pack(source: Path, out: Path, limits: Limits = DEFAULT_LIMITS) -> Packed:
    """Writes a file, a folder or an archive to `out`.

    The same files give the same bytes, whatever their times and modes.
    """
    with _packing(source):
        if is_archive(source):
            with _any_kind_opened(source, out.parent, limits) as (archive, members, contents):
                _write(out, members, archive.open, limits)
            return _packed(out, contents)
        listing = list_folder(source, limits.files) if source.is_dir() else None
        found = listing.files if listing else {source.name: source}
        return pack_files(found, out, limits, listing.left_out if listing else ())


def pack_files(found: Mapping[str, Path], out: Path, limits: Limits, left_out: Sequence[str] = ()) -> Packed:
    """Writes exactly these files, each under its name."""
    with _packing(out):
        files = {checked_name(name): path for name, path in found.items() if path != out.resolve()}
        contents = _contents({name: path.stat().st_size for name, path in files.items()}, list(left_out), limits)
        _write(out, files, lambda path: path.open("rb"), limits)
        return _packed(out, contents)


@contextmanager
def _packing(source: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"Cannot pack {error.filename or source}: {error.strerror}.") from None


def _packed(out: Path, contents: Contents) -> Packed:
    with out.open("rb") as written:
        digest = hashlib.file_digest(written, "sha256").hexdigest()
    return Packed(**vars(contents), size=out.stat().st_size, sha256=digest)


def inspect(path: Path, limits: Limits = DEFAULT_LIMITS) -> Contents:
    """Refuses what `unpack` would, from the zip's index. Only damage inside a file goes unseen."""
    with _opened(path, limits) as (_, _, contents):
        return contents


def unpack(path: Path, folder: Path, limits: Limits = DEFAULT_LIMITS) -> Contents:
    """Writes the bot into a new or empty folder. An OSError, such as a full disk, is this machine's fault."""
    with _opened(path, limits) as (archive, members, contents):
        for name, member in members.items():
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                raise ArchiveError(f"{quoted(name)} differs from another file only in letter case. Rename one.")
            with archive.open(member) as source, target.open("xb") as copy:  # zipfile stops at the stated size.
                start = source.read(8)
                copy.write(start)
                shutil.copyfileobj(source, copy)
            target.chmod(_mode(start))
        return contents


def _mode(start: bytes) -> int:
    return 0o755 if is_runnable(start) else 0o644


def _write(out: Path, files: Mapping[str, _Source], read: Callable[[_Source], IO[bytes]], limits: Limits) -> None:
    with out.open("wb") as raw, zipfile.ZipFile(raw, "w") as archive:
        archive.comment = _PACKED_HERE
        for name in sorted(files):
            with read(files[name]) as source:
                chunk = source.read(MB)
                member = zipfile.ZipInfo(name)
                member.create_system = 3
                member.external_attr = (stat.S_IFREG | _mode(chunk)) << 16
                member.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(member, "w", force_zip64=limits.unpacked > zipfile.ZIP64_LIMIT) as copy:
                    while chunk:
                        copy.write(chunk)
                        _check_size(raw.tell(), limits)
                        chunk = source.read(MB)
    _check_size(out.stat().st_size, limits)


def _megabytes(size: int) -> str:
    return f"{size / MB:,.1f}".removesuffix(".0") + " MB" if size >= MB // 10 else f"{size:,} bytes"


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.size:
        raise TooLargeError(
            f"Zipped, the bot is over the limit of {_megabytes(limits.size)}. Remove its largest files."
        )


def too_large_unpacked(limits: Limits) -> ArchiveError:
    return TooLargeError(
        f"Unpacked, the bot is over the limit of {_megabytes(limits.unpacked)}. Remove its largest files."
    )


def _contents(sizes: Mapping[str, int], left_out: list[str], limits: Limits) -> Contents:
    if not sizes:
        raise ArchiveError(f"The bot has no files. {left_out_remark(left_out)}".strip())
    if len(sizes) > limits.files:
        raise too_many_files(limits.files)
    if (total := sum(sizes.values())) > limits.unpacked:
        largest = max(sizes, key=sizes.__getitem__)
        raise TooLargeError(
            f"Unpacked, the bot is {_megabytes(total)}, over the limit of {_megabytes(limits.unpacked)}."
            f" Its largest file is {quoted(largest)} ({_megabytes(sizes[largest])})."
        )
    return Contents(tuple(sorted(sizes)), total, tuple(left_out))


class _Guarded(io.BufferedReader):
    """A file that refuses very large reads.

    zipfile reads a zip's whole index in one call, before its entries can be counted.
    """

    limits: Limits

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > max(2 * MB, self.limits.files * _INDEX_BYTES_A_FILE):
            raise too_many_files(self.limits.files)
        return super().read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_SET and not 0 <= offset <= self.limits.size:
            raise zipfile.BadZipFile
        return super().seek(offset, whence)


@contextmanager
def _any_kind_opened(path: Path, scratch: Path, limits: Limits) -> Iterator[_Opened]:
    """The kind goes by the content, since people rename archives."""
    _check_size(path.stat().st_size, limits)
    with path.open("rb") as file:
        start = file.read(512)
    is_zip = start.startswith(b"PK")
    if is_zip or (path.suffix.lower() == ".zip" and not (_OTHER_KIND.match(start) or _CONVERTED_KIND.match(start))):
        with _opened(path, limits) as opened:
            yield opened
        return
    if not _CONVERTED_KIND.match(start):
        raise ArchiveError(
            f"{quoted(path.name)} is not a zip, 7z, tar, tar.gz, tar.bz2 or tar.xz archive."
            " Unpack it, and give the bot's folder or a zip of it."
        )
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        _convert(path, zipped := Path(folder, "converted.zip"), limits)
        with _opened(zipped, replace(limits, size=zipped.stat().st_size), converted=True) as opened:
            yield opened


def _convert(path: Path, zipped: Path, limits: Limits) -> None:
    command = [sys.executable, "-P", "-m", "madang.to_zip", str(path), str(zipped), json.dumps(asdict(limits))]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_CONVERT, check=True
        )
    except subprocess.SubprocessError:
        cause = "It is damaged, holds no folder, or takes too much memory or time"
        raise ArchiveError(f"{quoted(path.name)} cannot be read. {cause}. Zip the bot's folder instead.") from None
    problem = json.loads(done.stdout or "{}")
    if "errno" in problem:
        raise OSError(problem["errno"], os.strerror(problem["errno"]))
    if problem:
        raise ArchiveError(problem["refused"])


@contextmanager
def _opened(path: Path, limits: Limits, converted: bool = False) -> Iterator[_Opened]:
    _check_size(path.stat().st_size, limits)
    with _Guarded(io.FileIO(path)) as raw:
        raw.limits = limits
        try:
            with zipfile.ZipFile(raw) as archive:
                names, remark = _written_names(archive, converted)
                members, left_out = _members(archive, names, limits)
                sizes = {name: member.file_size for name, member in members.items()}
                yield archive, members, replace(_contents(sizes, left_out, limits), names_remark=remark)
        except _DAMAGE:
            raise ArchiveError("This is not a zip file, or it is damaged. Zip the bot's folder again.") from None


def _members(
    archive: zipfile.ZipFile, names: Mapping[zipfile.ZipInfo, str], limits: Limits
) -> tuple[dict[str, zipfile.ZipInfo], list[str]]:
    members: dict[str, zipfile.ZipInfo] = {}
    parts = 0
    for member, written in names.items():
        name = checked_name(written)
        if (parts := parts + 1 + name.count("/")) > limits.files * MAX_DEPTH:  # Bounds the work on what is left out.
            raise too_many_files(limits.files)
        if not name or written.endswith(("/", "\\")) or stat.S_ISDIR(member.external_attr >> 16):
            continue
        if members.setdefault(name, member) is not member:
            raise ArchiveError(f"The zip holds {quoted(name)} twice. Zip the bot's folder again.")
    left_out: list[str] = []
    if archive.comment != _PACKED_HERE:
        members, left_out = _tidied(archive, members)
    if len(members) > limits.files:
        raise too_many_files(limits.files)
    members = _without_links(archive, members, limits)
    if clash := members.keys() & {parent for name in members for parent in _parents(name)}:
        raise ArchiveError(f"The zip holds {quoted(min(clash))} both as a file and as a folder. Rename one.")
    for member in members.values():
        _check_readable(member)
    return members, left_out


def _written_names(archive: zipfile.ZipFile, converted: bool) -> tuple[dict[zipfile.ZipInfo, str], str]:
    """Each member's name, and a remark if they are not UTF-8. zipfile has read the unmarked ones as CP437."""
    unmarked = {
        member: member.comment if converted else member.orig_filename.encode("cp437")
        for member in archive.infolist()
        if converted or not member.flag_bits & _UTF8_NAME
    }
    foreign = [name for name in unmarked.values() if not name.isascii()]
    encoding = encoding_of(b"\n".join([*foreign, b""]), _NAME_ENCODINGS) if foreign else "utf-8"
    names = {member: member.orig_filename for member in archive.infolist()}
    names |= {member: name.decode(encoding, "replace") for member, name in unmarked.items()}
    if encoding == "utf-8":
        return names, ""
    return names, (
        f"The archive's file names are not UTF-8, and were read as {encoding},"
        f" such as {quoted(foreign[0].decode(encoding, 'replace'))}. If that is wrong, the bot cannot find those files:"
        " give the folder itself to madang submit, or use only English letters in the names."
    )


def checked_name(written: str) -> str:
    name = unicodedata.normalize("NFC", written).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    # Windows drops a name's last dots and spaces, and takes `C:` anywhere in a joined path for a drive.
    if (parts and name.startswith("/")) or any(re.fullmatch(r"[. ]+|[A-Za-z]:.*", part) for part in parts):
        raise ArchiveError(f"The path {quoted(written)} leaves the bot's folder. Zip the folder from inside it.")
    if re.search("[\x00-\x1f\ud800-\udfff]", name.replace("Icon\r", "")):  # Where macOS keeps a folder's icon.
        raise ArchiveError(f"The file name {quoted(written)} is not plain text. Rename it.")
    too_long = len(name.encode()) > _MAX_PATH_BYTES or any(len(part.encode()) > _MAX_NAME_BYTES for part in parts)
    if too_long or len(parts) > MAX_DEPTH:
        raise ArchiveError(f"The path {quoted(written)} is too long or too deep. Shorten it.")
    return "/".join(parts)


def _parents(name: str) -> list[str]:
    return [name[:at] for at, letter in enumerate(name) if letter == "/"]


def _tidied(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo]
) -> tuple[dict[str, zipfile.ZipInfo], list[str]]:
    """Tidies a user's own zip as `pack` would have packed its folder.

    A node_modules in the zip is taken to be wanted.
    """
    plain = Filter(lambda _: False, manifest.Manifest())
    members = {name: m for name, m in members.items() if not any(map(plain.is_litter, (*_parents(name), name)))}
    while len({name.partition("/")[0] for name in members}) == 1 and all("/" in name for name in members):
        members = {name.partition("/")[2]: member for name, member in members.items()}
    found = min(filter(manifest.is_manifest, members), default=None)
    settings = manifest.parse(_start(archive, members[found], manifest.MAX_BYTES + 1)) if found else plain.settings
    paths = {path for name in members for path in (*_parents(name), name)}
    rules = Filter(paths.__contains__, settings, also_keep=("node_modules",))
    unwanted = set(filter(rules.is_unwanted, paths))
    kept = {name: member for name, member in members.items() if unwanted.isdisjoint((*_parents(name), name))}
    return kept, sorted(path for path in unwanted if unwanted.isdisjoint(_parents(path)))


def _without_links(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], limits: Limits
) -> dict[str, zipfile.ZipInfo]:
    targets = {}
    for name, member in members.items():
        if stat.S_ISLNK(member.external_attr >> 16):
            text = _start(archive, member, _MAX_PATH_BYTES).decode(errors="replace").replace("\\", "/")
            targets[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), text))
            if re.match(r"/|\.\.(/|$)", targets[name]) or re.match("[A-Za-z]:", text):
                raise link_leaves(name)
    files = {name: member for name, member in members.items() if name not in targets}
    inside: dict[str, list[str]] = {}
    for name in files if targets else ():
        for path in (*_parents(name), name):
            inside.setdefault(path, []).append(name)
    copies: dict[str, zipfile.ZipInfo] = {}
    for name, target in targets.items():
        for _ in range(_MAX_HOPS):
            target = targets.get(target, target)
        copies |= {checked_name(name + path[len(target) :]): files[path] for path in inside.get(target, ())}
        if len(copies) > limits.files:
            raise too_many_files(limits.files)
    return copies | files


def _start(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    _check_readable(member)
    with archive.open(member) as file:
        return file.read(size)


def _check_readable(member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED:
        raise ArchiveError("The zip has a password. Zip the bot's folder again without one.")
    # zipfile cannot bound the memory that the other methods use.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ArchiveError("The zip uses an unusual compression. Zip the bot's folder again with Deflate.")
