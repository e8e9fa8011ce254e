"""madang compare"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

app = typer.Typer()


@app.command()
@grouped
def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help=f"The changed bot: {flags.BOT_HELP}")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to beat.")],
    game: Annotated[str, typer.Option(help="See madang games.")],
    players: flags.Seats = None,
    against: flags.Against = None,
    preset: flags.Preset = None,
    option: flags.GameOptions = None,
    rating: flags.Rating = "elo",
    partners: flags.Partners = "mixed",
    same_table: Annotated[
        bool, typer.Option("--same-table", help="Seat NEW and OLD in the same matches. It needs far fewer of them.")
    ] = False,
    playouts: Annotated[
        bool | None,
        typer.Option(
            help="In a game with no model of its luck, estimate the luck from random play-outs.",
            show_default="if it saves time, and there is no --seed",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            help="The smallest gain that must not be missed, in Elo or in points.",
            show_default="20 Elo, or a tenth of the scores' deviation",
        ),
    ] = None,
    error: Annotated[float, typer.Option(help="The chance of each kind of wrong verdict.")] = 0.05,
    max_matches: Annotated[int, typer.Option(min=2, max=10**9, help="Give up after so many, of both bots.")] = 100_000,
    seed: flags.Seed = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the deals on which the two differ most, as replays.")
    ] = None,
    save_deals: Annotated[int, typer.Option(min=1, max=100, help="How many deals --save keeps.")] = 5,
    jobs: flags.Jobs = None,
    *,
    clock: flags.ClockFlags,
    json: flags.Json = False,
) -> None:
    """Find out whether NEW is stronger than OLD, in as few matches as it takes."""
    from madang.errors import UsageError
    from madang_arena import system
    from madang_arena.entrants import load_bot
    from madang_arena.lab.pairing import Setup, opponents
    from madang_cli.common.terminal import note
    from madang_cli.play.comparing import run_comparison
    from madang_games import find_game

    texts = [new, old, *opponents(find_game(game), players, against or [])]
    if same_table and against and len(texts) - 1 == 2:
        raise UsageError("With --same-table, NEW and OLD fill both seats. Leave out --against, or add --players.")
    if playouts is None and seed is not None:
        playouts = False  # A seed gives one result, which a choice made by the clock would not.
    options = find_game(game).resolve(len(texts) - 1, flags.game_options(option), preset)
    rules = clock.rules()
    system.stop_as_on_ctrl_c()
    loaded = {text: load_bot(text, game, note) for text in dict.fromkeys(texts)}
    setup = Setup(
        game=game,
        options=options,
        clock=rules,
        bots=[loaded[text] for text in texts],
        seed=flags.seed_or_random(seed),
        margin=margin,
        error=error,
        max_matches=max_matches,
        jobs=min(max_matches, jobs or system.cores()),
        by_score=rating == "score",
        copies=partners == "copies",
        same_table=same_table,
        playouts=playouts,
    )
    run_comparison(setup, texts, save, save_deals, json)
