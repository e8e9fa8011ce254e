"""axe-core on every kind of page and report. A new route or template fails the test until a tour below visits it.

Pages that need an arena are also checked in test_site_in_a_browser.py, and the offline file in test_replays_teach.py.
"""

from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from madang.errors import MadangError
from madang_ladder.contests import ladders
from madang_ladder.courses import catalogue, invitations
from madang_ladder.people import login_codes
from madang_ladder.web.app import make_app
from madang_ladder.web.assets import TEMPLATES
from madang_ladder.web.page_request import PageRequest, Web
from madang_ladder.web.stored_replays import StoredReplays
from tests.courses.test_similar import DISGUISED, OTHER, PLAN
from tests.support.accessibility import DESKTOP, PHONE, serious_faults
from tests.support.commands import madang, write
from tests.support.folders import write_folder
from tests.web.conftest import PATIENCE_MS
from tests.web.filled import fill
from tests.web.played_cups import draw, ladder_of_uploads, play
from tests.web.two_seasons import LADDER, two_seasons

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

FILES = (".csv", ".json", ".html", ".zip", ".js", ".css")
NOT_PAGES = {
    "/healthz",
    "/metrics",
    "/sign-in/oidc",
    "/sign-in/oidc/callback",
    "/matches/{id}/replay",
    "/matches/{id}/chances",
    "/matches/{id}/diaries",
    "/matches/{id}/turns/{index}",
    "/matches/{id}/live",
    "/play/{table}/heading",
    "/play/{table}/replay",
}


def faults_at_both_widths(page):
    page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true; })")
    page.set_viewport_size(PHONE)
    faults = serious_faults(page, schemes=["light"])
    page.set_viewport_size(DESKTOP)
    return faults + serious_faults(page)


class Tour:
    """One browser, which checks each page that it stops at."""

    def __init__(self, past, page, monkeypatch):
        self.past, self.page, self.monkeypatch = past, page, monkeypatch
        self.faults, self.paths, self.templates = [], set(), set()
        render = PageRequest.render

        def remembering(request, template, /, *code, **values):
            self.templates.add(template)
            return render(request, template, *code, **values)

        monkeypatch.setattr(PageRequest, "render", remembering)
        page.set_default_timeout(PATIENCE_MS)
        page.on("dialog", lambda dialog: dialog.accept())

    def visit(self, address, shows="h1", status=200):
        assert self.page.goto(address).status == status, address
        self.check(shows)

    def press(self, button, shows="h1"):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=button).first.click()
        self.check(shows)

    def check(self, shows):
        expect(self.page.locator(shows).first).to_be_visible()
        self.paths.add(unquote(urlsplit(self.page.url).path))
        faults = faults_at_both_widths(self.page)
        print(self.page.url, *faults, sep="\n")  # For a tour that breaks off.
        self.faults += faults

    def sign_in(self, token):
        self.page.goto("/sign-in")
        self.page.get_by_label("Your token").fill(token)
        self.press("Sign in")


def as_a_visitor(tour):
    past = tour.past
    race = fill(past.running, "race", "astro-race", bots=4, players=3, rounds=1, matches_a_round=8)[0]
    tour.visit("/", ".featured .board > *")
    for rest in "", "?season=1", "/rounds", "/rounds/2":
        tour.visit(f"/ladders/{LADDER}{rest}")
    tour.visit(f"/bots/{past.disqualified}?season=1&stage=ladder")
    tour.visit(f"/matches/{race}#step=end", ".at-step .why")
    with tour.monkeypatch.context() as patch:
        patch.setattr(StoredReplays, "check", _no_replay)
        tour.visit(f"/matches/{race}", ".result")
    tour.visit("/games/astro-race")
    tour.visit("/sign-in")
    tour.visit("/nothing", status=404)
    tour.visit("/play")
    tour.press("Play No Thanks!", ".prompt [data-action]")
    tour.page.goto("/play")
    tour.press("Play Astro Race", ".prompt [data-action]")


async def _no_replay(replays, stored):
    raise MadangError("The game is not installed.")


def as_a_student(tour):
    site, admin, page = tour.past.site, tour.past.admin, tour.page
    catalogue.create_course(site, admin, "games", {"description": "Write a **bot**.", "team_size": 2})
    ladders.create_ladder(site, admin, "cards", {"game": "no-thanks", "min_players": 2, "house": ["basic"]}, "games")
    tour.visit(invitations.create_invitation(site, admin, "games")[1])
    page.get_by_label("Your name").fill("Ada Lovelace")
    tour.press("Join")
    page.goto("/account?bot=first&ladder=cards")
    page.locator("[type=file]").set_input_files({"name": "bot.py", "mimeType": "", "buffer": b"print()"})
    tour.press("Upload", ".stages")
    tour.visit("/courses/games")
    tour.visit(login_codes.page_for(site, "a verifier of some length"))
    tour.press("Show my code")
    tour.visit("/account")
    tour.press("Renew the token")


def as_an_organiser(tour):
    page = tour.page
    tour.sign_in(tour.past.admin_token)
    for address in "/admin", "/courses", "/courses/games/manage", "/ladders/cards/manage", "/ladders/cards/grades":
        tour.visit(address)
    tour.visit(f"/ladders/{LADDER}/final")
    page.goto("/courses/games/people")
    page.get_by_label("Roster file").set_input_files({"name": "class.csv", "mimeType": "", "buffer": b"name\nMei Lin"})
    tour.press("Preview")
    tour.press("Import", "#tokens")


def at_a_cup(tour):
    running = tour.past.running
    ladder_of_uploads(running, "duel", 3, preset="boxed", options={"removed": "30"})
    draw(running, "open", "duel", 3, double=True)
    draw(running, "secret", "duel", 3, private=True)
    play(running, "open")
    play(running, "secret")
    for address in "/ladders/duel/cups", "/cups/open", "/cups/open/rounds/2/tables/1", "/cups/secret":
        tour.visit(address)
    for step, shows in enumerate([".opening-slide", ".table-slide", ".replay-slide .board > *", ".result-slide"]):
        tour.visit(f"/cups/open/present?step={step}", shows)
    tour.visit("/cups/open/present?step=999", ".champion-slide")
    tour.visit("/cups/secret/present?step=1", "#hint.warn")


TOURS = [as_a_visitor, as_a_student, as_an_organiser, at_a_cup]


@pytest.fixture(scope="module")
def tour(browser, tmp_path_factory):
    with two_seasons(tmp_path_factory.mktemp("data")) as past, pytest.MonkeyPatch.context() as monkeypatch:
        with browser.new_context(base_url=past.web, reduced_motion="reduce") as context:
            tour = Tour(past, context.new_page(), monkeypatch)
            for part in TOURS:
                part(tour)
        yield tour


def test_no_page_has_a_serious_fault(tour):
    assert not tour.faults, "\n".join(tour.faults)


def test_every_route_of_a_page_was_checked(tour):
    routes = [route for route in make_app(Web(tour.past.site)).routes if "GET" in getattr(route, "methods", ())]
    checked = {next(route.path for route in routes if route.path_regex.match(path)) for path in tour.paths}
    assert {route.path for route in routes if not route.path.endswith(FILES)} - checked == NOT_PAGES


def test_every_template_of_a_page_was_checked(tour):
    texts = {path.name: path.read_text(encoding="utf-8") for path in TEMPLATES.glob("*.html")}
    pages = {name for name, text in texts.items() if "{% extends" in text and not name.endswith("_base.html")}
    assert pages - tour.templates == set()


def test_a_fault_of_one_theme_is_noticed(page, tmp_path):
    style = "<style>:root { color-scheme: light dark; } p { color: #111; background: light-dark(#fff, #222); }</style>"
    page.goto(write(tmp_path / "dim.html", f"<html lang=en><title>Dim</title>{style}<p>Some words").as_uri())
    [fault] = serious_faults(page)
    assert "dark color-contrast <p>" in fault


@pytest.mark.parametrize(
    "command",
    [
        "balance no-thanks --players 2 --preset boxed -o removed=30,31 -n 40 --playouts 4 --skill-matches 4 --jobs 1",
        "tournament no-thanks house:basic house:random --preset boxed -n 40 --seed 1 --jobs 1",
        "similar {folder}",
    ],
    ids=lambda command: command.split()[0],
)
def test_no_report_has_a_serious_fault(page, tmp_path, command):
    for name, code in {"ada": PLAN, "bob": DISGUISED, "cy": OTHER}.items():
        write_folder(tmp_path / "class" / name, {"bot.py": code})
    madang(*(word.format(folder=tmp_path / "class") for word in command.split()), "--html", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("tbody tr, mark").first).to_be_visible()
    faults = faults_at_both_widths(page)
    assert not faults, "\n".join(faults)
