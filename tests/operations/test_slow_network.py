"""A bot 50 ms away from the arena, each way."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.support.commands import write
from tests.support.recount import audit
from tests.support.site import Site

DELAY = 0.05


@contextmanager
def far_end(port):
    """A port on loopback that passes bytes to that one and back, each `DELAY` late."""
    loop, writers = asyncio.new_event_loop(), []

    async def carry(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                loop.call_later(DELAY, writer.write, data)
        writer.close()

    async def connect(reader, writer):
        writers.append(writer)
        its_reader, its_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, its_writer), carry(its_reader, writer))

    async def close():
        """Cuts the near side of each connection. Its `carry` then closes the far side, and so its task ends."""
        server.close()
        for writer in writers:
            writer.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.mark.long
def test_play_is_correct_and_the_round_trip_is_on_the_bots_clock(tmp_path):
    bot = write(tmp_path / "bot.py", "import madang; madang.run(lambda turn: turn.legal_actions[-1])")
    with Site(tmp_path) as site, far_end(site.port) as port:
        site.add_ladder("main", house=["basic"], options={"rounds": "1", "removed": "27"})
        site.add_ladder("sealed", "astro-race", 3, house=["basic"], options={"max_rounds": "3"})
        far = ("--server", f"127.0.0.1:{port}", "--concurrency", 8, "--ladder", "main", "--ladder", "sealed")
        site.connect(bot, site.add_user("ada"), *far)
        for ladder in "main", "sealed":
            site.play(ladder, 8)
            records = audit(site, ladder, 8)
            times = [d["ms"] for r in records for d in r["decisions"] if r["seats"][d["seat"]]["bot"] == "ada/bot"]
            # Only the arena's own stalls can take anything off, so a busy machine makes few times shorter.
            assert max(times) >= 2000 * DELAY - 2
