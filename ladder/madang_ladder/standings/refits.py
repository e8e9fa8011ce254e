"""Keeps leaderboards current in a thread of its own, and writes the rating history."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import func, insert, select

from madang_ladder.errors import DatabaseError
from madang_ladder.standing_text import SCORE_FIELDS
from madang_ladder.standings.board import Board, BoardCache
from madang_ladder.store.database import Database
from madang_ladder.store.schema import history

log = logging.getLogger(__name__)

_MIN_PAUSE_SECONDS = 1.0
_PAUSE_PER_SECOND_OF_FIT = 20
_MAX_CLOSED_SEASONS = 16
_DAY_SECONDS = 86_400


class Standings:
    def __init__(self, database: Database, now: Callable[[], float]) -> None:
        self.on_refit: Callable[[], None] = lambda: None
        self._database = database
        self._now = now
        self._caches: dict[int, BoardCache] = {}
        self._change = threading.Condition()
        self._wanted: dict[int, float] = {}
        """By season, the monotonic time from which to refit it."""
        self._ended: dict[int, list[int]] = {}
        """By season, the rounds that have ended and have no points in the history yet."""
        self._points: dict[int, dict[int, tuple[int, float]]] = {}
        """By season and version, the match count and the time of its last point in the history."""
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="standings", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._change:
            self._stopping = True
            self._change.notify()
        self._thread.join()

    def board(self, season_id: int, fresh: bool = False) -> Board:
        """A small season's board is always current. A large one's may be some seconds old, unless `fresh`."""
        cache = self._cache(season_id)
        if not fresh and (board := cache.board) and board.is_large:
            self.want(season_id)
            return board
        return cache.refresh()

    def latest(self, season_id: int) -> Board | None:
        """The board from the last refit, if there was one. It never waits."""
        return self._cache(season_id).board

    def want(self, season_id: int, at_once: bool = False, ended_round: int | None = None) -> None:
        """Asks for a refit in the background. These are spaced out, to take a twentieth of a core at most."""
        cache = self._cache(season_id)
        pause = max(_MIN_PAUSE_SECONDS, _PAUSE_PER_SECOND_OF_FIT * cache.fit_seconds)
        due = 0 if at_once or ended_round else cache.fitted_at + pause
        with self._change:
            if ended_round:
                self._ended.setdefault(season_id, []).append(ended_round)
            if due < self._wanted.get(season_id, float("inf")):
                self._wanted[season_id] = due
                self._change.notify()

    def _cache(self, season_id: int) -> BoardCache:
        with self._change:
            if season_id not in self._caches:
                closed = [key for key, old in self._caches.items() if old.board and old.board.season.closed_at]
                for key in closed[:-_MAX_CLOSED_SEASONS]:
                    del self._caches[key]
                self._caches[season_id] = BoardCache(self._database, season_id)
            return self._caches[season_id]

    def _run(self) -> None:
        while work := self._next():
            season_id, ended = work
            try:
                self._write_history(self._cache(season_id).refresh(), ended)
            except Exception as error:
                if not isinstance(error, DatabaseError):  # The dispatcher reports the database's failures.
                    log.exception("A refit failed, and will be tried again.")
                with self._change:
                    self._wanted[season_id] = time.monotonic() + 5
                    self._ended.setdefault(season_id, []).extend(ended)
            else:
                self.on_refit()

    def _next(self) -> tuple[int, list[int]] | None:
        with self._change:
            while not self._stopping or self._ended:
                season_id = min(self._wanted, key=self._wanted.__getitem__, default=None)
                wait = None if season_id is None else self._wanted[season_id] - time.monotonic()
                if season_id is not None and wait is not None and wait <= 0:
                    del self._wanted[season_id]
                    return season_id, self._ended.pop(season_id, [])
                if self._stopping:
                    break
                self._change.wait(wait)
        return None

    def _write_history(self, board: Board, ended: list[int]) -> None:
        """Every bot gets a point when a round ends; else when its matches have grown by a tenth, or after a day."""
        now, points = self._now(), self._last_points(board.season.id)
        rows: list[dict[str, Any]] = []
        for standing in board.standings:
            matches, at = points.get(standing.version.id, (0, now))
            moved = standing.matches >= 1.1 * matches or now - at >= _DAY_SECONDS
            round_ids: list[int | None] = [*ended] or [None] * (moved and standing.matches != matches)
            row = {name: getattr(standing, name) for name in ("matches", "rank", "elo", "low", "high", *SCORE_FIELDS)}
            row |= {"season_id": board.season.id, "version_id": standing.version.id, "running": standing.running_elo}
            rows += [row | {"at": now, "round_id": round_id} for round_id in round_ids if standing.matches]
        if rows:
            with self._database.write() as db:
                db.execute(insert(history), rows)
            points |= {row["version_id"]: (row["matches"], now) for row in rows}

    def _last_points(self, season_id: int) -> dict[int, tuple[int, float]]:
        if season_id not in self._points:
            query = select(history.c.version_id, func.max(history.c.matches), func.max(history.c.at))
            with self._database.read() as db:
                rows = db.execute(query.where(history.c.season_id == season_id).group_by(history.c.version_id))
                self._points[season_id] = {version: (matches, at) for version, matches, at in rows}
        return self._points[season_id]
