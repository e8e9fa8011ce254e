"""The pure part of cups: brackets, seats and series."""

import random
import re
from collections import Counter

import pytest

from madang_ladder.matchmaking import Lineups
from madang_ladder.matchmaking.bracket import single_elimination
from madang_ladder.matchmaking.knockout import CupRules, winner, work_out
from madang_ladder.matchmaking.series import FILLER, Played, deciding_match, judge, seating, series_length
from tests.support.commands import ROOT
from tests.support.cup_simulation import FORMATS, play_out, strongest_wins

TWO = Lineups([2])


def by_seed(seeds):
    return [seed or 1000 for seed in seeds]


def series_of(*winners, matches=4, **more):
    """Between seeds 1 and 2. A 0 is a tie."""
    results = {at: Played(str(at), (1, 2), (1 + (won == 2), 1 + (won == 1))) for at, won in enumerate(winners)}
    return judge(TWO, matches, [1, 2], 1, results, **more)


@pytest.mark.long
@pytest.mark.parametrize("size", range(2, 7))
def test_every_cup_of_2_to_64_entries_ends_with_one_winner(size):
    luck = random.Random(size)
    for entries in range(2, 65):
        rounds = play_out(
            CupRules(entries, Lineups([size]), matches=1), lambda seeds: luck.choices((1, 2), k=len(seeds))
        )
        still_in = list(range(1, entries + 1))
        for one in rounds:
            assert sorted(seed for table in one.tables for seed in table.seeds) == sorted(still_in)
            playing = [table for table in one.tables if len(table.seeds) > 1]
            assert playing and all(1 <= table.plan.advancing < len(table.seeds) <= size for table in playing)
            empty = sum(size - len(table.seeds) for table in playing)
            assert empty < size if one.number == 1 else (empty, playing) == (0, one.tables)
            still_in = [seed for table in one.tables for seed in table.order[: table.plan.advancing]]
        assert still_in == [winner(rounds)]
        byes = sorted(table.seeds[0] for table in rounds[0].tables if len(table.seeds) == 1)
        assert byes == list(range(1, len(byes) + 1))


@pytest.mark.parametrize("size", range(2, 7))
def test_the_top_seeds_meet_in_the_final_if_the_higher_seed_always_wins(size):
    for entries in (2, 5, 7, 11, 20, 33):
        final = play_out(CupRules(entries, Lineups([size]), matches=1), by_seed)[-1].tables[0]
        assert list(final.order) == list(range(1, min(size, entries) + 1)), entries


def test_the_draws_are_the_usual_ones():
    def first(entries, size):
        return [(table.entries, table.advancing) for table in single_elimination(entries, size)[0].tables]

    assert first(8, 2) == [((1, 8), 1), ((4, 5), 1), ((2, 7), 1), ((3, 6), 1)]
    assert first(6, 2) == [((1,), 1), ((4, 5), 1), ((2,), 1), ((3, 6), 1)]
    assert first(8, 4) == [((1, 4, 5, 8), 2), ((2, 3, 6, 7), 2)]
    assert first(7, 4) == [((1, 4, 5), 2), ((2, 3, 6, 7), 2)]


@pytest.mark.long
def test_in_double_elimination_all_but_the_winner_lose_twice():
    luck, finals = random.Random(0), Counter()
    for entries in range(2, 65):
        rounds = play_out(CupRules(entries, TWO, double=True, matches=1), lambda seeds: luck.sample((1, 2), 2))
        losses = Counter()
        for one in rounds:
            seated = [seed for table in one.tables for seed in table.seeds]
            assert len(seated) == len(set(seated))
            if one.plan.part != "final":
                assert {losses[seed] for seed in seated} == {int(one.plan.part == "losers")}
            losses.update(seed for table in one.tables for seed in table.order[1:])
        assert losses.pop(winner(rounds), 0) < 2 and list(losses.values()) == [2] * (entries - 1)
        finals[rounds[-1].plan.name] += 1
    assert finals.keys() == {"Final", "Second final"}


@pytest.mark.parametrize("size", range(2, 7))
def test_a_default_series_gives_everybody_each_seat_equally_often_and_new_neighbours(size):
    for entries in range(2, size + 1):
        lineups, seeds = Lineups([size]), range(1, entries + 1)
        tables = [seating(lineups, seeds, number) for number in range(series_length(lineups, entries, 0))]
        taken = Counter(pair for table in tables for pair in enumerate(table) if pair[1] != FILLER)
        assert len(taken) == size * entries and set(taken.values()) == {len(tables) // size}
        after_first = {table[(table.index(1) + 1) % size] for table in tables}
        assert len(after_first) >= min(2, size - 1)


def test_an_entry_fills_its_side_and_a_short_table_uses_a_smaller_size_before_a_filler():
    sides = Lineups([4], {4: [0, 1, 0, 1]})
    assert [seating(sides, [5, 2], number) for number in (0, 1)] == [(2, 5, 2, 5), (5, 2, 5, 2)]
    assert Played("", (2, 5, 2, 5), (3, 1, 3, 1)).points == {2: 0, 5: 1}
    assert seating(Lineups([3, 4, 5]), [1, 2, 3, 4], 0) == (1, 2, 3, 4)
    assert seating(Lineups([3, 4, 5]), [1, 2], 0) == (1, 2, FILLER)
    assert Played("", (1, 2, FILLER, 3), (2, 2, 1, 4)).points == {1: 1.5, 2: 1.5, 3: 0}


def test_a_level_series_gets_at_most_as_many_matches_again_and_then_the_higher_seed_goes_on():
    assert series_of(2, 2, 2).due == [3]
    assert series_of(1, 2, 1, 2).due == [4, 5]
    assert series_of(1, 2, 1, 2, 0, 0).due == [6, 7]
    assert series_of(1, 2, 0, 0, 0, matches=3).due == [5]
    won, level = series_of(1, 2, 1, 2, 2, 0), series_of(2, 1, 2, 1, 2, 1, 1, 2)
    assert (won.order, won.decided_by, won.due, deciding_match(won).id) == ([2, 1], "points", (), "4")
    assert (level.order, level.decided_by, level.due, deciding_match(level).id) == ([1, 2], "seed", (), "6")


def test_only_a_tie_across_the_cut_makes_a_series_longer():
    def after(ranks):
        return judge(Lineups([4]), 1, [1, 2, 3, 4], 2, {0: Played("", (1, 2, 3, 4), ranks)})

    assert after((3, 3, 1, 1)).order == [3, 4, 1, 2]
    assert after((1, 2, 2, 4)).due == [1]


def test_a_disqualified_entry_is_last_whatever_its_points():
    walkover = series_of(1, 1, 1, disqualified={1})
    assert (walkover.order, walkover.decided_by, walkover.due) == ([2, 1], "disqualification", ())
    assert winner(play_out(CupRules(8, Lineups([4]), matches=1, out_from={1: 2}), by_seed)) == 2
    assert winner(work_out(CupRules(2, TWO, double=True, out_from={1: 1}), {})) == 2


@pytest.mark.long
@pytest.mark.parametrize("name", FORMATS)
def test_the_strongest_bot_wins_as_often_as_the_docs_say(name):
    """With other dice than the docs' table had, so within three standard errors of the difference."""
    [row] = re.findall(rf"^\| {name} \|(.*)", (ROOT / "docs" / "cups.md").read_text("utf-8"), re.MULTILINE)
    one_match, default, _ = (int(share) / 100 for share in re.findall(r"(\d+)%", row))
    for matches, said, cups in (1, one_match, 200), (0, default, 100):
        error = (said * (1 - said) * (1 / cups + 1 / 500)) ** 0.5
        assert strongest_wins(*FORMATS[name], matches, cups, seed=1) == pytest.approx(said, abs=3 * error)
