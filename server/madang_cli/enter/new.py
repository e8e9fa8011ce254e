"""madang new"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    language: Annotated[
        str,
        typer.Option("--language", "-l", help="python, go, rust, java, javascript, cpp, or llm for a language model."),
    ] = "python",
    game: Annotated[
        str | None, typer.Option(help="The game that it is for.", show_default="both built-in games")
    ] = None,
) -> None:
    """Start a bot that already plays."""
    from madang_cli.common.terminal import say
    from madang_cli.enter.starter_kits import language_named, write_kit
    from madang_games.registry import EXAMPLE_GAME, find_game
    from madang_kits.folders import write_folder
    from madang_kits.starters import LLM, LLM_CLOCK, llm_starter, match_command

    found = None if game is None else find_game(game)
    typed = f'"{folder}"' if " " in str(folder) else str(folder)
    if language.lower() == LLM:
        found = found or find_game(EXAMPLE_GAME)
        write_folder(llm_starter(found), folder)
        say(f"Made a bot in {folder}. Name your model and its address as {folder / 'README.md'} says, then:")
        say(f"  {match_command(found, typed, LLM_CLOCK)}")
        return
    write_kit(chosen := language_named(language), folder, found)
    say(f"Made a bot in {folder}. Edit play in {folder / chosen.file_to_edit}, then:")
    if found:
        say(f"  madang check {typed} --game {found.id}")
        say(f"  {match_command(found, typed)}")
        say(f"The rules and a real turn are in {folder / 'README.md'}.")
    else:
        say(f"  madang check {typed}")
        say(f"  madang match {EXAMPLE_GAME} {typed} house:basic -n 20")
