"""Whatever a command is given, its user gets a result or one line."""

import os
import subprocess

import pytest

from tests.support.commands import MADANG, ROOT, json_lines, madang, refusal

NOT_TEXT = os.fsdecode(b"\xff")
NOBODY = "127.0.0.1:1"


def test_a_link_that_leads_to_itself_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop: " in refusal("serve", "--data", "loop", "--port", 0, "--web-port", 0, cwd=tmp_path, status=1)


def test_an_argument_that_is_not_text_is_refused():
    assert "not valid text" in refusal("leaderboard", NOT_TEXT, "--server", NOBODY)


def test_bots_are_named_in_composed_text_whatever_their_files_are_called(tmp_path):
    bots = [tmp_path / f"{name}.py" for name in (f"a{NOT_TEXT}", "Zoe\u0308")]
    for bot in bots:
        bot.write_bytes((ROOT / "clients/python/starter/bot.py").read_bytes())
    (record,) = json_lines(madang("match", "no-thanks", *bots, "-o", "rounds=1", "--json").stdout)
    assert [seat["bot"] for seat in record["seats"]] == ["a?", "Zo\u00eb"]


def test_a_piped_token_that_is_not_text_is_refused():
    strict = {**os.environ, "PYTHONIOENCODING": "utf-8:strict"}
    done = subprocess.run([*MADANG, "login", NOBODY], input=b"\xff\n", env=strict, capture_output=True)
    assert done.returncode == 2 and b"Copy it again" in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_names_the_file(tmp_path):
    subprocess.run([*MADANG, "match", "no-thanks", "house:random", "house:random", "--out", tmp_path / "r"], check=True)
    assert "/dev/full: No space" in refusal("replay", tmp_path / "r", "--html", "/dev/full", "--no-chances", status=1)


def test_a_match_is_played_with_no_standard_streams(tmp_path):
    match = [*MADANG, "match", "no-thanks", "house:random", "house:random", "--out", tmp_path / "out.jsonl"]
    subprocess.run(["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *match], check=True)
    assert len(json_lines((tmp_path / "out.jsonl").read_text())) == 1
