"""The pages of a cup while it is played, and when more than points decide it."""

import httpx
import pytest

from madang_ladder.contests.match_lists import in_play
from madang_ladder.site import Caller
from tests.support.cups import CupStage
from tests.support.scripted_arena import until
from tests.web.visitor import words_of


@pytest.fixture
async def stage(tmp_path):
    async with CupStage(tmp_path, web_port=0) as stage:
        await stage.add_ladder()
        stage.bots = await stage.enter(4)
        async with httpx.AsyncClient(base_url=stage.ladder.web, trust_env=False, timeout=60) as stage.browser:
            yield stage


async def test_a_cup_in_play_is_linked_from_its_course_and_its_matches_and_hides_no_other_ladder(stage):
    await stage.add_course("ai", ladder="homework")
    await stage.create("autumn", "homework")
    assert 'href="/cups/autumn"' in (await stage.browser.get("/courses/ai")).text
    stage.arena.holding = True
    await stage.start_cup("autumn")
    await until(lambda: stage.arena.held)
    await stage.create()
    await stage.start_cup()
    await until(lambda: sum(spec.ladder == "main" for spec in stage.arena.held.values()) == 4)
    newest = in_play(stage.site, Caller())[:2]
    assert [match.ladder for match in newest] == ["main", "homework"]
    assert 'href="/cups/cup"' in (await stage.browser.get(f"/matches/{newest[0].id}")).text
    assert "The cup is still in play" in words_of(await stage.browser.get("/cups/cup/present?step=9"))


async def test_the_pages_say_when_a_seed_or_a_ruling_decided(stage):
    stage.arena.level = True
    await stage.create()
    await stage.call("Disqualify", ladder="main", bot=stage.bots[3])
    await stage.play_cup()
    bracket, table, champion = [
        words_of(await stage.browser.get(f"/cups/cup{path}")) for path in ("", "/rounds/2/tables/1", "/present?step=99")
    ]
    assert "u4/bot disqualified" in bracket and "Table 1 · By a ruling" in bracket and "Table 2 · By seed" in bracket
    assert "Level after 4 matches, so the higher seed is ahead" in table
    assert "beat u4/bot by a ruling" in champion and "beat u2/bot, 2 to 2, by seed" in champion
