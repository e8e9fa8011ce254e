"""A real server, used as people use it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import serious_faults
from tests.support.commands import write
from tests.support.folders import write_zip
from tests.support.raw_bot import RawBot
from tests.support.site import Site

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

MARKUP = "<img src=x onerror=alert(1)> 계획"
BOT = """
import json, sys

for line in sys.stdin:
    if turn := json.loads(line).get("turn"):
        print(json.dumps({"turn_id": turn["turn_id"], "action": turn["legal_actions"][0]}), flush=True)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--trust-uploads") as site:
        yield site


def sign_in(page, site, token):
    page.goto(f"{site.web}/sign-in")
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def tab_to(page, name):
    """Reaches a link or a button by the keyboard alone, and uses it."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if re.search(name, page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")):
            return page.keyboard.press("Enter")
    raise AssertionError(f"Tab never reaches {name}")


def test_from_the_standings_to_a_replay_by_keyboard(page, site):
    site.add_ladder("race", "astro-race", 3, house=["basic", "random"], preset="quick")
    records = {record["id"]: record for record in site.play("race", 4)}
    page.goto(site.web)
    expect(page.locator(".featured .astro-race")).to_be_visible()
    tab_to(page, "^race$")
    expect(page.locator("#standings tbody tr")).to_have_count(2)
    tab_to(page, "^house/basic$")
    expect(page.get_by_role("heading", name="By opponent")).to_be_visible()
    tab_to(page, "^[123].. of 3")
    expect(page.locator(".lane[data-seat]")).to_have_count(3)
    tab_to(page, "Last step")
    record = records[re.search(r"/matches/(\w+)", page.url)[1]]
    expect(page.locator(".lane .figure")).to_have_text([str(seat["score"]) for seat in record["seats"]])
    tab_to(page, "Spectator")
    expect(page).to_have_url(re.compile("view=spectator"))


def test_a_live_match_turns_into_its_replay_with_the_owners_notes(page, site):
    token = site.add_user("ada")
    site.add_ladder("slow", players=2, house=["basic"], preset="boxed", move_ms=100_000)
    page.goto(json.loads(site.run("web", "--json", token=token).stdout)["url"])
    page.get_by_role("button", name="Sign in as ada").click()
    expect(page.get_by_role("heading", name="ada")).to_be_visible()
    with RawBot(site, token, "slow") as bot:
        bot.expect("welcome")
        page.goto(f"{site.web}/ladders/slow")
        site.start_round("slow", 1)
        turn = bot.play_until("turn")
        page.get_by_role("link", name="Watch a match in slow").click()
        expect(page.locator(".purse")).to_have_text(["?", "?"])
        expect(page.get_by_role("group", name="View")).to_be_hidden()
        bot.send(moves=[{"turn_id": turn.turn_id, "action": "take", "note": MARKUP}])
        expect(page.locator(".log")).to_contain_text(f"ada/raw takes the {turn.no_thanks.card}")
        assert serious_faults(page) == []
        bot.play_until("match_end")
    page.get_by_role("button", name="All open").click()
    expect(page.locator(".purse").first).to_have_text(re.compile(r"\d"))
    expect(page.get_by_text("Live", exact=True)).to_be_hidden()
    page.locator(".log li", has_text="ada/raw takes").first.click()
    expect(page.locator(".note")).to_have_text(MARKUP)
    page.get_by_role("button", name="The turn it was sent").click()
    assert json.loads(page.locator("dialog pre").text_content())["turn"]["legal_actions"] == ["take", "pass"]
    assert serious_faults(page) == []
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Log of ada/raw").click()
    expect(page.get_by_role("dialog")).to_contain_text("The bot wrote nothing")


@pytest.mark.parametrize(("title", "preset"), [("No Thanks!", "boxed"), ("Astro Race", "quick")])
def test_a_person_plays_a_seat_to_the_end(page, site, title, preset):
    page.goto(f"{site.web}/play")
    card = page.locator("section", has=page.get_by_role("heading", name=title))
    card.get_by_label("Seats").select_option("2")
    card.get_by_label("Variant").select_option(preset)
    card.get_by_role("button").click()
    page.get_by_label("Speed").select_option("16")
    choice, moves = page.locator(".prompt [data-action], .prompt a").first, 0
    while choice.get_attribute("data-action"):
        expect(page.get_by_role("group", name="View")).to_be_hidden()
        choice.dispatch_event("click")
        if (moves := moves + 1) == 1:
            choice.wait_for()
            page.reload()
            page.get_by_label("Speed").select_option("16")
    expect(page.locator(".place")).to_have_count(2)
    page.get_by_role("button", name="All open").click()
    assert moves > 1


def test_uploads_are_checked_in_view_and_rolled_back(page, site, tmp_path):
    site.add_ladder("hosted", players=2, house=["basic"], preset="boxed", move_ms=20_000, startup_ms=60_000)
    sign_in(page, site, site.add_user("민준"))

    def upload(path, outcome):
        page.goto(f"{site.web}/account?bot=호랑이")
        page.get_by_label("A source file").set_input_files(path)
        page.get_by_label("Ladder").select_option("hosted")
        page.get_by_role("button", name="Upload").click()
        expect(page.locator(".stages [aria-current]")).to_have_text(outcome)

    upload(write(tmp_path / "bot.py", BOT), "Passed")
    expect(page.get_by_role("status")).to_contain_text("It plays in hosted")
    upload(write(tmp_path / "bot.py", f"import sys\nsys.exit({MARKUP!r})"), "Failed")
    expect(page.locator("pre")).to_contain_text(MARKUP)
    assert serious_faults(page) == []
    upload(write_zip(tmp_path / "bot.zip", {"mybot/bot.py": BOT + "# newer"}), "Passed")
    page.get_by_role("link", name="민준/호랑이").click()
    active = page.locator("#versions tbody tr", has=page.get_by_text("active", exact=True))
    expect(active).to_contain_text("v3")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Make v1 active").click()
    expect(active).to_contain_text("v1")
