"""Frozen bots and silent networks are noticed, and bots that are only idle or thinking are left alone.

The limits are real ones, of about 30 seconds, so all cases wait side by side on one site.
"""

import asyncio
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest

from madang.endpoint import Endpoint
from madang.v1.host_pb2 import HostRequest
from madang_arena.serving.link import LadderChannel, LadderLink
from tests.support.commands import wait_for
from tests.support.proxies import Cable, caddy_before
from tests.support.site import Site

pytestmark = pytest.mark.long

SECONDS = 55
"""Well over the 30 seconds that the docs give, and under the 80 that gRPC's defaults take."""

SDK_BOT = """
import sys, time, madang
pauses = [{think}]
madang.connect(lambda turn: time.sleep(pauses.pop() if pauses else 0) or "take", name="bot", ladders=sys.argv[1])
"""
# As the first release's SDK, and any client made from the .proto files alone, it asks for no pings.
PLAIN_BOT = """
import os, queue, sys
from madang.endpoint import Endpoint
from madang.v1.arena_pb2 import PlayRequest
from madang.v1.arena_pb2_grpc import ArenaServiceStub
endpoint = Endpoint(*(os.environ[f"MADANG_{name}"] for name in ("SERVER", "TOKEN", "CA")))
frames = queue.SimpleQueue()
frames.put(PlayRequest(hello={"bot": "bot", "ladders": [sys.argv[1]]}))
channel = endpoint.channel()
for frame in ArenaServiceStub(channel).Play(iter(frames.get, None), metadata=endpoint.metadata):
    for message in frame.messages:
        assert not message.HasField("ping")
        if message.HasField("welcome"):
            print("Connected as", message.welcome.bot, flush=True)
        if message.HasField("turn"):
            frames.put(PlayRequest(moves=[{"turn_id": message.turn.turn_id, "action": "take"}]))
"""


@contextmanager
def linked(address, token):
    """A link such as an arena's or a worker's, on a thread of its own."""
    links = []

    async def run():
        ladder = LadderChannel(Endpoint(address, token))
        links.append(link := LadderLink(ladder))
        running = asyncio.create_task(link.run(lambda: link.send(HostRequest(hello={})), lambda response: None))
        await asyncio.to_thread(stop.wait)
        running.cancel()
        await ladder.channel.close()

    stop, thread = threading.Event(), threading.Thread(target=lambda: asyncio.run(run()))
    thread.start()
    try:
        yield wait_for(lambda: links and links[0].up.is_set() and links[0])
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with ExitStack() as stack:
        site = stack.enter_context(Site(tmp_path_factory.mktemp("site"), "--log-level", "info"))
        url, ca = stack.enter_context(caddy_before(site))
        cable = stack.enter_context(Cable(site.port))
        sdk, bots = SDK_BOT.format(think=0), {}
        for owner, source, server, move_ms in [
            ("idle", sdk, url, 1000),
            ("idle-plain", PLAIN_BOT, url, 1000),
            ("thinking", SDK_BOT.format(think=36), url, 100_000),
            ("frozen-direct", sdk, site.address, 1000),
            ("frozen-idle", sdk, url, 1000),
            ("frozen-playing", sdk, url, 1000),
            ("frozen-plain", PLAIN_BOT, url, 1000),
            ("unplugged", sdk, f"127.0.0.1:{cable.port}", 1000),
        ]:
            site.add_ladder(owner, house=["random"], options={"rounds": "1"}, move_ms=move_ms)
            command = ["env", f"MADANG_SERVER={server}", f"MADANG_CA={ca}", sys.executable, "-c"]
            bots[owner] = site.spawn(source, owner, token=site.add_user(owner), command=command)
        token = "a host token for this test"
        ladder = Site(site.folder / "ladder", "--only", "ladder", env={"MADANG_HOST_TOKEN": token})
        stack.enter_context(ladder)
        ladder_cable = stack.enter_context(Cable(ladder.port))
        link = stack.enter_context(linked(f"127.0.0.1:{ladder_cable.port}", token))
        for bot in bots.values():
            bot.expect("Connected as")

        cable.silent = ladder_cable.silent = True
        for owner in [owner for owner in bots if owner.startswith("frozen")]:
            (process := psutil.Process(bots[owner].pid)).suspend()
            stack.callback(resume, process)
        for owner, matches in {"thinking": 1, "frozen-playing": 50, "frozen-plain": 50}.items():
            site.start_round(owner, matches).cancel()
        yield SimpleNamespace(site=site, bots=bots, link=link)


def resume(process):
    with suppress(psutil.NoSuchProcess):
        process.resume()


def test_a_bot_and_a_link_to_the_ladder_notice_a_silent_network(scene):
    bot = scene.bots["unplugged"]
    wait_for(lambda: "Reconnecting" in bot.output() and not scene.link.up.is_set(), bot.output, SECONDS)


@pytest.mark.parametrize("owner", ["unplugged", "frozen-direct", "frozen-idle", "frozen-playing", "frozen-plain"])
def test_the_arena_drops_a_bot_that_is_frozen_or_cut_off(scene, owner):
    wait_for(lambda: f"{owner}/bot left." in scene.site.process.output(), scene.site.process.output, SECONDS)


def test_a_dropped_bot_comes_back_when_it_wakes(scene):
    bot, log = scene.bots["frozen-idle"], scene.site.process.output
    wait_for(lambda: "frozen-idle/bot left." in log(), log, SECONDS)
    resume(psutil.Process(bot.pid))
    wait_for(lambda: bot.output().count("Connected as") == 2, bot.output)


def test_bots_that_are_idle_or_thinking_stay_connected_behind_the_proxy(scene):
    records = wait_for(lambda: scene.site.records("thinking"))
    for owner in "idle", "idle-plain":
        records += scene.site.play(owner, 1)
    assert [seat["strikes"] for record in records for seat in record["seats"]] == [0] * 6
    for owner in "idle", "idle-plain", "thinking":
        assert f" {owner}/bot left." not in scene.site.process.output()
