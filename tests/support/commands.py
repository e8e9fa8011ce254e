"""Runs the madang command as a user would, and waits on conditions."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
MADANG = [sys.executable, "-P", "-m", "madang_cli"]


def madang(*arguments, status=0, env=None, timeout=100, **options):
    """The finished process, once its exit status has been checked and no traceback of ours is in its errors."""
    done = subprocess.run(
        [*MADANG, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        timeout=timeout,
        **({} if "input" in options else {"stdin": subprocess.DEVNULL}),
        **options,
    )
    assert status is None or done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "madang_cli/main.py" not in done.stderr, done.stderr
    return done


def refusal(*arguments, status=2, **options):
    """The one line with which the command refuses."""
    done = madang(*arguments, status=status, **options)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1, done.stdout + done.stderr
    return done.stderr.strip()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write(path, source):
    path.write_text(textwrap.dedent(source), encoding="utf-8")
    return path


def register_games(folder, package, games, version="1"):
    """Writes the metadata that pip would leave for a package. `games` maps each game's id to `module:NAME`."""
    (info := folder / f"{package.replace('-', '_')}-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n")
    entries = "".join(f"{game_id} = {target}\n" for game_id, target in games.items())
    (info / "entry_points.txt").write_text(f"[madang.games]\n{entries}")


def wait_for(condition, what="the condition", seconds=60):
    """The condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what() if callable(what) else what}"
        time.sleep(0.02)
    return result


def is_gone(process):
    try:
        process = psutil.Process(process) if isinstance(process, int) else process
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
