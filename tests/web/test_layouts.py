"""Layouts in frames, in the offline file and in practice."""

import json
import re

import pytest
from playwright.sync_api import expect

from madang import observation
from madang_games.layout import Button, Card, Counter, Die, Grid, Panel, Piece, Row, Track
from madang_games.replay import replay
from madang_ladder.web.offline import render
from madang_ladder.web.replay_frames import ReplayFrames
from tests.support.commands import register_games
from tests.support.examples import EXAMPLES, example_file
from tests.support.raw_bot import RawBot
from tests.support.site import Site
from tests.web.plug_ins import plug_in
from tests.web.records import random_record, scenes

MARKUP = "</script><img src=x onerror=alert(1)>"
TYPED_GAME = """
from dataclasses import replace

import connect_four
from madang_games import IllegalActionError


class Typed(connect_four.ConnectFour):
    def legal_actions(self, seat):
        return ["drop 1", "drop 2"]

    def action_hint(self, seat):
        return "Name a column."

    def parse_action(self, seat, text):
        if text == "drop 4":
            raise IllegalActionError("The middle is closed.")
        return text


GAME = replace(connect_four.GAME, id="typed", title="Typed", state=Typed)
"""


def show(page, tmp_path, record, address=""):
    path = tmp_path / "replay.html"
    path.write_text(render(record), encoding="utf-8")
    page.goto(path.as_uri() + address)
    expect(page.locator(".board > *")).to_be_visible()


def labels(page, selector):
    return page.locator(selector).evaluate_all("parts => parts.map((part) => part.ariaLabel)")


@pytest.mark.parametrize("audience", [None, 1])
def test_a_match_in_play_holds_only_the_layout_of_its_audience(monkeypatch, audience):
    game = plug_in(monkeypatch, f"live-dice-{audience}".lower(), like="liars-dice")
    [scene] = scenes(ReplayFrames(game, 2, game.resolve(2), bytes(32), audience).frames)
    panels = [part for part in scene["layout"]["parts"] if part["kind"] == "panel"]
    assert [any(die["face"] for die in panel["parts"]) for panel in panels] == [False, audience == 1]
    assert json.dumps(scene).count('"panel"') == 2


def test_each_view_shows_the_dice_that_it_may_see(page, tmp_path, monkeypatch):
    plug_in(monkeypatch, "drawn-dice", like="liars-dice")
    record = random_record("drawn-dice", 2)
    first, second = ([f"Die: {die}" for die in dice] for dice in next(replay(record))[0].state.dice)
    hidden = ["Die, hidden"] * 5
    show(page, tmp_path, record)
    for expected in (first + second, hidden + hidden, first + hidden, hidden + second):
        assert labels(page, ".seat .die") == expected
        page.keyboard.press("v")
    assert page.locator(".board button").count() == 0
    page.keyboard.press("End")
    assert page.locator(".seat .figure").all_text_contents() == [str(seat["score"]) for seat in record["seats"]]


def test_text_in_every_part_stays_text_and_fits_a_phone(page, tmp_path, monkeypatch):
    def layout(view, seat, names):
        yield [MARKUP, "x" * 500, "\ud800"]
        yield Row(Card(MARKUP), Die(MARKUP), Piece(0, MARKUP), Counter(MARKUP, MARKUP), Button(MARKUP), label=MARKUP)
        yield [Grid([[MARKUP] * 19] * 19), Track([MARKUP] * 30), Panel(0, MARKUP), Die("constructor")]

    plug_in(monkeypatch, "marked-up", layout=layout)
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, tmp_path, random_record("marked-up", 2, "one-hand"))
    assert page.locator(".layout").text_content().count(MARKUP) == 8 + 19 * 19 + 30
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_step_whose_layout_raises_is_a_table_with_its_changes_highlighted(page, tmp_path, monkeypatch, caplog):
    def layout(view, seat, names):
        return f"{1 / (1 - view['turn'])}"

    plug_in(monkeypatch, "half-drawn", like="connect-four", layout=layout)
    show(page, tmp_path, random_record("half-drawn", 2), "#step=3")
    fault = f"test_layouts.py, line {layout.__code__.co_firstlineno + 1}: ZeroDivisionError"
    expect(page.locator(".plain .bad")).to_contain_text(fault)
    assert caplog.text.count(fault) == 1
    assert page.locator(".plain td").count() == 42
    assert page.locator(".plain mark").all_text_contents() == ["0", "1"]  # The new disc, and the turn.
    page.keyboard.press("ArrowRight")
    expect(page.locator(".layout")).to_contain_text("1.0")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    files = {game_id: example_file(game_id) for game_id in EXAMPLES}
    games = {game_id: f"{file.stem}:GAME" for game_id, file in files.items()}
    register_games(folder, "examples", games | {"typed": "typed_game:GAME"})
    (folder / "typed_game.py").write_text(TYPED_GAME)
    for file in files.values():
        (folder / file.name).write_bytes(file.read_bytes())
    with Site(folder / "site", env={"PYTHONPATH": str(folder)}) as site:
        yield site


def practise(page, site, title):
    page.goto(f"{site.web}/play")
    page.get_by_role("button", name=f"Play {title}").click()
    page.get_by_label("Speed").select_option("16")
    expect(page.locator(".prompt.yours")).to_be_visible()


@pytest.mark.long
def test_a_cell_plays_its_action_by_a_click_and_by_the_keyboard(page, site):
    practise(page, site, "Connect Four")
    assert page.locator(".prompt button").count() == 0
    page.locator(".board [data-action='drop 7']").last.click()
    expect(page.locator(".log")).to_contain_text("Guest drops a disc into column 7.")
    expect(page.locator(".prompt")).to_contain_text("Choose on the table")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".log")).to_contain_text("Guest drops a disc into column 2.")
    expect(page.locator(".prompt")).to_contain_text("Choose on the table")
    page.keyboard.press("Home")
    assert page.locator(".board button").count() == 0


@pytest.mark.long
def test_actions_that_no_part_has_are_offered_under_the_table(page, site):
    practise(page, site, "Kuhn poker")
    assert page.locator(".board button").all_text_contents() in (["check", "bet"], ["fold", "call"])
    practise(page, site, "Liar's Dice")
    offered = page.locator("[data-action]").evaluate_all("buttons => buttons.map((button) => button.dataset.action)")
    bids = [(count, face) for count in range(1, page.locator(".seat .die").count() + 1) for face in range(1, 7)]
    headline = page.locator(".layout > h2 + *")
    last = (0, 0)
    if count := re.search(r"bids (\d+)", headline.text_content()):
        last = (int(count[1]), int(headline.locator(".die").get_attribute("aria-label")[-1]))
    legal = [f"bid {count} {face}" for count, face in bids if (count, face) > last] + ["liar"] * bool(count)
    assert sorted(offered) == sorted(legal)


@pytest.mark.long
def test_in_a_typed_turn_the_game_judges_a_click(browser, site):
    with browser.new_context() as context:  # The `page` fixture would take the refusal for a fault.
        page = context.new_page()
        practise(page, site, "Typed")
        page.locator(".board [data-action='drop 4']").first.click()
        expect(page.get_by_text("The middle is closed.")).to_be_visible()
        page.locator(".board [data-action='drop 7']").first.click()
        expect(page.locator(".log")).to_contain_text("Guest drops a disc into column 7.")
        expect(page.get_by_text("The middle is closed.")).to_be_hidden()


@pytest.mark.long
def test_a_live_match_hides_the_dice_and_then_plays_on_the_home_page(page, site):
    site.add_ladder("dice", "liars-dice", house=["random"], move_ms=100_000)
    with RawBot(site, site.add_user("ada"), "dice") as bot:
        bot.expect("welcome")
        page.goto(f"{site.web}/ladders/dice")
        updates = site.start_round("dice", 1)
        turn = bot.play_until("turn")
        page.get_by_role("link", name="Watch a match in dice").click()
        # An opening bid that cannot be raised forces a call, which costs a die before the bot's first turn.
        expect(page.locator(".seat .die.covered")).to_have_count(sum(observation(turn)["counts"]))
        bot.move(turn)
        bot.play_until("match_end")
        list(updates)
    page.get_by_role("button", name="All open").click()
    expect(page.locator(".seat .die.covered")).to_have_count(0)
    page.goto(site.web)
    expect(page.locator(".featured .layout")).to_be_visible()
