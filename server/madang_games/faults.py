"""Finds where a game's own code failed, and says so with its file and line."""

import inspect
import json
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import orjson

from madang.errors import MadangError, UsageError
from madang_games.game import Game, State, View

_MAX_CAUSE_LENGTH = 400
_PACKAGES = (
    "madang",
    "madang_games",
    "madang_house",
    "madang_kits",
    "madang_net",
    "madang_arena",
    "madang_ladder",
    "madang_cli",
)
_NO_GAMES = ("google.protobuf", "numpy")
"""Libraries that Madang calls on a game's data."""
_strict_json = json.JSONEncoder(allow_nan=False).encode


class GameError(MadangError):
    """A game's own code failed. The message may hold a match's secrets, so it is for the organiser alone."""


class SlowStepError(GameError):
    """A game took too long for one step."""


class Place(NamedTuple):
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}, in {self.function}"


def is_plug_in(game: Game) -> bool:
    """Madang's own games have messages in the protocol. They are pure Python, and need no checks while they play."""
    return game.proto_field == "custom"


def places(frames: Iterable[tuple[FrameType, int]]) -> list[Place]:
    return [Place(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]


def place_in_game(stack: Sequence[Place]) -> Place | None:
    """The last line of the game that ran, not of a library that it called. The stack starts with the outermost call."""
    called = [
        place
        for at, place in enumerate(stack)
        if is_foreign(place.file) and any(calls_games(outer.file) for outer in stack[:at])
    ]
    if not called:
        return None
    first = Path(called[0].file)
    if first.parent.name.endswith("-packages"):  # A game of one file, which has the libraries beside it.
        return [place for place in called if Path(place.file).parent == first.parent][-1]
    return [place for place in called if Path(place.file).is_relative_to(first.parent)][-1]


@cache
def is_foreign(file: str) -> bool:
    """Whether the file can be a game's: it is not Madang's, nor of Python's own library."""
    path = Path(file)
    if file.startswith("<") or any(path.is_relative_to(folder) for folder in _folders().values()):
        return False
    return not path.is_relative_to(sysconfig.get_path("stdlib")) or "site-packages" in path.parts


def game_error(error: BaseException, state: State | None = None) -> GameError | None:
    """The error as a game's fault, or None if no game caused it. `state` is searched for data that is not JSON."""
    if isinstance(error, GameError):
        return error
    if place := place_in_game(places(traceback.walk_tb(error.__traceback__))):
        return GameError(f"The game failed in {place}: {cause(error)}")
    return _bad_data(state) if state else None


@contextmanager
def blaming_game() -> Iterator[None]:
    """For code that runs a game on checked input: any error that is not worded for users becomes a `GameError`."""
    try:
        yield
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        found = game_error(error)
        if found is error or (not found and isinstance(error, MadangError | OSError)):
            raise
        raise found or GameError(f"The game gave what Madang cannot use: {cause(error)}") from error


def check_json(view: View) -> None:
    """Raises `TypeError` or `ValueError`. Without this, NaN or a dataclass would reach some bots and not others."""
    if not isinstance(view, dict):
        raise TypeError(f"It must be a dict, not {type(view).__name__}")
    text = orjson.dumps(view)  # It also refuses keys that are not strings, and numbers of over 64 bits.
    if orjson.loads(text) != view:  # It holds a tuple, which is fine, or something that orjson has changed.
        _strict_json(view)


def cause(error: BaseException) -> str:
    """One short line that is safe to print and to store."""
    text = traceback.format_exception_only(error)[-1].strip()[:_MAX_CAUSE_LENGTH]
    return "".join(letter if letter.isprintable() else " " for letter in text)


def definition(function: Callable[..., object]) -> Place:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno, code.co_name) if code else Place(repr(function), 0, "?")


def _bad_data(state: State) -> GameError | None:
    """Bad data fails only after the game's method has returned, so the place is that method's first line."""
    with suppress(Exception):
        for method, what, check, value in _outputs(state):
            try:
                check(value)
            except Exception as error:
                return GameError(f"The game failed in {definition(method)}: {what}. {cause(error)}")
    return None


def _outputs(state: State) -> Iterator[tuple[Callable[..., object], str, Callable[..., object], object]]:
    seats = range(state.players)
    acting = state.to_act()
    yield state.to_act, "it must give seats of the table", _each(lambda seat: seat in seats), acting
    for seat in acting:
        legal, is_text = state.legal_actions(seat), _each(lambda action: isinstance(action, str), at_least=1)
        yield state.legal_actions, "it must give one or more strings", is_text, legal
        yield state.fallback, "it must give a legal action", _each(legal.__contains__), [state.fallback(seat)]
    for seat in seats:
        yield state.observe, "the observation is not JSON data", check_json, state.observe(seat)
    for event, _ in state.history:
        yield state.play, "it told an event that is not JSON data", check_json, event
    is_number = _each(lambda score: abs(score) < float("inf"), at_least=state.players)
    yield state.scores, "it must give a finite number for each seat", is_number, state.scores()


def _each(holds: Callable[..., bool], at_least: int = 0) -> Callable[[Sequence[object]], None]:
    def check(values: Sequence[object]) -> None:
        if len(values) < at_least or not all(map(holds, values)):
            raise ValueError(f"It gave {values!r}")

    return check


@cache
def calls_games(file: str) -> bool:
    """Whether foreign code that this file of Madang's calls is a game's."""
    path, folders = Path(file), _folders()
    return path.is_relative_to(folders["madang_games"]) or (
        path.name in ("referee.py", "in_process.py", "replay_frames.py") and not is_foreign(file)
    )


@cache
def _folders() -> dict[str, Path]:
    specs = {name: find_spec(name) for name in (*_PACKAGES, *_NO_GAMES)}
    return {name: Path(spec.origin).parent for name, spec in specs.items() if spec and spec.origin}
