"""madang match"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

app = typer.Typer()

_WORTH_MORE_CORES = 200
"""With fewer matches than this, starting the workers costs more than it saves."""


@app.command()
@grouped
def match(
    game: Annotated[str, typer.Argument(help="See madang games.")],
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=flags.BOT_HELP)],
    preset: flags.Preset = None,
    option: flags.GameOptions = None,
    matches: Annotated[int, typer.Option("--matches", "-n", min=1, max=10**9, help="How many; the seats rotate.")] = 1,
    seed: flags.Seed = None,
    out: Annotated[Path | None, typer.Option(help="Add the records to this file, for replay and verify.")] = None,
    logs: Annotated[Path | None, typer.Option(help="Save the bots' logs and notes in this folder.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Matches at a time.", show_default="all cores for a long series")
    ] = None,
    summary_only: Annotated[
        bool, typer.Option("--summary", help="With --json: print each bot's results and intervals, not the records.")
    ] = False,
    *,
    clock: flags.ClockFlags,
    json: flags.Json = False,
) -> None:
    """Play matches between bots, with no server."""
    from contextlib import ExitStack, closing

    from madang_arena import system
    from madang_arena.entrants import load_bot
    from madang_arena.series import play_series, rotated, rotation
    from madang_cli.common.summary import Summary
    from madang_cli.common.terminal import note, print_json, progress
    from madang_cli.play.outputs import Outputs
    from madang_games import find_game

    options = find_game(game).resolve(len(bots), flags.game_options(option), preset)
    rules = clock.rules()
    system.stop_as_on_ctrl_c()
    loaded = [load_bot(text, game, note) for text in bots]
    plans = rotated(game, options, rules, loaded, matches, seed)
    jobs = min(matches, jobs or (system.cores() if matches >= _WORTH_MORE_CORES else 1))
    summary = Summary(matches)
    try:
        with ExitStack() as stack:
            outputs = stack.enter_context(closing(Outputs(out, logs, to_stdout=json and not summary_only)))
            show = stack.enter_context(progress("Playing", matches))
            for number, outcome in enumerate(stack.enter_context(closing(play_series(game, loaded, plans, jobs)))):
                outputs.write(outcome)
                summary.add(outcome.record, rotation(len(bots), number), outcome.logs)
                show(number + 1)
    finally:
        if summary.played and not json:
            summary.print()
        elif summary.played and summary_only:
            print_json(summary.fields())
    if out and not json:
        note(f"Saved. To watch: madang replay {out}")
