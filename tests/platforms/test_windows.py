"""The commands on Windows' own Python and wheels. Wine stands in for Windows."""

import json
import platform

import httpx
import pytest

from madang.endpoint import Endpoint
from tests.support.bad_games import add_ladder, offer, place, set_aside
from tests.support.commands import json_lines, madang, wait_for, write
from tests.support.projects import write_wheel
from tests.support.raw_bot import RawBot
from tests.support.site import Site
from tests.support.toolchains import require
from tests.support.wine import PROGRAMS, Terminal, windows_machine, windows_path

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

INTERRUPTED = 130

LATE_IMPORTS = """
    import itertools, madang

    turns = itertools.count()

    def play(turn):
        import subprocess, sys
        import numpy

        if next(turns) == 0:
            subprocess.run([sys.executable, "-S", "-c", "pass"], check=True)
        return turn.legal_actions[numpy.argmin([1])]

    madang.run(play)
"""
STUCK = """
    import os, pathlib, time
    import madang

    def play(turn):
        pathlib.Path(FOLDER, f"stuck-{os.getpid()}").touch()
        time.sleep(300)

    madang.run(play)
"""
NO_HURRY = ("--move-ms", 100_000)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    require(*PROGRAMS)
    with windows_machine(tmp_path_factory) as machine:
        yield machine


@pytest.fixture
def terminal(machine, tmp_path):
    """In a folder with a name as users have them. No process may outlive the test's commands."""
    terminal = Terminal(machine, tmp_path / "Zoë 민준")
    terminal.folder.mkdir()
    try:
        yield terminal
        wait_for(lambda: not terminal.processes(), lambda: [one.cmdline() for one in terminal.processes()], 20)
    finally:
        terminal.close()


def records_in(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def played_cleanly(records):
    return records and not any(seat["strikes"] or seat["forfeited"] for one in records for seat in one["seats"])


def test_the_demo_plays_both_games(terminal):
    output = terminal.run("demo", "--exit", "--matches", 4)
    assert "no-thanks: 4 rated matches" in output and "astro-race: 4 rated matches" in output


def test_a_new_bot_is_checked_played_replayed_and_compared(terminal):
    terminal.run("new", "my bot")
    assert "ready to play" in terminal.run("check", "my bot", "--game", "no-thanks", "--players", 3)
    terminal.run("match", "no-thanks", ".\\my bot\\bot.py", "house:strong", "-n", 2, "--out", "out.jsonl", *NO_HURRY)
    saved = (terminal.folder / "out.jsonl").read_bytes()
    assert b"\r" not in saved and played_cleanly(records := json_lines(saved.decode()))
    assert f"match {records[1]['id']}" in terminal.run("replay", "out.jsonl")
    terminal.run("replay", "out.jsonl", "--html", "out.html")
    assert records[1]["id"] in (terminal.folder / "out.html").read_text(encoding="utf-8")
    compare = ("compare", "my bot", "house:random", "--game", "no-thanks", "--max-matches", 8, "--jobs", 2, "--json")
    (result,) = records_in(terminal.run(*compare, *NO_HURRY))
    assert result["matches"] == 8 and result["deals_differing"]


def test_house_search_plays_with_a_parameter(terminal):
    bots = ("house:search@playouts=2", "house:random")
    records = records_in(terminal.run("match", "no-thanks", *bots, "-o", "rounds=1", "--json", *NO_HURRY))
    assert played_cleanly(records) and records[0]["seats"][0]["bot"] == "house/search@playouts=2"


def test_a_server_rates_connected_bots_and_stops_on_ctrl_c(terminal):
    server = terminal.start("serve", "--port", 0, "--web-port", 0).expect("is serving")
    rules = ("--game", "no-thanks", "--players", 2, "-o", "rounds=1", "--move-ms", 30_000)
    terminal.run("ladder", "create", "main", *rules)
    (ada,) = records_in(terminal.run("user", "add", "ada", "--json"))
    write(terminal.folder / "late.py", LATE_IMPORTS)
    write(terminal.folder / "bridged.py", LATE_IMPORTS.replace("madang.run(", "(madang.run)("))
    bots = [terminal.start("connect", "late.py", "--token", ada["token"]), terminal.start("connect", "bridged.py")]
    for bot in bots:
        bot.expect("Connected as")
    assert "2 matches rated" in terminal.run("ladder", "run", "main", "-n", 2)
    records = records_in(terminal.run("matches", "main", "--json"))
    assert played_cleanly(records) and {seat["bot"] for seat in records[0]["seats"]} == {"ada/late", "admin/bridged"}
    assert "WSL" in terminal.run("submit", "late.py", "--name", "uploaded", status=1)
    saved = json.loads((terminal.folder / "madang-data/server.json").read_text())
    with httpx.Client(base_url=saved["web"], trust_env=False, timeout=60) as browser:
        assert browser.get("/").status_code == 200
        assert "ada/late" in browser.get(f"/matches/{records[0]['id']}").text
        assert browser.get("/static/viewer/viewer.js").headers["content-type"].startswith("text/javascript")
    port = saved["address"].rpartition(":")[2]
    assert "in use" in terminal.run("serve", "--data", "other", "--port", port, status=1)
    for bot in bots:
        bot.press_ctrl_c().finish(INTERRUPTED)
    server.press_ctrl_c().finish()
    assert not (terminal.folder / "madang-data/madang.db-wal").exists(), "The ladder did not close its database."


def test_a_server_outlives_a_game_that_loops_or_crashes(terminal, tmp_path, monkeypatch):
    offer(tmp_path / "game")
    monkeypatch.setitem(terminal.machine.env, "PYTHONPATH", windows_path(tmp_path / "game"))
    server = terminal.start("serve", "--port", 0, "--web-port", 0).expect("is serving")
    saved = json.loads((terminal.folder / "madang-data/server.json").read_text())
    site = Site(tmp_path / "site")
    site.address, site.admin_token = saved["address"], saved["admin_token"]
    with Endpoint(site.address).channel() as site.channel:
        for fault in "loop", "abort":
            add_ladder(site, fault, f"play {fault}")
            with RawBot(site, site.add_user(fault), fault) as bot:
                bot.expect("welcome")
                site.start_round(fault, 1).cancel()
                bot.play_in_background()
                (match,) = wait_for(lambda fault=fault: set_aside(site, fault), server.output, 120)
            assert place(fault) in match.reason
    server.press_ctrl_c().finish()


def test_a_bot_is_submitted_to_a_server_on_linux(terminal, tmp_path):
    (terminal.folder / "my bot/parts").mkdir(parents=True)
    write(terminal.folder / "my bot/parts/rule.py", "def play(turn):\r\n    return turn.legal_actions[0]\r\n")
    write(
        terminal.folder / "my bot/bot.py", "import madang, fast\r\nfrom parts.rule import play\r\nmadang.run(play)\r\n"
    )
    write_wheel(tmp_path, "brain", "1.0", needs=["fast; os_name == 'posix'", "colours; os_name == 'nt'"])
    write_wheel(tmp_path, "fast", "1.0", f"py3-none-manylinux_2_17_{platform.machine()}")
    write(terminal.folder / "my bot/requirements.txt", f"--no-index\r\n--find-links file:///Z:{tmp_path}\r\nbrain\r\n")
    with Site(tmp_path / "site", "--trust-uploads") as site:
        site.add_ladder("main", house=["basic"], options={"rounds": "1"})
        terminal.run("login", site.address, "--token", site.add_user("ada"))
        assert "Version 1 now plays in main" in terminal.run("submit", "my bot\\")
        (record,) = site.play("main", 1)
        assert "ada/my-bot" in terminal.run("replay", record["id"])


@pytest.mark.parametrize(
    ("command", "bots"),
    [
        (("match", "no-thanks", "stuck.py", "house:random", *NO_HURRY), 1),
        (("match", "no-thanks", "stuck.py", "house:random", "-n", 9, "--jobs", 2, *NO_HURRY), 2),
        (("check", "stuck.py", *NO_HURRY), 1),
        (("rerun", "old.jsonl", "stuck.py", "--seat", 0), 1),
    ],
    ids=["match", "series", "check", "rerun"],
)
def test_ctrl_c_ends_a_command_and_its_stuck_bots(terminal, command, bots):
    madang("match", "no-thanks", "house:random", "house:random", "--out", terminal.folder / "old.jsonl")
    write(terminal.folder / "stuck.py", STUCK.replace("FOLDER", repr(windows_path(terminal.folder))))
    running = terminal.start(*command)
    wait_for(lambda: len(list(terminal.folder.glob("stuck-*"))) >= bots, running.output)
    assert any("\\stuck.py" in " ".join(one.cmdline()) for one in terminal.processes())
    running.press_ctrl_c().finish(INTERRUPTED)
