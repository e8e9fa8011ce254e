"""Commands on one machine, each timed as a whole process, and a bare pipe echo to hold them against."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from tests.bench.echo import BOTS, real_steps
from tests.support.commands import MADANG, json_lines, write

LINES_BOT = """
    import json, sys
    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            table = turn["no_thanks"]
            action = "take" if table["card"] - table["chips_on_card"] <= 10 else "pass"
            print(json.dumps({"turn_id": turn["turn_id"], "action": action}), flush=True)
"""
HOUSE_MATCH = ("match", "no-thanks", *["house:basic"] * BOTS, "--seed", "bench")


class Run(NamedTuple):
    seconds: float
    megabytes: float


def run(*arguments, cores=None, python=sys.executable):
    """Runs that Python's madang on that many cores. The memory is the peak of its largest process."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would count this one's memory as its own peak.
        command = [
            "time",
            "-f",
            "%M",
            "-o",
            peak.name,
            "taskset",
            "-c",
            ",".join(map(str, allowed)),
            python,
            *MADANG[1:],
        ]
        began = time.perf_counter()
        subprocess.run([*command, *map(str, arguments)], check=True, capture_output=True)
        return Run(time.perf_counter() - began, int(peak.read()) / 1024)


def lines_rate(folder, matches):
    """Decisions a second of `madang match`, one match at a time, start-up included."""
    bot, records = write(folder / "bot.py", LINES_BOT), Path(tempfile.mkdtemp(dir=folder), "records.jsonl")
    seconds = run("match", "no-thanks", *[bot] * BOTS, "-n", matches, "--jobs", 1, "--out", records).seconds
    decisions = [decision for record in json_lines(records.read_text()) for decision in record["decisions"]]
    assert not any(decision["fallback"] for decision in decisions)
    return len(decisions) / seconds


def pipe_echo_rate(folder, decisions):
    """The same bots get a real match's lines, ready made, over blocking pipes. Their answers are only parsed."""
    turns = [turn for step in real_steps("no-thanks") for turn in step]
    lines = [(turn["seat"], json.dumps({"turn": turn}, separators=(",", ":")).encode() + b"\n") for turn in turns]
    command = [sys.executable, write(folder / "bot.py", LINES_BOT)]
    bots = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(BOTS)]
    try:
        for count in len(lines), decisions:  # The first pass waits for the bots to start.
            began = time.perf_counter()
            for seat, line in islice(cycle(lines), count):
                os.write(bots[seat].stdin.fileno(), line)
                json.loads(bots[seat].stdout.readline())
        return decisions / (time.perf_counter() - began)
    finally:
        for bot in bots:
            bot.communicate()
