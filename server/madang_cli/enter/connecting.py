"""Connects a program to a ladder: an SDK bot by its own stream, any other through a bridge."""

import json
import re
import sys

from madang.connection import Connection
from madang.endpoint import Endpoint
from madang.errors import MadangError
from madang.start import CONNECT_VARIABLE
from madang.v1.arena_pb2 import Hello
from madang_arena import system
from madang_arena.bridge import Bridge
from madang_arena.entrants import ProgramEntrant
from madang_arena.programs import Program
from madang_arena.seats.bot_process import environment_with
from madang_cli.common.terminal import note, plain

_CALLS_THE_SDK = re.compile(rb"^[ \t]*madang\.run\(|^from madang import [^#\n]*\brun\b", re.MULTILINE)


def play_connected(program: Program, endpoint: Endpoint, hello: Hello) -> int:
    """Returns an exit status."""
    # Only a short cut: an SDK bot that is not recognised plays as well through the bridge, which adds parameters.
    if not program.params and program.python_entry and _CALLS_THE_SDK.search(program.python_entry.read_bytes()):
        return _let_it_connect(program, endpoint, hello)
    system.run(_bridge(program, endpoint, hello))
    return 0


def _let_it_connect(program: Program, endpoint: Endpoint, hello: Hello) -> int:
    arguments = {
        "name": hello.bot,
        "ladders": list(hello.ladders),
        "concurrency": hello.max_concurrent_matches,
        "server": endpoint.server,
        "token": endpoint.token,
        "ca": endpoint.ca,
    }
    env = environment_with({**program.env, CONNECT_VARIABLE: json.dumps(arguments)})
    family = system.Family(program.argv, program.cwd, env, stdout=None, stderr=None)
    try:
        status = system.interruptibly(family.popen.wait)
    finally:
        family.kill()
        family.kill_the_rest()
    if status in (1, 2):
        return status  # The bot has printed the reason.
    raise MadangError(f"The bot {system.describe_exit(status)}.")


async def _bridge(program: Program, endpoint: Endpoint, hello: Hello) -> None:
    bridge = Bridge(ProgramEntrant(program), note, lambda text: print(plain(text), end="", file=sys.stderr, flush=True))
    try:
        await Connection(endpoint, hello, bridge, note).run()
    finally:
        await bridge.close()
