"""The ways to set a bot going."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from madang.bot import BotSource, check_source
from madang.errors import MadangError, UsageError

CONNECT_VARIABLE = "MADANG_CONNECT"
"""`madang connect` puts the arguments of `connect` here, as JSON, for `run` to find."""

MAX_MATCHES = 256


def run(bot: BotSource) -> None:
    """Plays with the bot wherever this file was started: in a local match, by `madang connect`, or on a server."""
    importing = sys.modules.get("__mp_main__")
    if getattr(importing, "__name__", "") == "__mp_main__" and importing is not sys.modules["__main__"]:
        return  # A worker of multiprocessing is importing the bot's file, which has no __main__ guard.
    try:
        check_source(bot)
        if arguments := os.environ.pop(CONNECT_VARIABLE, None):
            from madang.parent import exit_with_parent

            exit_with_parent(status=0)
            connect(bot, **json.loads(arguments))
        elif sys.stdin.isatty():
            raise UsageError(f"This is a bot. Play it with: madang match no-thanks {sys.argv[0]} house:basic")
        else:
            from madang.lines import play_lines

            play_lines(bot)
    except MadangError as error:
        print(f"madang: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def connect(
    bot: BotSource,
    *,
    name: str,
    ladders: str | Sequence[str],
    server: str | None = None,
    token: str | None = None,
    concurrency: int = 1,
    ca: str | None = None,
) -> None:
    """`connect_async`, for programs without an event loop. It returns only by an exception, such as Ctrl-C."""
    try:
        from uvloop import run as run_loop
    except ImportError:
        from asyncio import run as run_loop  # type: ignore[assignment]

    with _ctrl_c_at_once():
        run_loop(_connect(bot, name, ladders, server, token, concurrency, ca, None, own_loop=True))


async def connect_async(
    bot: BotSource,
    *,
    name: str,
    ladders: str | Sequence[str],
    server: str | None = None,
    token: str | None = None,
    concurrency: int = 1,
    ca: str | None = None,
    say: Callable[[str], None] | None = None,
) -> None:
    """Plays on a server's ladders until cancelled, and reconnects when the stream drops.

    `server`, `token` and `ca` default to MADANG_SERVER, MADANG_TOKEN and MADANG_CA. With a `concurrency` above 1, a
    blocking bot may be called from several threads at once, for different matches. `say` gets the lines that would go
    to standard error. Raises `MadangError` if no server answers at first, or the server turns the bot away.
    """
    await _connect(bot, name, ladders, server, token, concurrency, ca, say, own_loop=False)


async def _connect(
    bot: BotSource,
    name: str,
    ladders: str | Sequence[str],
    server: str | None,
    token: str | None,
    concurrency: int,
    ca: str | None,
    say: Callable[[str], None] | None,
    own_loop: bool,
) -> None:
    # Before gRPC is imported. It would start up again in each child that a bot forks, and crash some of them.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    from madang.connection import Connection, to_stderr
    from madang.endpoint import Endpoint
    from madang.player import is_async
    from madang.responders import InlineResponder, TaskResponder, ThreadResponder
    from madang.v1.arena_pb2 import Hello

    check_source(bot)
    if not (server := server or os.environ.get("MADANG_SERVER")):
        raise UsageError('Say which server to play on: pass server="HOST:PORT", or set MADANG_SERVER.')
    if not 1 <= concurrency <= MAX_MATCHES:
        raise UsageError(f"concurrency must be from 1 to {MAX_MATCHES}, not {concurrency}.")
    endpoint = Endpoint(server, token or os.environ.get("MADANG_TOKEN", ""), ca or os.environ.get("MADANG_CA", ""))
    ladders = [ladders] if isinstance(ladders, str) else ladders
    responder: InlineResponder | TaskResponder | ThreadResponder
    if is_async(bot):
        responder = TaskResponder(bot)
    else:
        responder = InlineResponder(bot) if own_loop and concurrency == 1 else ThreadResponder(bot, concurrency)
    hello = Hello(bot=name, ladders=ladders, max_concurrent_matches=concurrency)
    try:
        await Connection(endpoint, hello, responder, say or to_stderr).run()
    finally:
        responder.close()


@contextmanager
def _ctrl_c_at_once() -> Iterator[None]:
    """Makes Ctrl-C end the program at once. asyncio's own handler would wait for a bot that is stuck in a loop."""
    import signal
    import threading

    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    signal.signal(signal.SIGINT, partial(signal.default_int_handler))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
