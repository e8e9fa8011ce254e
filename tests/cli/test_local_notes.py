"""Local replays show the bots' notes, and records stay free of them."""

import json
import re

import pytest

from tests.support.commands import json_lines, madang, write

BOT = """
    import json, sys
    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            note = f"</script>secret-{turn['seat']}-{turn['turn_id']}."
            print(json.dumps({"turn_id": turn["turn_id"], "action": "take", "note": note}), flush=True)
"""


@pytest.mark.long
def test_notes_show_in_their_owners_replay_and_nowhere_else(tmp_path):
    bot, out, page = write(tmp_path / "bot.py", BOT), tmp_path / "games.jsonl", tmp_path / "page.html"
    shown = madang("match", "no-thanks", bot, bot, "-o", "rounds=1", "--out", out, "--json").stdout
    assert "secret" not in shown + out.read_text()
    assert (tmp_path / "games.jsonl.notes").stat().st_mode & 0o077 == 0
    [record] = json_lines(shown)
    seat = record["decisions"][0]["seat"]

    told = madang("replay", out).stdout
    assert told.count("secret") == len(record["decisions"])
    assert told.index(f"Note of bot ({seat}): </script>secret-{seat}-1.") < told.index("takes")
    assert set(re.findall(r"secret-(\d)", madang("replay", out, "--seat", 1).stdout)) == {"1"}

    assert "--no-notes" in madang("replay", out, "--html", page, "--no-chances").stdout
    held = json.loads(re.search(r'id="replay">(.*?)</script>', page.read_text())[1])
    assert held["diaries"][str(seat)]["notes"]["0"] == f"</script>secret-{seat}-1."
    madang("replay", out, "--html", page, "--no-notes", "--no-chances")
    assert "secret-" not in page.read_text()
