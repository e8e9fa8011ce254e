"""A ladder's standings, history, head-to-head grid and rounds."""

from starlette.responses import Response
from starlette.routing import Route

from madang.v1 import ladder_pb2
from madang_ladder.contests import ladders, match_lists, results
from madang_ladder.contests.cup_view import list_cups
from madang_ladder.contests.past_rules import past_rules
from madang_ladder.ratings.tally import HeadToHead
from madang_ladder.spreadsheet import write_csv
from madang_ladder.standing_text import SCORE_FIELDS, csv_cell, figure
from madang_ladder.standings.board import Board, Standing
from madang_ladder.store.lookup import Ladder
from madang_ladder.web import forms, rule_words, words
from madang_ladder.web.charts import HistoryChart, Scale, line_of
from madang_ladder.web.page_request import PageRequest, get
from madang_ladder.web.refreshing import shared

_CHARTED = 6
_GRID = 12
_ROUNDS = 6
_CUPS = 3
_MATCHES = 6


def routes() -> list[Route]:
    return [
        get("/ladders/{ladder}", shared(_ladder)),
        get("/ladders/{ladder}/standings.csv", _csv),
    ]


def board_asked(request: PageRequest, ladder_name: str) -> tuple[Ladder, Board]:
    """The leaderboard of the season and stage that the query names, or else the newest."""
    before_final = request.query.get("stage") == "ladder"
    return results.leaderboard(request.site, request.caller, ladder_name, request.season, before_final)


def _ladder(request: PageRequest) -> Response:
    site, caller = request.site, request.caller
    ladder, board = board_asked(request, request.path["ladder"])
    season, standings = board.season, board.standings
    grid_from = request.whole_number("grid", 0, max(0, len(standings) - 1))
    playing = [] if season.closed_at is not None else match_lists.in_play(site, caller, ladder.name)[: _MATCHES // 2]
    seasons, last_rounds = results.seasons_and_rounds(site, season, _ROUNDS)
    if season.closed_at is None:
        status = words.state_of(ladders.get_ladder(site, caller, ladder.name), site.now())
        rules = rule_words.of_settings(ladder.settings)
    else:
        has_final = any(other.final and other.number == season.number for other in seasons)
        status = "Closed for the final" if has_final and not season.final else "The season has ended"
        rules = rule_words.of_past(past_rules(site, season))
    lines = {
        one.version.bot: line_of(results.rating_history(site, season.id, one.version.bot_id), board.rating)
        for one in standings[:_CHARTED]
    }
    return request.render(
        "ladder.html",
        ladder=ladder,
        facts=[fact for fact in (*rules, status) if fact],
        is_behind=results.is_behind(site, board),
        cycle=board.cycle,
        names={one.version.id: one.version.bot for one in standings},
        season=season,
        seasons=seasons,
        standings=standings,
        rating=board.rating,
        low_wins=board.low_wins,
        scale=_scale(board),
        chart=HistoryChart.of(lines, rating=board.rating),
        grid=_grid(board, grid_from),
        grid_from=grid_from,
        grid_size=_GRID,
        rounds=last_rounds,
        cups=list_cups(site, caller, ladder.name, _CUPS, season.number),
        playing=playing,
        latest=match_lists.latest(site, caller, _MATCHES - len(playing), season.id),
    )


def _scale(board: Board) -> Scale:
    rating = "score" if board.rating == "score" else "fitted"
    # A new bot's interval is so wide that it would squeeze all others into a dot.
    scaled = [standing for standing in board.standings if not standing.provisional] or board.standings
    ends = [end for standing in scaled for end in figure(standing, rating)[1:3]]
    return Scale.around([*ends, *(figure(standing, rating).value for standing in board.standings)], rating)


def _grid(board: Board, first: int) -> list[tuple[Standing, list[HeadToHead | None]]]:
    """Neighbours in rank against each other."""
    if not board.through:
        return []
    shown, rows = board.standings[first : first + _GRID], []
    for standing in shown:
        met = board.tally.head_to_head(standing.version.id)
        cells = [None if other is standing else met.get(other.version.id, HeadToHead(0, 0, 0)) for other in shown]
        rows.append((standing, cells))
    return rows


def _csv(request: PageRequest) -> Response:
    ladder, board = board_asked(request, request.path["ladder"])
    left_out = () if board.rating == "score" else SCORE_FIELDS
    columns = [field.name for field in ladder_pb2.Standing.DESCRIPTOR.fields if field.name not in left_out]
    rows = [[csv_cell(column, row[column]) for column in columns] for row in map(Standing.row, board.standings)]
    stage = "final" if board.season.final else "ladder"
    return forms.download(write_csv(columns, rows), f"{ladder.name}-season-{board.season.name}-{stage}.csv")
