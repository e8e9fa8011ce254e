"""A claimed move that stands, and what happens where it ends on another player: the option `landing`."""

from collections.abc import Callable
from typing import TypeAlias

from madang_games.astro_race.track import Track

Landing: TypeAlias = Callable[[Track, int, int, int], None]
"""Takes the track, the mover, its group's cell and the claimed move."""


def share(track: Track, mover: int, cell: int, move: int) -> None:
    track.advance(mover, move, "claim", cell)


def bump(track: Track, mover: int, cell: int, move: int) -> None:
    if move and track.holders(cell + move).keys() - {mover}:
        track.advance(mover, move + (1 if move > 0 else -1), "bump", cell)
    else:
        track.advance(mover, move, "claim", cell)


def capture(track: Track, mover: int, cell: int, move: int) -> None:
    there, sizes = _land(track, mover, cell, move)
    for seat in sizes:
        if seat != mover:
            track.lose(seat, "capture", there)


def bigger_wins(track: Track, mover: int, cell: int, move: int) -> None:
    there, sizes = _land(track, mover, cell, move)
    for seat, size in sizes.items():
        if size < max(sizes.values()):
            track.lose(seat, "bigger-wins", there)


def _land(track: Track, mover: int, cell: int, move: int) -> tuple[int, dict[int, int]]:
    """Makes the move. Returns where it ends and, if that is a new cell, the stacks there, round from the mover."""
    there = track.advance(mover, move, "claim", cell)
    sizes = track.holders(there) if there != cell else {}
    return there, {seat: sizes[seat] for seat in track.seats_from(mover) if seat in sizes}


LANDINGS: dict[str, Landing] = {"share": share, "bump": bump, "capture": capture, "bigger-wins": bigger_wins}
