"""Plays over standard input and output, in JSON lines."""

import json
import sys
from collections.abc import Callable
from typing import Any

from madang.bot import BotSource
from madang.player import Player, SeatMessage, is_async, run_blocking
from madang.v1.arena_pb2 import MatchEnd, MatchStart, Turn

_KINDS: dict[str, type[SeatMessage]] = {"turn": Turn, "match_start": MatchStart, "match_end": MatchEnd}


def play_lines(source: BotSource) -> None:
    sys.stdout.flush()
    moves = sys.stdout.buffer
    # A print without a line end would run into the next move.
    stdout, sys.stdout = sys.stdout, sys.stderr
    awaits = is_async(source)
    run = _event_loop() if awaits else run_blocking
    player = Player(source, awaits)
    try:
        for line in sys.stdin.buffer:
            if (message := _parse(line)) is not None and (move := run(player.handle(message))) is not None:
                answer = {"turn_id": move.turn_id, "action": move.action, "note": move.note}
                moves.write(json.dumps(answer).encode() + b"\n")
                moves.flush()
    finally:
        sys.stdout = stdout


def _event_loop() -> Callable[[Any], Any]:
    import asyncio

    return asyncio.new_event_loop().run_until_complete


def _parse(line: bytes) -> SeatMessage | None:
    for kind, fields in json.loads(line).items() if line.strip() else ():
        if kind in _KINDS:
            try:
                return _KINDS[kind](**fields)  # Many times faster than json_format.
            except (ValueError, TypeError):
                from google.protobuf.json_format import ParseDict

                return ParseDict(fields, _KINDS[kind](), ignore_unknown_fields=True)  # From a newer server.
    return None
