"""The checks of a turn whose actions cannot be listed, where a bot may send any text at all."""

from functools import partial

from madang.errors import quoted
from madang_games.actions import MAX_ACTION_LENGTH, IllegalActionError, free_action
from madang_games.conformance.trial import Trial, snapshot
from madang_games.game import State

_MAX_EXAMPLES_VARIED = 4
_ODD_TEXTS = (" ", "?", "0", "-1", "1.5", "nan", "9" * 30, "two\nlines", "<b>{0}%s", "Été 마당 🎲", "long " * 100)


def check_free_turn(trial: Trial, seat: int) -> None:
    state, before = trial.state, snapshot(trial.state)
    examples = state.legal_actions(seat)
    if len(examples) < 2:
        raise trial.error(f"A turn with an action_hint needs two or more examples as legal actions, not {examples}.")
    if len(state.action_hint(seat)) > MAX_ACTION_LENGTH:
        raise trial.error(f"An action_hint has at most {MAX_ACTION_LENGTH:,} characters.")
    for example in examples:
        if (read := reading(state, seat, example)) != (True, example):
            raise trial.error(f"parse_action() must return the example {quoted(example)} unchanged, not: {read[1]}")
    for text in sample_answers(trial, seat):
        try:
            action = state.parse_action(seat, text)
        except (IllegalActionError, ValueError):
            continue
        except Exception as error:
            raise trial.error(
                f"parse_action() raised {error!r} for {quoted(text)}, with which a bot could void its match. "
                "Raise IllegalActionError for all text that is not legal."
            ) from error
        if not isinstance(action, str) or (action and not reading(state, seat, action)[0]):
            raise trial.error(
                f"parse_action() must accept what it returns, but not {quoted(action)}, made of {text!r}."
            )
    if snapshot(state) != before:
        raise trial.error("parse_action() changes the state. Change it only in play().")


def sample_answers(trial: Trial, seat: int) -> list[str]:
    """Odd texts, alone and in place of an example's last word, and examples with a slip in them."""
    texts = list(_ODD_TEXTS)
    for example in trial.state.legal_actions(seat)[:_MAX_EXAMPLES_VARIED]:
        texts += [example.upper(), f" {example} ", f"{example} {example}", example[:-1] or "x"]
        if start := example.rpartition(" ")[0]:
            texts += [start, *(f"{start} {odd}" for odd in _ODD_TEXTS)]
    return [text for text in dict.fromkeys(texts) if len(text) <= MAX_ACTION_LENGTH]


def odd_actions(trial: Trial, seat: int) -> list[str]:
    """The actions that the game makes of `sample_answers`. None in a turn with listed actions."""
    if not trial.state.action_hint(seat):
        return []
    readings = (reading(trial.state, seat, text) for text in sample_answers(trial, seat))
    return list(dict.fromkeys(action for legal, action in readings if legal))


def reading(state: State, seat: int, text: str) -> tuple[bool, str]:
    """Whether the text is legal; and its action, or else what the seat is told."""
    try:
        return True, free_action(text, partial(state.parse_action, seat), "")
    except IllegalActionError as error:
        return False, str(error)
