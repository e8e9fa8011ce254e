"""Source files as authors save them, and as toolchains want them: UTF-8, and scripts that Linux can start."""

import os
from collections.abc import Iterator
from pathlib import Path

from madang.contents import is_runnable
from madang.text import decode
from madang_arena.languages import LANGUAGES, language_of
from madang_arena.languages.project import MAX_SOURCE_BYTES, is_script, start_of
from madang_arena.languages.ready_made import Script

_TEXT_FILES = {name for language in LANGUAGES for name in language.text_files}
_DEPENDENCY_FOLDERS = {"vendor", "node_modules", "site-packages"}


def own_files(folder: Path) -> Iterator[str]:
    """The names of what the author wrote: no hidden files, environments, dependencies or links."""
    for here, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _DEPENDENCY_FOLDERS)
        for name in sorted(files):
            path = Path(here, name)
            if not name.startswith(".") and not path.is_symlink() and path.is_file():
                yield path.relative_to(folder).as_posix()


def repaired(path: Path) -> bytes | None:
    """The file's content in the form that its toolchain needs. None if it has that form already."""
    language = language_of(path.name)
    script = isinstance(language, Script) or is_script(path)
    if not (language or script or path.name in _TEXT_FILES) or path.stat().st_size > MAX_SOURCE_BYTES:
        return None
    data = path.read_bytes()
    if script and b"\0" in data and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None  # A launcher with a binary payload, such as a zipapp.
    text = language.text_for_toolchain(data, script) if language else decode(data, errors="replace")
    if text is None:
        return None
    if script or path.name.lower() == "makefile":
        text = text.replace("\r\n", "\n")
    return None if (result := text.encode(errors="replace")) == data else result


def lacks_run_bit(path: Path) -> bool:
    runnable = is_runnable(start_of(path, 8)) or isinstance(language_of(path.name), Script)
    return runnable and not os.access(path, os.X_OK)


def repair(folder: Path) -> list[str]:
    """Repairs a copy of a bot's folder in place. Returns remarks for the build log."""
    remarks = []
    for name in own_files(folder):
        path = folder / name
        if (data := repaired(path)) is not None:
            path.write_bytes(data)
            remarks.append(f"Converted {name} to plain UTF-8{' with LF line ends' if is_script(path) else ''}.")
        if lacks_run_bit(path):
            path.chmod(0o755)
    return remarks + [remark for language in LANGUAGES for remark in language.adapt_copy(folder)]
