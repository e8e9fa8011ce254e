"""The protocol, against a real server. The names read as its rules."""

import itertools
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from madang.v1 import arena_pb2, host_pb2, host_pb2_grpc
from madang_arena.seats.stream import Stream
from tests.support.commands import ROOT
from tests.support.raw_bot import RawBot
from tests.support.site import Site

Code = grpc.StatusCode
numbers = itertools.count()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


class Table:
    """A new user, and a new ladder where it meets house:basic."""

    def __init__(self, site, stack, **settings):
        self.site, self._stack, self.name = site, stack, f"t{next(numbers)}"
        self.token = site.add_user(self.name)
        site.add_ladder(self.name, house=["basic"], options={"rounds": "1"}, **{"move_ms": 30_000, **settings})

    def connect(self, **options):
        bot = self._stack.enter_context(RawBot(self.site, self.token, self.name, **options))
        assert bot.expect("welcome").bot.startswith(f"{self.name}/")
        return bot

    def start(self, matches=1):
        self._round = self.site.start_round(self.name, matches)

    def own_seats(self):
        list(self._round)
        return [seat for r in self.site.records(self.name) for seat in r["seats"] if seat["bot"].startswith(self.name)]


@pytest.fixture
def table(site):
    with ExitStack() as stack:
        yield lambda **settings: Table(site, stack, **settings)


def test_a_client_made_from_the_proto_files_alone_plays_rated_matches(site, table, tmp_path):
    table = table()
    protos = (ROOT / "proto").glob("madang/v1/*.proto")
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}", *outputs, *protos], check=True)
    (tmp_path / "madang" / "__init__.py").touch()
    script = shutil.copy(Path(__file__).with_name("proto_only_client.py"), tmp_path)
    client = site.spawn(script, site.address, table.token, table.name, command=[sys.executable])
    client.expect("Connected as")
    table.start(5)
    assert [seat["strikes"] for seat in table.own_seats()] == [0] * 5
    board = site.call("GetLeaderboard", ladder=table.name).standings
    assert {(row.bot, row.matches) for row in board} == {(f"{table.name}/plain", 5), ("house/basic", 5)}


def test_one_stream_carries_many_matches_in_shared_frames_with_turn_ids_that_count_on(table):
    table = table()
    bot = table.connect(slots=8)
    table.start(8)
    while len(bot.all("turn")) < 8:
        bot.next()
    for turn in bot.all("turn"):
        bot.move(turn)
    for _ in range(8):
        bot.play_until()
    ids = [turn.turn_id for turn in bot.all("turn")]
    assert ids == list(range(ids[0], ids[0] + len(ids)))
    assert len({turn.match_id for turn in bot.all("turn")[:8]}) == 8 and max(bot.frame_sizes) > 1


@pytest.mark.parametrize("old_one_dropped", [True, False])
def test_a_new_stream_takes_over_and_gets_the_open_turn_with_all_events(table, old_one_dropped):
    table = table()
    old = table.connect()
    table.start()
    start = old.expect("match_start")
    old.move(old.expect("turn"))
    turn = old.expect("turn")
    if old_one_dropped:
        old.drop()
    new = table.connect()
    assert new.expect("match_start") == start
    again = new.expect("turn")
    assert (again.turn_id, again.no_thanks) == (turn.turn_id, turn.no_thanks)
    assert again.time_left_ms < turn.time_left_ms
    assert list(again.events) == [event for turn in old.all("turn") for event in turn.events]
    if not old_one_dropped:
        assert old.ending()[0] == Code.ABORTED
    new.move(again)
    new.play_until()
    assert [seat["strikes"] for seat in table.own_seats()] == [0]


def test_only_the_first_answer_counts(table):
    table = table()
    bot = table.connect()
    table.start()
    seat = bot.expect("match_start").seat
    turn = bot.expect("turn")
    bot.send(moves=[{"turn_id": turn.turn_id, "action": action} for action in ("pass", "take")])
    assert bot.expect("notice").code == arena_pb2.NOTICE_CODE_UNKNOWN_TURN
    bot.play_until()
    assert table.own_seats()[0]["strikes"] == 0
    assert next(d for d in table.site.records(table.name)[0]["decisions"] if d["seat"] == seat)["action"] == "pass"


@pytest.mark.parametrize("way", ["stall", "resign", "hang up"])
def test_a_bot_that_stalls_or_quits_ranks_last_and_is_rated(site, table, way):
    table = table(move_ms=200, bank_ms=0, startup_ms=0)
    bot = table.connect()
    table.start()
    match_id = bot.expect("match_start").match_id
    if way == "resign":
        bot.send(resign=[match_id])
    elif way == "hang up":
        bot.drop()
    assert [(seat["rank"], seat["forfeited"]) for seat in table.own_seats()] == [(2, True)]
    board = site.call("GetLeaderboard", ladder=table.name).standings
    assert [(row.bot, row.running_elo) for row in board] == [("house/basic", 1516), (f"{table.name}/raw", 1484)]


def test_a_stall_of_the_server_costs_no_bot_a_strike(site, table):
    table = table(move_ms=700, bank_ms=0, startup_ms=0)
    bot = table.connect()
    table.start()
    turn = bot.play_until("turn")
    site.arena().send_signal(signal.SIGSTOP)
    try:
        bot.move(turn)
        time.sleep(2)  # The fault itself: nearly three times the clock.
    finally:
        site.arena().send_signal(signal.SIGCONT)
    bot.play_until()
    assert [seat["strikes"] for seat in table.own_seats()] == [0]


@pytest.mark.long
def test_with_150_bots_idle_the_next_connects_and_plays(site, table):
    idle = table()
    tokens = [site.add_user(f"idler{number}") for number in range(15)]
    with ExitStack() as stack:
        bots = [stack.enter_context(RawBot(site, tokens[n % 15], idle.name, name=f"b{n}")) for n in range(150)]
        assert len({bot.expect("welcome").bot for bot in bots}) == 150
        busy = table()
        bot = busy.connect()
        busy.start()
        assert len(bot.play_until().seats) == 2


def test_refusals_have_the_documented_status_and_name_the_cure(site, table):
    table = table()
    for token, ladder, name, code, words in [
        ("", table.name, "bot", Code.UNAUTHENTICATED, "Bearer TOKEN"),
        ("wrong", table.name, "bot", Code.UNAUTHENTICATED, "token"),
        (table.token, f"{table.name}x", "bot", Code.NOT_FOUND, f"Did you mean '{table.name}'"),
        (table.token, table.name, "a/b", Code.INVALID_ARGUMENT, "letters"),
    ]:
        with RawBot(site, token, ladder, name) as bot:
            status, details = bot.ending()
            assert status == code and words in details
    with RawBot(site, table.token, table.name, hello=False) as bot:
        bot.send(resign=["x"])
        assert bot.ending() == (Code.INVALID_ARGUMENT, "The first frame must hold a Hello.")


@pytest.mark.parametrize("frame", [{"moves": [{"turn_id": 0}] * 2000}, {"moves": [{"note": "x" * (1 << 20)}]}])
def test_a_flood_ends_the_stream(table, frame):
    bot = table().connect()
    bot.send(**frame)
    assert bot.ending()[0] == Code.RESOURCE_EXHAUSTED


def test_revoking_a_token_ends_its_streams(site, table):
    table = table()
    bot = table.connect()
    site.call("RevokeTokens", name=table.name)
    assert bot.ending()[0] == Code.UNAUTHENTICATED


def test_health_and_reflection_are_served_and_the_ladders_inner_service_is_not(site):
    health = health_pb2_grpc.HealthStub(site.channel)
    for service in ("", "madang.v1.ArenaService"):
        assert (
            health.Check(health_pb2.HealthCheckRequest(service=service)).status
            == health_pb2.HealthCheckResponse.SERVING
        )
    reflection = ProtoReflectionDescriptorDatabase(site.channel)
    assert {"madang.v1.ArenaService", "madang.v1.LadderService"} <= set(reflection.get_services())
    assert reflection.FindFileContainingSymbol("madang.v1.Turn").name == "madang/v1/arena.proto"
    with pytest.raises(grpc.RpcError) as refused:
        host_pb2_grpc.HostServiceStub(site.channel).Admit(host_pb2.AdmitRequest())
    assert refused.value.code() == Code.UNIMPLEMENTED


def test_a_busy_bot_that_stops_answering_gets_its_held_turns_and_runs_out_of_time(table):
    table = table(move_ms=500, bank_ms=0, startup_ms=30_000, strikes=1)
    bot = table.connect(slots=16)
    table.start(16)
    while len(bot.all("match_start")) < 16:
        bot.next()
    answered = {}
    while len(bot.all("match_end")) < 16:
        for turn in bot.all("turn"):
            if answered.setdefault(turn.match_id, turn.turn_id) == turn.turn_id:
                bot.move(turn)
                answered[turn.match_id] = None
        bot.next()
    assert [(seat["strikes"], seat["forfeited"]) for seat in table.own_seats()] == [(1, True)] * 16
    assert len(bot.all("turn")) == 32


async def test_a_stream_ends_when_too_much_waits_for_its_bot():
    stream = Stream()
    for _ in range(17):
        assert not stream.ended.done()
        stream.send_encoded(bytes(1 << 20))
    stream.send_encoded(b"more")
    assert stream.ended.result() == (Code.RESOURCE_EXHAUSTED, "The bot does not read its stream.")
