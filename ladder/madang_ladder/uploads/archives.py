"""The folder of uploaded zips, each kept once under its SHA-256."""

import os
import re
from contextlib import suppress
from pathlib import Path

from madang_ladder.errors import NotFoundError

INCOMING = "incoming-"


def archive_folder(data: Path) -> Path:
    return data / "archives"


def archive_path(data: Path, digest: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise NotFoundError("An archive is named by its SHA-256, in hex.")
    return archive_folder(data) / f"{digest}.zip"


def keep(draft: Path, target: Path) -> None:
    """Gives a synced file its name for good, before the database points at it."""
    draft.replace(target)
    with suppress(PermissionError):  # Windows opens no folders, and needs no such step.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def clear_drafts(data: Path) -> None:
    """Of uploads that a crash cut short."""
    for draft in archive_folder(data).glob(f"{INCOMING}*"):
        draft.unlink(missing_ok=True)
