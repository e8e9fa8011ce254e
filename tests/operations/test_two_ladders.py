"""Two ladder processes on one database, and a database that is not there or not ours."""

import asyncio

import pytest

from madang.errors import MadangError
from tests.support.scripted_arena import Stage, refusal, until


async def test_two_ladders_run_a_round_once_and_the_second_takes_over_in_its_middle(tmp_path, database):
    url = database or f"sqlite:///{tmp_path}/both.db"
    first, second = (Stage(tmp_path / name, database=url) for name in ("first", "second"))
    async with first:
        await first.add_ladder(house=["basic", "random"], cron="0 13 * * *", matches_per_bot=40)
        await second.start()
        linking = asyncio.create_task(second.arena.link())
        try:
            await until(lambda: "stands by" in second.site.dispatcher.trouble)
            assert "stands by" in await refusal(second.call("AddUser", name="ada"), "UNAVAILABLE")
            first.arena.holding = True
            second.now += 3700
            await first.pass_time(3700)
            await first.arena.finish(*list(first.arena.held.values())[:5])
            assert len(await second.records()) == 5 and not second.arena.specs

            await first.stop()

            async def round_is_over():
                return not (await second.status()).rounds

            await until(round_is_over)
            records = await second.records()
            assert len({record["id"] for record in records}) == len(records) == 40
            assert {record["round"] for record in records} == {1}
        finally:
            linking.cancel()
            await second.stop()


@pytest.mark.long
async def test_postgresql_from_a_newer_release_is_refused_untouched(tmp_path, postgres):
    url = postgres.new_database()
    postgres.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num", url)
    with pytest.raises(MadangError, match="newer release"):
        await Stage(tmp_path, database=url).start()
    tables = postgres.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", url)
    assert tables == [("alembic_version",)]
