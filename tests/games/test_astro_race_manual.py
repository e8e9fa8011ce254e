"""The turn and the bot that docs/astro-race.md shows are real."""

import json
import re
from pathlib import Path

import pytest

from madang_games.astro_race import GAME
from tests.support.commands import json_lines, madang, write

MANUAL = (Path(__file__).parents[2] / "docs" / "astro-race.md").read_text(encoding="utf-8")

TAP = """
    import json, sys

    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            if turn["turn_id"] == 3:
                with open("turn.json", "w") as file:
                    file.write(line)
            action = "pass" if "pass" in turn["legal_actions"] else "move 2"
            print(json.dumps({"turn_id": turn["turn_id"], "action": action}), flush=True)
"""


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_turn(tmp_path):
    madang("match", GAME.id, "house:basic", write(tmp_path / "tap.py", TAP), "--seed", "manual")
    sent, shown = json.loads((tmp_path / "turn.json").read_text())["turn"], json.loads(block("json"))["turn"]
    assert shown.pop("options").items() <= sent.pop("options").items()
    assert shown == sent | {"match_id": shown["match_id"], "time_left_ms": shown["time_left_ms"]}


@pytest.mark.parametrize("preset", ["original", "yut"])
def test_the_bot(tmp_path, preset):
    bot = write(tmp_path / "bot.py", block("python"))
    done = madang("match", GAME.id, bot, "house:basic", "house:random", "--preset", preset, "--seed", "a", "--json")
    assert not any(decision["fallback"] for decision in json_lines(done.stdout)[0]["decisions"])


def test_every_option_value_and_preset_is_named():
    words = set(re.findall(r"`([\w-]+)`", MANUAL))
    for option in GAME.options:
        assert {option.name, *getattr(option, "values", ())} <= words
    assert set(GAME.presets) <= words
