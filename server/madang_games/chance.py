"""All chance in a match, drawn from its 256-bit seed. Stored records depend on every byte of this."""

import hashlib
import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

T = TypeVar("T")

SEED_BYTES = 32
_WORD = 1 << 32


@dataclass(frozen=True)
class Chance:
    """Shuffles and dice, each named by a label such as "deck 2".

    The same label always gives the same result, and different labels are independent. So there is no state to
    copy, and what is dealt later does not depend on how much was drawn before.
    """

    seed: bytes = field(repr=False)

    def shuffled(self, items: Iterable[T], label: str) -> list[T]:
        """Fisher-Yates, from the last place down."""
        result = list(items)
        words = self.words(label)
        for last in range(len(result) - 1, 0, -1):
            other = _below(last + 1, words)
            result[last], result[other] = result[other], result[last]
        return result

    def below(self, bound: int, label: str) -> int:
        """One of 0 to `bound` - 1, for a bound up to 2**32."""
        if not 0 < bound <= _WORD:
            raise ValueError(f"The bound must be from 1 to 2**32, not {bound}")
        return _below(bound, self.words(label))

    def weighted(self, weights: Sequence[float], label: str) -> int:
        """An index of `weights`, each as likely as its share of their sum. A weight of 0 is never drawn."""
        totals = list(accumulate(weights))
        if not totals or min(weights) < 0 or not 0 < totals[-1] < math.inf:
            raise ValueError("The weights must be finite numbers from 0, and not all 0")
        words = self.words(label)
        fraction = (next(words) << 21 | next(words) >> 11) / 2**53
        last_possible = bisect_left(totals, totals[-1])
        return bisect_right(totals, fraction * totals[-1], hi=last_possible)

    def words(self, label: str) -> Iterator[int]:
        """SHAKE-256 of "madang chance", the seed and the label, read as big-endian 32-bit numbers."""
        stream = hashlib.shake_256(b"madang chance" + self.seed + label.encode())
        read, count = 0, 64
        while True:
            yield from struct.unpack(f">{count}I", stream.digest(4 * count))[read:]
            read, count = count, 2 * count


def _below(bound: int, words: Iterator[int]) -> int:
    # Words past the last whole multiple of the bound would favour small results.
    fair = _WORD - _WORD % bound
    while (word := next(words)) >= fair:
        pass
    return word % bound


def commitment(seed: bytes) -> str:
    return hashlib.sha256(seed).hexdigest()


def bot_seed(seed: bytes, seat: int) -> int:
    return int.from_bytes(hashlib.sha256(b"madang bot" + seed + bytes([seat])).digest()[:4], "big")


def seed_from_text(text: str, number: int) -> bytes:
    """The seed of match `number` in a local series. It can be guessed, so it is never used on a ladder."""
    return hashlib.sha256(f"madang series {number} {text}".encode(errors="replace")).digest()
