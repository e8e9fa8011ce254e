import hashlib
from collections import Counter

from madang_games import Chance
from madang_games.chance import bot_seed


def test_a_shuffle_is_what_the_manual_says():
    seed, cards = bytes(range(32)), list(range(200))
    stream = hashlib.shake_256(b"madang chance" + seed + b"round 0").digest(4 * 200)
    for count, last in enumerate(range(199, 0, -1)):
        other = int.from_bytes(stream[4 * count : 4 * count + 4], "big") % (last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    assert Chance(seed).shuffled(range(200), "round 0") == cards


def test_every_order_is_as_likely():
    counts = Counter(tuple(Chance(bytes(32)).shuffled("abcd", str(n))) for n in range(12_000))
    chi_square = sum((count - 500) ** 2 / 500 for count in counts.values())
    assert len(counts) == 24 and chi_square < 49.7  # The 99.9% point for 23 degrees of freedom.


def test_a_large_bound_favours_no_part_of_its_range():
    low = sum(Chance(bytes(32)).below(3 << 30, str(n)) < 1 << 30 for n in range(3000))
    assert 900 < low < 1100


def test_each_seat_has_its_own_bot_seed():
    assert len({bot_seed(bytes(32), seat) for seat in range(12)}) == 12
