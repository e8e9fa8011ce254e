"""Starting the ladder: its tables, its config file, and what it refuses."""

import json
import random
import sqlite3
from contextlib import closing

import orjson
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from grpc_health.v1 import health_pb2, health_pb2_grpc

from madang.errors import MadangError
from madang.v1 import host_pb2
from madang.v1.host_pb2_grpc import HostServiceStub
from madang_games import find_game
from madang_games.match import Match
from madang_ladder import server
from madang_ladder.store.database import StandingByError
from madang_ladder.store.packing import pack_record, unpack_record
from madang_ladder.store.schema import metadata
from madang_ladder.uploads.archives import archive_path
from tests.support.scripted_arena import HOST_TOKEN, Stage, bearer, refusal

CONFIG = """
timezone = "Asia/Seoul"

[ladders.main]
game = "no-thanks"
players = "3-4"
house = ["basic", "random"]
cron = "0 2 * * *"
"""


async def test_the_migrations_make_the_tables_of_the_schema_and_the_service_is_healthy(stage):
    with stage.site.database.read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    answer = await health_pb2_grpc.HealthStub(stage.channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == answer.SERVING


async def test_a_port_or_a_data_folder_in_use_is_refused(stage, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_LOCK_SECONDS", 0)
    with pytest.raises(MadangError, match="Another Madang server"):
        await Stage(tmp_path).start()
    with pytest.raises(MadangError, match="in use"):
        await Stage(tmp_path / "other", port=int(stage.ladder.address.split(":")[1])).start()


@pytest.mark.parametrize("newer", [True, False])
async def test_a_database_from_a_newer_release_or_no_database_is_refused_untouched(tmp_path, newer):
    path = tmp_path / "data" / "madang.db"
    path.parent.mkdir()
    if newer:
        with closing(sqlite3.connect(path)) as raw:
            raw.executescript("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')")
    else:
        path.write_text("Not a database. " * 99)
    before = path.read_bytes()
    with pytest.raises(MadangError, match="newer release" if newer else "not a database"):
        await Stage(tmp_path).start()
    assert path.read_bytes() == before


async def test_a_config_file_declares_ladders_all_or_nothing(tmp_path):
    config = tmp_path / "madang.toml"
    config.write_text(CONFIG)
    async with Stage(tmp_path, config=config) as stage:
        settings = (await stage.status()).settings
        assert (settings.max_players, settings.timezone, settings.cron) == (4, "Asia/Seoul", "0 2 * * *")
        await stage.play(matches=3)
        await stage.stop()

        manual = CONFIG.replace('cron = "0 2 * * *"', "")
        for text, words in (
            (manual + '[ladders.other]\ngame = "nothanks"\nplayers = 2', "ladder other: Unknown game"),
            (CONFIG.replace("cron", "corn"), "corn"),
        ):
            config.write_text(text)
            with pytest.raises(MadangError, match=words):
                await stage.start()
        config.write_text(CONFIG)
        await stage.start()
        assert [one.action for one in (await stage.call("ListAdminLog")).actions] == ["ladder run", "ladder create"]
        await stage.stop()
        config.write_text(manual)
        await stage.start()
        assert ((await stage.status()).settings.cron, len(await stage.records())) == ("", 3)


async def test_the_arena_fetches_an_archive_by_its_hash_and_nothing_else(stage):
    path, content = archive_path(stage.settings["data"], "a" * 64), random.Random(0).randbytes(2_500_000)
    path.parent.mkdir()
    path.write_bytes(content)

    def fetch(name):
        request = host_pb2.FetchArchiveRequest(archive=name)
        return HostServiceStub(stage.channel).FetchArchive(request, metadata=bearer(HOST_TOKEN))

    assert b"".join([part.chunk async for part in fetch("a" * 64)]) == content
    for name in "b" * 64, "../madang":
        await refusal(fetch(name).read(), "NOT_FOUND")


def test_a_record_comes_back_from_the_store_byte_for_byte():
    decisions = [
        {"seat": 0, "action": "pass", "ms": 0.4, "fallback": False},
        {"seat": 1, "action": "take", "ms": 1000, "fallback": True, "reason": "late"},
        {"seat": 2, "action": "move 3", "ms": 12.0, "fallback": False, "new": "field"},
    ]
    record = {"id": "k3f9", "decisions": decisions, "seats": [{"bot": "김/봇"}]}
    assert unpack_record(pack_record(record)) == orjson.dumps(record)


@pytest.mark.parametrize("database", [None])
async def test_a_match_of_four_seats_takes_under_4_kb_with_all_its_rows_and_indexes(stage):
    game, chance, scripted = find_game("no-thanks"), random.Random(0), stage.arena.outcome

    def played(spec):
        match = Match(game, 4, dict(spec.options), spec.seed)
        while match.choices:
            action = "pass" if chance.random() < 0.85 else "take"
            ms = round(chance.expovariate(0.05), 1)
            match.play([{"seat": seat, "action": action, "ms": ms, "fallback": False} for seat in match.choices])
        outcome = scripted(spec)
        more = {"seed": spec.seed.hex(), "options": dict(spec.options), "decisions": match.decisions}
        outcome.record = json.dumps(json.loads(outcome.record) | more).encode()
        return outcome

    def size():
        with stage.site.database.read() as db:
            return db.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").scalar()

    stage.arena.outcome = played
    await stage.add_ladder(players=4, house=["basic", "random"])
    empty = size()
    await stage.play(matches=100)
    assert min(len(record["decisions"]) for record in await stage.records()) > 200
    assert (size() - empty) / 100 < 4000


async def test_a_late_thread_of_a_stopped_ladder_cannot_keep_the_next_from_playing(tmp_path):
    async with Stage(tmp_path) as stage:
        old = stage.site.database
        await stage.add_ladder(house=["basic", "random"])
        await stage.stop()
        with pytest.raises(StandingByError), old.lead():
            pass
        await stage.start()
        await stage.arena.link()
        await stage.play(matches=2)
        assert len(await stage.records()) == 2
