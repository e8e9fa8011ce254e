"""A copy of No Thanks! under another id, installed by pip as an outside package, has all that the original has."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import ROOT, json_lines, madang, write
from tests.support.site import Site
from tests.web.visitor import Visitor

ORIGINAL = ROOT / "server" / "madang_games" / "no_thanks"
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "nein"
version = "1.0"

[project.entry-points]
"madang.games".nein = "nein:GAME"
"madang.house_bots".nein = "nein_house:BOTS"
"madang.luck".nein = "nein_house.luck:NoThanksLuck"

[tool.hatch.build.targets.wheel]
packages = ["nein", "nein_house"]
"""
# Only built-in games have typed messages. The copy travels in `custom`, and its bots convert that to the old types.
TYPED = """
from google.protobuf.json_format import MessageToDict, ParseDict
from madang.v1.no_thanks_pb2 import NoThanksEvent, NoThanksObservation
"""
CHANGES = {
    "madang_games.no_thanks": "nein",
    "madang_house.no_thanks": "nein_house",
    'proto_field="no_thanks",': "",
    "turn.no_thanks": "ParseDict(MessageToDict(turn.custom), NoThanksObservation())",
    "event.no_thanks": "ParseDict(MessageToDict(event.custom), NoThanksEvent())",
    "no-thanks": "nein",
    "No Thanks!": "Nein!",
    '"strong": ': '"clever": ',
    "Cards count against you": "Cards <b>count</b> **against** you",
    'font-family="Georgia, serif"': 'font-family="Nein, serif"',
}


def changed(text):
    for old, new in CHANGES.items():
        text = text.replace(old, new)
    return text


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    source = folder / "source"
    for original, name in (ORIGINAL, "nein"), (ROOT / "clients/house/madang_house/no_thanks", "nein_house"):
        copy = shutil.copytree(original, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        for file in copy.iterdir():
            if file.suffix != ".npz":
                text = changed(file.read_text(encoding="utf-8"))
                file.write_text(TYPED + text if "ParseDict" in text else text, encoding="utf-8")
    write(source / "pyproject.toml", PYPROJECT)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder / "site", source], check=True
    )
    return {"PYTHONPATH": str(folder / "site")}


def python(env, code):
    """What the code prints, as JSON, in a process that has the package."""
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def records(env, tmp_path_factory):
    """By game: the same deal, played by each game's own house bots."""
    files = {game: tmp_path_factory.mktemp(game) / "match.jsonl" for game in ("no-thanks", "nein")}
    for (game, file), best in zip(files.items(), ("house:strong", "house:clever"), strict=True):
        madang("match", game, best, "house:basic", "--seed", "1", "-o", "rounds=2", "--out", file, env=env)
    return files


def test_its_house_bots_play_as_the_originals_do(records):
    original, copy = (json_lines(file.read_text())[0] for file in records.values())
    assert [seat["bot"] for seat in copy["seats"]] == ["house/clever", "house/basic"]
    assert not any(decision["fallback"] for decision in copy["decisions"])
    assert [move["action"] for move in copy["decisions"]] == [move["action"] for move in original["decisions"]]


def test_its_story_luck_and_encoding_are_its_own_and_load_only_when_needed(env, records):
    code = f"""
import json, sys
from pathlib import Path
from madang_games import find_game
from madang_house import house_names, thinks

find_game("nein")
facts = dict(bots=house_names("nein"), thinks=thinks("clever"))
facts["early"] = [name for name in sys.modules if name.endswith((".story", ".luck", ".encoding", ".strong", "numpy"))]

from madang_games.learning import env
from madang_house.luck import luck_model
from madang_ladder.web.replay_frames import whole_replay

for game, file in {[(game, str(file)) for game, file in reversed(records.items())]}:
    record, environment = json.loads(Path(file).read_text()), env(game, 3)
    environment.reset(seed=1)
    replay = whole_replay(record)
    facts[game] = dict(
        story=[replay["score_title"], [frame["patch"] for frame in replay["frames"]]],
        luck=luck_model(game, 2, record["options"]).terms(record, 0, [0, 2], 0).tolist(),
        vector=environment.last()[0]["observation"].tolist(),
        used_the_original="madang_games.no_thanks" in sys.modules,
    )
print(json.dumps(facts))
"""
    facts = python(env, code)
    assert (facts["bots"], facts["thinks"], facts["early"]) == (["random", "basic", "clever", "search"], True, [])
    copy, original = facts["nein"], facts["no-thanks"]
    assert copy == original | {"used_the_original": False}
    assert copy["story"][0] == "Total so far"
    assert any(copy["luck"]) and any(copy["vector"])


@pytest.mark.long
def test_the_site_shows_its_rules_picture_view_and_style(env, tmp_path):
    script, style = (changed((ORIGINAL / name).read_text(encoding="utf-8")) for name in ("view.js", "view.css"))
    picture, link = 'font-family="Nein, serif"', '<link rel="stylesheet" href="/games/nein/view.css">'
    rules = "Cards &lt;b&gt;count&lt;/b&gt; <strong>against</strong> you"
    with Site(tmp_path, env=env) as site, Visitor(site.web) as visitor:
        site.add_ladder("copy", "nein", house=["basic", "clever"])
        site.run("ladder", "run", "copy", "--matches", 2)
        match = site.records("copy")[0]["id"]
        practice = visitor.send_form("/play", game="nein", players=2, house="clever").headers["location"]
        featured = 'data-script="/games/nein/view.js"'
        for path, parts in {
            "/": [picture, link, featured],
            "/play": [picture, link, rules, "<option >clever</option>"],
            "/games/nein": [rules],
            practice: [link, featured],
            f"/matches/{match}": [link, featured],
            f"/matches/{match}.html": [style],
            "/games/nein/view.js": [script],
            "/games/nein/view.css": [style],
        }.items():
            page = visitor.get(path).text
            assert [part for part in parts if part not in page] == [], path
