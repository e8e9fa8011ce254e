"""Builds, checks and seats for uploaded bots."""

import asyncio
import os
import secrets
import shutil
from itertools import combinations, pairwise

import pytest
import pytest_asyncio

from madang.errors import MadangError, UsageError
from madang.v1.host_pb2 import (
    CHECK_STAGE_BROKEN,
    CHECK_STAGE_BUILDING,
    CHECK_STAGE_FAILED,
    CHECK_STAGE_PASSED,
    CHECK_STAGE_PLAYING,
)
from madang_arena.hosting import HostingSettings
from madang_arena.hosting.cores import Cores, reserved_cores
from madang_arena.referee import VoidMatchError
from madang_games.record import ClockRules
from tests.support.hosted import built_by, facts, hosting, marked, needs_linux, python_bot, until
from tests.support.toolchains import require

pytestmark = [needs_linux, pytest.mark.asyncio(loop_scope="module")]

SDK_BOT = {"bot.py": "import madang\n\ndef play(turn):\n    return turn.legal_actions[0]\n\nmadang.run(play)\n"}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def host(tmp_path_factory):
    async with hosting(tmp_path_factory.mktemp("host"), libraries=()) as host:
        yield host


def entries(folder):
    return sorted(path.name[:64] for path in (folder / "cache").iterdir())


def fake_bubblewrap(folder, monkeypatch, script):
    (folder / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


async def test_a_check_builds_and_then_plays_each_trial(host):
    report = await host.check(built_by("echo compiling", SDK_BOT), games=("no-thanks", "astro-race"))
    stages = list(dict.fromkeys(report.stage for report in host.reports))
    assert stages == [CHECK_STAGE_BUILDING, CHECK_STAGE_PLAYING, CHECK_STAGE_PASSED], report
    assert report.check_id == "c1"
    assert report.log.index("compiling") < report.log.index("no-thanks") < report.log.index("astro-race")


FAULTY = {
    "no zip": (b"not a zip", "zip", ""),
    "a path that leaves": ({"../bot.py": ""}, "../bot.py", ""),
    "no entry point": ({"notes.txt": "hello"}, "madang.toml", ""),
    "no such tool": ({"madang.toml": 'run = "cobol-9000 bot.cob"'}, "This server has no 'cobol-9000'", ""),
    "build fails": (built_by("echo missing semicolon; exit 3"), "The build exited with status 3.", "missing semicolon"),
    "import error": (python_bot("import tensorflow"), "exited with status 1", "No module named 'tensorflow'"),
    "crash": (python_bot(each_turn="os.abort()"), "was killed by SIGABRT", "Bots here have no network"),
    "illegal move": (python_bot(each_turn="turn['legal_actions'] = ['fly']"), "illegal move", "'fly' is not a legal"),
}


@pytest.mark.parametrize("fault", FAULTY)
async def test_the_bots_own_fault_fails_its_check(host, fault):
    bot, reason, log = FAULTY[fault]
    report = await host.check(bot)
    assert report.stage == CHECK_STAGE_FAILED, report
    assert reason in report.reason
    assert log in report.log


async def test_a_bot_that_never_flushes_is_told_so(host):
    bot = {"bot.py": python_bot()["bot.py"].replace("flush=True", "")}
    report = await host.check(bot, clock=ClockRules(move_ms=50, bank_ms=0, startup_ms=0))
    assert report.stage == CHECK_STAGE_FAILED
    assert "printed, but not flushed" in report.reason


async def test_the_check_of_a_slow_bot_is_cut_short(host, monkeypatch):
    monkeypatch.setattr("madang_arena.hosting.trial._ENOUGH_MS", 10)
    report = await host.check(python_bot(each_turn="time.sleep(0.05); tell(turn=turn['turn_id'])"))
    assert report.stage == CHECK_STAGE_PASSED
    assert facts(report.log)["turn"] < 10


async def test_a_damaged_or_missing_archive_is_the_servers_fault(host):
    archive = host.upload(python_bot("# damaged"))
    whole, host.archives[archive] = host.archives[archive], b"other bytes"
    for name in (archive, "0" * 64, "../../etc"):
        assert (await host.check(name)).stage == CHECK_STAGE_BROKEN
    with pytest.raises(MadangError, match="another hash"):
        await host.hosting.seat(archive)
    host.archives[archive] = whole
    assert (await host.check(archive)).stage == CHECK_STAGE_PASSED


async def test_a_sandbox_that_stops_working_is_the_servers_fault(tmp_path, monkeypatch):
    script = f'[ -e {tmp_path}/broken ] && echo "bwrap: No space" >&2 && exit 1\nexec {shutil.which("bwrap")} "$@"'
    fake_bubblewrap(tmp_path, monkeypatch, script)
    async with hosting(tmp_path, libraries=()) as host:
        assert (await host.check(SDK_BOT)).stage == CHECK_STAGE_PASSED
        (tmp_path / "broken").touch()
        for server in host.fork_servers():
            server.box.kill()
        await until(lambda: not host.fork_servers())
        assert (await host.check(SDK_BOT)).stage == CHECK_STAGE_BROKEN
        assert (await host.check(built_by("true"))).stage == CHECK_STAGE_BROKEN
        with pytest.raises(VoidMatchError, match="No space"):
            await host.play(SDK_BOT)


async def test_without_a_sandbox_uploads_are_refused_unless_trusted(tmp_path, monkeypatch):
    fake_bubblewrap(tmp_path, monkeypatch, "echo 'bwrap: Unknown option --size' >&2; exit 1")
    async with hosting(tmp_path) as host:
        assert all(words in host.hosting.refused for words in ("--size", "too old", "apt install", "--trust-uploads"))
        assert host.hosting.slots > 0
        assert (await host.check(SDK_BOT)).stage == CHECK_STAGE_BROKEN
        assert not host.fetches
    async with hosting(tmp_path, trust_uploads=True, libraries=()) as host:
        assert not host.hosting.refused
        assert host.hosting.description["sandbox"].startswith("none")
        assert (await host.check(built_by("echo built >made", python_bot("open('made')")))).stage == CHECK_STAGE_PASSED


async def test_trust_does_not_switch_off_a_sandbox_that_works(tmp_path):
    async with hosting(tmp_path, trust_uploads=True, memory_mb=300) as host:
        description = host.hosting.description
    assert description["sandbox"].startswith("bubblewrap")
    assert "300 MB" in description["play"]
    assert description["libraries"].startswith("numpy ")


async def test_wrong_settings_are_named(tmp_path):
    with pytest.raises(UsageError, match="memory-mb must be 64 to"):
        HostingSettings(memory_mb=0)
    with pytest.raises(UsageError, match="'nonesuch', which is not installed"):
        async with hosting(tmp_path, libraries=("nonesuch",)):
            pass


async def test_an_archive_is_fetched_and_built_once_even_across_a_restart(tmp_path):
    bot = built_by("od -An -N8 -tx8 /dev/urandom >stamp", python_bot("tell(stamp=open('stamp').read())"))
    async with hosting(tmp_path, libraries=()) as host:
        outcomes = await asyncio.gather(host.play(bot, bot), host.play(bot))
        assert len(host.fetches) == 1
    async with hosting(tmp_path, libraries=()) as host:
        outcomes.append(await host.play(bot))
        assert not host.fetches
    assert len({facts(outcome.logs[0])["stamp"] for outcome in outcomes}) == 1


async def test_the_cache_drops_the_longest_unused_but_never_one_in_use(tmp_path):
    async with hosting(tmp_path, cache_mb=1, libraries=()) as host:
        held, old, new = (host.upload(python_bot() | {"weights": str(number) * 400_000}) for number in range(3))
        seat = await host.hosting.seat(held)
        for archive in (old, new):
            (await host.hosting.seat(archive)).discard()
        assert entries(tmp_path) == sorted([held, new])
        assert not (await host.play(seat)).record["seats"][0]["forfeited"]


async def test_a_strict_umask_does_not_lock_a_bot_out_of_its_files(host):
    before = os.umask(0o077)
    try:
        for bot in (python_bot("open('data/weights')"), built_by("cat data/weights")):
            assert (await host.check(bot | {"data/weights": "1"})).stage == CHECK_STAGE_PASSED
    finally:
        os.umask(before)


@pytest.mark.long
@pytest.mark.timeout(600)
async def test_go_builds_start_from_a_compiled_standard_library_and_keep_no_copy(tmp_path):
    require("go")
    bot = {"main.go": 'package main\nimport "encoding/json"\nfunc main() { json.Valid(nil) }\n'}
    listing = 'build = "go build -v -trimpath -o bot main.go"\nrun = "./bot"\n'
    async with hosting(tmp_path, libraries=()) as host:
        report = await host.check(bot | {"madang.toml": listing}, games=())
    assert report.stage == CHECK_STAGE_PASSED, report
    assert "command-line-arguments" in report.log
    assert "encoding/json" not in report.log
    assert [path.parts[-4][:3] for path in tmp_path.rglob("go-cache")] == ["go-"]


async def test_a_build_that_takes_too_long_is_ended(tmp_path):
    async with hosting(tmp_path, build_seconds=1, libraries=()) as host:
        report = await host.check(built_by("sleep 20"))
    assert (report.stage, report.reason) == (CHECK_STAGE_FAILED, "The build took more than 1 s.")
    assert entries(tmp_path) == []


async def test_closing_voids_matches_and_leaves_nothing_behind(tmp_path):
    mark = secrets.token_hex(8)
    files = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    async with hosting(tmp_path, libraries=()) as host:
        wait = f"python3 -c 'import time; time.sleep(20)' {mark}"
        match = asyncio.create_task(host.play(python_bot(f'os.system("{wait}-play")')))
        await until(lambda: marked(f"{mark}-play"))
        check = asyncio.create_task(host.check(built_by(f"{wait}-build")))
        await until(lambda: marked(f"{mark}-build") or len(os.sched_getaffinity(0)) == 1)
        check.cancel()
    with pytest.raises(VoidMatchError, match="stopping"):
        await match
    assert not marked(mark)
    assert len(entries(tmp_path)) == 1
    assert len(os.listdir("/proc/self/fd")) <= files  # noqa: PTH208


async def test_on_one_core_no_two_bots_or_builds_run_at_once_and_waiting_costs_no_time(tmp_path):
    """Astro Race asks several seats at once. Each bot notes when it thinks, and a build when it runs."""
    bot = python_bot(
        each_turn="""
            began = time.monotonic()
            time.sleep(0.01)
            tell(**{str(turn["turn_id"]): [began, time.monotonic(), turn["time_left_ms"]]})
            if turn["turn_id"] == 6:
                os._exit(0)
        """,
    )
    mark = secrets.token_hex(8)
    ticking = f"""
        import subprocess
        ticks = [time.monotonic()]
        child = subprocess.Popen(["cat", "-", "{mark}"], stdin=subprocess.PIPE)
        while child.poll() is None:
            time.sleep(0.005)
            ticks.append(time.monotonic())
        tell(ticks=ticks)
    """
    builder = built_by("python3 step.py") | {"step.py": python_bot(ticking)["bot.py"]}
    async with hosting(tmp_path, cores=1, libraries=(), preload_mb=0) as host:
        assert host.hosting.slots == 1
        (await host.hosting.seat(host.upload(bot))).discard()
        check = asyncio.create_task(host.check(builder, games=()))
        (child,) = await until(lambda: marked(mark))
        clock = ClockRules(move_ms=30_000, bank_ms=0, startup_ms=0)
        seats = [await host.hosting.seat(host.upload(bot)) for _ in range(4)]
        match = asyncio.create_task(host.play(*seats, game="astro-race", clock=clock))
        await until(lambda: all(seat.log.size for seat in seats))
        child.kill()  # The build lasts until each bot has had a turn, however slowly they start.
        outcome = await match
        ticks = facts((await check).log)["ticks"]
    turns = sorted(turn for log in outcome.logs for turn in facts(log).values())
    assert len(turns) > 12
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(turns))
    assert any(ticks[0] < began < ticks[-1] for began, _, _ in turns)
    assert not [tick for tick in ticks for began, ended, _ in turns if began < tick < ended]
    assert {left for _, _, left in turns} == {30_000}


async def test_bots_that_think_at_once_are_on_different_cores(tmp_path):
    each_turn = """
        began = time.monotonic()
        time.sleep(0.005)
        tell(**{str(turn["turn_id"]): [began, time.monotonic(), *os.sched_getaffinity(0)]})
    """
    bot = python_bot(each_turn=each_turn)
    async with hosting(tmp_path, cores=2, libraries=()) as host:
        if host.hosting.slots < 2:
            pytest.skip("This machine has one core.")
        outcomes = await asyncio.gather(host.play(bot, bot, bot), host.play(bot, bot, bot))
    turns = sorted(turn for outcome in outcomes for log in outcome.logs for turn in facts(log).values())
    together = [(first[2:], second[2:]) for first, second in combinations(turns, 2) if second[0] < first[1]]
    assert together
    assert all(len(one) == len(other) == 1 and one != other for one, other in together)


async def test_cores_go_to_those_who_wait_in_order_and_skip_those_who_gave_up():
    cores, granted = Cores([7]), []
    first, second, third, fourth = (cores.claim(lambda core, n=n: granted.append((n, core))) for n in range(4))
    cores.release(second)
    cores.release(first)
    cores.release(third)  # It has been given the core, but not yet told.
    await asyncio.sleep(0)
    assert granted == [(0, 7), (3, 7)]
    cores.release(fourth)
    async with cores.one() as core:
        assert core == 7


async def test_servers_that_share_a_data_folder_take_different_cores_while_there_are_any(tmp_path):
    every = os.sched_getaffinity(0)
    with reserved_cores(1, tmp_path) as first, reserved_cores(len(every) - 1, tmp_path) as second:
        assert sorted(first + second) == sorted(every)
        with reserved_cores(1, tmp_path) as third:
            assert len(third) == 1
