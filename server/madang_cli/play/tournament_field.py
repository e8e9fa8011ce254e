"""Turns the BOT arguments of `madang tournament` into bots with names."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from madang.errors import MadangError, UsageError
from madang_arena.entrants import LocalBot, bot_name, load_bot
from madang_arena.programs.collection import bots_in
from madang_arena.programs.loader import existing_path
from madang_cli.common.terminal import note
from madang_games import Game

MAX_BOTS = 500

_USUAL_PLAYERS = 4


class Listed(NamedTuple):
    text: str
    label: str
    """What tells it from another bot of the same name."""
    in_folder: bool = False


def list_bots(texts: Sequence[str]) -> list[Listed]:
    listed = []
    for text in texts:
        path = existing_path(text)
        if path and path.is_dir() and (inside := bots_in(path, is_expected=len(texts) == 1)):
            note(f"{text} holds {len(inside)} bots: {', '.join(bot.name for bot in inside)}")
            listed += [Listed(str(bot), f"{path.name}/{bot.name}", in_folder=True) for bot in inside]
        else:
            listed.append(Listed(text, text))
    if len(listed) > MAX_BOTS:
        raise UsageError(f"A tournament takes at most {MAX_BOTS} bots, not {len(listed):,}. For more, run a ladder.")
    return listed


def usual_players(game: Game, bots: int) -> int:
    return max((size for size in game.players if size <= min(bots, _USUAL_PLAYERS)), default=game.players[0])


def load_bots(listed: Sequence[Listed], game: str) -> dict[str, LocalBot]:
    """By name. In a folder of bots, one that cannot be built does not stop the others."""
    loaded = []
    for entry in listed:
        try:
            loaded.append((entry, load_bot(entry.text, game, note)))
        except MadangError as error:
            if not entry.in_folder:
                raise
            note(f"{entry.label} is left out. {error}", "yellow")
    namesakes = Counter(bot_name(bot) for bot in dict(loaded).values())
    named: dict[str, LocalBot] = {}
    for entry, bot in loaded:
        name = first = bot_name(bot) if namesakes[bot_name(bot)] == 1 else entry.label.encode(errors="replace").decode()
        copies = 1
        while name in named:
            name = f"{first} #{(copies := copies + 1)}"
        named[name] = bot
    return named
