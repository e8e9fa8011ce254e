"""What a page says is true, and stays so while it is open."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from sqlalchemy import insert, update

from madang_ladder.contests import entries, ladders, rounds, seasons
from madang_ladder.people import accounts
from madang_ladder.store import lookup, schema
from madang_ladder.web import refreshing
from tests.web.conftest import PATIENCE_MS
from tests.web.filled import Results, fill, ladder_alone
from tests.web.two_seasons import LADDER, two_seasons

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

ADA, MINJUN, GRACE, HOUSE = "ada/greedy", "민준/호랑이", "grace/counter", "house/basic"
FIRST_SEASON = "?season=1&stage=ladder"


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, two_seasons(tmp_path_factory.mktemp("data")) as past:
        patch.setattr(refreshing, "_SECONDS", 0)
        yield past


@pytest.fixture
def cut_off_page(browser):
    """For tests in which requests fail, and the browser logs that."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


def small_ladder(past, name, **settings):
    fill(past.running, name, **{"bots": 4, "players": 2, "rounds": 0, **settings})
    return Results(past.site, name)


def visit(page, past, path):
    page.clock.install()
    page.goto(past.web + path)


def refresh(page):
    """Saves the wait for the page's timer."""
    page.clock.fast_forward(15_000)


def sign_in(page, past, token):
    page.goto(f"{past.web}/sign-in")
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def bots_in(page, section):
    return page.locator(f"{section} tbody .bot")


def download_csv(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").click()
    lines = started.value.path().read_text("utf-8-sig").splitlines()
    return started.value.suggested_filename, [line.split(",")[1] for line in lines[1:]]


def test_an_open_page_moves_on_as_a_whole_and_its_file_is_its_table(page, past):
    small_ladder(past, "moving").play_round(30)
    visit(page, past, "/ladders/moving")
    assert download_csv(page) == ("moving-season-1-ladder.csv", bots_in(page, "#standings").all_text_contents())
    past.play_final("moving", [[MINJUN, ADA], [MINJUN, GRACE], [GRACE, ADA], [ADA, HOUSE]] * 3)
    refresh(page)
    expect(page.locator("#rounds li")).to_have_text([re.compile("The final.*12 matches.*just now")])
    expect(page.locator(".facts")).to_contain_text("The season has ended")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Season 1, final")
    expect(bots_in(page, "#standings")).to_have_text([MINJUN, GRACE, ADA, HOUSE])
    assert download_csv(page) == ("moving-season-1-final.csv", [MINJUN, GRACE, ADA, HOUSE])
    seasons.start_season(past.site, past.admin, "moving")
    refresh(page)
    expect(page.locator(".tabs [aria-current]")).to_have_text("Season 2")
    expect(page.locator("#rounds, #history svg, #matches li")).to_have_count(0)


def test_every_link_to_a_bot_keeps_the_season(page, past):
    places = [(FIRST_SEASON, part) for part in ("#head-to-head", "#matches", "#history")] + [("/rounds/1", "#ranks")]
    for path, part in places:
        page.goto(f"{past.web}/ladders/{LADDER}{path}")
        page.locator(f"{part} .bot").first.click()
        expect(page.locator(".facts")).to_contain_text("Season 2026")


def test_a_past_season_has_the_rules_that_it_was_played_under(page, past):
    page.goto(f"{past.web}/ladders/{LADDER}")
    expect(page.locator(".facts")).to_contain_text(re.compile("2 to 3 seats.*boxed.*250 ms"))
    page.get_by_role("link", name="Season 2026", exact=True).click()
    expect(page.locator(".facts > *")).to_have_text(
        ["No Thanks!", "2 seats", "1,000 ms a move", "Closed for the final"]
    )


def test_a_bot_that_is_out_is_marked_and_does_not_lead(page, past):
    page.goto(f"{past.web}/ladders/{LADDER}/rounds/2")
    expect(page.locator(".figures > div").first).to_have_text(f"Was first{past.disqualified} disqualified")
    expect(page.locator("#ranks tr", has_text=past.withdrawn)).to_contain_text("withdrawn")
    expect(page.locator("#ranks")).to_contain_text("before a disqualification still count")
    page.locator(".figures .bot").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("disqualified")
    expect(page.locator(".figures")).to_contain_text(re.compile(r"Matches[1-9]\d* no longer rated"))
    page.goto(f"{past.web}/bots/{past.withdrawn}?ladder={LADDER}")
    expect(page.locator("#versions .tag")).to_have_text("withdrawn")


def test_a_bot_is_marked_as_benched_until_its_time_is_up(page, past):
    ladder = small_ladder(past, "bench").status.ladder
    for seconds, marked in (3600, 1), (-1, 0):
        with past.site.change() as db:
            its = update(schema.entries).filter_by(ladder_id=ladder.id, bot_id=lookup.find_bot(db, ADA))
            db.execute(its.values(benched_until=past.site.now() + seconds))
        page.goto(f"{past.web}/ladders/bench")
        expect(page.locator("#standings tr", has_text=f"{ADA} benched")).to_have_count(marked)


def test_a_round_takes_no_credit_for_other_matches(page, past):
    results = small_ladder(past, "mixed")
    results.play_round([[ADA, GRACE], [MINJUN, HOUSE], [ADA, MINJUN]])
    results.play([[GRACE, ADA], [GRACE, MINJUN]] * 10)
    results.play_round([[ADA, HOUSE]])
    results.play_round([[HOUSE, GRACE], [HOUSE, ADA], [HOUSE, MINJUN]] * 20)
    page.goto(f"{past.web}/ladders/mixed/rounds/2")
    expect(page.locator(".figures > div").first).to_have_text(f"Leads{GRACE}")
    expect(page.locator("#ranks header")).to_contain_text("since round 1, and include 20 matches outside this round")
    page.get_by_role("link", name="Round 3").click()
    expect(page.locator(".figures > div").first).to_have_text(f"Takes the lead{HOUSE}")


def test_a_bot_with_no_match_heads_no_card(page, past):
    results = small_ladder(past, "unplayed")
    visit(page, past, "/")
    card = page.locator(".ladder-card", has_text="unplayed")
    expect(card).to_contain_text("No matches yet")
    results.play([[ADA, GRACE]])
    refresh(page)
    expect(card.locator("th")).to_have_text([f"{ADA} provisional", f"{GRACE} provisional"])


def test_the_commands_on_a_page_name_a_ladder_that_its_reader_can_enter_or_came_from(page, past):
    page.goto(past.web)
    submit = page.locator("#enter pre", has_text="madang submit")
    expect(submit).not_to_contain_text("--ladder empty")  # It is in a course.
    ladders.create_ladder(past.site, past.admin, "race", {"game": "astro-race", "min_players": 2})
    page.goto(f"{past.web}/games/astro-race")
    expect(submit).to_contain_text("--ladder race")
    page.goto(f"{past.web}/ladders/empty")
    page.get_by_role("link", name="Be the first").click()
    expect(submit).to_contain_text("--ladder empty")


def test_a_seasons_name_is_not_taken_for_anothers_number(page, past):
    page.goto(f"{past.web}/ladders/{LADDER}")
    page.get_by_role("link", name="Season 2026", exact=True).click()
    expect(page.locator("#standings header")).to_contain_text("Season 2026: closed")
    assert download_csv(page)[0] == "term-season-2026-ladder.csv"
    page.get_by_role("link", name="Season 1", exact=True).click()
    expect(page.locator("#standings header")).to_contain_text("Season 1: deadline 2099-06-01 23:59 CE")


def test_a_round_in_play_updates_and_keeps_its_progress_when_paused(page, past):
    results = small_ladder(past, "paused")
    sign_in(page, past, past.admin_token)
    round_id = rounds.start_round(past.site, past.admin, "paused", 40).id
    visit(page, past, "/ladders/paused/rounds/1")
    expect(page.locator(".title")).to_contain_text(re.compile("in play.*0 of 40 matches", re.S))
    results.play(2, round_id)
    ladders.pause_ladder(past.site, past.admin, "paused", True)
    refresh(page)
    expect(page.locator(".title")).to_contain_text(re.compile("Round 1 paused.*2 of 40 matches", re.S))
    page.goto(f"{past.web}/admin")
    row = page.locator(".managed", has=page.get_by_role("link", name="paused", exact=True))
    expect(row).to_contain_text("Round 1 is paused at 2 of 40")
    expect(row).not_to_contain_text("0 queued")


def test_all_rounds_are_listed_and_a_final_is_called_one(page, past):
    results = small_ladder(past, "long")
    row = {"ladder_id": results.status.ladder.id, "season_id": results.status.season.id, "kind": "run"}
    with past.site.database.write() as db:
        db.execute(
            insert(schema.rounds), [row | {"number": n, "started_at": n, "finished_at": n} for n in range(1, 53)]
        )
    page.goto(f"{past.web}/ladders/long")
    page.get_by_role("link", name="All rounds").click()
    expect(page.locator("#rounds li")).to_have_count(50)
    page.get_by_role("link", name="Older").click()
    expect(page.locator("#rounds li a")).to_have_text(["Round 2", "Round 1"])
    page.goto(f"{past.web}/ladders/{LADDER}?season=2026")
    page.get_by_role("link", name="What happened in the final").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("term The final")
    expect(page.locator("main .notice")).to_contain_text("The final ended at its limit of matches")
    expect(page.locator("#ranks")).not_to_contain_text("disqualification")  # That bot was no finalist.
    page.locator(".line a").first.click()
    expect(page.locator(".facts").get_by_role("link", name="The final")).to_be_visible()


def test_a_page_updates_under_the_pointer_and_says_when_its_user_is_signed_out(cut_off_page, past):
    page, _ = cut_off_page, small_ladder(past, "hovered")
    sign_in(page, past, accounts.add_user(past.site, past.admin, "tutor", "staff")[1])
    visit(page, past, "/admin")
    row = page.locator(".managed", has_text="hovered")
    row.get_by_role("button", name="Pause").hover()
    row.get_by_role("button", name="Pause").focus()
    ladders.pause_ladder(past.site, past.admin, "hovered", True)
    refresh(page)
    expect(row).to_contain_text("Paused")
    accounts.revoke_tokens(past.site, past.admin, "tutor")
    refresh(page)
    expect(page.locator("#stale")).to_contain_text("You are signed out. This page is out of date")
    expect(page.locator("#stale a")).to_have_attribute("href", "/sign-in?next=%2Fadmin")


def test_a_page_says_that_it_is_offline_or_its_server_is_gone(cut_off_page, tmp_path):
    page, notice = cut_off_page, cut_off_page.locator("#stale")
    with ExitStack() as stack:
        visit(page, stack.enter_context(ladder_alone(tmp_path)), "/")
        page.context.set_offline(True)
        expect(notice).to_contain_text("You are offline. This page is out of date")
        page.context.set_offline(False)
        expect(notice).to_be_hidden()
    refresh(page)
    expect(notice).to_contain_text("The server cannot be reached. This page is out of date")


def test_a_bots_numbers_are_labelled_and_agree(page, past):
    results = small_ladder(past, "numbers", players=4)
    results.play_round([[ADA, HOUSE, HOUSE, HOUSE], [MINJUN, GRACE, ADA, HOUSE]] * 6)
    results.play_round(15)
    shown = []
    for number in 1, 2:
        page.goto(f"{past.web}/ladders/numbers/rounds/{number}")
        shown.append(
            dict(
                zip(
                    bots_in(page, "#ranks").all_text_contents(),
                    page.locator("#ranks td b").all_text_contents(),
                    strict=True,
                )
            )
        )
    changes = [
        int(text.replace("\N{MINUS SIGN}", "-")) for text in page.locator("#ranks td:last-child").all_text_contents()
    ]
    assert changes == [int(after) - int(shown[0][bot]) for bot, after in shown[1].items()]

    with past.site.change() as db:
        newer = entries.unnumbered_version(past.site, db, lookup.find_bot(db, ADA), "hosted")
        entries.enter(past.site, db, results.status.ladder, newer)
    page.goto(f"{past.web}/bots/{ADA}?ladder=numbers")
    expect(page.locator(".figures")).to_contain_text("Matches0 by this version; 27 by all")
    expect(page.locator(".figures")).to_contain_text(re.compile(r"95% interval \d+ to \d+"))
    expect(page.locator("#matches li").first).to_contain_text(re.compile(r"points? running Elo \D?\d"))
    expect(page.locator("#opponents tr", has_text=HOUSE).locator("td").last).to_have_text("27")


def test_one_bot_among_sixty_is_found_on_a_phone(page, past):
    results = small_ladder(past, "crowd", bots=60, players=4)
    results.play_round(400)
    last = next(one.version for one in reversed(past.standings("crowd")) if one.version.kind != "house")
    page.set_viewport_size({"width": 390, "height": 800})
    sign_in(page, past, accounts.issue_token(past.site, past.admin, last.owner)[1])
    visit(page, past, "/ladders/crowd")
    expect(page.locator(".legend")).to_be_in_viewport()
    expect(page.locator("td.interval span").first).to_have_text(re.compile(r"\d+ to \d+"), use_inner_text=True)
    page.get_by_label("Find a bot").fill(last.bot.upper())
    results.play([[last.bot, HOUSE, HOUSE, HOUSE]])
    refresh(page)
    expect(page.locator("#matches li").first).to_contain_text(f"{last.bot} wins")
    expect(page.locator("#standings tbody tr:visible .bot")).to_have_text([last.bot])
    expect(page.get_by_label("Find a bot")).to_be_focused()
    page.get_by_role("button", name="Go to my bot").click()
    expect(page.locator("#standings tbody tr:visible")).to_have_count(60)
    expect(page.locator("tr.own")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.locator("tr.own .bot").click()
    page.locator("#opponents summary").click()
    shares = [int(text[:-1]) for text in page.locator("#opponents td", has_text="%").all_inner_texts()]
    assert len(shares) > 10 and shares == sorted(shares)
    assert page.locator("#opponents .panel").evaluate("panel => panel.scrollHeight <= panel.clientHeight")


def test_an_upset_never_names_the_loser_as_its_winner(page, past):
    results = small_ladder(past, "upsets", players=3)
    results.play_round([[HOUSE, GRACE, ADA]] * 10)
    results.play_round([[HOUSE, ADA, HOUSE], [GRACE, HOUSE, HOUSE]])
    page.goto(f"{past.web}/ladders/upsets/rounds/2")
    upsets = page.locator("section", has_text="Upsets").locator(".line a")
    expect(upsets).to_have_text([re.compile(f"^{GRACE} beats {HOUSE}")])


def test_a_ladder_says_when_its_order_is_not_one_line(page, past):
    results = small_ladder(past, "circle")
    results.play([[ADA, MINJUN], [MINJUN, GRACE], [ADA, GRACE]] * 30)
    page.goto(f"{past.web}/ladders/circle")
    expect(page.locator("#cycle")).to_have_count(0)
    results.play([[GRACE, ADA]] * 120)
    page.reload()
    for words in f"{ADA} beats {MINJUN} (30 to 0)", f"{MINJUN} beats {GRACE}", f"{GRACE} beats {ADA} (120 to 30)":
        expect(page.locator("#cycle")).to_contain_text(words)
