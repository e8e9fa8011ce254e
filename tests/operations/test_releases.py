"""What each release stored still opens. A folder in tests/fixtures is never changed: a new format gets a new one."""

import json
import shutil

import pytest

from tests.support.commands import ROOT, json_lines, madang
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = pytest.mark.parametrize("release", sorted((ROOT / "tests/fixtures").iterdir()), ids=lambda path: path.name)


def holds(now, then):
    """Later releases may add fields, and may fit ratings more finely."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, abs=0.11) if isinstance(then, float) else then)


def test_its_records_verify_and_replay(release, tmp_path):
    madang("verify", release / "records.jsonl")
    madang("replay", release / "records.jsonl", "--match", 1, "--html", tmp_path / "replay.html", "--no-chances")


@pytest.mark.long
@pytest.mark.parametrize("source", ["data", "backup"])
def test_its_site_opens_whole_and_plays_on(release, source, tmp_path, request):
    require("bwrap")
    expected = json.loads((release / "expected.json").read_text(encoding="utf-8"))
    database = ["--database", request.getfixturevalue("postgres").new_database()] if source == "backup" else []
    site = Site(tmp_path, "--config", release / "madang.toml", "--keep-logs-days", 0, *database)
    if database:
        madang("restore", release / "backup.zip", "--data", site.data, *database)
    else:
        shutil.copytree(release / "data", site.data)
    with site:
        assert site.records("cards") + site.records("경주") == json_lines((release / "records.jsonl").read_bytes())
        for then in expected["commands"]:
            assert holds(json.loads(site.run(*then["command"], "--json").stdout), then["output"]), then["command"]
        log = site.run("logs", expected["match_with_log"], token=expected["token"]).stdout
        assert "a log line" in log and "a note" in log
        seats = [seat for record in site.play("cards", 4)[-4:] for seat in record["seats"] if seat["version"]]
        assert seats and not any(seat["strikes"] or seat["forfeited"] for seat in seats)
