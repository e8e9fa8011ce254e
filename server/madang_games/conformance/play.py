"""The checks of whole matches, step by step."""

import json
from itertools import count

from madang.plain import MAX_EXACT
from madang_games.actions import in_brief
from madang_games.conformance.free_text import check_free_turn, odd_actions
from madang_games.conformance.layouts import check_layout
from madang_games.conformance.leaks import check_nothing_hidden_is_seen
from madang_games.conformance.results import check_result
from madang_games.conformance.trial import Setup, Trial, snapshot
from madang_games.game import IllegalActionError, View, has_redeal, is_unlisted_action

_FEWEST_MATCHES = 2
_ALWAYS_CHECKED = 10
"""Steps at the start of a match. Later ones get the costly checks ever more rarely, so long matches stay cheap."""
_MAX_TRIED = 200
"""Legal actions of one turn. Where there are more, a sample is played."""


def check_matches(setup: Setup, steps: int) -> None:
    """The first match is played by the fallback, as when all seats forfeit, and the others at random."""
    directions: set[bool] = set()
    for number in count():
        trial = Trial(setup, number)
        with trial.running():
            _play_through(trial, by_fallback=number == 0)
            _check_same_again(trial)
            check_result(trial, directions)
        if number:
            steps -= max(len(trial.played), 1)
        if steps <= 0 and number + 1 >= _FEWEST_MATCHES:
            return


def _play_through(trial: Trial, by_fallback: bool) -> None:
    state, setup = trial.state, trial.setup
    handed_out: list[tuple[View, str]] = []
    known_actions = {"", "no such action"}
    told = 0
    while True:
        _check_turn(trial)
        for event, only in state.history[told:]:
            handed_out.append((event, _check_view(trial, "An event", event)))
            _check_event(trial, event, only)
        told = len(state.history)
        if not state.to_act() or trial.dice.randrange(len(trial.played) + 1) < _ALWAYS_CHECKED:
            for view in (*map(state.observe, setup.viewers), state.secrets()):
                handed_out.append((view, _check_view(trial, "An observation, or secrets(),", view)))
            for seat in filter(state.action_hint, state.to_act()):
                check_free_turn(trial, seat)
            if has_redeal(state):
                check_nothing_hidden_is_seen(trial)
            _check_legal_actions_work(trial)
            _check_illegal_actions_do_not(trial, known_actions)
            check_layout(trial)
        if not state.to_act():
            break
        if len(trial.played) >= setup.longest_match:
            how = "by the fallback" if by_fallback else "at random"
            raise trial.error(f"The match does not end when played {how}. Give the game a limit of rounds.")
        actions = {seat: state.fallback(seat) for seat in state.to_act()} if by_fallback else trial.random_actions()
        known_actions.update(actions.values())
        trial.play(actions)
    for view, text in handed_out:
        if json.dumps(view) != text:
            raise trial.error(f"A view changed after it was handed out: copy the state's lists into it. It was {text}.")


def _check_turn(trial: Trial) -> None:
    seats = list(trial.state.to_act())
    if seats != [seat for seat in range(trial.setup.players) if seat in seats]:
        raise trial.error(f"to_act() must give seats in rising order, each once, not {seats}.")
    for seat in seats:
        legal = trial.state.legal_actions(seat)
        if not legal:
            raise trial.error(f"Seat {seat} is to act, but has no legal action.")
        if not isinstance(legal, list | tuple) or len(set(legal)) < len(legal):
            raise trial.error(f"Legal actions must be a list or a tuple that holds each once, not {legal!r:.500}.")
        if not isinstance(hint := trial.state.action_hint(seat), str):
            raise trial.error(f'action_hint() must give text, or "" for a turn with listed actions, not {hint!r}.')
        for action in () if hint else legal:
            if not isinstance(action, str) or not action or action != " ".join(action.lower().split()):
                raise trial.error(f"An action must be lower-case words with single spaces, not {action!r}.")
        fallback = trial.state.fallback(seat)
        if fallback not in legal and not is_unlisted_action(trial.state, seat, fallback):
            listed = hint or in_brief(legal)
            raise trial.error(f"The fallback {fallback!r} of seat {seat} is not among its legal actions: {listed}.")


def _check_view(trial: Trial, what: str, view: View) -> str:
    """Returns its JSON."""
    try:
        text = json.dumps(view, allow_nan=False)
    except (TypeError, ValueError):
        text = "null"
    if not isinstance(view, dict) or json.loads(text) != view:
        raise trial.error(f"{what} must be a dict of JSON data, with lists for tuples and text for keys: {view!r}.")
    if trial.seed.hex() in text:
        raise trial.error(f"{what} holds the seed, from which every card can be worked out.")
    if number := _too_large(view):
        raise trial.error(
            f"{what} holds the number {number}, which would not reach a bot exactly. "
            f"Keep whole numbers within {MAX_EXACT:,} of zero, or give this one as text."
        )
    return text


def _too_large(value: object) -> int | None:
    if isinstance(value, dict | list):
        return next(filter(None, map(_too_large, value.values() if isinstance(value, dict) else value)), None)
    return value if isinstance(value, int) and abs(value) > MAX_EXACT else None


def _check_event(trial: Trial, event: View, only: int | None) -> None:
    if only not in trial.setup.viewers:
        raise trial.error(f"The event {event} is only for {only!r}, which is not a seat.")
    words = trial.setup.game.describe(event, [f"Seat {seat}" for seat in range(trial.setup.players)])
    if not isinstance(words, str):
        raise trial.error(f"describe() must give text for every event, but gave {words!r} for {event}.")


def _check_legal_actions_work(trial: Trial) -> None:
    state = trial.state
    before = snapshot(state)
    if snapshot(twin := state.copy()) != before or twin.history != state.history:
        raise trial.error("copy() gives a state that differs from the original.")
    others = trial.random_actions()
    for seat in others:
        legal = state.legal_actions(seat)
        tried = legal if len(legal) <= _MAX_TRIED else trial.dice.sample(legal, _MAX_TRIED)
        for action in (*tried, *odd_actions(trial, seat)):
            try:
                state.copy().apply(others | {seat: action})
            except Exception as error:
                if snapshot(state) != before:
                    break
                raise trial.error(f"The legal action {action!r} of seat {seat} is not accepted: {error!r}.") from error
    if snapshot(state) != before:
        raise trial.error("Playing on a copy() changes the original. They must share nothing that changes.")


def _check_illegal_actions_do_not(trial: Trial, known_actions: set[str]) -> None:
    state, legal = trial.state, trial.random_actions()
    attempts = [legal | {seat: "pass"} for seat in range(trial.setup.players + 1) if seat not in legal]
    for seat in legal:
        attempts.append({other: action for other, action in legal.items() if other != seat})
        unlisted = sorted(known_actions - set(state.legal_actions(seat)))
        attempts += [legal | {seat: action} for action in unlisted if not is_unlisted_action(state, seat, action)]
    before = snapshot(state)
    for actions in attempts:
        try:
            state.apply(actions)
        except IllegalActionError:
            continue
        raise trial.error(f"The illegal actions {actions} were accepted. Override play(), and leave apply() alone.")
    if snapshot(state) != before:
        raise trial.error("An illegal action was refused, but changed the state.")


def _check_same_again(trial: Trial) -> None:
    again = trial.start()
    try:
        for actions in trial.played:
            again.apply(actions)
        if snapshot(again) == snapshot(trial.state) and again.history == trial.state.history:
            return
    except IllegalActionError:
        pass
    raise trial.error(
        "The same seed and decisions gave another match. Take all chance from self.chance, keep nothing between "
        "matches, and change the state only in play()."
    )
