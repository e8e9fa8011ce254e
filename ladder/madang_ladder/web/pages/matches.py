"""A match: its page, its record, its frames, and what only a seat's owner may read."""

from datetime import datetime
from typing import Any

import orjson
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from madang.errors import MadangError
from madang_games import find_game
from madang_games.record import Record
from madang_games.replay import game_of
from madang_games.turns import turn_sent
from madang_ladder.contests import match_lists, results
from madang_ladder.contests.cup_view import cup_of_match
from madang_ladder.errors import DeniedError
from madang_ladder.store import lookup
from madang_ladder.uploads.logs import readable_logs
from madang_ladder.web import offline, words
from madang_ladder.web.chance_queue import ChanceQueue
from madang_ladder.web.page_request import PageRequest, get, json_response
from madang_ladder.web.replay_frames import changed_options
from madang_ladder.web.stored_replays import StoredReplays


def routes() -> list[Route]:
    pages = _Pages()
    return [
        get("/matches/{id}.json", lambda request: json_response(_stored(request))),
        get("/matches/{id}.html", pages.offline_file),
        get("/matches/{id}", pages.match),
        get("/matches/{id}/replay", pages.replay),
        get("/matches/{id}/chances", pages.chances),
        get("/matches/{id}/diaries", _bot_logs, role="author"),
        get("/matches/{id}/turns/{index}", pages.turn, role="author"),
    ]


def _stored(request: PageRequest) -> bytes:
    """The record's JSON. A match in play has none."""
    return results.get_match(request.site, request.caller, request.path["id"])[0]


class _Pages:
    """The pages that run the match's game."""

    def __init__(self) -> None:
        self._replays = StoredReplays()
        self._chances = ChanceQueue()

    async def match(self, request: PageRequest) -> Response:
        if live := await request.web.run(_live_page, request):
            return live
        stored = await request.web.run(_stored, request)
        try:
            await self._replays.check(stored)
        except MadangError as error:
            return await request.web.run(_finished_page, request, stored, str(error))
        return await request.web.run(_finished_page, request, stored, "")

    async def replay(self, request: PageRequest) -> Response:
        frames = await self._replays.frames(await request.web.run(_stored, request))
        return await request.web.run(request.packed, json_response(frames))

    def chances(self, request: PageRequest) -> Response:
        stored = _stored(request)
        return json_response(self._chances.ask(orjson.loads(stored)["id"], stored))

    async def offline_file(self, request: PageRequest) -> Response:
        def page(record: Record) -> Response:
            disposition = f'attachment; filename="{record["id"]}.html"'
            text = offline.render(record, chances=self._chances.ready(record["id"]))
            return request.packed(HTMLResponse(text, headers={"content-disposition": disposition}))

        return await self._replays.run(await request.web.run(_stored, request), page)

    async def turn(self, request: PageRequest) -> Response:
        def sent(record: Record) -> Response:
            index = request.whole_number("index", 0, len(record["decisions"]) - 1)
            owner = record["seats"][record["decisions"][index]["seat"]]["bot"].partition("/")[0]
            if owner not in request.caller.owners.values():
                raise DeniedError("That turn was sent to a bot that is not yours.")
            return request.packed(json_response(turn_sent(record, index)))

        return await self._replays.run(await request.web.run(_stored, request), sent)


def _live_page(request: PageRequest) -> Response | None:
    """Look here first: a match that ends just after this is then found among the finished."""
    match_id = lookup.key_of(request.path["id"])
    seen = any(match.id == match_id for match in match_lists.in_play(request.site, request.caller))
    if not seen or not (
        spec := next((spec for spec in request.site.live.matches() if spec.match_id == match_id), None)
    ):
        return None
    game = find_game(spec.game)
    options = changed_options(game, len(spec.seats), {name: spec.options[name] for name in sorted(spec.options)})
    values = {"id": match_id, "game": game, "options": options, "ladder": spec.ladder, "round": spec.round}
    values["round_kind"] = match_lists.round_kind(request.site, spec.ladder, spec.round)
    cup = cup_of_match(request.site, request.caller, match_id)
    return request.packed(request.render("match.html", **values, cup=cup, match=None, earlier_rules=None))


def _finished_page(request: PageRequest, stored: bytes, why_no_replay: str) -> Response:
    match, ladder = match_lists.find_match(request.site, request.caller, request.path["id"])
    record: Record = orjson.loads(stored)
    values: dict[str, Any] = {
        "id": request.path["id"],
        "ladder": ladder.name,
        "round": record["round"],
        "round_kind": match_lists.round_kind(request.site, ladder.name, record["round"]),
        "cup": cup_of_match(request.site, request.caller, match.id),
        "match": match,
        "earlier_rules": None,
        "teams": record.get("teams"),
        "roles": record.get("roles"),
        "with_elo": match.status == "rated" and ladder.settings.rating != "score",
        "played_at": ladder.show(datetime.fromisoformat(record["played_at"]).timestamp() // 60 * 60),
    }
    if why_no_replay:
        values["game"] = {"id": record["game"], "title": words.game_title(record["game"])}
        values["options"] = [f"{name}={value}" for name, value in record["options"].items()]
        return request.packed(request.render("match_moves.html", **values, record=record, why=why_no_replay))
    game = game_of(record)
    if game is not find_game(game.id):
        values["earlier_rules"] = str(game.rules_version)
    options = changed_options(game, len(record["seats"]), record["options"])
    return request.packed(request.render("match.html", **values, game=game, options=options))


def _bot_logs(request: PageRequest) -> Response:
    """By seat. An admin or the course's staff may read every log, but notes are for their owner alone."""
    shown = [one for one in readable_logs(request.site, request.caller, request.path["id"]) if one.own or one.log]
    return json_response(
        {one.seat: {"log": one.log, "notes": one.notes if one.own else {}, "own": one.own} for one in shown}
    )
