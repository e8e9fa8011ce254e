"""Writes the records, notes and logs of local matches."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import orjson

from madang import files
from madang.errors import UsageError
from madang_arena.referee import Outcome
from madang_cli.common.notes_file import notes_line, open_notes


class Outputs:
    def __init__(self, records: Path | None, logs: Path | None, to_stdout: bool) -> None:
        self._file = _open_records(records) if records else None
        self._notes: BinaryIO | None = None
        # Not beside a device or a pipe, such as /dev/stdout.
        self._notes_beside = records if records and records.is_file() and not records.is_symlink() else None
        self._to_stdout = to_stdout
        self._logs = logs
        if logs:
            logs.mkdir(parents=True, exist_ok=True)

    def write(self, outcome: Outcome) -> None:
        line = orjson.dumps(outcome.record, option=orjson.OPT_APPEND_NEWLINE)
        if self._file:
            _add_whole(self._file, line)
        if self._notes_beside and any(outcome.notes):
            self._notes = self._notes or open_notes(self._notes_beside)
            every = {index: note for notes in outcome.notes for index, note in notes.items()}
            _add_whole(self._notes, notes_line(outcome.record, every))
        if self._to_stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        if self._logs:
            for seat, (log, notes) in enumerate(zip(outcome.logs, outcome.notes, strict=True)):
                text = log + "".join(f"[note on decision {index}] {note}\n" for index, note in notes.items())
                if text:
                    path = self._logs / f"{outcome.record['id']}-seat{seat}.log"
                    with files.naming(path):
                        path.write_text(text, encoding="utf-8")

    def close(self) -> None:
        for file in filter(None, (self._file, self._notes)):
            file.close()


def _add_whole(file: BinaryIO, line: bytes) -> None:
    """Half a line, left by a full disk, would spoil the file for later matches."""
    written = 0
    try:
        with files.naming(Path(file.name)):
            while written < len(line):
                written += file.write(line[written:])
    except OSError:
        if written and file.seekable():
            file.truncate(file.tell() - written)
        raise


def _open_records(path: Path) -> BinaryIO:
    """Opens a file of records for appending. A slip such as `--out bot.py` must not spoil that file."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            start = file.read(len(b'{"format"'))
            file.seek(-1, os.SEEK_END)
            if start != b'{"format"' or file.read() != b"\n":
                raise UsageError(f"{path} exists, and is not a file of records to add to. Choose another name.")
    return path.open("ab", buffering=0)
