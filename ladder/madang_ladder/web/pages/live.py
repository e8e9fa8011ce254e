"""A match in play, as server-sent events. They hold a spectator's frames and nothing else."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from weakref import WeakKeyDictionary

import orjson
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from madang.errors import MadangError
from madang.v1.host_pb2 import MatchSpec
from madang_games import Game, Options, View, find_game
from madang_games.record import Decision
from madang_games.watchdog import one_step
from madang_ladder.contests import match_lists, pending, results
from madang_ladder.dispatch.live import Watch
from madang_ladder.errors import NotFoundError
from madang_ladder.game_threads import GameThreads
from madang_ladder.web.page_request import PageRequest, get
from madang_ladder.web.replay_frames import ReplayFrames, heading

MAX_VIEWERS = 500

_POLL_SECONDS = 0.2
"""Shorter than the viewer shows a step. Steps are sent in batches, which also hides when each was played."""
_KEEPALIVE_POLLS = 25
"""After this many polls with no new frame, `alive` is sent, or a proxy or match.js would take the stream for dead."""


def routes() -> list[Route]:
    return [get("/matches/{id}/live", _Viewers().stream)]


class _Feed:
    """One match's frames, made once for all its viewers. Each reads at its own pace, so none has a queue."""

    def __init__(self, threads: GameThreads) -> None:
        self.heading: View = {}
        self.frames: list[orjson.Fragment] = []
        self._threads = threads
        self._replay: ReplayFrames | None = None
        self._fed = 0
        self._working: asyncio.Future[None] | None = None

    async def catch_up(self, watch: Watch) -> None:
        """Raises `MadangError` if the game fails, and from then on always."""
        if self._working and self._working.done():
            self._working.result()
            if self._fed < len(watch.decisions):
                self._working = None
        if not self._working:
            work = partial(self._play, watch.spec, watch.decisions[self._fed :])
            self._fed = len(watch.decisions)
            self._working = asyncio.ensure_future(self._threads.run(watch.spec.game, work, watch.spec.match_id))
        await asyncio.shield(self._working)

    def _play(self, spec: MatchSpec, decisions: list[Decision]) -> None:
        if not self._replay:
            game, options = find_game(spec.game), dict(spec.options)
            self.heading = heading(game, options, [seat.bot for seat in spec.seats])
            self._replay = _start(game, len(spec.seats), options, spec.seed)
        for decision in decisions:
            _play_on(self._replay, decision)
        self.frames += [orjson.Fragment(_json(frame)) for frame in self._replay.frames[len(self.frames) :]]


@one_step  # Forced moves may never end.
def _start(game: Game, players: int, options: Options, seed: bytes) -> ReplayFrames:
    return ReplayFrames(game, players, options, seed, audience=None)


@one_step
def _play_on(replay: ReplayFrames, decision: Decision) -> None:
    replay.play([decision])


class _Viewers:
    def __init__(self) -> None:
        self._count = 0
        self._threads = GameThreads(at_once=2)
        self._feeds = WeakKeyDictionary[Watch, _Feed]()

    async def stream(self, request: PageRequest) -> Response:
        return StreamingResponse(
            self._events(request), media_type="text/event-stream", headers={"x-accel-buffering": "no"}
        )

    async def _events(self, request: PageRequest) -> AsyncIterator[bytes]:
        if self._count >= MAX_VIEWERS:
            yield _event("stop", {"reason": f"{MAX_VIEWERS} people are watching already. Reload in a little while."})
            return
        self._count += 1
        try:
            seen = await request.web.run(match_lists.in_play, request.site, request.caller)
            with request.site.live.watch(request.path["id"]) as watch:
                if watch and any(match.id == watch.spec.match_id for match in seen):
                    try:
                        async for event in self._follow(request, watch):
                            yield event
                    except MadangError as error:
                        yield _event("stop", {"reason": f"This match cannot be shown live. {error}"})
                        return
        finally:
            self._count -= 1
        if request.web.stopping:
            return  # The browser will try again, and the match outlives a restart of the ladder.
        if await request.web.run(pending.will_be_played, request.site, request.caller, request.path["id"]):
            yield _event("wait", {})
            return
        try:
            await request.web.run(results.get_match, request.site, request.caller, request.path["id"])
        except NotFoundError:
            yield _event("stop", {"reason": "This match was called off, and counts for nothing."})
        else:
            yield _event("end", {})

    async def _follow(self, request: PageRequest, watch: Watch) -> AsyncIterator[bytes]:
        feed = self._feeds[watch] = self._feeds.get(watch) or _Feed(self._threads)
        await feed.catch_up(watch)
        sent, quiet = len(feed.frames), 0
        yield _event("start", {**feed.heading, "frames": feed.frames[:sent]})
        while not watch.over and not request.web.stopping:
            await asyncio.sleep(_POLL_SECONDS)
            await feed.catch_up(watch)
            if frames := feed.frames[sent:]:
                sent, quiet = sent + len(frames), 0
                yield _event("frames", frames)
            elif (quiet := quiet + 1) % _KEEPALIVE_POLLS == 0:
                yield _event("alive", {})


def _event(kind: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), _json(data))


def _json(data: object) -> bytes:
    return orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS)
