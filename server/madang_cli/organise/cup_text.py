"""Prints cups."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from madang.v1.cups_pb2 import Cup, CupRound, CupTable
from madang.words import count
from madang_cli.common.ladder_text import as_dict
from madang_cli.common.terminal import note, print_json, print_table, say

_NEXT_STEP = {
    "new": "Nothing is played yet. Its staff start it with: madang cup run {name}",
    "playing": "It is in play. {waiting}",
    "stopped": "It is stopped. Its staff let it go on with: madang cup run {name}",
    "played": "All its matches are played. Its staff show the next round with: madang cup reveal {name}",
    "over": "Winner: {winner}",
}


def print_cups(cups: Sequence[Cup], as_json: bool) -> None:
    if as_json:
        print_json([{key: value for key, value in _as_json(cup).items() if key != "rounds"} for cup in cups])
    elif cups:
        rows = [(cup.name, cup.ladder, len(cup.entries), _kind(cup), cup.state, cup.winner) for cup in cups]
        print_table(("Cup", "Ladder", "Entries", "Kind", "State", "Winner"), rows)
    else:
        say("There is no cup yet. An organiser makes one with: madang cup create NAME --ladder LADDER --top 8")


def print_cup(cup: Cup, as_json: bool) -> None:
    if as_json:
        print_json(_as_json(cup))
        return
    say(f"{cup.name}: {_kind(cup)} of {len(cup.entries)} bots, from season {cup.season} of {cup.ladder}", "bold")
    for one in cup.rounds:
        title = _title(one) + " (if needed)" * one.if_needed + " (not revealed)" * (not one.revealed)
        say()
        if rows := [row for at, table in enumerate(one.tables, 1) for row in _rows(cup, at, table)]:
            print_table(("Table", "Seed", "Bot", "Points", "Result", "Series"), rows, title)
        else:
            say(f"{title}: {count(len(one.tables), 'table')}", "dim")
    say()
    say(_NEXT_STEP[cup.state].format(name=cup.name, waiting=cup.waiting, winner=cup.winner).strip(), "bold")
    if cup.url:
        say(cup.url)


def follow_cup(first: Cup, later: Iterable[Cup]) -> Cup:
    """Tells of each round that is decided, and of why the cup waits. Returns the last report."""
    latest, waiting, decided = first, "", _decided(first)
    for latest in later:
        for title in _decided(latest):
            if title not in decided:
                note(f"{title}: decided.")
        if latest.waiting not in ("", waiting):
            note(f"Waiting. {latest.waiting}", "yellow")
        waiting, decided = latest.waiting, _decided(latest)
    return latest


def _as_json(cup: Cup) -> dict[str, Any]:
    return as_dict(cup) | {"winner": cup.winner or None}


def _kind(cup: Cup) -> str:
    return f"{'private ' * cup.private}{'double elimination' if cup.double else 'knockout'}"


def _title(one: CupRound) -> str:
    plain = f"Round {one.number}"
    return plain if one.name == plain else f"{plain}, {one.name}"


def _decided(cup: Cup) -> list[str]:
    return [_title(one) for one in cup.rounds if all(table.advancing for table in one.tables)]


def _rows(cup: Cup, number: int, table: CupTable) -> Iterator[tuple[object, ...]]:
    entries = {entry.bot: entry for entry in cup.entries}
    series = _series(cup, table)
    for at, (bot, points) in enumerate(zip(table.bots, table.points, strict=True)):
        entry = entries[bot]
        name = f"{bot} v{entry.version}" if entry.version else bot
        yield (
            "" if at else number,
            entry.seed,
            name + " (disqualified)" * entry.disqualified,
            f"{points:g}" if table.matches else "",
            _result(cup, table, bot),
            series[at] if at < len(series) else "",
        )


def _result(cup: Cup, table: CupTable, bot: str) -> str:
    if bot not in table.advancing:
        return ""
    if table.decided_by == "bye":
        return "bye"
    verb = "wins" if cup.double or table == cup.rounds[-1].tables[0] else "goes on"
    level = table.decided_by == "seed" and table.points[list(table.bots).index(bot)] == table.points[table.going_on]
    return f"{verb} as the higher seed" if level else verb


def _series(cup: Cup, table: CupTable) -> list[str]:
    """Two lines at most, since a table that plays has two rows at least."""
    played, beside = len(table.matches), f", with {cup.filler}" * bool(table.fillers)
    if table.advancing:
        return [count(played, "match") + beside, f"madang replay {table.deciding_match}"] if played else []
    if played >= table.length:
        return [f"level after {count(table.length, 'match')}, so it plays on"]
    return [f"{played} of " * bool(played) + count(table.length, "match") + beside]
