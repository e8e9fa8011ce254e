import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from madang.errors import UsageError
from madang_ladder.names import check_name, name_key, owner_name


@pytest.mark.parametrize("name", ["a", "greedy_v1.2-b", "김민준", "हिन्दी", "José", "7", "x" * 40])
def test_names_in_any_script_are_kept_composed(name):
    assert check_name("bot", f" {unicodedata.normalize('NFD', name)} ") == name


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("", "is empty"),
        ("x" * 41, "has 41 characters"),
        ("my bot", "holds a space"),
        ("a/b", "holds '/'"),
        ("a%20", "holds '%'"),
        ("a\u3164", "holds"),
        ("a\u202eb", "holds"),
        ("..", "starts with '.'"),
        ("-x", "starts with '-'"),
    ],
)
def test_a_bad_name_is_told_its_fault(name, fault):
    with pytest.raises(UsageError, match=f"The bot name .* {fault}"):
        check_name("bot", name)


def test_case_and_width_do_not_make_another_name():
    assert name_key("ADA") == name_key("\uff41da") == "ada"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Ada Lovelace", "Ada-Lovelace"),
        ("O'Neil, J. R.", "ONeil-J-R"),
        ("김 민준", "김-민준"),
        ("=1+1", "1-1"),
        ("!!!", "owner"),
        ("House", "House-2"),
    ],
)
def test_an_owner_name_stays_close_to_the_roster(text, name):
    assert owner_name(text) == name


def test_namesakes_get_numbers():
    assert owner_name("Ada", {"ada", "ada-2"}) == "Ada-3"
    assert owner_name("x" * 50, {"x" * 40}) == "x" * 38 + "-2"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=60))
def test_any_text_gives_a_valid_owner_name(text):
    name = owner_name(text)
    assert check_name("owner", name) == name
