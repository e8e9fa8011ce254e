"""The bots' notes from local matches. Records get shared, so notes lie in a private file beside them."""

import os
from pathlib import Path
from typing import BinaryIO

import orjson
from pydantic import BaseModel, ValidationError

from madang.errors import MadangError
from madang_cli.common.record_files import LONGEST_RECORD
from madang_games.record import Record


class _Line(BaseModel):
    id: str
    notes: dict[int, str]
    """By index in the record's decisions."""


def notes_path(records: Path) -> Path:
    return records.with_name(f"{records.name}.notes")


def open_notes(records: Path) -> BinaryIO:
    """Opens the file of notes for appending."""
    return open(notes_path(records), "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def notes_line(record: Record, notes: dict[int, str]) -> bytes:
    line = {"id": record["id"], "notes": notes}
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS)


def read_notes(records: Path, record: Record, seat: int | None) -> dict[int, str]:
    """Those of one seat, or of all. There are none if the file is missing, or is somebody else's."""
    if not records.name or not os.access(path := notes_path(records), os.R_OK):
        return {}
    its_id = orjson.dumps(record["id"])
    with path.open("rb") as file:
        for number, text in enumerate(iter(lambda: file.readline(LONGEST_RECORD), b""), 1):
            try:
                if its_id in text and (line := _Line.model_validate_json(text)).id == record["id"]:
                    own = (at for at, decision in enumerate(record["decisions"]) if seat in (None, decision["seat"]))
                    return {at: line.notes[at] for at in own if at in line.notes}
            except ValidationError:
                raise MadangError(f"{path}, line {number} is damaged. Delete that line, or pass --no-notes.") from None
    return {}
