"""The viewer, in the offline file."""

import re

import pytest
from playwright.sync_api import expect

from madang_games import find_game
from madang_games.replay import replay
from tests.web.plug_ins import plug_in
from tests.web.records import random_record

PRESETS = [(game, preset) for game in ("no-thanks", "astro-race") for preset in find_game(game).presets]

EVERY_STEP = """() => {
  const root = document.getElementById("viewer"), boards = [];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Home", bubbles: true }));
  for (let step = -1; step < Number(root.dataset.step); ) {
    step = Number(root.dataset.step);
    boards.push(root.querySelector(".board").textContent);
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  }
  return boards;
}"""


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def at_step(page, step):
    expect(page.locator("#viewer")).to_have_attribute("data-step", str(step))


@pytest.mark.long
def test_the_last_frame_is_the_records_result_for_every_preset(page, show):
    for game, preset in PRESETS:
        record = random_record(game, 3, preset)
        show(record, "#step=end")
        assert texts(page, "[data-seat] .figure") == [str(seat["score"]) for seat in record["seats"]], (game, preset)
        ranks = page.locator(".place").evaluate_all("places => places.map((place) => Number(place.dataset.rank))")
        assert ranks == [seat["rank"] for seat in record["seats"]], (game, preset)


@pytest.mark.long
@pytest.mark.timeout(300)
@pytest.mark.parametrize("players", [3, 12])
def test_every_step_of_every_variant_is_drawn(page, show, players):
    variants = [(game, preset, {}) for game, preset in PRESETS if preset != "original" or players <= 4]
    variants += [
        ("no-thanks", None, {"open_chips": "true", "removed": "31", "chips": "1"}),
        ("astro-race", None, {"track": "long", "comets": "tails", "challenge": "join", "step": "minus-4"}),
        ("astro-race", None, {"landing": "capture", "double": "twin", "ending": "play-out", "pieces": "2"}),
    ]
    for game, preset, options in variants:
        short = {"max_rounds": str(80 // players)} if game == "astro-race" else {}
        show(random_record(game, players, preset, options | short), "#view=1" if preset else "")
        boards = page.evaluate(EVERY_STEP)
        assert len(boards) > 5
        assert not re.search(r"undefined|NaN|null|false|\[object", " ".join(boards)), (game, preset, options)


@pytest.mark.long
def test_keys_buttons_and_the_address_step_through_a_match(page, show):
    show(random_record("no-thanks"), "#step=7")
    at_step(page, 7)
    for key, step in [("ArrowRight", 8), ("ArrowLeft", 7), ("Home", 0), ("ArrowLeft", 0)]:
        page.keyboard.press(key)
        at_step(page, step)
    page.get_by_role("button", name="Step forward").click()
    at_step(page, 1)
    page.get_by_role("slider").fill("40")
    expect(page).to_have_url(re.compile("#step=40$"))
    page.locator(".log li[data-step='42']").click()
    at_step(page, 42)
    page.keyboard.press("v")
    expect(page).to_have_url(re.compile("#step=42&view=spectator$"))
    page.reload()
    at_step(page, 42)
    expect(page.get_by_role("button", name="Spectator")).to_have_attribute("aria-pressed", "true")


def test_play_runs_to_the_end_and_stops(page, show):
    show(random_record("no-thanks", 2, "boxed", {"removed": "30"}))
    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".headline")).to_contain_text("wins")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_each_view_of_no_thanks_shows_its_own_chips(page, show):
    record = random_record("no-thanks", 3)
    match = next(match for match, _ in replay(record) if len(match.decisions) == 9)
    chips = [str(count) for count in match.state.secrets()["chips"]]
    show(record, "#step=9")
    assert texts(page, ".purse") == chips
    assert texts(page, ".hidden-cards .card")[0] == str(match.state.secrets()["deck"][0])
    page.get_by_role("button", name="Spectator").click()
    assert (texts(page, ".purse"), texts(page, ".hidden-cards")) == (["?", "?", "?"], [])
    page.get_by_role("button", name="View of 민준/호랑이").click()
    assert texts(page, ".purse") == ["?", chips[1], "?"]


def test_a_lie_shows_only_to_the_liar_and_with_all_cards_open(page, show):
    show(random_record("astro-race", 3))
    page.get_by_role("button", name=re.compile("^Lies")).click()
    expect(page.locator(".verdict")).to_contain_text("A lie")
    liar = int(page.locator(".lane.turn").get_attribute("data-seat"))
    views = page.get_by_role("group", name="View").get_by_role("button")
    for view, sees in [(1, False), (2 + liar, True), (2 + (liar + 1) % 3, False)]:
        views.nth(view).click()
        assert page.locator(".verdict").count() == page.locator(".turn-of > .sky-card").count() == int(sees)
        assert ("lies" in page.locator(".log [aria-current]").text_content()) == sees
        assert page.locator(".detail code").count() == int(sees)


def test_the_timeline_counts_what_happened(page, show):
    record = random_record("astro-race", 3)
    record["decisions"][1] |= {"fallback": True, "reason": "late"}
    *_, (match, _) = replay(record)
    events = [event for event, _ in match.state.history]
    shown = [event["shown"] for event in events if "shown" in event]
    show(record)
    assert texts(page, ".legend button")[:4] == [
        f"Lies{sum(event['decided']['lie'] for event in events if 'decided' in event)}",
        f"Caught lies{sum(card['verdict'] == 'caught' for card in shown)}",
        f"Wrong calls{sum(len(card['callers']) for card in shown if card['verdict'] == 'true')}",
        "Strikes1",
    ]
    page.get_by_role("button", name=re.compile("^Strikes")).click()
    expect(page.locator(".detail")).to_contain_text("strike: late")


def test_twelve_seats_have_twelve_shapes_and_names(page, show):
    show(random_record("no-thanks", 12, "boxed"))
    shapes = page.locator(".hand .shape path").evaluate_all("paths => paths.map((path) => path.getAttribute('d'))")
    assert len(set(shapes)) == len(set(texts(page, ".hand .who"))) == 12


def test_names_in_a_record_stay_text(page, show):
    name = "</script><img src=x onerror=alert(1)>\ue0007\ue001"
    show(random_record("no-thanks", 2, "boxed", bots=[name, "<!--<script>"], id="<b>", ladder="<i>"), "#step=1")
    assert texts(page, ".hand .who") == [name, "<!--<script>"]
    assert page.locator("img, .title b, .title i").count() == 0


def test_a_plug_in_game_gets_a_plain_view(page, show, monkeypatch):
    plug_in(monkeypatch, "plain-poker", layout=None)
    record = random_record("plain-poker", 2)
    show(record, "#view=0")
    assert texts(page, ".plain dt") == ["hand", "actions", "chips", "shown", "over", "card"]
    page.keyboard.press("End")
    assert texts(page, ".figure") == [str(seat["score"]) for seat in record["seats"]]


def test_a_plug_in_game_may_bring_the_view_in_the_manual(page, show, monkeypatch, tmp_path, request):
    manual = (request.config.rootpath / "docs" / "web.md").read_text(encoding="utf-8")
    script = tmp_path / "view.js"
    script.write_text(re.search(r"```js\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    plug_in(monkeypatch, "drawn-poker", view_script=script)
    show(random_record("drawn-poker", 2), "#view=1")
    expect(page.locator(".board")).to_contain_text(re.compile("Hand 1.*holds the (jack|queen|king)"))
