"""Exports one match. Each worker process imports this module, so it must stay quick to import."""

from typing import NamedTuple

from madang.errors import MadangError
from madang_games.export import json_lines
from madang_games.record import Record
from madang_games.replay import RecordError, is_damaged


class Exported(NamedTuple):
    """One match's turns as JSON lines, or why it has none."""

    lines: bytes = b""
    skipped: str = ""


def export_match(bot: str | None, record: Record) -> Exported:
    try:
        return Exported(json_lines(record, bot))
    except MadangError as error:
        return Exported(skipped=str(error))


def verify_and_export(bot: str | None, found: tuple[str, Record]) -> Exported:
    """One pass does both. If that fails, the cause decides: a damaged record stops the export, others are skipped."""
    where, record = found
    try:
        return Exported(json_lines(record, bot, verifying=True))
    except MadangError as error:
        if is_damaged(record, error):
            raise RecordError(f"{where}: {error}") from None
        return Exported(skipped=str(error))
