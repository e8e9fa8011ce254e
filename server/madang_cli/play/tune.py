"""madang tune"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

app = typer.Typer()


@app.command()
@grouped
def tune(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=flags.BOT_HELP)],
    game: Annotated[str, typer.Option(help="See madang games.")],
    param: Annotated[
        list[str],
        typer.Option(metavar="KEY=LOW:HIGH", help="What to search. Whole bounds mean whole values. May be repeated."),
    ],
    players: flags.Seats = None,
    against: flags.Against = None,
    preset: flags.Preset = None,
    option: flags.GameOptions = None,
    rating: flags.Rating = "elo",
    partners: flags.Partners = "mixed",
    max_matches: Annotated[
        int, typer.Option(min=1, max=200_000, help="In all. A fifth of them measure the gain.")
    ] = 10_000,
    error: Annotated[float, typer.Option(help="The chance of claiming a gain where there is none.")] = 0.05,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the progress here, and go on from it if it exists.")
    ] = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    *,
    clock: flags.ClockFlags,
    json: flags.Json = False,
) -> None:
    """Find good values for a bot's parameters."""
    from madang_arena import system
    from madang_arena.entrants import load_bot, params_of, with_params
    from madang_arena.lab.bounds import read_bounds
    from madang_arena.lab.pairing import Pairing, Setup, opponents
    from madang_arena.lab.tuning import Tuning
    from madang_cli.common.terminal import note
    from madang_cli.play.tune_state import StateFile
    from madang_cli.play.tuning import run_tuning
    from madang_games import find_game

    bounds = read_bounds(param)
    texts = [bot, bot, *opponents(find_game(game), players, against or [])]
    options = find_game(game).resolve(len(texts) - 1, flags.game_options(option), preset)
    rules = clock.rules()
    system.stop_as_on_ctrl_c()
    loaded = {text: load_bot(text, game, note) for text in dict.fromkeys(texts)}
    for end in (-1, 1):  # It refuses what the bot could not be given.
        with_params(loaded[bot], {each.name: str(each.at(end)) for each in bounds})
    own = params_of(loaded[bot])
    question = {
        "game": game,
        "game options": options,
        "bot": bot,
        "bot's own parameters": own,
        "--param": list(map(str, bounds)),
        "--against or --players": texts[2:],
        "--rating": rating,
        "--partners": partners,
    }
    saved = StateFile(state, question, seed)
    setup = Setup(
        game=game,
        options=options,
        clock=rules,
        bots=[loaded[text] for text in texts],
        seed=saved.history.seed,
        margin=None,
        error=error,
        max_matches=max_matches,
        jobs=min(max_matches, jobs or system.cores()),
        by_score=rating == "score",
        copies=partners == "copies",
    )
    run_tuning(Tuning(bounds, own, saved.history, max_matches, error), Pairing(setup), texts, saved, json)
