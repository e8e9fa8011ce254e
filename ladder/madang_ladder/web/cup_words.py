"""What pages say of a cup. Templates have this module as `cup_words`."""

from collections.abc import Iterator

from madang.words import count
from madang_ladder.contests.cup_view import CupEntry, CupRound, CupTable, CupView
from madang_ladder.matchmaking.bracket import Source
from madang_ladder.web.words import ordinal


def kind(cup: CupView) -> str:
    return f"{'Double elimination' if cup.double else 'Knockout'} of {count(len(cup.entries), 'bot')}"


def state(cup: CupView) -> str:
    if cup.state == "played":
        revealed = [one for one in cup.rounds if one.revealed]
        return f"Revealed as far as: {revealed[-1].name}" if revealed else "Played, and not revealed yet"
    return {"new": "Not begun", "playing": "In play", "stopped": "Stopped", "over": "Over"}[cup.state]


def points(amount: float) -> str:
    whole, half = divmod(round(2 * amount), 2)
    return f"{whole or ''}½" if half else str(whole)


def table_title(one: CupRound, number: int) -> str:
    return f"{one.name}, table {number}" if len(one.tables) > 1 else one.name


def coming_from(cup: CupView, source: Source, to: CupRound) -> str:
    """Who will take a place that is still empty."""
    earlier = cup.rounds[source.round - 1]
    number_is_enough = earlier.number == to.number - 1 and len(earlier.tables) > 1 and not cup.double
    title = f"table {source.table + 1}" if number_is_enough else table_title(earlier, source.table + 1)
    if earlier.tables[source.table].going_on > 1:
        return f"{ordinal(source.place + 1)} at {title}"
    return f"{'Loser' if source.place else 'Winner'} of {title}"


def series(table: CupTable, brief: bool = False) -> str:
    """How far it is, and anything but points that decided it."""
    played = len(table.matches)
    if table.decided_by == "disqualification":
        return "By a ruling" if brief else "Decided by a disqualification"
    if table.decided_by == "seed":
        return "By seed" if brief else f"Level after {count(played, 'match')}, so the higher seed is ahead"
    if table.order:
        return count(played, "match")
    if played >= table.length:
        return f"Level after {table.length}, so it plays on"
    return f"{played} of " * bool(played) + count(table.length, "match")


def fate(cup: CupView, one: CupRound, number: int, entry: CupEntry) -> str:
    """What a decided table means for one of its entries."""
    table = one.tables[number - 1]
    here = Source(one.number, number - 1, table.order.index(entry))
    for later in cup.rounds[one.number :]:
        if any(place.source == here for its in later.tables for place in its.places):
            return f"{'drops' if later.part == 'losers' and one.part == 'winners' else 'goes on'} to {later.name}"
    return "wins the cup" if entry in table.advancing else "is out"


def way_of(cup: CupView, entry: CupEntry) -> Iterator[tuple[str, str]]:
    """For each series that the entry has played, the round's name and how it went."""
    for one in cup.rounds:
        for table in one.tables:
            if entry not in table.order or table.decided_by == "bye":
                continue
            won = {place.entry: points(place.points) for place in table.places}
            rivals = [other for other in table.order if other != entry]
            if len(rivals) > 1:
                place = ordinal(table.order.index(entry) + 1)
                yield one.name, f"{place} of {len(table.order)}, points: {won[entry]}"
            else:
                score = f", {won[entry]} to {won[rivals[0]]}"
                how = {"seed": f"{score}, by seed", "disqualification": " by a ruling"}.get(table.decided_by, score)
                yield one.name, f"{'beat' if entry in table.advancing else 'lost to'} {rivals[0].bot}{how}"
