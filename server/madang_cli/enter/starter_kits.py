"""Writes the starter bot of a language that a user names."""

from pathlib import Path

from madang.errors import unknown
from madang_arena.languages import STARTERS
from madang_arena.languages.base import Language
from madang_games import Game
from madang_kits.folders import write_folder
from madang_kits.starters import LLM, starter


def language_named(text: str) -> Language:
    for language in STARTERS.values():
        if text.lower() in (language.name, *language.other_names):
            return language
    raise unknown("language", text, [*STARTERS, LLM])


def write_kit(language: Language, folder: Path, game: Game | None = None) -> None:
    write_folder(starter(language.name, game), folder)
