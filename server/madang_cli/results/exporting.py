"""Where `madang export` gets its records, and how it writes them."""

import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from madang.errors import MadangError, UsageError, unknown
from madang.words import count
from madang_cli.common.flags import ServerFlags
from madang_cli.common.line_files import replacing
from madang_cli.common.parallel import in_parallel
from madang_cli.common.record_files import checked, read_records
from madang_cli.common.terminal import note, progress
from madang_cli.results.export_work import Exported, export_match, verify_and_export
from madang_games import watchdog
from madang_games.record import Record
from madang_games.registry import find_game

_MAX_REASONS = 5


def is_file(source: str) -> bool:
    """A folder may well bear a ladder's name."""
    return source == "-" or "/" in source or source.lower().endswith((".json", ".jsonl")) or Path(source).is_file()


def from_ladder(
    where: ServerFlags, name: str, bot: str | None, season: str | None, last: int | None
) -> Iterator[Exported]:
    """The server does the work if the game of the newest match is not installed here."""
    from madang.v1.games_pb2 import ExportTurnsRequest  # These are slow to import, and a file needs neither.
    from madang_cli.common.ladder_client import calling, pb

    wanted: dict[str, Any] = {"ladder": name, "season": season or "", "bot": bot or ""}
    with calling(where) as remote:

        def records(newest: int) -> Iterator[Record]:
            for page in remote.ListMatches(pb.ListMatchesRequest(**wanted, last=newest)):
                yield from (checked(orjson.loads(record), f"A match of {name}") for record in page.records)

        if all(_is_installed(record["game"]) for record in list(records(1))):
            yield from in_parallel(partial(export_match, bot), records(last or 0))
            return
        answers = remote.ExportTurns(ExportTurnsRequest(**wanted, last=last or 0))
        for _, (first, *rest) in groupby(answers, lambda part: part.match_id):
            yield Exported(b"".join(part.chunk for part in (first, *rest)), first.skipped)


def _is_installed(game_id: str) -> bool:
    try:
        return bool(find_game(game_id))
    except MadangError:
        return False


def from_file(path: Path, bot: str | None, season: str | None, last: int | None) -> Iterator[Exported]:
    if season is not None:
        raise UsageError("--season is for a ladder. A file of records has no seasons.")
    records = _played_by(bot, read_records(path))
    yield from in_parallel(partial(verify_and_export, bot), deque(records, last) if last else records)


def _played_by(bot: str | None, records: Iterable[tuple[str, Record]]) -> Iterator[tuple[str, Record]]:
    seen: set[str] = set()
    for where, record in records:
        seen |= (names := {seat["bot"].lower() for seat in record["seats"]})
        if bot is None or bot.lower() in names:
            yield where, record
    if bot is not None and bot.lower() not in seen:
        raise unknown("bot", bot, sorted(seen))


def write_rows(exports: Iterable[Exported], out: Path | None) -> None:
    """A match that no longer replays is skipped whole, and counted."""
    watchdog.start()
    matches = turns = 0
    skipped = Counter[str]()
    with (
        replacing(out, b'{"match_id"') if out else nullcontext(sys.stdout.buffer) as file,
        progress("Exporting", None) as show,
    ):
        for lines, why_not in exports:
            if why_not:
                skipped[why_not] += 1
                continue
            file.write(lines)
            matches += 1
            turns += lines.count(b"\n")
            show(matches)
        file.flush()
    note(f"Exported {turns:,} turns of {matches:,} {'match' if matches == 1 else 'matches'}.")
    if skipped:
        note(f"Skipped {count(skipped.total(), 'match')} that cannot be played again:")
    for reason, times in skipped.most_common(_MAX_REASONS):
        note(f"  {times:,}: {reason}")
