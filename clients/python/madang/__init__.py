"""Write bots for Madang."""

from madang.bot import Answer, Bot
from madang.errors import MadangError
from madang.v1.arena_pb2 import Event, MatchEnd, MatchStart, Turn
from madang.version import __version__

__all__ = ["Answer", "Bot", "Event", "MadangError", "MatchEnd", "MatchStart", "Turn", "__version__"]
