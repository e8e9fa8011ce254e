"""The steps of a cup's show, and the cup as the audience knows it at each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from madang_ladder.contests.cup_view import CupRound, CupTable, CupView, TablePlace


@dataclass(frozen=True)
class ShowStep:
    kind: Literal["opening", "table", "replay", "result", "champion"]
    round: int = 0
    table: int = 0
    """Both count from 1. They are 0 for the opening and the champion."""


def steps_of(cup: CupView) -> Iterator[ShowStep]:
    """As far as the first table that is not decided, or not revealed. So a step keeps its number as the cup goes on."""
    yield ShowStep("opening")
    for one in cup.rounds:
        for number, table in enumerate(one.tables, 1):
            if table.decided_by == "bye":
                continue
            yield ShowStep("table", one.number, number)
            if not table.order:
                return
            if table.deciding_match:
                yield ShowStep("replay", one.number, number)
            yield ShowStep("result", one.number, number)
    yield ShowStep("champion")


def next_round_at(steps: Sequence[ShowStep], at: int) -> int:
    """The number of the step that begins the round after that of step `at`, or else of the last step."""
    return next((later for later in range(at, len(steps)) if steps[later].round > steps[at].round), len(steps) - 1)


def as_known_at(cup: CupView, step: ShowStep) -> CupView:
    """Without any result that a later step shows. A page that is made from this cannot give one away."""
    if step.kind == "champion":
        return cup
    first_hidden = (step.round, step.table + (step.kind == "result"))
    rounds: list[CupRound] = []

    def unplayed(place: TablePlace) -> TablePlace:
        known = not place.source or rounds[place.source.round - 1].tables[place.source.table].order
        return replace(place, entry=place.entry if known else None, points=0)

    def hidden(table: CupTable) -> CupTable:
        places = [unplayed(place) for place in table.places]
        return replace(table, places=places, matches=(), order=(), decided_by="", deciding_match="")

    for one in cup.rounds:
        # That there is a second final tells who won the first.
        if rounds and rounds[-1].part == "final" and not rounds[-1].decided:
            break
        tables = [
            table if table.decided_by == "bye" or (one.number, number) < first_hidden else hidden(table)
            for number, table in enumerate(one.tables, 1)
        ]
        rounds.append(replace(one, tables=tables, decided=all(table.order for table in tables)))
    return replace(cup, rounds=rounds, winner=None)
