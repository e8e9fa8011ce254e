"""madang games, also beside plug-ins that are broken."""

import json

import pytest

from madang_games import find_game
from tests.support.commands import madang, refusal, register_games
from tests.support.folders import write_folder


def package(folder, name, game_id, source):
    """Files as pip leaves them for a package that offers a game."""
    register_games(folder, name, {game_id: f"{name}:GAME"})
    return {"PYTHONPATH": str(write_folder(folder, {f"{name}.py": source}))}


def test_a_game_is_shown_with_every_option_and_preset():
    game, text = find_game("astro-race"), madang("games", "astro-race").stdout
    assert "DigulDigul" in text
    assert all(option.name in text and option.allowed in text for option in game.options)
    assert all(preset in text for preset in game.presets)


def test_json():
    games = json.loads(madang("games", "--json").stdout)
    astro = json.loads(madang("games", "astro-race", "--json").stdout)
    assert ([game["id"] for game in games], games[0]) == (["astro-race", "no-thanks"], astro)
    added = {"length": "14", "numbers": "2-4-4-4-4-4-5", "specials": "2-2-2-2-2"}
    defaults = find_game("astro-race").resolve(2) | added
    assert {option["name"]: option["default"] for option in astro["options"]} == defaults
    assert (astro["min_players"], astro["max_players"], astro["presets"]["quick"]) == (2, 12, {"pieces": "3"})


def test_an_unknown_game():
    assert "Did you mean 'astro-race'?" in refusal("games", "astro")


def test_a_refused_combination_comes_before_any_bot(tmp_path):
    missing = tmp_path / "missing.py"
    assert "needs landing=share" in refusal("match", "astro-race", missing, missing, "--preset=tails", "-olanding=bump")


def test_broken_plugins_do_not_hide_the_other_games(tmp_path):
    broken = {
        "unfinished": "import no_such_module",
        "leaving": "raise SystemExit(3)",
        "plain": "GAME = 7",
        "lone": "from madang_games import *\nGAME = Game(id='lone', title='', summary='', players=2, state=0)",
    }
    for name, source in broken.items():
        env = package(tmp_path, name, name, source)
    done = madang("games", "--json", env=env)
    assert [game["id"] for game in json.loads(done.stdout)] == ["astro-race", "no-thanks"]
    assert all(name in line for name, line in zip(sorted(broken), done.stderr.splitlines(), strict=True))
    assert "no_such_module" in refusal("games", "unfinished", status=1, env=env)


@pytest.mark.parametrize("command", [["games", "no-thanks"], ["match", "no-thanks", "house:basic", "house:basic"]])
def test_a_plugin_cannot_take_the_place_of_another_game(tmp_path, command):
    env = package(tmp_path, "rival", "no-thanks", "")
    assert "madang and rival each offer" in refusal(*command, status=1, env=env)
