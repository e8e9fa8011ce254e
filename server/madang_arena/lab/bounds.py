"""The values that `madang tune` may give a parameter."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from madang.errors import UsageError, quoted
from madang.params import checked_params

MAX_TUNED = 12
MAX_BOUND = 10**9
MIN_WIDTH = 1e-6

_DIGITS = 3
"""A value is rounded to about a thousandth of its range."""
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_FORM = re.compile(rf"([^=]*)={_NUMBER}:{_NUMBER}", re.ASCII)


@dataclass(frozen=True)
class Bounds:
    name: str
    low: float
    high: float
    whole: bool

    def __str__(self) -> str:
        return f"{self.name}={self.at(-1)}:{self.at(1)}"

    def at(self, place: float) -> float:
        """The value at a place from -1 to 1. Each whole value has an equal part of that line."""
        share, width = (float(place) + 1) / 2, self.high - self.low
        if self.whole:
            return int(min(self.low + math.floor(share * (width + 1)), self.high))
        if abs(place) == 1:
            return self.low if place < 0 else self.high
        rounded = round(self.low + share * width, _DIGITS - math.floor(math.log10(width)))
        return min(max(rounded, self.low), self.high) + 0.0  # The sum turns -0.0 into 0.0.

    def read(self, text: str) -> float | None:
        """The value that a parameter's text stands for, if it is one of these."""
        try:
            value = int(text) if self.whole else float(text)
        except ValueError:
            return None
        return value if self.low <= value <= self.high else None


def read_bounds(texts: Sequence[str]) -> list[Bounds]:
    """From the texts of --param."""
    if len(texts) > MAX_TUNED:
        raise UsageError(f"At most {MAX_TUNED} parameters can be tuned at once, not {len(texts)}. Tune them in groups.")
    found = [_read_one(text) for text in texts]
    checked_params((bounds.name, "") for bounds in found)
    return found


def _read_one(text: str) -> Bounds:
    if not (parts := _FORM.fullmatch(text)):
        raise UsageError(f"Write each --param as KEY=LOW:HIGH, such as depth=1:6 or bluff=0.0:0.5, not {quoted(text)}.")
    low, high = float(parts[2]), float(parts[3])
    if max(abs(low), abs(high)) > MAX_BOUND:
        raise UsageError(f"The bounds in {quoted(text)} must be from {-MAX_BOUND:,} to {MAX_BOUND:,}.")
    if high - low < MIN_WIDTH:
        raise UsageError(f"In {quoted(text)}, HIGH must be above LOW, by at least {MIN_WIDTH:f}.")
    return Bounds(parts[1].strip(), low, high, whole=not re.search("[.eE]", parts[2] + parts[3]))
