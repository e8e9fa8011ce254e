"""A person's seat against house bots. These matches have no clock, are not rated, and live only in memory."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile

from madang.errors import MadangError, UsageError, quoted
from madang_games import Game, IllegalActionError, View
from madang_games.actions import MAX_ACTION_LENGTH, first_few, in_brief
from madang_games.chance import SEED_BYTES
from madang_games.direct_bot import DirectBot
from madang_games.faults import blaming_game
from madang_games.match import Match
from madang_games.record import ClockRules, Decision, Record, Spec
from madang_games.turns import SeatState, make_record
from madang_house import house_bot
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.web.replay_frames import ReplayFrames, heading

PERSON = "Guest"
MAX_TABLES = 200
MAX_FOR_A_BROWSER = 3
IDLE_SECONDS = 15 * 60
"""When all tables are taken, one that has been idle for this long is closed to make room."""
MAX_BUTTONS = 1000
"""In a turn with more legal actions, the person types one."""

_MAX_EXAMPLES = 10
_SLICE_SECONDS = 0.2
"""Bots stop after this long, and go on at the next request, so that tables take turns."""
_BOT_MS = 400
"""The time that a bot is told it has for a move. All tables share one thread."""
_CLOCK = ClockRules()


def playable_seats(game: Game, most_seats: int) -> dict[str, list[int]]:
    """By preset, the numbers of seats that it can be played with. With no presets, the one key is empty."""
    found: dict[str, list[int]] = {}
    for preset in game.presets or [""]:
        for players in takewhile(lambda players: players <= most_seats, game.players):
            with suppress(MadangError), blaming_game():
                game.resolve(players, preset=preset)
                found.setdefault(preset, []).append(players)
    return found


class PracticeMatch:
    """Not safe for two threads."""

    def __init__(self, game: Game, players: int, preset: str, house: str, browser: str) -> None:
        options = game.resolve(players, preset=preset)
        source = house_bot(house, game.id)
        self.id = secrets.token_hex(12)
        self.browser = browser
        self.game, self.preset, self.house = game, preset, house
        self.seat = secrets.randbelow(players)
        self.used_at = 0.0
        seed = secrets.token_bytes(SEED_BYTES)
        self._began = datetime.now(UTC)
        names = [PERSON if seat == self.seat else f"house/{house}" for seat in range(players)]
        self._spec = Spec(id=self.id, game=game.id, options=options, seed=seed, clock=_CLOCK, bots=names)
        self._match = Match(game, players, options, seed)
        self._seats = [SeatState(self._spec, self._match, seat) for seat in range(players)]
        self._replay = ReplayFrames(game, players, options, seed, self.seat)
        self._answers: dict[int, Decision] = {}
        self._asked_at = time.monotonic()
        self._bots = {seat: DirectBot(source, self._seats[seat]) for seat in range(players) if seat != self.seat}
        self.heading = {**heading(game, options, names), "seat": self.seat}

    @property
    def over(self) -> bool:
        return not self._match.choices

    def advance(self, seen: int, action: str | None) -> View:
        """Plays the person's action, if any, and lets the bots answer. Returns the frames after the first `seen`.

        An action from a page that is behind, such as a second click or a second tab, is dropped, and the answer
        says so.
        """
        in_time = seen == len(self._replay.frames) and bool(self._open_actions())
        if action is not None and in_time:
            try:
                action = self._match.read_action(self.seat, action)
            except IllegalActionError as error:
                listed = f"You may play {in_brief(self._open_actions())}; not {quoted(action)}."
                raise UsageError(str(error) if self.seat in self._match.hints else listed) from None
            self._answer(self.seat, action, self._asked_at)
        until = time.monotonic() + _SLICE_SECONDS
        while self._match.choices and not self._open_actions() and time.monotonic() < until:
            self._ask_a_bot()
        legal = self._open_actions()
        return {
            "frames": self._replay.frames[seen:],
            "actions": list(legal if len(legal) <= MAX_BUTTONS else first_few(legal[:_MAX_EXAMPLES]) or legal[:1]),
            "typed": self._ask_for_text(legal),
            "over": self.over,
            "dropped": action is not None and not in_time,
            "resumed": any(decision["seat"] == self.seat for decision in self._match.decisions),
        }

    def record(self) -> Record:
        if self._match.choices:
            raise RefusedError("This match is still in play. Its record comes at the end.")
        return make_record(self._spec, self._match, self._seats, self._began.isoformat(timespec="seconds"))

    def _open_actions(self) -> Sequence[str]:
        return () if self.seat in self._answers else self._match.choices.get(self.seat, ())

    def _ask_for_text(self, legal: Sequence[str]) -> View | None:
        """What the page needs for a turn in which the person types an action. None for any other turn."""
        hint = self._match.hints.get(self.seat, "") if legal else ""
        if not hint and len(legal) > MAX_BUTTONS:
            hint = f"Type one of the {len(legal):,} legal actions."
        return {"hint": hint, "max_length": MAX_ACTION_LENGTH} if hint else None

    def _ask_a_bot(self) -> None:
        seat = next(seat for seat in self._match.choices if seat not in self._answers)
        asked_at = time.monotonic()
        self._answer(seat, self._bots[seat].choose(_BOT_MS), asked_at)

    def _answer(self, seat: int, action: str, asked_at: float) -> None:
        self._answers[seat] = self._seats[seat].decision(action, (time.monotonic() - asked_at) * 1000)
        if len(self._answers) == len(self._match.choices):
            step = [self._answers.pop(seat) for seat in self._match.choices]
            self._match.play(step)
            self._replay.play(step)
            self._asked_at = time.monotonic()


class Room:
    """All tables. Used from the event loop only."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._tables: dict[str, PracticeMatch] = {}

    def add(self, table: PracticeMatch) -> None:
        by_idleness = sorted(self._tables.values(), key=lambda other: other.used_at)
        own = [other for other in by_idleness if other.browser == table.browser]
        if len(own) >= MAX_FOR_A_BROWSER:
            del self._tables[own[0].id]
        elif len(by_idleness) >= MAX_TABLES:
            if self._now() - by_idleness[0].used_at < IDLE_SECONDS:
                raise RefusedError(f"All {MAX_TABLES} practice tables are taken. Try again in a few minutes.")
            del self._tables[by_idleness[0].id]
        table.used_at = self._now()
        self._tables[table.id] = table

    def in_play(self, browser: str) -> list[PracticeMatch]:
        """The newest first."""
        return [table for table in reversed(self._tables.values()) if table.browser == browser and not table.over]

    def find(self, table_id: str, browser: str) -> PracticeMatch:
        table = self._tables.get(table_id)
        if table is None or table.browser != browser:
            raise NotFoundError(
                "This browser has no such practice match. They are not stored: one is gone when the server restarts, "
                f"or when you have begun {MAX_FOR_A_BROWSER} newer ones."
            )
        table.used_at = self._now()
        return table
