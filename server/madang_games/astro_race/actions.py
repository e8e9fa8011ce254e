"""The actions as text."""

from functools import cache, lru_cache
from typing import NamedTuple

from madang_games.astro_race.cards import MARKS, STEPS

BANG = "bang"
PASS = "pass"
ANSWERS = (BANG, PASS)


class Claim(NamedTuple):
    move: int
    cell: int | None = None
    """The group that moves, where the mover has to name one."""
    reveal: bool = False

    def __str__(self) -> str:
        group = "" if self.cell is None else f" from {self.cell}"
        return f"move {self.move}{group}{' reveal' if self.reveal else ''}"


@cache
def read_claim(action: str) -> Claim:
    """For a legal action only."""
    words = action.split()
    return Claim(int(words[1]), int(words[3]) if "from" in words else None, words[-1] == "reveal")


@cache
def positive_moves(step: str) -> tuple[int, ...]:
    return tuple(move for move in _moves(step) if move > 0)


@lru_cache(maxsize=4096)
def claim_actions(step: str, is_number: bool, cells: tuple[int | None, ...]) -> tuple[str, ...]:
    """There are always several, so whether the mover is asked says nothing about its card."""
    if is_number:
        return tuple(str(Claim(move, cell)) for cell in cells for move in _moves(step))
    return tuple(
        str(Claim(move, cell, reveal)) for reveal in (False, True) for cell in cells for move in positive_moves(step)
    )


def _moves(step: str) -> list[int]:
    return sorted({STEPS[step](mark) for mark in MARKS})
