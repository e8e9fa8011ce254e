"""Describes each of OpenSpiel's games as a `Game`."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import pyspiel

from madang.errors import UsageError, unknown
from madang_games.game import Game, View
from madang_games.openspiel import facts, trial
from madang_games.openspiel.parameters import (
    game_types,
    hides,
    is_in_python,
    load,
    options_of,
    parameters_of,
    refusal,
    seat_count_key,
)
from madang_games.openspiel.restore import restore
from madang_games.openspiel.state import rules_of, start
from madang_games.options import Options
from madang_games.registry import OPENSPIEL
from madang_games.story import Story

_FOLDER = Path(__file__).parent
_WRAPPER_SEATS = range(2, 11)


class OpenStory(Story):
    public_turns = True


def playable_games() -> list[Game]:
    return [find_game(name) for name in sorted(game_types()) if not refusal(name)]


@cache
def find_game(name: str) -> Game:
    """By OpenSpiel's short name. Raises `UsageError`."""
    if is_in_python(name):
        raise UsageError(
            f"{OPENSPIEL}{name} cannot be played: Madang offers only the games that are in pyspiel itself."
        )
    if name not in game_types():
        error = unknown("OpenSpiel game", name, [each for each in game_types() if not refusal(each)])
        hint = "Set parameters with -o KEY=VALUE." if "(" in name else "For the list: madang games openspiel"
        raise UsageError(f"{error} {hint}")
    if reason := refusal(name):
        raise UsageError(f"{OPENSPIEL}{name} cannot be played: {reason}.")
    game_type = game_types()[name]
    seats = range(game_type.min_num_players, game_type.max_num_players + 1)
    return Game(
        id=OPENSPIEL + name,
        title=game_type.long_name,
        summary=_summary(name),
        players=_WRAPPER_SEATS if name in facts.WRAPPERS else seats,
        state=partial(start, name),
        options=options_of(name),
        check=partial(_check, name),
        teams=partial(_teams, name),
        roles=lambda players, options: facts.ROLES.get(name, []),
        good_score="high",
        worst_score=partial(_worst_score, name),
        describe=_describe,
        restore=partial(restore, name) if name in facts.FEW_DEALS or not _hides(name) else None,
        engine=f"OpenSpiel {pyspiel.__version__}",
        view_script=_FOLDER / "view.js",
        view_style=_FOLDER / "view.css",
        story=None if _hides(name) or name in facts.WRAPPERS else f"{__name__}:OpenStory",
    )


def _hides(name: str) -> bool:
    """Under the default options."""
    return name == "repeated_poker" if name in facts.WRAPPERS else hides(game_types()[name])


def _is_cooperative(name: str) -> bool:
    return name in facts.COOPERATIVE or game_types()[name].utility == pyspiel.GameType.Utility.IDENTICAL


def _summary(name: str) -> str:
    game_type = game_types()[name]
    traits = {
        "cooperative": _is_cooperative(name),
        "partners": name in facts.PARTNERSHIPS,
        "simultaneous moves": game_type.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS,
        "hidden information" if _hides(name) else "nothing hidden": True,
    }
    return f"From OpenSpiel: {', '.join(trait for trait, holds in traits.items() if holds)}."


def _check(name: str, players: int, options: Options) -> None:
    if (key := seat_count_key(name)) and int(options[key]) != players:
        raise UsageError(f"{key} is {options[key]}, but there are {players} seats. Leave it out: it follows the seats.")
    if not parameters_of(name, options) and players == _usual_players(name):
        return
    if fault := trial.fault(name, players, json.dumps(dict(options))):
        raise UsageError(
            f"{OPENSPIEL}{name} cannot be played by {players} with these options: {fault.rstrip('.')}. "
            f"For its defaults: madang games {OPENSPIEL}{name}"
        )


@cache
def _usual_players(name: str) -> int:
    return int(load(name, {}).num_players())


def _teams(name: str, players: int, options: Options) -> Sequence[int]:
    if _is_cooperative(name) or rules_of(name, options).shares_score:
        return [0] * players
    return [0, 1, 0, 1] if name in facts.PARTNERSHIPS and players == 4 else range(players)


def _worst_score(name: str, players: int, options: Options) -> float:
    worst = float(rules_of(name, options).game.min_utility())
    return -abs(worst) if name == "repeated_poker" else worst  # OpenSpiel leaves the minus sign off a lost stack.


def _describe(event: View, names: Sequence[str]) -> str:
    match event:
        case {"kind": "move", "seat": seat, "action": action}:
            return f"{names[seat]} plays {action}."
        case {"kind": "chance", "outcome": outcome}:
            return f"Chance: {outcome}."
    return f"The umpire says: {event['text']}"
