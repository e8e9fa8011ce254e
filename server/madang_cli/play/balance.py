"""madang balance"""

import re
from pathlib import Path
from typing import Annotated

import typer

from madang.errors import UsageError
from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

app = typer.Typer()

_MAX_MATCHES = 10_000_000
_MAX_PLAYOUTS = 4096
_MAX_SECONDS = 86_400
_BETWEEN_VALUES = re.compile(r"(?<!\\),(?![^()]*\))")
"""A comma, unless it is within brackets or follows a backslash."""


@app.command()
@grouped
def balance(
    game: Annotated[str, typer.Argument(help="See madang games.")],
    players: Annotated[int | None, typer.Option(help="Seats at the table.", show_default="the fewest")] = None,
    bot: Annotated[
        str | None,
        typer.Option(help=f"Plays every seat: {flags.BOT_HELP}", show_default="house:basic, or else house:random"),
    ] = None,
    preset: Annotated[list[str] | None, typer.Option(metavar="A,B...", help="Presets to compare.")] = None,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="KEY=A,B...", help="An option's values to compare. May be repeated."),
    ] = None,
    matches: Annotated[
        int | None,
        typer.Option(
            "--matches", "-n", min=1, max=_MAX_MATCHES, help="For each variant.", show_default="4000, if there is time"
        ),
    ] = None,
    playouts: Annotated[
        int, typer.Option(help="Measure skill with house:search up to so many playouts. 0 leaves skill out.")
    ] = 16,
    skill_matches: Annotated[
        int | None,
        typer.Option(
            min=1, max=_MAX_MATCHES, help="For each level of the search.", show_default="200, if there is time"
        ),
    ] = None,
    seconds: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MAX_SECONDS,
            help="The time for matches whose number you did not give.",
            show_default="30 for each variant, and at most 180",
        ),
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a report with charts to this file.")] = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    *,
    clock: flags.ClockFlags,
    json: flags.Json = False,
) -> None:
    """Find out whether a game is fair and whether skill counts, variant by variant."""
    from madang_arena import system
    from madang_arena.entrants import load_bot
    from madang_arena.lab.balance.study import Study, StudySetup
    from madang_arena.lab.balance.variants import variants_of
    from madang_cli.common.terminal import note
    from madang_cli.play.balancing import run_study
    from madang_games import find_game
    from madang_house import default_opponent

    if playouts and not (4 <= playouts <= _MAX_PLAYOUTS and playouts.bit_count() == 1):
        raise UsageError(f"--playouts must be 0, or one of 4, 8, 16 and so on to {_MAX_PLAYOUTS}, not {playouts}.")
    rules = find_game(game)
    players = rules.players[0] if players is None else players
    presets = [name for text in preset or () for name in _values(text) if name]
    variants = variants_of(rules, players, presets, _values_by_option(option or []), note)
    system.stop_as_on_ctrl_c()
    setup = StudySetup(
        game=rules,
        players=players,
        clock=clock.rules(),
        bot=load_bot(bot or f"house:{default_opponent(rules.id)}", rules.id, note),
        seed=flags.seed_or_random(seed),
        jobs=jobs or system.cores(),
        playouts=playouts,
        matches=matches,
        skill_matches=skill_matches,
        seconds=seconds,
    )
    run_study(Study(setup, variants), html, json)


def _values_by_option(pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        for name, text in flags.game_options([pair]).items():
            values.setdefault(name, []).extend(_values(text))
    return values


def _values(text: str) -> list[str]:
    values = [value.strip().replace("\\,", ",") for value in _BETWEEN_VALUES.split(text)]
    return [value for value in values if value] or [""]
