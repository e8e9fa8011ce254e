"""The PettingZoo environments, and policies as bots."""

import runpy
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

from madang.errors import MadangError, UsageError
from madang_games import find_game
from madang_games.chance import seed_from_text
from madang_games.game import IllegalActionError
from madang_games.learning import Encoder, env
from tests.support.any_match import setups
from tests.support.bot_table import play
from tests.support.commands import ROOT, json_lines, madang

GAMES = ["no-thanks", "astro-race"]
PRESETS = [(game, preset) for game in GAMES for preset in find_game(game).presets]
EXAMPLE = ROOT / "docs/examples/policy_bot.py"


def episode(environment, policy):
    """Each decision's agent, observation and action; and each agent's reward and info at the end."""
    steps, ends = [], {}
    for agent in environment.agent_iter():
        observation, reward, over, _, info = environment.last()
        assert environment.observation_space(agent).contains(observation)
        if over:
            ends[agent] = reward, info
        else:
            steps.append((agent, observation, policy(observation)))
        environment.step(None if over else steps[-1][2])
    return steps, ends


def any_legal(seed):
    dice = np.random.default_rng(seed)
    return lambda observation: dice.choice(np.flatnonzero(observation["action_mask"]))


# It warns of any Dict space, which action masks need, and of the empty mask of an agent whose match is over.
@pytest.mark.filterwarnings("ignore:Observation space for each agent", "ignore:Action mask numpy array is all zeros")
@pytest.mark.parametrize(("game", "preset"), PRESETS)
def test_pettingzoos_own_tests_pass(game, preset):
    api_test(env(game, 3, preset=preset), num_cycles=1000)
    seed_test(lambda: env(game, 4, preset=preset))


@pytest.mark.parametrize("game_id", GAMES)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_any_options_stay_in_their_spaces_and_reward_by_rank(game_id, data, seed):
    game, players, options = data.draw(setups(game_id, most_rounds=8))
    environment = env(game.id, players, options=options)
    environment.reset(seed=seed)
    _, ends = episode(environment, any_legal(seed))
    rewards = [reward for reward, _ in sorted(ends.values(), key=lambda end: end[1]["rank"])]
    assert len(rewards) == players and rewards == sorted(rewards, reverse=True) and sum(rewards) == pytest.approx(0)


def test_a_sealed_call_shows_nowhere_until_all_have_answered():
    def after(answer):
        environment = env("astro-race", 4, render_mode="ansi")
        environment.reset(seed=1)
        environment.step(environment.actions.index("move 2"))
        environment.step(environment.actions.index(answer))
        seen = []
        for _ in range(3):
            views = [environment.observe(agent) for agent in environment.agents]
            arrays = [array.tolist() for view in views for array in view.values()]
            seen.append((arrays, environment.agent_selection, environment.render(), str(environment.infos)))
            environment.step(environment.actions.index("pass" if len(seen) < 3 else "move 1"))
        return seen

    bang, hold = after("bang"), after("pass")
    assert bang[:2] == hold[:2] and bang[2] != hold[2]


def test_only_the_mover_sees_its_card():
    seen = {"seat_0": set(), "seat_1": set()}
    environment = env("astro-race", 2)
    for seed in range(10):
        environment.reset(seed=seed)
        environment.step(environment.actions.index("move 2"))
        for agent, views in seen.items():
            views.add(b"".join(array.tobytes() for array in environment.observe(agent).values()))
    assert len(seen["seat_0"]) > 1 and len(seen["seat_1"]) == 1


@pytest.mark.parametrize("game_id", GAMES)
def test_a_policy_sees_the_same_arrays_as_a_bot(game_id):
    example, game = runpy.run_path(str(EXAMPLE)), find_game(game_id)
    environment = env(game_id, 3)
    environment.reset(seed=7)
    steps, _ = episode(environment, example["policy"])
    encoders, read = [Encoder(game, 3, environment.options, seat) for seat in range(3)], []

    def watch(state, turn):
        read.append(encoders[turn.seat].read(turn))

    play(game, [example["PolicyBot"]] * 3, environment.options, seed_from_text("7", 0), watch)
    for (_, observation, _), as_bot in zip(steps, read, strict=True):
        assert all(np.array_equal(observation[key], as_bot[key]) for key in observation)


@pytest.mark.parametrize("game_id", GAMES)
def test_the_example_plays_in_the_arena_as_in_the_environment(game_id):
    flags = ("--seed", "7", "--move-ms", 60_000, "--json")
    [record] = json_lines(madang("match", game_id, EXAMPLE, EXAMPLE, *flags).stdout)
    environment = env(game_id, 2)
    environment.reset(seed=7)
    steps, ends = episode(environment, runpy.run_path(str(EXAMPLE))["policy"])
    assert [each["action"] for each in record["decisions"]] == [environment.actions[step[2]] for step in steps]
    assert [seat["score"] for seat in record["seats"]] == [info["score"] for _, info in ends.values()]


@pytest.mark.parametrize("action", [0, -1, 999, None, "move 2", 2.0, np.array([5, 6])])
def test_an_illegal_action_is_refused_and_changes_nothing(action):
    environment = env("astro-race", 2)
    environment.reset(seed=0)
    with pytest.raises(IllegalActionError, match=r"seat_0 may play .*\(move 2\)"):
        environment.step(action)
    environment.step(environment.actions.index("move 2"))
    assert environment.agent_selection == "seat_1"


def test_wrong_calls_say_what_to_do():
    with pytest.raises(UsageError, match="2 to 12 players"):
        env("no-thanks", 1)
    with pytest.raises(UsageError, match="ansi, human"):
        env("no-thanks", 2, render_mode="rgb_array")
    with pytest.raises(UsageError, match="reset"):
        env("no-thanks", 2, options={"rounds": 1, "open_chips": True}).step(0)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "madang_games.learning.environment", raising=False)
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(MadangError, match=r'pip install "\.\[pettingzoo\]"'):
        env("no-thanks", 2)
