"""How one player's own pieces stand and move together: the option `comets`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Group(NamedTuple):
    cell: int
    size: int


class Move(NamedTuple):
    cell: int
    """Where the group's front came to, from the start to the finish."""
    arrived: int
    rest: list[Group]
    """What is left of the group on the track."""


class OneComet:
    """One group on the track at a time. The next piece goes on the start as soon as there is none."""

    def cells_to_name(self, groups: Sequence[Group], reserve: int) -> tuple[int | None, ...]:
        """What may follow `from` in a claim, the leading group first."""
        return (None,)

    def move(self, group: Group, steps: int, others: Sequence[Group], finish: int) -> Move:
        cell = max(group.cell + steps, 0)
        return Move(finish, group.size, []) if cell >= finish else Move(cell, 0, [Group(cell, group.size)])

    def turn(self, group: Group, finish: int) -> Group:
        return Group(finish - group.cell, group.size) if group.cell else group

    def arrange(self, groups: Iterable[Group], reserve: int) -> tuple[tuple[Group, ...], int]:
        """The groups, the leading one first, and the reserve, once the pieces have settled after a change."""
        groups = tuple(groups)
        return (groups, reserve) if groups or not reserve else ((Group(0, 1),), reserve - 1)


class Stacks(OneComet):
    """The reserve waits on the start, and own pieces that meet become one stack."""

    def cells_to_name(self, groups: Sequence[Group], reserve: int) -> tuple[int | None, ...]:
        cells = tuple(group.cell for group in groups)
        return (*cells, 0) if reserve else cells

    def arrange(self, groups: Iterable[Group], reserve: int) -> tuple[tuple[Group, ...], int]:
        sizes: dict[int, int] = {}
        for cell, size in sorted(groups, reverse=True):
            sizes[cell] = sizes.get(cell, 0) + size
        reserve += sizes.pop(0, 0)
        return tuple(Group(cell, size) for cell, size in sizes.items()), reserve


class Tails(Stacks):
    """Own pieces never share a cell or pass each other, and neighbours are one tail. A group's cell is its head's."""

    def move(self, group: Group, steps: int, others: Sequence[Group], finish: int) -> Move:
        ahead = [other.cell - other.size for other in others if other.cell > group.cell]
        behind = [other.cell + group.size for other in others if other.cell < group.cell]
        head = max([min([group.cell + steps, *ahead]), *behind])
        arrived = min(max(head - finish + 1, 0), group.size)
        rest = [Group(head - arrived, group.size - arrived)] if arrived < group.size else []
        return Move(min(max(head, 0), finish), arrived, rest)

    def turn(self, group: Group, finish: int) -> Group:
        last = group.cell - group.size + 1
        return Group(finish - last, group.size)

    def arrange(self, groups: Iterable[Group], reserve: int) -> tuple[tuple[Group, ...], int]:
        tails: list[Group] = []
        for head, size in sorted(groups, reverse=True):
            on_track = min(size, max(head, 0))
            reserve += size - on_track
            if on_track and tails and tails[-1].cell - tails[-1].size == head:
                tails[-1] = Group(tails[-1].cell, tails[-1].size + on_track)
            elif on_track:
                tails.append(Group(head, on_track))
        return tuple(tails), reserve


COMETS = {"one": OneComet(), "stacks": Stacks(), "tails": Tails()}
