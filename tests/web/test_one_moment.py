"""A page is read from one snapshot of the database, and its links come from one module."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from madang_ladder.contests import results, seasons
from madang_ladder.site import Caller
from madang_ladder.store import lookup
from madang_ladder.web import links
from madang_ladder.web.assets import TEMPLATES
from tests.web.filled import Results, fill, ladder_alone
from tests.web.visitor import Visitor

ADMIN = Caller(name="admin", role="admin")


@pytest.fixture
def ladder(tmp_path, database):
    with ladder_alone(tmp_path, database=database) as ladder:
        fill(ladder, "open", bots=2, players=2, rounds=0)
        yield ladder


def meanwhile(work):
    with ThreadPoolExecutor(1) as other:
        return other.submit(work).result()


def test_what_happens_while_a_page_is_read_is_on_none_of_it(ladder, monkeypatch):
    site, made_up, find_season = ladder.site, Results(ladder.site, "open"), lookup.find_season

    def play_and_start_seasons():
        made_up.play(7)
        assert results.leaderboard(site, ADMIN, "open")[1].standings[0].matches == 10
        seasons.start_season(site, ADMIN, "open", name="Spring")
        seasons.start_season(site, ADMIN, "open", name="1st")

    def find_and_be_overtaken(db, *arguments):
        # Only a page passes all of them.
        if len(arguments) == 3:
            monkeypatch.undo()
            meanwhile(play_and_start_seasons)
        return find_season(db, *arguments)

    made_up.play(3)
    monkeypatch.setattr(lookup, "find_season", find_and_be_overtaken)
    with Visitor(ladder.web) as visitor:
        page = visitor.get("/ladders/open").text
        assert "Spring" not in page and "closed" not in page
        assert re.findall(r'roomy">(\d+)</td>', page) == ["3", "3"] and page.count('href="/matches/') == 3
        # The older board has not taken the newer one's place, and no match is counted twice.
        assert site.standings.latest(made_up.status.season.id).through == 10
        assert re.findall(r'roomy">(\d+)</td>', visitor.get("/ladders/open?season=1").text) == ["10", "10"]


def test_a_name_comes_before_a_number_unless_it_has_a_hash(tmp_path):
    with ladder_alone(tmp_path, web_port=None) as ladder:
        fill(ladder, "open", bots=2, players=2, rounds=0)
        seasons.edit_season(ladder.site, ADMIN, "open", name="3")
        for name in "1", "Spring":
            seasons.start_season(ladder.site, ADMIN, "open", name=name)
        numbers = {"": 3, "1": 2, "2": 2, "3": 1, "#1": 1, "#3": 3, "spring": 3, "#Spring": 3}
        assert {
            key: results.leaderboard(ladder.site, ADMIN, "open", key)[1].season.number for key in numbers
        } == numbers


def test_a_link_keeps_names_steps_and_views():
    assert links.bot("민/a#b", "x&y", None, at="versions") == "/bots/%EB%AF%BC/a%23b?ladder=x%26y#versions"
    assert links.match("abc", step=0, view=2) == "/matches/abc#step=0&view=2"


def test_no_page_writes_an_address_itself():
    by_hand = re.compile(r"""(href|src|action)="/|(?<![\w.])url\(|\b(redirect|form|button)\(f?["']/|~ ["'](/\w|#)""")
    files = [*TEMPLATES.glob("*.html"), *TEMPLATES.parent.rglob("*.py")]
    assert {path.name: found[0] for path in files if (found := by_hand.search(path.read_text("utf-8")))} == {}
