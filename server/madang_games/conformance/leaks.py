"""Nothing hidden reaches a seat or a spectator. What is hidden from whom, the game says by its `redeal`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from madang_games.conformance.trial import ConformanceError, Setup, Trial, difference, seen_by, snapshot, viewer_name

_PROOF = 25
"""Redeals that pair a sign with a secret, against no real deal that does. By luck that happens once in 2**25."""


def check_nothing_hidden_is_seen(trial: Trial) -> None:
    """A viewer's side of the table must not change when all that is hidden from it does."""
    state, before = trial.state, snapshot(trial.state)
    if trial.seed.hex() in before:
        raise trial.error("A view holds the seed, from which every card can be worked out.")
    for viewer in trial.setup.viewers:
        name, seen = viewer_name(viewer), seen_by(state, viewer)
        twin = trial.redeal(viewer)
        if (seen_in_twin := seen_by(twin, viewer)) != seen:
            raise trial.error(
                f"Something hidden reaches {name}: the state and its redeal({viewer}) must look the same, "
                f"but {difference(seen, seen_in_twin)}."
            )
        for seat in state.to_act():
            real, other = state.fallback(seat), twin.fallback(seat)
            if real != other and real in twin.legal_actions(seat) and other in state.legal_actions(seat):
                raise trial.error(
                    f"The fallback of seat {seat} gives something hidden away to {name}: "
                    f"it is {real!r}, but {other!r} after redeal({viewer})."
                )
    if snapshot(state) != before:
        raise trial.error("redeal() changes the original. It must work on a copy().")


def check_events_keep_secrets(setup: Setup, deals: int) -> None:
    """A redeal keeps the past events, so a secret told in one does not show as a difference.

    It shows over many deals: once such an event is seen, some things that redeal() still deals never really happen.
    Each deal is looked at in two places, and each place has its own tally, so a tally's samples are independent.
    """
    openings = {viewer: _Tally(viewer) for viewer in setup.viewers}
    later = {viewer: _Tally(viewer) for viewer in setup.viewers}
    length = setup.longest_match
    for number in range(deals):
        trial = Trial(setup, number)
        with trial.running():
            for tally in openings.values():
                tally.add(trial, since=0)
            since = 0
            for _ in range(1 + trial.dice.randrange(length) if number else length):
                if not trial.state.to_act():
                    break
                since = len(trial.state.history)
                trial.play(trial.random_actions())
            if number:
                for tally in later.values():
                    tally.add(trial, since)
            else:
                length = len(trial.played) + 1
    for tally in (*openings.values(), *later.values()):
        if fault := tally.fault():
            raise ConformanceError(f"{setup.game.id}: {fault} ({setup.label}; {deals} deals)")


class _Tally:
    """Which secrets go with which signs. A sign is one value in an event that the viewer has just seen."""

    def __init__(self, viewer: int | None) -> None:
        self.viewer = viewer
        self.real: defaultdict[str, set[str]] = defaultdict(set)
        self.redealt: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.secrets_by_view: dict[str, set[str]] = {}
        self.has_hidden = False
        self.redeal_changes = False

    def add(self, trial: Trial, since: int) -> None:
        real = set(_facts(trial.state.secrets()))
        redealt = set(_facts(trial.redeal(self.viewer).secrets())) - real
        events = trial.state.events(self.viewer, since)
        signs = {f"{len(events)} events in one step"}
        for place, event in enumerate(events, 1):
            for fact in _facts(event):
                signs |= {f"an event with {fact}", f"event {place} of a step with {fact}"}
        for sign in signs:
            self.real[sign] |= real
            self.redealt[sign].update(redealt - self.real[sign])
        self.redeal_changes |= bool(redealt)
        if not self.redeal_changes:
            view = json.dumps(seen_by(trial.state, self.viewer))
            self.has_hidden |= self.secrets_by_view.setdefault(view, real) != real

    def fault(self) -> str | None:
        name = viewer_name(self.viewer)
        if self.has_hidden and not self.redeal_changes:
            return (
                f"Deals that look the same to {name} differ in secrets(), yet redeal({self.viewer}) never changes "
                "them. It must deal all that is hidden anew, or no leak can be found."
            )
        impossible = [
            (-count, sign, fact)
            for sign, facts in self.redealt.items()
            for fact, count in facts.items()
            if count >= _PROOF and fact not in self.real[sign]
        ]
        if not impossible:
            return None
        count, sign, fact = min(impossible)
        return (
            f"Something hidden reaches {name} in the events: after {sign}, secrets() never has {fact}, yet "
            f"redeal({self.viewer}) dealt that {-count} times. Tell the event with only=seat; or, if all may know "
            "it, make redeal() agree with it."
        )


def _facts(data: Any, path: str = "") -> Iterator[str]:
    """Each value in a piece of JSON data, with its place."""
    if isinstance(data, dict) and data:
        for key, value in data.items():
            yield from _facts(value, f"{path}.{key}" if path else key)
    elif isinstance(data, list) and data:
        for index, value in enumerate(data):
            yield from _facts(value, f"{path}[{index}]")
    else:
        yield f"{path} = {data!r}"
