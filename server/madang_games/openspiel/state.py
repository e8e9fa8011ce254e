"""A `pyspiel.State` as Madang's `State`: named actions, chance from the match's seed, and who is told what."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from typing import Any, Self

import pyspiel

from madang_games.chance import Chance
from madang_games.game import State, View
from madang_games.openspiel import facts
from madang_games.openspiel.parameters import hides, load, parameters_of, rolls_own_dice
from madang_games.options import Options

_CHANCE = int(pyspiel.PlayerId.CHANCE)
_SIMULTANEOUS = int(pyspiel.PlayerId.SIMULTANEOUS)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)
NO_ACTION = 0
"""What OpenSpiel takes for a seat that has no part in a simultaneous turn."""
_LONGEST_NAME = 200


class Rules:
    """A game under one set of options, shared by its matches."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self._options = name, options
        self.parameters = parameters_of(name, options)
        self.game = load(name, self.parameters)
        game_type = self.game.get_type()  # Parameters can change it, as goofspiel's imp_info does.
        inner = [load(each["name"], _without_name(each)) for each in self.parameters.values() if isinstance(each, dict)]
        self.hides = any(hides(game.get_type()) for game in (self.game, *inner))
        self.shares_score: bool = game_type.utility == pyspiel.GameType.Utility.IDENTICAL
        self.own_dice = rolls_own_dice(game_type)
        self.public_moves = not self.hides or name in facts.PUBLIC_MOVES
        self.has_observation: bool = game_type.provides_observation_string
        self.shows_information_state: bool = not self.has_observation or (
            self.hides and game_type.provides_information_state_string and name not in facts.NO_INFORMATION_STATE
        )
        self.why_no_redeal = _why_no_resampling(name, options) if self.hides or self.own_dice else ""
        self.announcement = facts.ANNOUNCEMENTS.get(name)
        first = None if name in facts.CHANGING_NAMES else self.game.new_initial_state()
        self._names = [_Names(first, seat) for seat in range(self.game.num_players())] if first else []

    def __reduce__(self) -> tuple[Any, ...]:
        return rules_of, (self.name, self._options)

    def seeded_game(self, chance: Chance) -> Any:
        """A game's own dice are in the `pyspiel.Game`, so such a game is loaded for each match."""
        if key := facts.SEEDS.get(self.name):
            return load(self.name, self.parameters | {key: chance.below(2**31, "OpenSpiel's own dice")})
        return self.game

    def named(self, state: Any, seat: int, ids: Sequence[int]) -> dict[str, int]:
        """Actions by name. Those that would share a name get their ids too."""
        if self._names:
            names = list(map(self._names[seat].__getitem__, ids))
        else:
            names = [_name(state, seat, action) for action in ids]
        named = dict(zip(names, ids, strict=True))
        if len(named) < len(ids):
            shared = {name for name, action in zip(names, ids, strict=True) if named[name] != action}
            return {f"{name} #{at}" if name in shared else name: at for name, at in zip(names, ids, strict=True)}
        return named

    def text(self, state: Any, seat: int) -> str:
        shown = state.information_state_string if self.shows_information_state else state.observation_string
        text: str = shown(seat)
        return text

    def public_text(self, state: Any) -> str:
        if not self.hides:
            return str(state)
        if self.name not in facts.PUBLIC_OBSERVER:
            return ""
        public = pyspiel.IIGObservationType(
            perfect_recall=False, public_info=True, private_info=pyspiel.PrivateInfoType.NONE
        )
        text: str = pyspiel._Observation(self.game, self.game.make_observer(public, {})).string_from(state, 0)
        return text


def _why_no_resampling(name: str, options: Options) -> str:
    if secret := facts.KEPT_BY_RESAMPLING.get(name):
        return f"OpenSpiel's resampling of this game keeps {secret}, so a search would peek."
    if name not in facts.RESAMPLED:
        return "OpenSpiel cannot resample this game."
    # Its resampling lists every deal, and crashes with a third player.
    if name == "universal_poker" and (options["numPlayers"] != "2" or int(options["numHoleCards"]) > 2):
        return "OpenSpiel can resample this game only for two seats with up to two hole cards."
    if name == "bargaining" and float(options["prob_end"]):
        return "OpenSpiel can resample this game only with prob_end=0."
    return ""


def _without_name(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in parameters.items() if key != "name"}


class _Names(dict[int, str]):
    def __init__(self, state: Any, seat: int) -> None:
        self._state, self._seat = state, seat

    def __missing__(self, action: int) -> str:
        name = self[action] = _name(self._state, self._seat, action)
        return name


def _name(state: Any, seat: int, action: int) -> str:
    return " ".join(state.action_to_string(seat, action)[:_LONGEST_NAME].lower().split()).lstrip(", ") or str(action)


def rules_of(name: str, options: Options) -> Rules:
    return _rules(name, tuple(options.items()))


@lru_cache(64)
def _rules(name: str, options: tuple[tuple[str, str], ...]) -> Rules:
    return Rules(name, dict(options))


class OpenSpielState(State):
    """It is never at a chance node: chance is drawn as soon as it is due."""

    def __init__(self, rules: Rules, players: int, options: Options, chance: Chance) -> None:
        super().__init__(players, options, chance)
        self.rules = rules
        self.why_no_redeal = rules.why_no_redeal
        self.spiel = rules.seeded_game(chance).new_initial_state()
        """The `pyspiel.State`."""
        self._draws = 0
        self._legal: dict[int, dict[str, int]] = {}
        self.settle()

    def settle(self) -> None:
        """Draws the chance that is due, and finds who may do what. Call it after changing `spiel`."""
        state, rules = self.spiel, self.rules
        while (player := state.current_player()) == _CHANCE:
            outcomes, weights = zip(*state.chance_outcomes(), strict=True)
            self._draws += 1
            outcome = outcomes[self.chance.weighted(weights, f"draw {self._draws}")]
            if not rules.hides:
                self.tell({"kind": "chance", "outcome": _name(state, _CHANCE, outcome), "id": outcome})
            state.apply_action(outcome)
        if player == _SIMULTANEOUS:
            legal = ((seat, state.legal_actions(seat)) for seat in range(self.players))
            self._legal = {seat: rules.named(state, seat, ids) for seat, ids in legal if ids}
        else:
            self._legal = {} if player == _TERMINAL else {player: rules.named(state, player, state.legal_actions())}
        self._simultaneous = player == _SIMULTANEOUS

    def to_act(self) -> list[int]:
        return list(self._legal)

    def legal_actions(self, seat: int) -> list[str]:
        return list(self._legal[seat])

    def fallback(self, seat: int) -> str:
        return next(iter(self._legal[seat]))

    def play(self, actions: Mapping[int, str]) -> None:
        rules, ids = self.rules, {}
        for seat, legal in self._legal.items():
            ids[seat] = legal[name := actions[seat]]
            move = {"kind": "move", "seat": seat, "action": name, "id": ids[seat]}
            self.history.append((move, None if rules.public_moves else seat))
        if self._simultaneous:
            self.spiel.apply_actions([ids.get(seat, NO_ACTION) for seat in range(self.players)])
        else:
            self.spiel.apply_action(ids[seat])
        if rules.announcement and (said := re.search(rules.announcement, self.spiel.observation_string(0))):
            self.tell({"kind": "announcement", "text": said[1].strip()})
        self.settle()

    def observe(self, seat: int | None) -> View:
        rules = self.rules
        if seat is None:
            return {"text": rules.public_text(self.spiel)}
        view: View = {"text": rules.text(self.spiel, seat)}
        if rules.shows_information_state and rules.has_observation:
            view["observation"] = self.spiel.observation_string(seat)
        if seat in self._legal:
            # As text: a list of numbers in a protobuf Struct would take most of a turn's time.
            view["action_ids"] = " ".join(map(str, self._legal[seat].values()))
        return view

    def secrets(self) -> View:
        return {"text": str(self.spiel)} if self.rules.hides else {}

    def scores(self) -> list[float]:
        return [score + 0.0 for score in self.spiel.returns()]  # The sum turns -0.0 into 0.0.

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        # A clone would share the game's own dice.
        spiel = self._played_again(self.spiel.history()) if self.rules.own_dice else self.spiel.clone()
        vars(twin).update(vars(self), spiel=spiel, history=list(self.history))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """OpenSpiel's own pickles do not hold every game."""
        return vars(self) | {"spiel": self.spiel.history()}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self.spiel = self._played_again(fields["spiel"])

    def _played_again(self, actions: Sequence[int]) -> Any:
        state, waiting = self.rules.seeded_game(self.chance).new_initial_state(), iter(actions)
        for action in waiting:
            if state.is_simultaneous_node():
                state.apply_actions([action, *islice(waiting, self.players - 1)])
            else:
                state.apply_action(action)
        return state


class RedealableState(OpenSpielState):
    def redeal(self, seat: int | None, chance: Chance) -> Self:
        twin = self.copy()
        twin.chance = chance
        if seat is None and self.rules.hides and self.rules.name not in facts.RESAMPLED_IN_TURN:
            raise NotImplementedError(f"OpenSpiel can resample {self.rules.name} only for a seat.")
        if self.rules.hides and self._legal:
            dice = Random(chance.below(2**32, "resample"))
            # What one seat's resampling keeps secret from the others, the next seat's deals anew.
            for player in range(self.players) if seat is None else [seat]:
                twin.spiel = twin.spiel.resample_from_infostate(player, dice.random)
            twin.history = [(event, only) for event, only in self.history if only in (None, seat)]
            twin.settle()
        return twin


def start(name: str, players: int, options: Options, chance: Chance) -> OpenSpielState:
    rules = rules_of(name, options)
    return (OpenSpielState if rules.why_no_redeal else RedealableState)(rules, players, options, chance)
