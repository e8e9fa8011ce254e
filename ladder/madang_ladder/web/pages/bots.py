"""One bot in one season of one ladder: its versions, history, results and matches."""

from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from madang_ladder.contests import entries, results
from madang_ladder.contests.bot_report import SEATS_COUNTED, Bot, bot_season, find_bot, match_lists
from madang_ladder.standings.board import Board
from madang_ladder.store.lookup import Ladder
from madang_ladder.uploads.versions import playable_ids, readable_ids
from madang_ladder.web import words
from madang_ladder.web.charts import HistoryChart, line_of
from madang_ladder.web.page_request import PageRequest, get
from madang_ladder.web.pages.ladders import board_asked

_MAX_PAGES = 200
_VERSIONS_CHARTED = 12


def routes() -> list[Route]:
    return [get("/bots/{owner}/{name}", _bot)]


def _bot(request: PageRequest) -> Response:
    site, caller = request.site, request.caller
    bot = find_bot(site, caller, f"{request.path['owner']}/{request.path['name']}")
    owned = bot.owner_id in caller.owners
    values: dict[str, Any] = {"ladder": None, "rated": {}}
    if ladder_name := request.query.get("ladder") or next(iter(bot.active), None):
        ladder, board = board_asked(request, ladder_name)
        statuses = (
            entries.list_entries(site, caller, ladder.name) if owned or caller.has("staff", ladder.course) else []
        )
        entry = next((status for status in statuses if status.version.bot_id == bot.id), None)
        values = {"ladder": ladder, "entry": entry, **_season(request, ladder, board, bot)}
        values["playable"] = playable_ids(site, bot.id, ladder) if owned else set()
    readable = readable_ids(site, caller, bot.full_name)
    # Others do not see uploads that never played.
    shown = [one for one in bot.versions if one.id in {*readable, *values["rated"], *bot.active.values()}]
    values |= vars(bot) | {"versions": shown}
    return request.render("bot.html", readable=readable, owned=owned, csrf=request.csrf if owned else "", **values)


def _season(request: PageRequest, ladder: Ladder, board: Board, bot: Bot) -> dict[str, Any]:
    shown, page = request.query.get("matches", "newest"), request.whole_number("page", 0, _MAX_PAGES)
    report = bot_season(request.site, bot.id, board, shown, page, partial(words.role, ladder.settings))
    fitted = "score" if board.rating == "score" else "fitted"
    standing = next((one for one in board.standings if one.version.bot_id == bot.id), None)
    history = results.rating_history(request.site, board.season.id, bot.id)
    labels = {one.id: f"v{one.number}" if one.number else one.kind for one in bot.versions}
    charted = [key for key in report.rated if key in labels][-_VERSIONS_CHARTED:]
    lines = {key: line_of([row for row in history if row.version_id == key], fitted) for key in charted}
    return vars(report) | {
        "season": board.season,
        "standing": standing,
        "rating": board.rating,
        "fitted": fitted,
        "field": len(board.standings),
        "last_rating": {key: line[-1].value for key, line in lines.items() if line},
        "chart": HistoryChart.of({labels[key]: line for key, line in lines.items()}, with_band=True, rating=fitted),
        "ranks": {one.version.bot: one.rank for one in board.standings},
        "seats_counted": SEATS_COUNTED,
        "lists": {key: title for key, (title, _, _) in match_lists(board).items()},
        "shown": shown,
        "page": page,
        "more": report.has_next_page and page < _MAX_PAGES,
    }
