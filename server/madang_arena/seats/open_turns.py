"""Numbers one bot's turns, and matches its moves to them."""

from madang_arena.seats.base import Turn
from madang_games.turns import Message, notice_message

_MAX_ID = 2**31 - 1
"""The largest id that fits the plain `int` of every language."""
_MAX_OVERDUE = 1024


class OpenTurns:
    def __init__(self, last_id: int = 0) -> None:
        self._last_id = last_id
        self._open: dict[int, Turn] = {}
        self.overdue: dict[int, None] = {}
        """Ids of turns that closed unanswered, oldest first."""

    def open(self, turn: Turn) -> None:
        turn.id = self._last_id = self._last_id % _MAX_ID + 1
        self._open[turn.id] = turn

    def close(self, turn: Turn) -> None:
        if self._open.pop(turn.id, None):
            self.overdue[turn.id] = None
            if len(self.overdue) > _MAX_OVERDUE:
                del self.overdue[next(iter(self.overdue))]

    def answer(self, turn_id: int, action: str, note: str) -> bool:
        """Hands a move to its turn, or drops a late one. Returns False if no open or overdue turn has that id."""
        if turn := self._open.pop(turn_id, None):
            turn.answer(action, note)
        elif turn_id in self.overdue:
            del self.overdue[turn_id]
        else:
            return False
        return True


def unknown_turn(turn_id: int) -> Message:
    text = f"Turn {turn_id} is not open, so the move was ignored. Answer each turn once, with its own turn_id."
    return notice_message("UNKNOWN_TURN", text, turn_id=turn_id)
