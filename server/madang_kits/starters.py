"""Starter bots: the kits of clients/*/starter, and the same kits fitted to one game.

A language's folder in templates/ holds the files that take the place of its kit's for a plug-in game.
"""

from pathlib import Path
from typing import NamedTuple

from madang.contents import list_folder
from madang_games import Game, game_ids
from madang_games.registry import EXAMPLE_GAME
from madang_house import default_opponent
from madang_kits import declarations
from madang_kits.folders import Files, fill_in, fill_in_folder
from madang_kits.samples import GameSample, sample_of

LLM = "llm"
LLM_CLOCK = "--move-ms 30000"

_MAX_FILES = 100


class Kit(NamedTuple):
    title: str
    file_to_edit: str
    types: declarations.Types | None = None
    built_in_only: tuple[str, ...] = ()
    """The kit's files that only the built-in games need."""


KITS = {
    "python": Kit("Python", "bot.py"),
    "go": Kit("Go", "bot.go", declarations.GO),
    "rust": Kit("Rust", "src/bot.rs", declarations.RUST),
    "java": Kit("Java", "Bot.java", declarations.JAVA, ("AstroRace.java", "NoThanks.java")),
    "javascript": Kit("JavaScript", "bot.js"),
    "cpp": Kit("C++", "bot.cpp", declarations.CPP),
}


def starter(language: str, game: Game | None = None) -> Files:
    """Without a game, the bot plays both built-in ones."""
    kit = KITS[language]
    files = {name: path.read_bytes() for name, path in list_folder(_folder_of(language), _MAX_FILES).files.items()}
    if game is None:
        others = [other for other in game_ids() if other != EXAMPLE_GAME]
        return files | {"README.md": fill_in("both-games.md", {"kit": kit, "game": EXAMPLE_GAME, "others": others})}
    sample = sample_of(game.id)
    values = {"kit": kit, "language": language, "game": game, "sample": sample, "match": match_command(game, ".")}
    if game.proto_field == "custom":
        structs = declarations.declare(sample.shape, kit.types) if kit.types else []
        files = {name: content for name, content in files.items() if name not in kit.built_in_only}
        files |= fill_in_folder(language, values | {"structs": structs, "noted": _field_to_note(sample)})
    return files | {"README.md": fill_in("one-game.md", values)}


def llm_starter(game: Game) -> Files:
    """The bot that asks a language model. It plays any game; only its README names this one."""
    return fill_in_folder(LLM, {"match": match_command(game, ".", LLM_CLOCK)})


def match_command(game: Game, bot: str, flags: str = "-n 20") -> str:
    opponents = [f"house:{default_opponent(game.id)}"] * (sample_of(game.id).players - 1)
    return " ".join(["madang match", game.id, bot, *opponents, flags])


def _field_to_note(sample: GameSample) -> str | None:
    """The starter shows how to read the observation by putting one field, or its length, in its note."""
    fields = sample.shape.fields
    keys = (key for kind in ("whole", "list", "text") for key in fields if fields[key].kind == kind)
    return next((key for key in keys if not fields[key].optional), None)


def _folder_of(language: str) -> Path:
    here = Path(__file__).resolve().parent
    in_wheel = here / "starter_kits" / language
    return in_wheel if in_wheel.is_dir() else here.parents[1] / "clients" / language / "starter"
