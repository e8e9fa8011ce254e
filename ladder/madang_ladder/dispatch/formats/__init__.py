"""The formats of play. To add one, subclass `Round` in a module here, and list its `rounds.kind` in `_BY_KIND`.

A cup is no `Round`, since a round ends with its season.
"""

from sqlalchemy import ColumnElement, Connection, select

from madang_ladder.dispatch.formats.final import Final
from madang_ladder.dispatch.formats.round import CountedRound, EvenRound, Round
from madang_ladder.dispatch.ladder_state import LadderState
from madang_ladder.store.schema import rounds

_BY_KIND: dict[str, type[Round]] = {"final": Final}


def load_rounds(db: Connection, state: LadderState, which: ColumnElement[bool]) -> None:
    """Puts some rows of `rounds` into play, each in its format."""
    for row in db.execute(select(rounds).where(which).order_by(rounds.c.id)).all():
        format_class = _BY_KIND.get(row.kind, CountedRound if row.matches else EvenRound)
        state.queue.formats[row.id] = format_class(db, state, row)
