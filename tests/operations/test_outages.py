"""Play pauses while nothing can be stored, and a server that is told to stop lets its matches finish."""

import errno
import os
import signal
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.commands import MADANG, wait_for, write
from tests.support.raw_bot import RawBot
from tests.support.recount import audit
from tests.support.services import Postgres
from tests.support.site import Site
from tests.support.toolchains import require


def play_through(site, token, break_it, mend_it):
    """The outage begins while a match is open, and that match ends within it. Returns what the log said."""
    site.add_ladder("main", house=["basic"], options={"rounds": "1"}, move_ms=60_000)
    with RawBot(site, token, "main") as bot:
        bot.expect("welcome")
        site.start_round("main", 20).cancel()
        start, turn = bot.expect("match_start"), bot.expect("turn")
        break_it()
        bot.move(turn)
        bot.play_in_background()
        site.process.expect("Play is paused")
        assert "madang_play_paused 1.0" in httpx.get(f"{site.web}/metrics", trust_env=False).text
        assert not bot.all("match_end")
        mend_it()
        wait_for(lambda: len(bot.all("match_end")) == 20)
    records = audit(site, "main", 20)
    assert records[0]["commitment"] == start.commitment
    assert "Traceback" not in site.process.expect("Play resumes.").output()
    return site.process.output()


@pytest.mark.long
def test_a_full_disk_pauses_play_until_there_is_room(tmp_path):
    require("bwrap")
    site = Site(tmp_path)
    site.data.mkdir()
    small_disk = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", str(8 << 20), "--tmpfs", site.data]

    def inside():
        return Path(f"/proc/{psutil.Process(site.process.pid).children()[0].pid}/root{site.data}")

    def fill():
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            (inside() / "ballast").write_bytes(bytes(9 << 20))

    site.command, site.saved_in = [*small_disk, *MADANG], inside
    with site:
        assert "disk is full" in play_through(site, site.add_user("ada"), fill, lambda: (inside() / "ballast").unlink())


@pytest.mark.long
def test_a_database_that_is_away_pauses_play_until_it_is_back(tmp_path):
    with Postgres() as postgres, Site(tmp_path, "--database", postgres.url) as site:

        def kill():
            postgres.kill()
            assert httpx.get(f"{site.web}/healthz", trust_env=False).status_code == 503
            assert "The database cannot be used" in site.run("leaderboard", "main", status=1).stderr

        assert "The database cannot be used" in play_through(site, site.add_user("ada"), kill, postgres.start)


@pytest.mark.long
def test_sigterm_lets_a_match_finish_starts_no_other_and_bots_come_back(tmp_path):
    with Site(tmp_path, "--drain-seconds", 60, "--log-level", "info") as site:
        site.add_ladder("main", options={"rounds": "1"}, move_ms=60_000)
        sdk = write(tmp_path / "bot.py", "import madang; madang.run(lambda turn: 'take')")
        returning, token = site.connect(sdk, site.add_user("bob")), site.add_user("ada")
        with RawBot(site, token, "main") as bot:
            bot.expect("welcome")
            site.start_round("main", 3).cancel()
            turn = bot.play_until("turn")
            site.process.send_signal(signal.SIGTERM)
            site.process.expect("Stopping.")
            assert "is stopping" in site.run("health", status=1).stderr
            bot.move(turn)
            assert bot.ending()[1] == "The server is stopping."
            assert [end.void for end in bot.all("match_end")] == [False] and len(bot.all("match_start")) == 1
        assert site.process.wait(30) == 0
        site.start()
        with RawBot(site, token, "main") as bot:
            bot.play_until(), bot.play_until()
        audit(site, "main", 3)
        assert returning.output().count("Connected as") == 2
