"""What a replay tells a newcomer, in the offline file and on the site."""

import json
import re
from functools import cache, partial

import pytest
from playwright.sync_api import expect

from madang_games.replay import replay
from madang_games.winning_chances import winning_chances
from madang_ladder.web import chance_chart
from madang_ladder.web.offline import render
from tests.support.accessibility import DESKTOP, PHONE, serious_faults
from tests.support.commands import madang
from tests.support.kinds import Relay, game_of, one_side
from tests.support.site import Site
from tests.web.plug_ins import offer, plug_in
from tests.web.records import random_record, scripted_record

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

SHORT = {"removed": "27"}


def chart_of(record, seat=None, playouts=16):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chance_chart, "winning_chances", partial(winning_chances, playouts=playouts))
        return chance_chart.chart(record, seat)


@cache
def race_with(*wanted):
    """A quick race of four whose events hold all these words."""
    for number in range(100):
        record = random_record("astro-race", 4, "quick", number=number)
        *_, (match, _) = replay(record)
        if all(words in json.dumps(match.state.history) for words in wanted):
            return record
    raise AssertionError(f"No race has {wanted}.")


def at_step(page, step):
    expect(page.locator("#viewer")).to_have_attribute("data-step", str(step))


def test_the_goal_and_the_rules_of_this_match_are_at_hand(page, show):
    show(random_record("astro-race", 3, "yut", {"max_rounds": "2"}))
    expect(page.get_by_text("Be the first to bring all your pieces")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_text("each caller doubles its stack").first).to_be_visible()
    expect(page.locator(".guide dt").first).to_have_text("pieces=4 usually 10")
    assert "count as arrived" not in page.locator(".guide").text_content()


def test_a_plug_in_games_rules_are_shown_and_stay_text(page, show, monkeypatch):
    plug_in(monkeypatch, "ruled-poker", rules="Bet **one** chip. <img src=x onerror=alert(1)>")
    show(random_record("ruled-poker", 2), "#step=end")
    expect(page.locator(".guide summary")).to_contain_text("The seat with the highest score wins.")
    expect(page.locator(".rule-text")).to_have_text("Bet one chip. <img src=x onerror=alert(1)>")
    expect(page.locator(".at-step .why")).to_contain_text("wins with the highest score")


def test_retrograde_is_explained_at_its_step_as_the_board_shows_it(page, show):
    page.set_viewport_size(PHONE)
    show(race_with('"turned"'))
    line = page.locator(".log li", has_text="jumps to the mirror cell, and is now").first
    line.click()
    expect(page.locator(".at-step").get_by_text("Retrograde: every piece on its way jumps")).to_be_visible()
    expect(line).to_contain_text("so one on cell 1 goes to 13")

    def cells():
        labels = page.locator(".lane[data-seat] .track").evaluate_all("all => all.map((one) => one.ariaLabel)")
        return [int(label.split()[-1]) if label != "Out" else 0 for label in labels]

    after = cells()
    page.keyboard.press("ArrowLeft")
    assert any(0 < was == 14 - now for was, now in zip(cells(), after, strict=True))


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_end_says_why_the_winner_won_and_no_text_is_cut_off(page, show, size):
    page.set_viewport_size(size)
    record = race_with('"credited"', '"black-hole"')
    show(record, "#step=end")
    why = page.locator(".at-step .why")
    expect(why).to_contain_text(re.compile("with the highest score.*last player left in.*counted as arrived"))
    assert why.text_content().startswith(next(seat["bot"] for seat in record["seats"] if seat["rank"] == 1))
    assert page.locator(".story").evaluate("story => story.scrollHeight <= story.clientHeight")
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_rule_that_decided_is_named(page, show):
    record = random_record("no-thanks", 3, "boxed", {"outcome": "highest-loses"})
    loser = max(record["seats"], key=lambda seat: seat["score"])
    show(record, "#step=end")
    expect(page.locator(".legend")).to_contain_text("highest loses")
    expect(page.locator(".at-step .why")).to_contain_text(
        f"only the highest total loses. Not in first place: {loser['bot']} ({loser['score']})"
    )
    assert "lowest wins" not in page.locator("#viewer").text_content()


def test_strikes_and_the_forfeit_are_in_the_log_at_their_steps(page, show):
    show(scripted_record("no-thanks", 2, lambda match, seat: None if seat == 1 else "take"), "#view=spectator")

    def steps(words):
        return page.locator(".log li", has_text=words).evaluate_all("all => all.map((one) => one.dataset.step)")

    assert steps("민준/호랑이 runs out of time. That is a strike") == ["2", "4", "6"]
    assert steps("민준/호랑이 forfeits") == ["6"]
    expect(page.locator(".review .why")).to_contain_text("a seat that forfeits ranks last, whatever its score")


def test_a_step_with_no_event_tells_its_move_to_the_views_that_know_it(page, show, monkeypatch):
    offer(monkeypatch, game_of(Relay, "silent-relay"))
    record = scripted_record("silent-relay", 2, lambda match, seat: str(seat + 2))
    for view, second in ("open", "민준/호랑이 plays 3."), (0, "Nothing is seen."):
        show(record, f"#view={view}")
        assert page.locator(".log li").all_text_contents()[:3] == ["The match begins.", "ada/greedy plays 2.", second]


def test_the_address_and_the_keys_always_work(page, show):
    show(random_record("no-thanks", 3, "boxed"), "#step=9&view=2")
    page.evaluate("location.hash = '#step=5'")
    at_step(page, 5)
    expect(page.get_by_role("button", name="All open")).to_have_attribute("aria-pressed", "true")
    pause = page.get_by_role("button", name="Pause")
    for press in ("click", "focus"):
        getattr(page.get_by_role("button", name="Spectator"), press)()
        page.keyboard.press("Space")
        expect(pause).to_be_visible()
        page.keyboard.press("Space")
        expect(pause).to_be_hidden()
    page.get_by_role("button", name="First step").click()
    page.keyboard.press("Space")
    expect(page).to_have_url(re.compile(r"#step=([3-9]|\d\d+)&view=spectator"))
    page.reload()
    assert int(page.locator("#viewer[data-step]").get_attribute("data-step")) >= 3


def test_seat_buttons_show_their_names(page, show):
    show(random_record("no-thanks", 3, "boxed"))
    buttons = page.get_by_role("group", name="View").get_by_role("button")
    assert buttons.all_inner_texts() == ["All open", "Spectator", "ada/greedy", "민준/호랑이", "house/basic"]


def test_the_file_for_a_seat_has_that_view_alone(page, tmp_path):
    source, out = tmp_path / "match.jsonl", tmp_path / "seat.html"
    source.write_text(json.dumps(random_record("no-thanks", 3, "boxed", {"removed": "31"})), encoding="utf-8")
    assert "only what seat 1 saw" in madang("replay", source, "--seat", 1, "--html", out).stdout
    page.goto(f"{out.as_uri()}#step=1&view=open")
    expect(page.get_by_role("group", name="View").get_by_role("button")).to_have_text(["민준/호랑이"])
    expect(page.locator(".purse")).to_have_text(["?", "11", "?"])
    expect(page.locator(".method")).to_contain_text("from what 민준/호랑이 knew")
    assert not re.search('"(secrets|deck|aside|seed)"', page.locator("#replay").text_content())


def test_a_seats_file_is_the_same_whatever_that_seat_did_not_see():
    files, cards = set(), set()
    for number in range(60):
        options = {"max_rounds": "1"}
        record = scripted_record(
            "astro-race", 2, lambda match, seat: "move 2" if seat == match.state.mover else "pass", options, number
        )
        *_, (match, _) = replay(record)
        theirs, own = (event["drew"]["card"] for event, _ in match.state.history if "drew" in event)
        if own["mark"] == 8:
            for decision in record["decisions"]:
                decision["ms"] = number * (decision["seat"] == 0)
            cards.add(str(theirs))
            files.add(render(record, {0: f"note {number}"}, 1, chart_of(record, 1)))
    assert len(cards) > 2 and len(files) == 1


def test_the_chart_of_chances_ends_on_the_result_and_its_turning_points_lead_to_their_steps(page, show):
    record = random_record("no-thanks", 3, "boxed", SHORT)
    chart = chart_of(record, playouts=60)
    show(record, "#step=end", chances=chart)
    expect(page.locator(".band")).to_have_count(3)
    expect(page.locator(".figures b")).to_have_text([f"{100 * (seat['rank'] == 1)}%" for seat in record["seats"]])
    turn = chart["turning_points"][0]
    expect(page.locator(".review li").first).to_contain_text(f"The chance of {record['seats'][turn['seat']]['bot']}")
    page.locator(".review button").first.press("Enter")
    assert turn["from"] < int(page.locator("#viewer").get_attribute("data-step")) <= turn["to"]


def test_chances_that_rest_on_a_seats_cards_show_only_with_all_cards_open(page, show):
    record = random_record("no-thanks", 2, "boxed", {"removed": "31"})
    show(record, chances=chart_of(record) | {"basis": "mover"})
    expect(page.locator(".band")).to_have_count(2)
    page.keyboard.press("v")
    expect(page.locator(".band, .figures b")).to_have_count(0)
    expect(page.locator(".method")).to_contain_text("shown with all cards open")


def test_a_cooperative_match_charts_its_expected_score(page, show, monkeypatch):
    offer(monkeypatch, game_of(Relay, "charted-relay", teams=one_side))
    record = scripted_record("charted-relay", 2, lambda match, seat: "3")
    show(record, chances=chart_of(record, playouts=60))
    expect(page.locator(".legend")).to_contain_text("Expected final score")
    expect(page.locator(".review li")).to_contain_text(
        re.compile(r"Step 8The expected score rises from 1\.\d+ to 2.25")
    )


@pytest.mark.parametrize("game", ["no-thanks", "astro-race"])
def test_axe_finds_no_serious_fault(page, show, game):
    record = random_record(game, 3, None, {"rounds": "1", **SHORT} if game == "no-thanks" else {"pieces": "1"})
    show(record, "#step=3", chances=chart_of(record))
    page.locator(".guide summary").click()
    assert serious_faults(page) == []
    page.set_viewport_size(PHONE)
    page.keyboard.press("End")
    assert serious_faults(page) == []


def test_a_page_that_embeds_the_viewer_learns_of_the_end(page, show):
    show(random_record("no-thanks", 2, "boxed", {"removed": "31"}))
    step, last = page.evaluate("""async () => {
      const [{ Viewer }, game] = await Promise.all([import("viewer/viewer.js"), import("game")]);
      const viewer = new Viewer(document.createElement("div"), JSON.parse(replay.textContent), game);
      viewer.controls.speed = 16;
      await new Promise((resolve) => { viewer.onEnd = resolve; viewer.toggle(); });
      viewer.close();
      return [viewer.step, viewer.last];
    }""")
    assert step == last > 0


def test_the_site_works_out_chances_for_the_page_and_its_offline_file(page, tmp_path):
    with Site(tmp_path) as site:
        site.add_ladder("short", house=["basic", "random"], preset="boxed", options={"removed": "32", "chips": "1"})
        address = f"{site.web}/matches/{site.play('short', 1)[0]['id']}"
        page.goto(address)
        expect(page.locator(".band")).to_have_count(2, timeout=150_000)
        expect(page.locator(".method")).to_contain_text("from what every seat knew")
        expect(page.locator(".guide")).to_contain_text("with 32 of them put aside")
        assert serious_faults(page) == []
        assert '"turning_points"' in page.request.get(f"{address}.html").text()
