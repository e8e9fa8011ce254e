"""Real turns of a game, from random matches with fixed seeds."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from madang.errors import MadangError, UsageError
from madang_games import Game, Options, find_game
from madang_games.chance import seed_from_text
from madang_games.faults import blaming_game
from madang_games.match import Match
from madang_games.record import ClockRules, Spec
from madang_games.turns import Message, SeatState
from madang_kits.shapes import Shape, shape_of

_MAX_SETUPS = 8
_MATCHES_A_SETUP = 10
_TURNS_A_SETUP = 150
_TURNS_TO_PASS = 4
"""The very first turns of a match show little: no events, and an empty table."""
_MAX_SHOWN = 40
"""How many of a turn's legal actions are shown, and as many of its events."""


@dataclass(frozen=True)
class GameSample:
    players: int
    """The fewest that the game allows, which is the table of `turn`."""
    turn: Message
    """As a JSON-lines bot gets it."""
    shape: Shape
    """The shape of the observations in all the turns that were played."""
    has_free_text: bool

    @property
    def is_cut(self) -> bool:
        return max(len(self.turn["legal_actions"]), len(self.turn["events"])) > _MAX_SHOWN

    @property
    def text(self) -> str:
        """The turn as JSON, with a line for each field, each event and each field of the observation."""
        lines = []
        for name, value in self.turn.items():
            text = _json(value[:_MAX_SHOWN] if name in ("legal_actions", "events") else value)
            if name == "events" and value:
                text = "[\n    " + ",\n    ".join(map(_json, value[:_MAX_SHOWN])) + "\n  ]"
            elif name != "options" and isinstance(value, dict) and value:
                text = "{\n    " + ",\n    ".join(f"{_json(key)}: {_json(value[key])}" for key in value) + "\n  }"
            lines.append(f'  "{name}": {text}')
        return "{\n" + ",\n".join(lines) + "\n}"


@lru_cache(64)
def sample_of(game_id: str) -> GameSample:
    """The same on every run. Raises `MadangError` if the game fails or asks no bot anything."""
    game = find_game(game_id)
    with blaming_game():
        setups = list(islice(_setups(game), _MAX_SETUPS))
        played = [list(islice(_turns(game, *setup), _TURNS_A_SETUP)) for setup in setups]
    if not played or not played[0]:
        raise MadangError(f"No bot gets a turn in {game.id}. See: madang games {game.id} --check")
    early = [turn for turn in played[0][: _TURNS_TO_PASS + 1] if turn["match_id"] == played[0][0]["match_id"]]
    shown = next((turn for turn in [*reversed(early), *played[0]] if "action_hint" in turn), early[-1])
    turns = [shown, *(turn for some in played for turn in some)]
    shape = shape_of([turn[game.proto_field] for turn in turns])
    return GameSample(setups[0][0], shown, shape, any("action_hint" in turn for turn in turns))


def _setups(game: Game) -> Iterator[tuple[int, Options]]:
    """The defaults and each other preset at its smallest table, since some fields come only with an option."""
    for preset in (None, *(name for name, options in game.presets.items() if options)):
        for players in game.players:
            try:
                options = game.resolve(players, preset=preset)
            except UsageError:
                continue
            yield players, options
            break


def _turns(game: Game, players: int, options: Options) -> Iterator[Message]:
    for number in range(_MATCHES_A_SETUP):
        seed, dice = seed_from_text("sample", number), random.Random(number)
        bots = ["bot"] * players
        spec = Spec(id=seed.hex()[:12], game=game.id, options=options, seed=seed, clock=ClockRules(), bots=bots)
        match = Match(game, players, options, seed)
        seats, turn_ids = [SeatState(spec, match, seat) for seat in range(players)], [0] * players
        while match.choices:
            decisions = []
            for seat, legal in match.choices.items():
                turn_ids[seat] += 1
                turn = seats[seat].turn_message(turn_ids[seat], legal, seats[seat].clock.allowed_ms)
                yield json.loads(json.dumps(turn))
                seats[seat].clock.spend(0)
                decisions.append(seats[seat].decision(dice.choice(legal), 0))
            match.play(decisions)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
