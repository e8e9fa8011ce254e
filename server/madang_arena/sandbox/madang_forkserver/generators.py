"""Finds the random generators that loaded modules keep, so that each match can reseed them."""

import gc
import json
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_MIN_RANDOM_SEED = 1 << 40
"""A smaller seed is taken to be one that the author chose."""


class Generators:
    def __init__(self) -> None:
        self._known: list[Any] = []

    @contextmanager
    def left_unused(self) -> Iterator[None]:
        """Exits if the block seeds or draws from a generator that it keeps.

        Reseeding would undo the author's seed, and a number that was drawn would be the same in every match.
        """
        fresh = {id(each): _state(each) for each in self._find()}
        seed = random.Random.seed

        def noting_seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, a, version)
            if a is None:
                fresh[id(generator)] = _state(generator)

        random.Random.seed = noting_seed  # type: ignore[method-assign, assignment]
        yield
        random.Random.seed = seed  # type: ignore[method-assign]
        if any(_state(each) != (fresh.get(id(each)) or _first_state(each)) for each in self._find()):
            sys.exit("Loading seeded a random generator, or drew from one.")

    def reseed(self) -> None:
        for generator in self._known:
            if hasattr(generator, "seed"):
                generator.seed()
            else:
                generator.__init__()  # One of NumPy's bit generators.
        if ssl := sys.modules.get("_ssl"):  # OpenSSL tells a fork by its process id, and all these have the same.
            ssl.RAND_add(os.urandom(32), 32)

    def _find(self) -> list[Any]:
        gc.collect()
        kinds = random.Random, getattr(sys.modules.get("numpy.random"), "BitGenerator", random.Random)
        found = [each for each in gc.get_objects() if issubclass(type(each), kinds)]
        found += filter(None, [getattr(sys.modules.get("torch"), "default_generator", None)])
        # The collector does not list the objects that the fork server has frozen.
        unique = {id(each): each for each in (*self._known, *found) if not isinstance(each, random.SystemRandom)}
        self._known = list(unique.values())
        return self._known


def _state(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    if hasattr(generator, "get_state"):  # PyTorch
        return generator.get_state().tolist()
    return json.dumps(generator.state, default=lambda array: array.tolist())  # NumPy


def _first_state(generator: Any) -> object:
    """Of a generator of NumPy's or PyTorch's that the system seeded. None for any other."""
    if hasattr(generator, "initial_seed") and (seed := generator.initial_seed()) >= _MIN_RANDOM_SEED:
        return _state(type(generator)().manual_seed(seed))
    entropy = getattr(getattr(generator, "_seed_seq", None), "entropy", None)
    if isinstance(entropy, int) and entropy >= _MIN_RANDOM_SEED:
        return _state(type(generator)(generator._seed_seq))
    return None
