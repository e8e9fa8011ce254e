"""Winning chances as the viewer draws them. Run as a module, it charts one record at the lowest priority."""

import faulthandler
import os
import sys
import threading
import time
from contextlib import suppress

import orjson
import psutil

from madang_games import View
from madang_games.record import Record
from madang_games.winning_chances import NoChancesError, winning_chances
from madang_ladder.web.replay_frames import follow

CPU_SECONDS = 8
MAX_WAIT_SECONDS = 120
"""At the lowest priority, a busy machine gives the work little time."""


def chart(record: Record, seat: int | None = None) -> View:
    """For the frames of `whole_replay(record, seat)`. If there can be no chart, it holds only `why_not`."""
    began = time.process_time()
    try:
        chances = winning_chances(record, seat, spent=lambda: (time.process_time() - began) / CPU_SECONDS)
    except NoChancesError as error:
        return {"why_not": str(error)}
    steps = follow(record, seat).steps
    return {
        "measure": chances.measure,
        "basis": chances.basis,
        "playouts": chances.playouts,
        "points": [
            {"step": steps[decisions], "values": [round(value, 3) for value in values]}
            for decisions, values in chances.points
        ],
        "turning_points": [
            {"seat": number, "from": steps[before.decisions], "to": steps[after.decisions]}
            for number, before, after in chances.turning_points
        ],
    }


def _exit_with(server_pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(server_pid).wait()
    os._exit(1)


def _main() -> None:
    """The one argument is the server's process id."""
    threading.Thread(target=_exit_with, args=(int(sys.argv[1]),), daemon=True).start()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        psutil.Process().nice(19)
    # This ends a game that hangs, even in native code, and even if the server is gone.
    faulthandler.dump_traceback_later(MAX_WAIT_SECONDS, exit=True)
    answer = orjson.dumps(chart(orjson.loads(sys.stdin.buffer.read())))
    sys.stdout.flush()
    sys.stdout.buffer.write(b"\n" + answer)  # On a line of its own, after anything that the game printed.


if __name__ == "__main__":
    _main()
