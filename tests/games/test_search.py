"""The rules as a library: sampled states agree with the seat's view, and with the real match as it goes on."""

import dataclasses
import json
import random
import re
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from madang import Bot, MatchStart, Turn
from madang.errors import UsageError
from madang.player import as_json
from madang_games import Chance, find_game
from madang_games.astro_race.cards import all_cards
from madang_games.messages import read_turn
from madang_games.search import Sampler, play_out
from madang_house.any_game import RandomBot
from tests.support.any_match import SEEDS, setups
from tests.support.bot_table import play
from tests.support.commands import ROOT, json_lines, madang, write

GAMES = ["no-thanks", "astro-race"]


class Shy(Bot):
    """Calls seldom, so that matches last, decks run out and many cards stay hidden."""

    def play(self, turn):
        if "bang" in turn.legal_actions:
            return "bang" if self.random.random() < 0.3 / self.match.players else "pass"
        return self.random.choice(turn.legal_actions)


def sampler_for(game, players, options, seat=0):
    return Sampler(MatchStart(game=game.id, players=players, options=options, seat=seat))


def turns_of(game_id, players=3, preset=None):
    """A sampler for seat 0, and that seat's turns with the true state at each."""
    game, turns = find_game(game_id), []
    options = game.resolve(players, preset=preset)
    play(game, [Shy] * players, options, bytes(32), lambda state, turn: turn.seat or turns.append((state.copy(), turn)))
    return sampler_for(game, players, options), turns


def anything(dice):
    return lambda state, seat: dice.choice(state.legal_actions(seat))


@pytest.mark.parametrize("game_id", GAMES)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(data=st.data(), seed=SEEDS, bot=st.sampled_from([Shy, RandomBot]))
def test_a_sample_gives_the_seat_its_observation_actions_and_events_back(game_id, data, seed, bot):
    game, players, options = data.draw(setups(game_id))
    seat = data.draw(st.integers(0, players - 1))
    sampler, dice = sampler_for(game, players, options, seat), random.Random(seed)

    def check(state, turn):
        if turn.seat != seat:
            return
        sampler.update(turn)
        sample = sampler.sample(dice)
        assert sample.observe(seat) == state.observe(seat)
        assert list(sample.legal_actions(seat)) == list(turn.legal_actions)
        assert list(sample.to_act()) == list(state.to_act())
        assert sample.events(seat) == state.events(seat)
        if game_id == "no-thanks":
            assert sample.chips == state.chips
            assert sorted(sample.deck + sample.aside) == sorted(state.deck + state.aside)
        else:
            decks = sample.decks
            cards = [*(card for deck in decks.decks for card in deck), *decks.undealt, *(d.card for d in decks.hidden)]
            shown = [(card["kind"], card["mark"]) for card in decks.shown]
            assert Counter(cards + shown) == Counter(all_cards(options))
        # The true state, redealt from the same dice, is the very same: the sample has lost nothing that the seat knows.
        same = Chance(dice.randbytes(32))
        ours, true = sample.redeal(seat, same), state.redeal(seat, same)
        assert ours.secrets() == true.secrets()
        actions = {each: dice.choice(true.legal_actions(each)) for each in true.to_act()}
        ours.apply(actions)
        true.apply(actions)
        assert ours.observe(None)["players"] == true.observe(None)["players"]

    play(game, [bot] * players, options, seed, check)


@pytest.mark.parametrize("game_id", GAMES)
def test_samples_follow_the_dice_and_can_be_played_to_the_end(game_id):
    sampler, turns = turns_of(game_id)
    for _, turn in turns[:5]:
        sampler.update(turn)
    first, again, other = (sampler.sample(random.Random(seed)) for seed in (1, 1, 2))
    assert first.secrets() == again.secrets() != other.secrets()
    end = play_out(first, anything(random.Random(0)))
    assert not end.to_act() and any(end.scores())
    assert (first.secrets(), first.history) == (again.secrets(), again.history)


def test_play_out_takes_the_first_action_and_stops_when_told():
    sampler, turns = turns_of("no-thanks")
    sampler.update(turns[0][1])
    state = sampler.sample(random.Random(0))
    after = play_out(state, lambda state, seat: "pass", {0: "take"}, until=lambda state: state.chips_on_card == 2)
    assert (after.cards, after.chips) == ([[state.card], [], []], [11, 10, 10])


def test_every_unseen_card_is_as_likely_to_come_next():
    sampler, turns = turns_of("no-thanks")
    sampler.update(turns[0][1])
    dice = random.Random(0)
    counts = Counter(sampler.sample(dice).deck[-1] for _ in range(1600))
    assert len(counts) == 32 and sum((count - 50) ** 2 / 50 for count in counts.values()) < 61  # Chi-squared, 0.1%.


@pytest.mark.parametrize("game_id", GAMES)
def test_a_json_lines_bot_gets_the_same_samples(game_id):
    sampler, turns = turns_of(game_id)
    plain = Sampler(json.loads(as_json(MatchStart(game=game_id, players=3, options=sampler.options))))
    for _, turn in turns[:12]:
        sampler.update(turn)
        plain.update(json.loads(as_json(turn)))
    assert plain.sample(random.Random(0)).secrets() == sampler.sample(random.Random(0)).secrets()


@pytest.mark.parametrize("game_id", GAMES)
@pytest.mark.parametrize("order", [[], [3], [0, 1, 3], [0, 1, 2, 3, 3]])
def test_missed_and_repeated_turns_are_refused(game_id, order):
    sampler, turns = turns_of(game_id)
    for place in order:
        sampler.update(turns[place][1])
    with pytest.raises(UsageError, match=r"update\(turn\)"):
        sampler.sample(random.Random(0))


def test_a_plug_in_games_views_come_back_as_they_were():
    game = dataclasses.replace(find_game("no-thanks"), proto_field="custom")
    view = {"hand": 2, "odds": 0.5, "bets": [1, {"all_in": True}], "card": None, "name": "jack"}
    events, observation = read_turn(game, Turn(custom=view, events=[{"custom": view}]))
    assert json.dumps([*events, observation], sort_keys=True) == json.dumps([view, view], sort_keys=True)


def test_the_library_needs_nothing_but_the_sdk():
    code = """
import sys, madang
before = set(sys.modules)
from madang_games.search import Sampler
for game in ("no-thanks", "astro-race"):
    Sampler(madang.MatchStart(game=game, players=2))
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names - {"madang"})
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split() == ["madang_games"]


def test_the_example_plays_a_match():
    bot = ROOT / "docs/examples/search_bot.py"
    flags = ("-o", "removed=27", "-o", "rounds=2", "--move-ms", 60_000, "--json")
    [record] = json_lines(madang("match", "no-thanks", bot, "house:basic", *flags).stdout)
    assert record["decisions"] and not any(decision["fallback"] for decision in record["decisions"])


def test_the_manuals_programs_run(tmp_path, capsys):
    bot, *scripts = re.findall(r"```python\n(.*?)```", (ROOT / "docs/search.md").read_text("utf-8"), re.DOTALL)
    for script in scripts:
        exec(script, {})
    assert re.match(r"\(1, 2\)\nseat_0 .*rank", capsys.readouterr().out)
    flags = ("-o", "pieces=1", "--move-ms", 60_000, "--json")
    [record] = json_lines(madang("match", "astro-race", write(tmp_path / "bot.py", bot), "house:basic", *flags).stdout)
    assert not any(decision["fallback"] for decision in record["decisions"])
