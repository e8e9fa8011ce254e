"""Tells when a bot has failed so badly that its matches measure the fallback moves and not the bot."""

from madang.errors import MadangError
from madang_arena.referee import Outcome
from madang_games.record import Record

KEEPS_TIMING_OUT = "keeps timing out (speed it up, lower --jobs, or raise --move-ms)"


class BrokenBotError(MadangError):
    """A bot failed, which says nothing about its strength."""

    def __init__(self, text: str, fault: str, outcome: Outcome, seat: int, bot: int) -> None:
        super().__init__(text)
        self.fault, self.outcome, self.seat, self.bot = fault, outcome, seat, bot


def fault_of(record: Record, seat: int) -> str:
    """Words to follow the bot's name. Empty if it made no fault, or was late without forfeiting."""
    entry = record["seats"][seat]
    if entry["strikes"] and any(one["seat"] == seat and one.get("reason") == "illegal" for one in record["decisions"]):
        return "raised an error or made an illegal move"
    if not entry["forfeited"]:
        return ""
    return "crashed or quit" if entry["strikes"] < record["clock"]["strikes"] else KEEPS_TIMING_OUT
