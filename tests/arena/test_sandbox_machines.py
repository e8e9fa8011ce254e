"""The sandbox on other set-ups: each toolchain, a wheel install, an ordinary user, cgroups, and `madang doctor`."""

import asyncio
import errno
import importlib.metadata
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import psutil
import pytest
from hatchling.builders.wheel import WheelBuilder

from madang import archive
from madang.v1.host_pb2 import CHECK_STAGE_PASSED
from madang_arena import system
from madang_arena.languages import STARTERS
from madang_arena.sandbox import ResourceLimits, cgroups, diagnosis
from madang_arena.sandbox.python import Packages
from tests.support.hosted import hosting, marked, needs_linux, python_bot, until
from tests.support.toolchains import require

pytestmark = needs_linux

ROOT = Path(__file__).parents[2]
ORDINARY_ID = 54321


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("language", STARTERS)
async def test_each_starter_builds_and_plays_both_games_under_the_default_limits(language, tmp_path):
    require(language)
    archive.pack(ROOT / "clients" / language / "starter", tmp_path / "bot.zip")
    bot = (tmp_path / "bot.zip").read_bytes()
    async with hosting(tmp_path) as host:
        report = await host.check(bot)
        assert report.stage == CHECK_STAGE_PASSED, report
        for game in ("no-thanks", "astro-race"):
            outcome = await host.play(bot, bot, game=game)
            assert not any(decision["fallback"] for decision in outcome.record["decisions"]), outcome.logs
            assert outcome.logs[0] == ""


@pytest.mark.long
@pytest.mark.timeout(600)
def test_every_promise_holds_for_an_ordinary_user_with_a_wheel_install():
    """Run as root, this drops to another user, who gets a copy of all that the tests need."""
    as_root = os.geteuid() == 0
    python = Path("/usr/bin", f"python3.{sys.version_info.minor}") if as_root else Path(sys.executable)
    require(str(python))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        subprocess.run([python, "-m", "venv", "--without-pip", home / "venv"], check=True)
        site = next(home.glob("venv/lib/*/site-packages"))
        with zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"]))) as wheel:
            wheel.extractall(site)
        needed = Packages()
        for name in ("pytest", "pytest-asyncio", "pytest-timeout", *_requirements("madang")):
            needed.add_distribution(name)
        for name, path in needed.entries.items():
            (shutil.copytree if path.is_dir() else shutil.copy)(path, site / name)
        shutil.copytree(ROOT / "tests", home / "tests", ignore=shutil.ignore_patterns("__pycache__", "conftest.py"))
        for path in (home, *home.rglob("*")) if as_root else ():
            os.lchown(path, ORDINARY_ID, ORDINARY_ID)
        tests = [f"tests/arena/test_{name}.py" for name in ("sandbox", "hosting", "preloading")]
        done = subprocess.run(
            [home / "venv/bin/python", "-m", "pytest", "-q", "--import-mode=importlib", "-m", "not long", *tests],
            cwd=home,
            env={"PATH": os.environ["PATH"], "HOME": folder, "PYTEST_DEBUG_TEMPROOT": folder},
            capture_output=True,
            text=True,
            **({"user": ORDINARY_ID, "group": ORDINARY_ID, "extra_groups": []} if as_root else {}),
        )
    print(done.stdout, done.stderr)
    assert done.returncode == 0


def _requirements(name):
    lines = [line for line in importlib.metadata.requires(name) if "extra" not in line]
    return [re.match(r"[\w-]+", line)[0] for line in lines if not line.startswith("scipy")]


def test_on_the_servers_own_event_loop_each_pipe_is_closed_once(tmp_path):
    async def play():
        async with hosting(tmp_path, libraries=()) as host:
            seat = await host.hosting.seat(host.upload(python_bot()))
            match = asyncio.create_task(host.play(seat))
            process = (await until(lambda: seat._process_seat)).process.box.process
            assert not any(pipe.closefd for pipe in (process.stdin, process.stdout, process.stderr))
            assert not (await match).record["seats"][0]["forfeited"]

    async def files_left_open():
        await play()  # With its first pipe, the loop opens a spare file for good.
        before = psutil.Process().num_fds()
        await play()
        return psutil.Process().num_fds() - before

    assert system.run(files_left_open()) <= 0


async def test_a_python_that_was_built_for_old_kernels_runs_bots_and_ends_all_their_processes(tmp_path, monkeypatch):
    for name in ("memfd_create", "pidfd_open"):
        monkeypatch.delattr(os, name, raising=False)
    mark = secrets.token_hex(8)
    async with hosting(tmp_path, libraries=()) as host:
        told = await host.facts_of(f"""
            import subprocess
            subprocess.Popen(["python3", "-c", "import time; time.sleep(20)", "{mark}"])
            tell(user=open("/etc/passwd").read()[:4], filtered=error_of(os.kill, os.getpid(), 18))
        """)
    assert told == {"user": "bot:", "filtered": errno.EPERM}
    assert not marked(mark)


@pytest.fixture
def service_cgroup(tmp_path):
    """Plain files in the shape of a service's cgroup."""
    folder = tmp_path / "system.slice/madang.service"
    folder.mkdir(parents=True)
    (folder / "cgroup.controllers").write_text("cpu memory pids\n")
    (folder / "cgroup.procs").write_text("41\n")
    (tmp_path / "membership").write_text("0::/system.slice/madang.service\n")
    return folder


def test_a_cgroup_is_used_only_if_it_was_delegated(service_cgroup, tmp_path):
    assert cgroups.delegated(tmp_path, tmp_path / "membership") is None
    try:
        os.setxattr(service_cgroup, "user.delegate", b"1")
    except OSError:
        pytest.skip("This file system has no extended attributes.")
    assert cgroups.delegated(tmp_path, tmp_path / "membership") == service_cgroup
    (service_cgroup / "cgroup.controllers").write_text("pids\n")
    assert cgroups.delegated(tmp_path, tmp_path / "membership") is None


def test_each_bot_gets_a_cgroup_beside_the_servers(service_cgroup):
    bot = cgroups.take_over(service_cgroup).child(ResourceLimits(memory_mb=512, processes=128, disk_mb=63))
    assert (service_cgroup / "madang-server/cgroup.procs").read_text() == "41"
    assert (service_cgroup / "cgroup.subtree_control").read_text() == "+memory +pids"
    written = {path.name: int(path.read_text()) for path in bot.folder.iterdir()}
    assert written == {"memory.max": 640 << 20, "memory.swap.max": 0, "pids.max": 144}
    for count in (0, 1):
        (bot.folder / "memory.events").write_text(f"low 0\nhigh 0\nmax 7\noom {count}\noom_kill {count}\n")
        assert bot.ran_out_of_memory() == bool(count)


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("user/max_user_namespaces", "0", "sysctl user.max_user_namespaces="),
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor"),
        ("kernel/apparmor_restrict_unprivileged_userns", "0", "container"),
    ],
)
def test_a_refusal_names_the_setting_in_the_way(tmp_path, setting, value, cure):
    (tmp_path / setting).parent.mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    text = diagnosis.explain("bwrap: setting up uid map: Permission denied", tmp_path)
    assert "uid map" in text
    assert cure in text


def doctor(folder, *programs):
    """Runs it on a machine that has only these programs."""
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    command = [sys.executable, "-m", "madang_cli", "doctor", "--json"]
    done = subprocess.run(command, env=os.environ | {"PATH": str(folder)}, capture_output=True)
    return done.returncode, {finding.pop("name"): finding for finding in json.loads(done.stdout)}


def test_doctor_says_what_works_and_how_to_get_the_rest(tmp_path):
    status, findings = doctor(tmp_path, "bwrap")
    assert status == 0
    assert (findings["sandbox"]["status"], findings["go"]["status"]) == ("ok", "missing")
    assert "numpy" in findings["python"]["detail"]
    assert "apt install" in findings["go"]["cure"]


@pytest.mark.parametrize(
    ("says", "detail"),
    [
        ("no linker", "1.99 fails in the sandbox: no linker"),
        ("note: module requires Go 1.100", "1.99 is too old for the starter kit"),
    ],
)
def test_doctor_finds_a_toolchain_that_cannot_build_its_starter_in_the_sandbox(says, detail, tmp_path):
    (tmp_path / "go").write_text(f"#!/bin/sh\necho go1.99; echo {tmp_path}/root\n")
    (tmp_path / "go").chmod(0o755)
    (tmp_path / "root/bin").mkdir(parents=True)
    (tmp_path / "root/bin/go").write_text(f"#!/bin/sh\ngrep -q 'func play' bot.go && echo {says}; exit 1\n")
    (tmp_path / "root/bin/go").chmod(0o755)
    status, findings = doctor(tmp_path, "bwrap")
    assert (status, findings["go"]["detail"]) == (1, detail)


def test_doctor_fails_without_bubblewrap(tmp_path):
    status, findings = doctor(tmp_path)
    assert (status, findings["sandbox"]["status"]) == (1, "failed")
    assert "apt install bubblewrap" in findings["sandbox"]["detail"]
