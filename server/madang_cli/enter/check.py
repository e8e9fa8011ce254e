"""madang check"""

from typing import TYPE_CHECKING, Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped

if TYPE_CHECKING:
    from madang_arena.check import Finding, Report

app = typer.Typer()


@app.command()
@grouped
def check(
    bot: Annotated[str, typer.Argument(help='A file, a folder, a zip or "a command".')],
    ladder: Annotated[str | None, typer.Option(help="Check as for this ladder.", show_default="all of yours")] = None,
    game: Annotated[str | None, typer.Option(help="See madang games.", show_default="the server's, or all")] = None,
    preset: Annotated[str | None, typer.Option(help="Check only this preset.", show_default="every preset")] = None,
    option: flags.GameOptions = None,
    players: Annotated[int | None, typer.Option(help="Check only this table size.", show_default="several")] = None,
    *,
    clock: flags.TimeFlags,
    json: flags.Json = False,
    where: flags.ServerFlags,
) -> None:
    """Run a bot as the server would, and learn what to fix before it costs a match."""
    from dataclasses import asdict

    from madang_arena import system
    from madang_cli.common.terminal import print_json, say
    from madang_cli.enter.check_plan import Wishes, plan
    from madang_cli.enter.checking import check_bot

    server, parts = plan(Wishes(ladder, game, preset, flags.game_options(option), players, clock.given()), where)
    system.stop_as_on_ctrl_c()
    result = check_bot(bot, server, parts, (lambda report: None) if json else _print)
    ok = not result.problems and not any(report.problems for report in result.games)
    if json:
        print_json({"bot": result.bot, "ok": ok, **asdict(result)})
    else:
        for problem in result.problems:
            _print_finding("Problem", problem, "red")
        for warning in result.warnings:
            _print_finding("Warning", warning, "yellow")
        say(f"{result.bot} is ready to play." if ok else f"{result.bot} needs fixing.", "green" if ok else "red")
        firsts = tuple(f"{part.tables[0]}," for part in parts)
        places = [problem.where for report in result.games for problem in report.problems if problem.where]
        if places and not any(place.startswith(firsts) for place in places):
            say("If it is meant for one setting only, name that with --game, --preset and --players.")
    raise typer.Exit(0 if ok else 1)


def _print(report: "Report") -> None:
    from madang_cli.common.terminal import say

    def ms(value: float | None) -> str:
        return "-" if value is None else f"{value:,.1f} ms"

    say(report.game, "bold")
    say(f"  Matches          {report.matches}, with {report.moves:,} moves")
    say(f"  Kinds of turn    {report.kinds_asked} of {report.kinds}")
    say(f"  Start-up time    {ms(report.startup_ms)}")
    say(f"  Slowest move     {ms(report.slowest_ms)}")
    say(f"  Illegal actions  {report.illegal}")
    for problem in report.problems:
        _print_finding("Problem", problem, "red")
    for warning in report.warnings:
        _print_finding("Warning", warning, "yellow")
    say()


def _print_finding(label: str, finding: "Finding", style: str) -> None:
    from madang_cli.common.terminal import say

    say(f"{label}: {finding.what}", style)
    if finding.where:
        say(f"  With: {finding.where}")
    for line in finding.log.splitlines():
        say(f"  | {line}")
    say(f"  Cure: {finding.cure}")
