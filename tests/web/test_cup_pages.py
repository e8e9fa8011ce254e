"""What the pages of a cup say, what they keep back, and what their forms do."""

import json
import re

import pytest

from madang_ladder.contests import cups
from madang_ladder.contests.cup_view import get_cup, list_cups
from madang_ladder.people import accounts
from madang_ladder.web import cup_words
from madang_ladder.web.cup_show import steps_of
from tests.support.campus import PlayingArena
from tests.support.cups import archive_of
from tests.web.filled import OWNERS, ladder_alone
from tests.web.played_cups import admin_of, draw, ladder_of_uploads, play
from tests.web.visitor import Visitor, words_of

FIRST_ROUND_MATCHES = 4


class Favourites(PlayingArena):
    """The bot that entered first wins."""

    def turned(self):
        return False

    def outcome(self, spec):
        outcome, archives = super().outcome(spec), [archive_of(owner) for owner in OWNERS]
        record, first, second = json.loads(outcome.record), *(archives.index(seat.archive) for seat in spec.seats)
        ranks = (1, 2) if (first < second) != self.turned() else (2, 1)
        for seat, rank in zip(record["seats"], ranks, strict=True):
            seat["rank"] = rank
        outcome.record = json.dumps(record).encode()
        return outcome


class Upsets(Favourites):
    """In a cup of four, the first round is as with `Favourites`, and every later match goes the other way."""

    played = 0

    def turned(self):
        self.played += 1
        return self.played > FIRST_ROUND_MATCHES


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    with ladder_alone(tmp_path_factory.mktemp("data"), requests_a_minute=0) as ladder:
        ladder_of_uploads(ladder, "duel", 5)
        draw(ladder, "봄-cup", "duel", 5)
        play(ladder, "봄-cup", Favourites)
        yield ladder


@pytest.fixture(scope="module")
def visitor(ladder):
    with Visitor(ladder.web) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def admin(ladder):
    with Visitor(ladder.web) as visitor:
        yield visitor.sign_in(ladder.admin_token)


def stored(ladder, name):
    return get_cup(ladder.site, admin_of(ladder), name)


def test_the_bracket_has_the_champion_the_byes_and_the_points(ladder, visitor):
    words = visitor.words("/cups/봄-cup")
    assert "Championada/greedy" in words
    assert words.count("bye") == 3
    assert "Final Seed 1ada/greedy 2wins Seed 2민준/호랑이 0" in words
    final = visitor.words("/cups/봄-cup/rounds/3/tables/1")
    assert "Seed 1 · wins the cup" in final and "Seed 2 · is out" in final and "the deciding one" in final


def test_home_the_ladder_and_a_match_lead_to_the_cup(ladder, visitor):
    match = stored(ladder, "봄-cup").rounds[-1].tables[0].deciding_match
    for path in ("/ladders/duel/cups", f"/matches/{match}"):
        assert 'href="/cups/%EB%B4%84-cup"' in visitor.get(path).text, path
    draw(ladder, "여름", "duel", 2)
    for path in ("/", "/ladders/duel"):  # These list only the newest cups, and other tests draw some.
        assert 'href="/cups/%EC%97%AC%EB%A6%84"' in visitor.get(path).text, path


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/cups/봄-cap", 404, "봄-cup"),
        ("/cups/봄-cup/rounds/4/tables/1", 404, "no table 1 in round 4"),
        ("/cups/봄-cup/rounds/1/tables/0", 404, "no table 0 in round 1"),
        ("/cups/봄-cup/present?step=-1", 400, "whole number"),
        ("/cups/봄-cup/present?step=999", 200, "Champion of 봄-cup"),
    ],
)
def test_a_wrong_address_gets_help(visitor, path, status, words):
    assert words in visitor.words(path, status)


@pytest.mark.long
def test_cups_that_differ_only_in_what_is_not_shown_yet_have_the_same_pages(ladder, visitor, admin):
    names = ("twin-one", "twin-two")
    for name, arena in zip(names, (Favourites, Upsets), strict=True):
        draw(ladder, name, "duel", 4, double=True, private=True)
        play(ladder, name, arena)

    def page(who, name, path):
        text = who.get(f"/cups/{name}{path}").text.replace(name, "NAME")
        return re.sub(r'/matches/\w+|[0-9a-f]{32,}|(?s:<ul class="list panel">.*</ul>)', "", text)

    def differing(paths):
        return {path for path in paths for who in (visitor, admin) if len({page(who, one, path) for one in names}) > 1}

    def reveal(through):
        for name in names:
            cups.reveal_cup(ladder.site, admin_of(ladder), name, through, everything=not through)

    rounds = stored(ladder, names[0]).rounds
    pages = ["", "/present?step=99", *(f"/rounds/{one.number}/tables/1" for one in rounds)]
    assert differing(pages) == set()
    assert "/matches/" not in admin.get("/cups/twin-one").text
    reveal(1)
    assert differing(pages) == set()
    assert "Won by" not in admin.words("/ladders/duel/cups").partition("봄-cup")[0]
    reveal(0)
    assert "" in differing([""])
    # The show keeps a result back until its own step, though the cup is over.
    steps = list(steps_of(stored(ladder, names[0])))
    first_upset = next(at for at, step in enumerate(steps) if step.round == 2 and step.kind == "result")
    assert differing(f"/present?step={at}" for at in range(first_upset + 1)) == {f"/present?step={first_upset}"}


@pytest.mark.long
def test_each_form_is_safe_to_send_twice(ladder, admin):
    def twice(path, **fields):
        answers = [admin.send_form(path, **fields) for _ in range(2)]
        assert [answer.status_code for answer in answers] == [303, 303], words_of(answers[1])
        return admin.words(answers[1].headers["location"])

    drawn = twice("/ladders/duel/cups", name="forms", top=4, matches=2, private="on", once="1" * 32)
    assert "You have drawn the bracket" in drawn and "Not begun" in drawn
    assert "In play" in twice("/cups/forms/run")
    assert "Its results stay" in twice("/cups/forms/stop")
    early = admin.send_form("/cups/forms/reveal", round=1)
    assert early.status_code == 409 and "has matches left to play." in early.text and "madang cup" not in early.text
    play(ladder, "forms")
    twice("/cups/forms/reveal", round=1)
    twice("/cups/forms/present", round=1, step=2)
    assert [one.revealed for one in stored(ladder, "forms").rounds] == [True, False]
    assert "Champion" in twice("/cups/forms/reveal", round="all")
    twice("/cups/forms/delete", once="2" * 32)
    assert "forms" not in [cup.name for cup in list_cups(ladder.site, admin_of(ladder))]


def test_a_refused_draw_keeps_what_was_typed(admin):
    answer = admin.send_form("/ladders/duel/cups", name="<mine>", top=4)
    assert answer.status_code == 400 and 'value="&lt;mine&gt;"' in answer.text and "<mine>" not in answer.text


def test_an_author_has_no_button_and_reveals_nothing(ladder):
    draw(ladder, "sealed", "duel", 2, private=True)
    play(ladder, "sealed")
    with Visitor(ladder.web) as author:
        author.sign_in(accounts.add_user(ladder.site, admin_of(ladder), "eve")[1])
        for path in ("/cups/sealed", "/cups/sealed/present?step=9", "/ladders/duel/cups"):
            assert "<form" not in author.get(path).text
        for action in ("reveal", "present", "run", "stop", "delete"):
            assert author.send_form(f"/cups/sealed/{action}", round="all").status_code == 403
    assert stored(ladder, "sealed").state == "played"


def test_half_points_are_written_as_in_chess():
    assert [cup_words.points(amount) for amount in (0, 0.5, 1, 12.5)] == ["0", "½", "1", "12½"]
