"""The pieces, and everything that can happen to them. All of it is public, and each change is told as an event."""

import copy
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from madang_games.astro_race.comets import COMETS, Group
from madang_games.astro_race.scoring import SCORINGS
from madang_games.game import History, View
from madang_games.options import Options

SUN_TO_MOON = 14
EXTRA_CELLS = {"short": 0, "long": 2}
"""By the option `track`: a long one starts a cell before the Sun, and ends a cell after the Moon."""
OUT = -1


def finish_cell(options: Options) -> int:
    return int(options.get("length", SUN_TO_MOON)) + EXTRA_CELLS[options["track"]]


class Player(NamedTuple):
    groups: tuple[Group, ...]
    """The leading one first."""
    reserve: int
    arrived: int = 0
    removed: int = 0
    score: int = 0

    @property
    def position(self) -> int:
        return self.groups[0].cell if self.groups else 0 if self.reserve else OUT

    @property
    def racing(self) -> int:
        """Pieces on the track and in reserve."""
        return self.reserve + sum(group.size for group in self.groups)

    def lift(self, cell: int) -> tuple[Group, list[Group], int]:
        """The group on that cell, or else one piece from the reserve; then the other groups and the reserve."""
        others = [group for group in self.groups if group.cell != cell]
        for group in self.groups:
            if group.cell == cell:
                return group, others, self.reserve
        return Group(0, 1), others, self.reserve - 1

    def view(self) -> View:
        return {
            "position": self.position,
            "groups": [{"cell": cell, "size": size} for cell, size in self.groups],
            "reserve": self.reserve,
            "arrived": self.arrived,
            "removed": self.removed,
            "score": self.score,
        }


class Track:
    """Where a method takes a `cell`, None means the seat's leading group, or one piece from the start."""

    def __init__(self, players: int, options: Options, history: History) -> None:
        self.finish = finish_cell(options)
        self.comets = COMETS[options["comets"]]
        self.scoring = SCORINGS[options["scoring"]]
        self.returns = options["penalty"] == "return"
        first = Player(*self.comets.arrange((), int(options["pieces"])))
        self.players = [first] * players
        self.views = [first.view()] * players
        """A view of each of `players`.

        It is built when its player changes, and shared by all observations until the next change.
        """
        self.arrivals = 0
        self.closed = False
        """The last arrival that counts has happened, and nothing moves after it."""
        self._history = history
        self.tell("started", {"finish": self.finish, "players": list(self.views)})

    def copy(self, history: History) -> Self:
        twin = copy.copy(self)
        twin._history, twin.players, twin.views = history, list(self.players), list(self.views)
        return twin

    def tell(self, kind: str, fields: View) -> None:
        self._history.append(({kind: fields}, None))

    def seats_from(self, seat: int) -> list[int]:
        """Every seat, round the table from that one."""
        return [*range(seat, len(self.players)), *range(seat)]

    def still_in(self, seats: Iterable[int]) -> Iterator[int]:
        """Those of the seats that can move. Each is looked at only when its time comes."""
        for seat in seats:
            player = self.players[seat]
            if (player.groups or player.reserve) and not self.closed:
                yield seat

    def holders(self, cell: int) -> dict[int, int]:
        """The size of each seat's group on a cell, if that lies between the start and the finish."""
        return {
            seat: group.size
            for seat, player in enumerate(self.players)
            for group in player.groups
            if group.cell == cell > 0
        }

    def advance(self, seat: int, steps: int, cause: str, cell: int | None = None) -> int:
        """Moves a group, and returns the cell that it came to."""
        player = self.players[seat]
        group, others, reserve = player.lift(player.position if cell is None else cell)
        to_cell, arrived, rest = self.comets.move(group, steps, others, self.finish)
        points = self._count_arrivals(arrived, player) if arrived else 0
        after = self._put(seat, others + rest, reserve, arrived=arrived, points=points)
        move = {"seat": seat, "from_cell": group.cell, "to_cell": to_cell, "size": group.size, "cause": cause}
        self.tell("moved", {**move, "arrived": arrived, "points": points, "player": after})
        return to_cell

    def lose(self, seat: int, cause: str, cell: int | None = None) -> None:
        player = self.players[seat]
        self._lose(seat, cause, *player.lift(player.position if cell is None else cell))

    def lose_from_reserve(self, seat: int, cause: str) -> None:
        player = self.players[seat]
        if player.reserve:
            self._lose(seat, cause, Group(0, 1), player.groups, player.reserve - 1)

    def turn_round(self, seat: int) -> None:
        player = self.players[seat]
        if player.position > 0:
            groups = [self.comets.turn(group, self.finish) for group in player.groups]
            self.tell("turned", {"seat": seat, "player": self._put(seat, groups, player.reserve)})

    def twin(self, seat: int) -> None:
        player = self.players[seat]
        if player.groups and player.reserve:
            (cell, size), *others = player.groups
            added = min(size, player.reserve)
            after = self._put(seat, [Group(cell, size + added), *others], player.reserve - added)
            self.tell("twinned", {"seat": seat, "cell": cell, "added": added, "player": after})

    def revive(self, seat: int) -> None:
        player = self.players[seat]
        if player.removed:
            after = self._put(seat, player.groups, player.reserve + 1, removed=-1)
            self.tell("revived", {"seat": seat, "player": after})

    def credit(self, seat: int) -> None:
        player = self.players[seat]
        points = self._count_arrivals(player.racing, player)
        after = self._put(seat, (), 0, arrived=player.racing, points=points)
        self.tell("credited", {"seat": seat, "size": player.racing, "points": points, "player": after})

    def _lose(self, seat: int, cause: str, group: Group, others: Iterable[Group], reserve: int) -> None:
        returned = group.size if self.returns else 0
        after = self._put(seat, others, reserve + returned, removed=group.size - returned)
        loss = {"seat": seat, "cell": group.cell, "size": group.size, "cause": cause}
        self.tell("lost", {**loss, "returned": self.returns, "player": after})

    def _count_arrivals(self, pieces: int, player: Player) -> int:
        """Returns what they score."""
        first, self.arrivals = self.arrivals + 1, self.arrivals + pieces
        self.closed = self.scoring.last_arrival is not None and self.arrivals >= self.scoring.last_arrival
        return sum(self.scoring.points(arrival, player.removed) for arrival in range(first, first + pieces))

    def _put(
        self, seat: int, groups: Iterable[Group], reserve: int, *, arrived: int = 0, removed: int = 0, points: int = 0
    ) -> View:
        """Sets a seat's groups and reserve, adds to its counts, and returns its new view."""
        old = self.players[seat]
        groups, reserve = self.comets.arrange(groups, reserve)
        new = self.players[seat] = Player(
            groups, reserve, old.arrived + arrived, old.removed + removed, old.score + points
        )
        view = self.views[seat] = new.view()
        return view
