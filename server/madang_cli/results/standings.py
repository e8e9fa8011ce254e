"""madang leaderboard, matches and history"""

import sys
from typing import Annotated

from typer import Argument, Option, Typer

from madang_cli.common.flag_groups import grouped
from madang_cli.common.flags import Json, Season, ServerFlags

app = Typer()

BeforeFinal = Annotated[bool, Option("--before-final", help="The season itself, and not its final.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV that Excel opens.")]

_LISTED = 20


@app.command()
@grouped
def leaderboard(
    ladder: str,
    season: Season = "",
    before_final: BeforeFinal = False,
    csv: Csv = False,
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """Show a ladder's standings."""
    from madang.errors import UsageError
    from madang_cli.common.ladder_client import calling, pb, print_standings
    from madang_cli.common.terminal import print_json, say
    from madang_ladder.spreadsheet import write_csv
    from madang_ladder.standing_text import FIELDS, SCORE_FIELDS, csv_cell

    if csv and json:
        raise UsageError("Choose --csv or --json, not both.")
    with calling(where) as remote:
        board = remote.GetLeaderboard(pb.GetLeaderboardRequest(ladder=ladder, season=season, before_final=before_final))
    columns = FIELDS + SCORE_FIELDS * (board.rating == "score")
    rows = [{column: getattr(standing, column) for column in columns} for standing in board.standings]
    if json:
        print_json(rows)
    elif csv:
        cells = ([csv_cell(*cell) for cell in row.items()] for row in rows)
        sys.stdout.buffer.write(write_csv(columns, cells))
    elif rows:
        title = f"{ladder}, {'the final of ' * board.season.final}season {board.season.name}"
        ranked_by = ", ranked by running Elo" * (board.rating == "running")
        print_standings(board.standings, f"{title}{' (closed)' * (board.season.state == 'closed')}{ranked_by}")
    else:
        say(f"No bot is entered in {ladder}. Enter one: madang connect bot.py --name NAME --ladder {ladder}")
    if not (json or csv):
        for state in sorted(set(board.states.values())):
            say(f"{state.capitalize()}: {', '.join(sorted(bot for bot in board.states if board.states[bot] == state))}")


@app.command()
@grouped
def matches(
    ladder: str,
    season: Annotated[str, Option(help="A season's name or number.", show_default="all")] = "",
    bot: Annotated[str, Option(metavar="OWNER/NAME", help="Only this bot's.", show_default=False)] = "",
    last: Annotated[
        int | None,
        Option(min=0, help="Only the newest so many; 0 for all.", show_default=f"{_LISTED}; all with --json"),
    ] = None,
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """List rated matches, in the order they were rated. With --json, a record a line."""
    import orjson

    from madang_cli.common.ladder_client import calling, in_range, pb
    from madang_cli.common.terminal import note, print_table, say
    from madang_games.record import exact_score, score_text

    count = in_range("last", _LISTED if last is None and not json else last)
    rows = []
    with calling(where) as remote:
        for frame in remote.ListMatches(pb.ListMatchesRequest(ladder=ladder, season=season, bot=bot, last=count)):
            if json:
                sys.stdout.buffer.writelines(record + b"\n" for record in frame.records)
                continue
            for record in map(orjson.loads, frame.records):
                seats = sorted(record["seats"], key=lambda seat: seat["rank"])
                scores = ("forfeit" if seat["forfeited"] else score_text(exact_score(seat)) for seat in seats)
                result = (f"{seat['rank']}. {seat['bot']} ({score})" for seat, score in zip(seats, scores, strict=True))
                when = record["played_at"][:19].replace("T", " ")
                rows.append((record["id"], when, record["round"] or "", "  ".join(result)))
    if rows:
        print_table(("Match", "Played (UTC)", "Round", "Result"), rows)
        if last is None and len(rows) == _LISTED:
            note(f"These are the newest {_LISTED}. For more, pass --last N.")
    elif not json:
        say("There is no such match yet.")


@app.command()
@grouped
def history(
    ladder: str,
    bot: Annotated[str, Argument(metavar="OWNER/NAME")],
    season: Season = "",
    before_final: BeforeFinal = False,
    json: Json = False,
    *,
    where: ServerFlags,
) -> None:
    """Show a bot's rating over time, and its results against each opponent."""
    from madang_cli.common.ladder_client import calling, pb
    from madang_cli.common.ladder_text import as_dict
    from madang_cli.common.terminal import print_json, print_table, say
    from madang_ladder.standing_text import TITLES, figure

    request = pb.GetBotResultsRequest(ladder=ladder, bot=bot, season=season, before_final=before_final)
    with calling(where) as remote:
        found = remote.GetBotResults(request)
    if json:
        print_json(as_dict(found))
        return
    scored = [point for point in found.history if point.HasField("score")]
    rating = "score" if scored and found.history[-1].HasField("score") else "fitted"
    points = [
        (
            p.at[:16].replace("T", " "),
            p.version or "",
            p.matches,
            p.rank,
            (shown := figure(p, rating)).text,
            shown.interval,
        )
        for p in (scored if rating == "score" else found.history)
    ]
    headers = ("When (UTC)", "Version", "Matches", "Rank", TITLES[rating], "95% interval")
    print_table(headers, points, f"{bot} in {ladder}" + f" ({found.state})" * bool(found.state))
    if rating == "score" and not found.head_to_head:
        return
    say()
    pairs = [
        (h.opponent, h.wins, h.draws, h.losses, f"{(h.wins + h.draws / 2) / (h.wins + h.draws + h.losses):.0%}")
        for h in found.head_to_head
    ]
    print_table(("Opponent", "Above", "Level", "Below", "Score"), pairs)
