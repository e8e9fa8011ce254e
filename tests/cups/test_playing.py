"""Cups on a real ladder, with a scripted arena."""

from collections import Counter

from tests.support.cups import archive_of, match_ids, tables


async def test_a_cup_is_seeded_from_the_standings_pins_versions_and_moves_no_rating(stage):
    await stage.add_ladder()
    bots = await stage.enter(6)
    stage.arena.strength = {bot: 200 * at for at, bot in enumerate(bots)}
    await stage.play(matches=30)
    board = await stage.board()
    created = (await stage.create(top=5)).cup
    assert [entry.bot for entry in created.entries] == list(board)[:5] != bots[:5]
    await stage.upload(created.entries[0].bot, "f" * 64)
    await stage.call("ChangeEntry", ladder="main", bot=created.entries[1].bot, change="withdraw")
    stage.arena.specs.clear()
    board = await stage.board()

    cup = await stage.play_cup()
    assert (cup["state"], [cup["winner"]]) == ("over", tables(cup)[-1]["advancing"])
    assert [table["decided_by"] == "bye" for table in cup["rounds"][0]["tables"]] == [True, False, True, True]
    assert sorted(match_ids(cup)) == sorted(spec.match_id for spec in stage.arena.specs)
    assert all(seat.archive == archive_of(seat.bot) for spec in stage.arena.specs for seat in spec.seats)
    for table in tables(cup):
        firsts = Counter([(await stage.record(match))["seats"][0]["bot"] for match in table["matches"]])
        assert {firsts[bot] for bot in table["bots"]} == {len(table["matches"]) // 2}
    assert await stage.board() == board
