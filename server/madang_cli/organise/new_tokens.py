"""Hands over new tokens. The server keeps only their hashes, so this process holds the only copy."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from madang import files
from madang.errors import MadangError, UsageError
from madang_cli.common.terminal import note


@contextmanager
def reserved(path: Path | None, size: int) -> Iterator[Callable[[bytes], object]]:
    """Reserves `size` bytes of disk, so that a bad path or a full disk is found before the tokens exist.

    Yields a function that writes the file. The file is deleted again unless that has worked.
    """
    if path is None:
        yield len
        return
    try:
        file = files.create(path, private=True)
    except FileExistsError:
        raise UsageError(f"{path} exists, and may hold tokens that cannot be shown again. Name a new file.") from None
    written = False

    def write(content: bytes) -> None:
        nonlocal written
        with files.naming(path), path.open("r+b") as again:
            again.write(content)
            again.truncate()
            files.sync(again)
        written = True

    try:
        try:
            with file:
                file.write(b"\n" * size)
                files.sync(file)
        except OSError as error:
            raise MadangError(
                f"Cannot write {path}: {error.strerror}. Nothing was imported. Make room, or name another file."
            ) from None
        yield write
    finally:
        if not written:
            path.unlink(missing_ok=True)


@contextmanager
def handing_over(tokens: Mapping[str, str]) -> Iterator[None]:
    """If the block cannot save or print these tokens, by user, they are shown on standard error."""
    try:
        yield
    except (OSError, SystemExit) as error:  # rich exits when its pipe is closed.
        if not tokens:
            raise
        where = getattr(error, "filename", None)
        if not where:  # Or Python would try again at its exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        for name, token in tokens.items():
            note(f"{name} {token}")
        raise MadangError(
            f"Cannot write {where or 'the output'}: {getattr(error, 'strerror', 'Broken pipe')}. "
            "The change was made, so copy the new tokens from the lines above. They are shown only now."
        ) from None
