"""madang tournament"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

app = typer.Typer()


@app.command()
@grouped
def tournament(
    game: Annotated[str, typer.Argument(help="See madang games.")],
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=f"A folder of bots, or {flags.BOT_HELP}")],
    players: Annotated[
        int | None, typer.Option(help="Seats at each table.", show_default="4, or fewer for fewer bots")
    ] = None,
    matches: Annotated[
        int | None,
        typer.Option("--matches", "-n", min=1, max=10**6, help="How many, in all.", show_default="200 for each bot"),
    ] = None,
    preset: flags.Preset = None,
    option: flags.GameOptions = None,
    rating: flags.Rating = "elo",
    partners: flags.Partners = "mixed",
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a report with replays to this file.")] = None,
    out: Annotated[Path | None, typer.Option(help="Add the records to this file, for replay and verify.")] = None,
    logs: Annotated[Path | None, typer.Option(help="Save the bots' logs and notes in this folder.")] = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    *,
    clock: flags.ClockFlags,
    json: flags.Json = False,
) -> None:
    """Rate any number of bots against each other, with no server."""
    from contextlib import closing

    from madang_arena import system
    from madang_cli.common import reports
    from madang_cli.common.summary import print_seed
    from madang_cli.common.terminal import note, stoppable
    from madang_cli.play import tournament_results
    from madang_cli.play.local_ladder import LocalLadder, TournamentRules
    from madang_cli.play.outputs import Outputs
    from madang_cli.play.tournament_field import list_bots, load_bots, usual_players
    from madang_games import find_game

    listed = list_bots(bots)
    players = usual_players(find_game(game), len(listed)) if players is None else players
    rules = TournamentRules(
        game=game,
        players=players,
        options=find_game(game).resolve(players, flags.game_options(option), preset),
        clock=clock.rules(),
        by_score=rating == "score",
        copies=partners == "copies",
        seed=flags.seed_or_random(seed),
    )
    if html:
        reports.check_path(html)
    system.stop_as_on_ctrl_c()
    system.allow_many_files()
    ladder = LocalLadder(rules, load_bots(listed, game), matches)
    if ladder.bots_share_scores:
        note(
            f"Partners share their score, and {len(ladder.bots)} bots at {players} seats keep meeting, "
            "so the ratings can hardly tell them apart. Add --partners copies, or more bots.",
            "yellow",
        )
    highlights, faults = tournament_results.Highlights(ladder), tournament_results.Faults(ladder)
    try:
        with (
            closing(Outputs(out, logs, to_stdout=False)) as outputs,
            stoppable("Playing", ladder.planned) as work,
            closing(ladder.play(min(ladder.planned, jobs or system.cores()))) as played,
        ):
            for seating, outcome in played:
                outputs.write(outcome)
                faults.add(seating, outcome)
                if html:
                    highlights.add(seating, outcome)
                work.show(ladder.played)
    finally:  # After a full disk too.
        results = tournament_results.Results(ladder)
        if ladder.played or json:
            results.print(json)
    faults.print()
    if html and ladder.played:
        results.write_report(html, highlights, faults)
        note(f"Saved the report: {html}")
    print_seed(rules.seed)
