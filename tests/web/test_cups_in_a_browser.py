"""The bracket and the presenter's view, as an audience and a presenter use them."""

import re

import pytest
from playwright.sync_api import expect

from madang_ladder.contests.cup_view import get_cup
from madang_ladder.names import MAX_NAME
from madang_ladder.web.cup_show import steps_of
from tests.web import played_cups
from tests.web.filled import ladder_alone
from tests.web.played_cups import admin_of, draw, ladder_of_uploads, play
from tests.web.test_site_in_a_browser import sign_in

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

PROJECTOR = {"width": 1920, "height": 1080}
PHONE = {"width": 390, "height": 664}


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    with ladder_alone(tmp_path_factory.mktemp("data"), requests_a_minute=0) as ladder:
        ladder_of_uploads(ladder, "duel", 8)
        draw(ladder, "open", "duel", 3)
        play(ladder, "open")
        yield ladder


def stored(ladder, name):
    return get_cup(ladder.site, admin_of(ladder), name)


def at_step(page, number):
    expect(page).to_have_url(re.compile(rf"/present\?step={number}$"))


def test_an_open_bracket_fills_in_as_the_cup_is_played(ladder, page):
    draw(ladder, "watched", "duel", 8)
    page.goto(f"{ladder.web}/cups/watched")
    expect(page.locator(".lines path")).to_have_count(6)
    expect(page.locator(".lines .taken")).to_have_count(0)
    cup = play(ladder, "watched")
    expect(page.locator("#champion")).to_contain_text(cup.winner.bot)
    expect(page.locator(".lines .taken")).to_have_count(6)
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("link", name="Replay: Final").click()
    expect(page.locator(".board > *")).to_be_visible()
    page.get_by_role("link", name="Cup watched").click()
    expect(page.locator("#champion")).to_be_visible()


def test_one_key_leads_from_the_field_to_the_champion(ladder, page):
    cup = stored(ladder, "open")
    page.set_viewport_size(PROJECTOR)
    page.goto(f"{ladder.web}/cups/open")
    page.get_by_role("link", name="Present").click()
    for number, step in enumerate(steps_of(cup)):
        at_step(page, number)
        expect(page.locator("#slide")).to_have_attribute("data-kind", step.kind)
        table = cup.rounds[step.round - 1].tables[step.table - 1]
        if step.kind == "table":
            expect(page.locator(".scoreboard :is(b, .on)")).to_have_count(0)
        if step.kind == "replay":
            expect(page.locator("#viewer")).to_have_attribute("data-url", f"/matches/{table.deciding_match}")
            expect(page.locator("#viewer")).to_have_attribute("data-step", re.compile("^[1-9]"))
            page.keyboard.press("Space")
            expect(page.locator(".at-step .why")).to_be_in_viewport()
            expect(page.locator(".board")).to_be_in_viewport(ratio=0.99)
        if step.kind == "result":
            expect(page.locator(".scoreboard .on")).to_contain_text(table.advancing[0].bot)
        page.keyboard.press("Space")
    expect(page.locator("h1")).to_have_text(cup.winner.bot)


def test_a_reload_keeps_the_step_and_a_clicker_and_a_tap_take_one_step_each(ladder, page):
    page.goto(f"{ladder.web}/cups/open/present?step=3")
    page.keyboard.press("PageDown")
    at_step(page, 4)
    page.reload()
    expect(page.locator("h1")).to_have_text("Final")
    page.keyboard.press("PageUp")
    at_step(page, 3)
    page.locator("h1").click()
    at_step(page, 4)
    page.get_by_role("link", name="Back").click()
    at_step(page, 3)
    page.keyboard.press("Space")
    at_step(page, 4)


def test_the_longest_names_fit_on_the_screen(ladder, page, monkeypatch):
    monkeypatch.setattr(played_cups, "OWNERS", [letter * MAX_NAME for letter in "WMO"])
    monkeypatch.setattr(played_cups, "NAMES", ["m" * MAX_NAME])
    ladder_of_uploads(ladder, "long", 3)
    draw(ladder, "long", "long", 3)
    play(ladder, "long")
    page.set_viewport_size(PROJECTOR)
    for step, last_line in ((3, ".spotlight > p"), (99, ".way dd")):
        page.goto(f"{ladder.web}/cups/long/present?step={step}")
        expect(page.locator("h1")).to_be_in_viewport(ratio=0.99)
        expect(page.locator(last_line).last).to_be_in_viewport(ratio=0.99)
    page.set_viewport_size(PHONE)
    page.goto(f"{ladder.web}/cups/long/present")
    expect(page.locator(".field li").first).to_be_in_viewport(ratio=0.99)


def test_a_round_can_be_skipped(ladder, page):
    page.goto(f"{ladder.web}/cups/open/present?step=1")
    page.keyboard.press("s")
    expect(page.locator("h1")).to_have_text("Final")
    expect(page.locator("#slide")).to_have_attribute("data-kind", "table")
    expect(page.get_by_role("link", name="Skip round")).to_have_count(0)


def test_the_winner_travels_to_its_place_in_the_next_round(ladder, page):
    [winner] = next(table for table in stored(ladder, "open").rounds[0].tables if table.matches).advancing
    page.emulate_media(reduced_motion="no-preference")
    page.goto(f"{ladder.web}/cups/open/present?step=1")
    place = page.locator(f'#round-2 [data-seed="{winner.seed}"]')
    expect(place).to_have_count(0)
    page.goto(f"{ladder.web}/cups/open/present?step=3")
    expect(place.locator("> .bot")).to_be_visible()
    expect(place).to_have_text(f"Seed {winner.seed}{winner.bot}")


def test_a_step_that_was_lost_can_be_tried_again(ladder, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{ladder.web}/cups/open/present")
        page.route("**/present?step=1", lambda route: route.abort(), times=1)
        page.keyboard.press("Space")
        expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
        page.get_by_role("button", name="Try again").click()
        at_step(page, 1)
        expect(page.locator("#trouble")).to_be_hidden()


def test_the_show_of_a_private_cup_reveals_a_round_only_when_staff_step_into_it(ladder, page):
    draw(ladder, "private", "duel", 3, private=True)
    play(ladder, "private")

    def revealed():
        return [one.revealed for one in stored(ladder, "private").rounds]

    page.goto(f"{ladder.web}/cups/private/present?step=5")
    at_step(page, 1)
    expect(page.locator("#hint")).to_contain_text("not revealed yet")
    sign_in(page, ladder, ladder.admin_token)
    page.goto(f"{ladder.web}/cups/private/present?step=1")
    expect(page.locator("#hint")).to_contain_text("makes this round public")
    assert revealed() == [False, False]
    page.keyboard.press("Space")
    expect(page.locator(".board > *")).to_be_visible()
    page.goto(f"{ladder.web}/cups/private/present?step=3")
    page.keyboard.press("Space")
    at_step(page, 4)
    assert revealed() == [True, False]
    page.keyboard.press("Space")
    at_step(page, 5)
    assert revealed() == [True, True]
