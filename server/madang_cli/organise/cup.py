"""madang cup."""

from typing import Annotated

from typer import Option, Typer

from madang_cli.common.flag_groups import grouped
from madang_cli.common.flags import Json, ServerFlags

app = Typer()
cup = Typer(help="Knockouts, seeded from a ladder's standings.", no_args_is_help=True)
app.add_typer(cup, name="cup")


@cup.command()
@grouped
def create(
    name: str,
    ladder: Annotated[str, Option(help="Its standings give the seeds, and its settings the game.", show_default=False)],
    top: Annotated[int, Option(help="How many bots enter: at most one of each owner.", show_default=False)],
    double: Annotated[bool, Option("--double", help="A bot is out when it has lost twice. For two seats.")] = False,
    private: Annotated[
        bool, Option("--private", help="Hide each round until it is revealed. Only uploaded and house bots enter.")
    ] = False,
    matches: Annotated[int | None, Option(min=1, help="At each table.", show_default="about 24")] = None,
    players: Annotated[int | None, Option(min=1, help="Seats at a table.", show_default="the ladder's largest")] = None,
    season: Annotated[str, Option(help="Take the seeds from this season.", show_default="the newest")] = "",
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """Draw a cup's bracket, with each bot's present version. Nothing is played yet."""
    from madang_cli.common.ladder_client import calling, cups_pb, in_range
    from madang_cli.common.terminal import note
    from madang_cli.organise.cup_text import print_cup

    request = cups_pb.CreateCupRequest(name=name, ladder=ladder, double=double, private=private, season=season)
    request.top = in_range("top", top)
    request.matches, request.players = in_range("matches", matches), in_range("players", players)
    with calling(where) as remote:
        created = remote.CreateCup(request)
    for text in created.notes:
        note(text, "yellow")
    print_cup(created.cup, json)


@cup.command()
@grouped
def run(
    name: str,
    detach: Annotated[bool, Option("--detach", help="Start the cup, and do not wait for it.")] = False,
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """Play a cup to its end, or follow one that is in play."""
    from madang.errors import MadangError
    from madang_cli.common.ladder_client import calling, cups_pb
    from madang_cli.common.terminal import note
    from madang_cli.organise.cup_text import follow_cup, print_cup

    with calling(where) as remote:
        reports = (report.cup for report in remote.RunCup(cups_pb.RunCupRequest(cup=name)))
        latest = next(reports)
        if latest.state == "playing":
            note(f"The cup goes on without this command. To follow it again: madang cup run {latest.name}")
        if not detach:
            latest = follow_cup(latest, reports)
    if latest.state == "stopped":
        raise MadangError(f"{latest.name} was stopped. To let it go on: madang cup run {latest.name}")
    if json or not detach:
        print_cup(latest, json)


@cup.command()
@grouped
def reveal(
    name: str,
    round_: Annotated[
        int | None, Option("--round", min=1, help="Reveal the rounds up to this one.", show_default=False)
    ] = None,
    all_: Annotated[bool, Option("--all", help="Reveal all rounds.")] = False,
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """Make the next round of a private cup public. This cannot be undone."""
    from madang.errors import UsageError
    from madang_cli.common.ladder_client import calling, cups_pb, in_range
    from madang_cli.organise.cup_text import print_cup

    if round_ and all_:
        raise UsageError("Give --round or --all, not both.")
    with calling(where) as remote:
        request = cups_pb.RevealCupRequest(cup=name, round=in_range("round", round_), all=all_)
        print_cup(remote.RevealCup(request).cup, json)


@cup.command()
@grouped
def show(name: str, json: Json = False, *, where: ServerFlags) -> None:
    """Show a cup's bracket, as far as it is played and revealed."""
    from madang_cli.common.ladder_client import calling, cups_pb
    from madang_cli.organise.cup_text import print_cup

    with calling(where) as remote:
        print_cup(remote.GetCup(cups_pb.GetCupRequest(cup=name)).cup, json)


@cup.command("list")
@grouped
def list_cups(
    ladder: Annotated[str, Option(help="Only the cups of this ladder.", show_default=False)] = "",
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """List the cups, newest first."""
    from madang_cli.common.ladder_client import calling, cups_pb
    from madang_cli.organise.cup_text import print_cups

    with calling(where) as remote:
        print_cups(remote.ListCups(cups_pb.ListCupsRequest(ladder=ladder)).cups, json)


@cup.command()
@grouped
def stop(name: str, *, where: ServerFlags) -> None:
    """Stop a cup for now. Its results stay."""
    from madang_cli.common.ladder_client import calling, cups_pb
    from madang_cli.common.terminal import say

    with calling(where) as remote:
        stopped = remote.StopCup(cups_pb.StopCupRequest(cup=name)).cup
    say(f"{stopped.name} is stopped. To let it go on: madang cup run {stopped.name}")


@cup.command()
@grouped
def delete(
    name: str,
    yes: Annotated[bool, Option("--yes", help="Needed once the cup has begun.")] = False,
    *,
    where: ServerFlags,
) -> None:
    """Delete a cup's bracket, and the matches that it has not revealed."""
    from madang.errors import UsageError
    from madang_cli.common.ladder_client import calling, cups_pb
    from madang_cli.common.terminal import say

    with calling(where) as remote:
        if not yes and (found := remote.GetCup(cups_pb.GetCupRequest(cup=name)).cup).state != "new":
            raise UsageError(f"{found.name} has begun, and deleting it cannot be undone. To delete it, pass --yes.")
        remote.DeleteCup(cups_pb.DeleteCupRequest(cup=name))
    say(f"Deleted the cup {name}.")
