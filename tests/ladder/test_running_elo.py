import subprocess
import sys

import pytest

from madang_ladder.ratings.running import after_match


def test_three_seats_count_as_their_pairs():
    after = after_match({"a": 1200, "b": 900, "c": 1000}, "abc", [1, 2, 3])
    assert after == pytest.approx({"a": 1208.346, "b": 910.434, "c": 981.220}, abs=5e-4)


def test_a_new_bot_starts_at_1500():
    assert after_match({}, "ab", [2, 1]) == {"a": 1484, "b": 1516}


def test_a_shared_rank_is_half_a_point():
    assert after_match({}, "abcd", [1, 1, 3, 3]) == {"a": 1516, "b": 1516, "c": 1484, "d": 1484}


def test_the_seats_of_one_house_bot_add_up():
    assert after_match({}, "hahh", [1, 2, 3, 4]) == {"a": 1508, "h": 1492}


def test_it_loads_without_numpy():
    code = "import sys, madang_ladder.ratings.running; print({'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
