"""Each action is safe to repeat, and can be tried again where it failed. One real server, in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from madang_ladder.web.assets import TEMPLATES
from tests.support.commands import madang, refusal, wait_for, write
from tests.support.proxies import Cable, caddy_before
from tests.support.raw_bot import RawBot
from tests.support.services import free_port
from tests.support.site import Site
from tests.web.conftest import PATIENCE_MS
from tests.web.test_site_in_a_browser import BOT, sign_in

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

PHONE = {"width": 390, "height": 664}
PATIENT = {"move_ms": 100_000, "startup_ms": 60_000}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--trust-uploads", "--web-port", free_port()) as site:
        site.add_ladder("cards", preset="boxed", **PATIENT)
        site.add_ladder("race", "astro-race", preset="quick", **PATIENT)
        yield site


@pytest.fixture
def page(browser):
    """Requests fail on purpose here, so only a script's own error fails the test."""
    context = browser.new_context(reduced_motion="reduce", ignore_https_errors=True)
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda fault: faults.append(fault.error.stack))
    yield context.new_page()
    context.close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def lose_next_answer(page, pattern):
    """The server acts, and the browser hears nothing of it: not even a cookie."""

    def lose(route):
        cookies = page.context.cookies()
        route.fetch(max_redirects=0)
        page.context.clear_cookies()
        page.context.add_cookies(cookies)
        route.abort()

    page.route(pattern, lose, times=1)


def fill_upload(page, path, ladder=None, name="mine"):
    page.get_by_label("A source file").set_input_files(path)
    page.get_by_label("The bot's name").fill(name)
    if ladder:
        page.get_by_label("Ladder").select_option(ladder)


def upload(page, site, path, ladder, outcome="Passed"):
    page.goto(f"{site.web}/account")
    fill_upload(page, path, ladder)
    button(page, "Upload").click()
    expect(page.locator(".stages [aria-current]")).to_have_text(outcome)


def test_a_version_plays_only_where_it_passed_a_check(page, site, tmp_path):
    sign_in(page, site, token := site.add_user("ada"))
    for ladder in "cards", "race":
        upload(page, site, write(tmp_path / "bot.py", BOT), ladder)
    page.goto(f"{site.web}/bots/ada/mine?ladder=cards")
    expect(page.locator("#versions tbody tr")).to_have_count(2)
    expect(page.get_by_role("button", name=re.compile("Make v. active"))).to_have_count(0)
    csrf = page.goto(f"{site.web}/account") and page.locator("[name=csrf]").first.input_value()
    sent = page.request.post(f"{site.web}/bots/ada/mine/versions/1/activate", form={"csrf": csrf, "ladder": "race"})
    assert sent.status == 409 and "may not play there" in sent.text()
    words = refusal("activate", "mine", 1, "--ladder", "race", status=1, env=site.as_user(token))
    assert "madang submit PATH --ladder race" in " ".join(words.split())
    assert [list(one.active_in) for one in site.call("ListVersions", token).versions] == [["race"], ["cards"]]


def test_a_fix_goes_to_its_bots_own_ladder_whose_deadline_is_shown_and_a_bot_can_be_withdrawn(page, site, tmp_path):
    site.add_ladder("shut")
    site.call("CloseSeason", ladder="shut")
    site.add_ladder("term", preset="boxed", **PATIENT)
    site.call("EditSeason", ladder="term", deadline="2099-03-01 12:00")
    sign_in(page, site, site.add_user("bo"))
    ladder = page.get_by_label("Ladder")
    expect(ladder).to_have_value("")
    expect(ladder).not_to_contain_text("shut")
    upload(page, site, write(tmp_path / "bot.py", "raise SystemExit(1)"), "term", "Failed")
    page.get_by_role("link", name="Upload another").click()
    expect(ladder).to_have_value("term")
    expect(page.locator("#terms")).to_contain_text("Your deadline is 2099-03-01 12:00")
    page.goto(f"{site.web}/account")
    fill_upload(page, write(tmp_path / "bot.py", BOT))
    expect(ladder).to_have_value("term")
    button(page, "Upload").click()
    expect(page.locator("#check [role=status]")).to_contain_text("It plays in term")
    page.goto(f"{site.web}/account")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Withdraw").click()
    expect(page.locator(".outcome")).to_have_text("bo/mine is withdrawn from term.")
    page.get_by_role("link", name="Latest upload").click()
    button(page, "Make active").click()
    expect(page.locator("#versions tbody tr").first).to_contain_text("active")


def test_an_upload_whose_answer_is_lost_is_sent_again_and_counts_once(page, site, tmp_path):
    sign_in(page, site, token := site.add_user("cy"))
    fill_upload(page, write(tmp_path / "bot.py", BOT), "cards")

    def lose(route):  # Playwright cannot read a body that comes from a file.
        route.fetch(post_data=BOT)
        route.abort()

    page.route("**/account/upload?*", lose, times=1)
    button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("broke off")
    assert len(site.call("ListVersions", token).versions) == 1
    button(page, "Upload").click()
    expect(page).to_have_url(re.compile("/versions/1$"))
    assert len(site.call("ListVersions", token).versions) == 1


def test_renewing_a_token_keeps_this_browser_signed_in_whatever_becomes_of_the_answer(page, site):
    sign_in(page, site, site.add_user("di"))
    page.on("dialog", lambda dialog: dialog.accept())
    form = page.locator("form[action$='/token']").evaluate("form => Object.fromEntries(new FormData(form))")
    lose_next_answer(page, "**/account/token")
    with page.expect_event("requestfailed"):
        button(page, "Renew the token").click()
    tokens = {re.search(r"mdg_\w+", page.request.post(f"{site.web}/account/token", form=form).text())[0] for _ in "ab"}
    [token] = tokens
    assert site.call("WhoAmI", token).name == "di"
    other = page.context.new_page()
    other.goto(f"{site.web}/account")
    expect(button(other, "Sign out")).to_be_visible()


def test_commands_on_the_servers_machine_go_on_after_the_admin_renews_a_token(page, site):
    sign_in(page, site, old := site.admin_token)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Renew the token").click()
    site.admin_token = page.locator("pre", has_text="mdg_").text_content()
    assert site.admin_token != old
    assert "admin" in [
        user["name"] for user in json.loads(madang("user", "list", "--json", "--data", site.data).stdout)
    ]


def test_a_double_click_acts_once_and_stopping_a_round_asks_first(page, site):
    site.add_ladder("busy", house=["basic"], preset="boxed", **PATIENT)
    sign_in(page, site, site.admin_token)
    page.goto(f"{site.web}/admin")
    row, questions = page.locator(".managed", has_text="busy"), []

    def click_twice(name, outcome, count):
        """The second click comes after the next page. A browser numbers it 2, or 1 if it is slow."""
        box = button(row, name).bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for number in 1, count:
            page.mouse.down(click_count=number)
            page.mouse.up(click_count=number)
            expect(page.locator(".outcome")).to_have_text(outcome)
            page.wait_for_load_state()
        assert button(row, name).bounding_box() == box

    def answer(dialog):
        questions.append(dialog.message)
        dialog.accept() if len(questions) > 1 else dialog.dismiss()

    page.on("dialog", answer)
    click_twice("Pause", "busy is paused.", 1)
    click_twice("Resume", "busy plays again.", 2)
    with RawBot(site, site.add_user("idle"), "busy") as bot:
        bot.expect("welcome")
        # The ladder may hear of the bot only after its welcome, and would end a round at once for want of bots.
        wait_for(lambda: {one.status for one in site.call("ListEntries", ladder="busy").entries} == {"ready"})
        click_twice("Start a round", "Round 1 of busy has begun.", 1)
        button(row, "Stop the round").click()
        assert len(questions) == 1 and questions[0].startswith("Stop round 1 of busy?")
        assert site.call("GetLadder", ladder="busy").ladder.rounds
        button(row, "Stop the round").click()
        expect(page.locator(".outcome")).to_have_text("Round 1 of busy is stopped.")
    # The end of a double click does nothing, whichever button has come under it.
    button(row, "Pause").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    log = [one.action for one in site.call("ListAdminLog").actions if one.details.startswith("busy")]
    assert sorted(log) == ["ladder create", "ladder pause", "ladder resume", "ladder run", "ladder stop"]


def test_signing_in_leads_on_from_a_second_tab_an_ended_session_and_a_replay(page, site, tmp_path):
    token, second = site.add_user("eve"), page.context.new_page()

    def paste_token(tab):
        tab.get_by_label("Your token").fill(token)
        tab.keyboard.press("Enter")

    second.goto(f"{site.web}/sign-in?next=/play")
    sign_in(page, site, token)
    paste_token(second)
    expect(second).to_have_url(f"{site.web}/play")

    page.reload()
    fill_upload(page, write(tmp_path / "bot.py", BOT), "race")
    page.context.clear_cookies(name="madang_session")
    button(page, "Upload").click()
    page.get_by_role("link", name="Sign in, and come back here").click()
    paste_token(page)
    expect(page.get_by_label("The bot's name")).to_have_value("mine")
    expect(page.get_by_label("Ladder")).to_have_value("race")

    page.context.clear_cookies(name="madang_session")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Renew the token").click()
    paste_token(page)
    expect(page).to_have_url(re.compile(r"/account\?bot=mine"))

    site.add_ladder("played", house=["basic", "random"], preset="boxed")
    [record] = site.play("played", 1)
    replay = f"/matches/{record['id']}"
    page.context.clear_cookies(name="madang_session")
    page.goto(f"{site.web}/sign-in?next={replay}#step=5&view=1")  # Where a private site sends that link.
    paste_token(page)
    expect(page).to_have_url(f"{site.web}{replay}#step=5&view=1")
    page.context.clear_cookies(name="madang_session")
    page.reload()
    expect(page.locator("#viewer")).to_have_attribute("data-step", "5")
    page.get_by_role("link", name="Sign in").click()
    paste_token(page)
    expect(page).to_have_url(f"{site.web}{replay}#step=5&view=1")


def test_forms_are_guarded_before_the_modules_of_their_page_have_come(page, site):
    # A browser names its origin when it asks for a module, and not for a plain script.
    page.route("**/*.js", lambda route: route.abort() if "origin" in route.request.headers else route.continue_())
    token, questions = site.add_user("hasty"), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.goto(f"{site.web}/ladders/race#rounds")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.web}/ladders/race#rounds")

    page.goto(f"{site.web}/account")
    expect(button(page, "Upload")).to_be_disabled()  # So no module has run.
    button(page, "Renew the token").click()
    assert questions == ["Revoke your present tokens and make a new one?"]


def test_an_error_page_leads_back_and_manage_names_real_commands(page, site):
    sign_in(page, site, site.admin_token)
    page.goto(f"{site.web}/ladders/race/rounds/99", referer=f"{site.web}/ladders/race")
    expect(page.locator("#ways-on a")).to_contain_text(["Back", "ladders", "Courses", "Practice", "Your bots"])
    page.get_by_role("link", name="Back to where you were").click()
    expect(page).to_have_url(f"{site.web}/ladders/race")
    commands = re.findall(r"<code>madang (.*?)</code>", (TEMPLATES / "admin.html").read_text("utf-8"))
    assert "admin broken" in commands
    for command in commands:
        madang(*command.split(), "--help")


def play_card(page, site, title):
    page.goto(f"{site.web}/play")
    return page.locator(".ladder-card", has=page.get_by_role("heading", name=title))


def practise(page, site, title="No Thanks!", preset="boxed", seats="2"):
    """Returns the moves' buttons, once it is the person's turn."""
    card = play_card(page, site, title)
    card.get_by_label("Variant").select_option(preset)
    card.get_by_label("Seats").select_option(seats)
    card.get_by_role("button").click()
    page.get_by_label("Speed").evaluate("select => select.value = 16")
    moves = page.locator(".prompt [data-action]")
    expect(moves.first).to_be_enabled()
    return moves


def move(page, choice):
    """Plays, and waits for the person's next turn."""
    choice.wait_for()
    step = page.locator("#viewer").get_attribute("data-step")
    choice.click()
    expect(page.locator("#viewer")).not_to_have_attribute("data-step", step)
    expect(page.locator(".prompt.yours, .prompt a")).to_be_visible()


def test_only_tables_that_can_be_played_are_offered(page, site):
    card = play_card(page, site, "Astro Race")
    card.get_by_label("Seats").select_option("5")
    card.get_by_label("Variant").select_option("original")
    expect(card.get_by_label("Seats").locator("option:enabled")).to_have_text(["2", "3", "4"])
    card.get_by_role("button").click()
    expect(page.locator(".lane[data-seat]")).to_have_count(4)


def test_a_move_that_fails_brings_the_buttons_back_with_the_error_beside_them(page, site):
    page.set_viewport_size(PHONE)
    moves, error = practise(page, site), page.locator(".prompt [role=alert]")
    page.context.set_offline(True)
    moves.first.click()
    expect(error).to_have_text("The server cannot be reached.")
    expect(error).to_be_in_viewport(ratio=1)
    page.context.set_offline(False)
    move(page, moves.first)
    expect(error).to_be_hidden()
    lose_next_answer(page, "**/moves")
    moves.first.click()
    expect(error).to_be_visible()
    move(page, moves.first)
    expect(page.locator(".log li", has_text="Guest takes")).to_have_count(2)


def test_on_a_phone_a_move_and_all_that_it_needs_fit_one_screen(page, site):
    page.set_viewport_size(PHONE)
    moves = practise(page, site, seats="5")
    card, chips = int(page.locator(".card.offer").text_content()), page.locator(".pot .chip").count()
    totals = [int(text.replace("\N{MINUS SIGN}", "-")) for text in page.locator(".own-total b").all_text_contents()]
    assert totals == [-11, card - 11 - chips]
    for part in *moves.all(), page.locator(".own-total"), page.locator(".card.offer"), page.get_by_text("leaves out"):
        expect(part).to_be_in_viewport(ratio=1)

    # Only a special card gives two rows of claims, so tables are opened until the person holds one.
    while not page.locator(".prompt [data-action$=reveal]").count():
        moves = practise(page, site, "Astro Race", "quick", "4")
        for _ in range(6):
            if moves.count() and not moves.last.get_attribute("data-action").endswith("reveal"):
                move(page, moves.last)
    expect(page.locator(".headline")).to_have_text("You draw this card")
    expect(page.locator(".way")).to_contain_text(["stays hidden", "show the card"])
    for part in *moves.all(), page.locator(".prompt .card"), page.locator(".headline"):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_practice_says_what_is_so_after_a_step_back_a_leave_and_a_move_in_a_stale_tab(page, site):
    moves = practise(page, site)
    move(page, moves.first)
    button(page, "Step back").click()
    expect(page.locator(".prompt")).to_contain_text("You are looking at an earlier step.")
    button(page, "Back to your turn").click()
    expect(moves.first).to_be_enabled()
    other = page.context.new_page()
    other.goto(f"{site.web}/play")
    other.get_by_role("link", name="Back to the table").click()
    expect(other).to_have_url(page.url)
    move(other, other.locator(".prompt [data-action]").first)
    move(page, moves.first)
    expect(page.locator(".prompt [role=alert]")).to_contain_text("had been played already")
    expect(page.locator(".log li", has_text="Guest takes")).to_have_count(2)


def begin_match(site, name):
    """A match that waits for its one connected bot, and that bot's first turn."""
    token = site.add_user(name)
    site.add_ladder(name, house=["basic"], preset="boxed", **PATIENT)
    bot = RawBot(site, token, name)
    bot.expect("welcome")
    site.start_round(name, 1)
    return bot, bot.play_until("turn")


def take(bot, turn):
    bot.send(moves=[{"turn_id": turn.turn_id, "action": "take"}])
    return bot.play_until("turn")


def test_behind_caddy_a_late_viewer_gets_the_live_step_each_further_step_and_the_result(page, site):
    bot, turn = begin_match(site, "live")
    with bot, caddy_before(site) as (web, _):
        for _ in range(8):
            turn = take(bot, turn)
        page.clock.install(time=0)
        page.clock.pause_at(1000)  # So that no step is reached by playing through the earlier ones.
        page.goto(f"{web}/matches/{turn.match_id}")
        expect(page.locator(".log li", has_text="live/raw takes")).to_have_count(8)
        page.clock.resume()
        for taken in 9, 10, 11:
            turn = take(bot, turn)
            expect(page.locator(".log li", has_text="live/raw takes")).to_have_count(taken)
            expect(page.locator(".title .tag")).to_have_text("Live")
        bot.move(turn)
        scores = [str(int(seat.score)) for seat in bot.play_until("match_end").seats]
        expect(page.locator("main > .result tbody tr")).to_have_count(2)
        assert sorted(page.locator("main > .result tbody b").all_text_contents()) == sorted(scores)
        expect(page.get_by_role("link", name="Record")).to_be_visible()
        expect(page.locator(".title .tag")).to_have_count(0)


def test_a_live_page_says_when_its_cable_is_pulled_the_server_stops_or_the_match_is_called_off(page, site):
    bot, turn = begin_match(site, "cut")
    state = page.locator(".title .tag")
    with bot, Cable(int(site.web.rpartition(":")[2])) as cable:
        page.clock.install()
        page.goto(f"http://127.0.0.1:{cable.port}/matches/{turn.match_id}")
        expect(page.locator(".purse")).to_have_count(2)
        cable.silent = True
        page.clock.fast_forward(16_000)
        expect(state).to_have_text("Offline")
        cable.silent = False
        page.goto(f"{site.web}/matches/{turn.match_id}")
        expect(page.locator(".purse")).to_have_count(2)
        site.stop()
    expect(state).to_have_text("Offline")
    expect(page.locator("#trouble")).to_contain_text("keeps trying")
    site.start()
    expect(state).not_to_have_text("Offline")
    site.call("StopRound", ladder="cut")
    expect(state).to_have_text("Not live")
    expect(page.locator("#trouble")).to_contain_text("called off")
