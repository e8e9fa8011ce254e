"""The sets of options that are compared."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from madang.errors import UsageError
from madang_games import Game, Options
from madang_games.kind import Kind, game_kind

MAX_VARIANTS = 32


@dataclass(frozen=True)
class Variant:
    name: str
    """What sets it apart from the others."""
    preset: str | None
    options: Options
    """As `Game.resolve` gives them."""
    kind: Kind


def variants_of(
    game: Game, players: int, presets: Sequence[str], values: Mapping[str, Sequence[str]], say: Callable[[str], None]
) -> list[Variant]:
    """Each preset with each mix of the options' values. A refused variant is left out, unless it is the only one."""
    choices: list[Sequence[str]] = [presets or [""], *values.values()]
    if (count := math.prod(map(len, choices))) > MAX_VARIANTS:
        raise UsageError(f"That makes {count:,} variants, and the limit is {MAX_VARIANTS}. Give fewer values.")
    variants: list[Variant] = []
    left_out: list[str] = []
    for preset, *picked in itertools.product(*choices):
        given = dict(zip(values, picked, strict=True))
        words = [preset, *(f"{key}={value}" for key, value in given.items())]
        varied = [word for word, choice in zip(words, choices, strict=True) if word and (len(choice) > 1 or count == 1)]
        name = " ".join(varied) or "defaults"
        replace(game, check=None).resolve(players, given, preset)  # A mistyped name or value stops everything.
        try:
            options = game.resolve(players, given, preset)
        except UsageError as error:
            if count == 1:
                raise
            left_out.append(f"{name}: {error}")
            continue
        if twin := next((variant for variant in variants if variant.options == options), None):
            left_out.append(f"{name}: It has the same options as {twin.name}.")
        else:
            variants.append(Variant(name, preset or None, options, game_kind(game, players, options)))
    if not variants:
        raise UsageError(f"No variant can be played. {left_out[0]}")
    for reason in left_out:
        say(f"Left out {reason}")
    return variants
