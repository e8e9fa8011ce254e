"""A course's pages, as a browser without scripts gets them."""

import base64
import html
import re
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from madang_ladder.contests import ladders, seasons
from madang_ladder.courses import catalogue, enrolment, members
from madang_ladder.people import accounts
from madang_ladder.web.assets import markdown_html
from tests.web.filled import DAY, ladder_alone
from tests.web.visitor import Visitor, words_of

SCRIPTS = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "[a](javascript:alert(1)) [b](JaVaScRiPt:alert(1)) [c](&#106;avascript:alert(1)) [d](<java\tscript:alert(1)>)",
    "<javascript:alert(1)> [a](vbscript:x) [b](data:text/html,<script>alert(1)</script>)",
    "[a][b]\n\n[b]: javascript:alert(1)",
    '[a](https://example.edu "\\" onclick=\\"alert(1)") ![b](https://example.edu/seen.png)',
    '```"><script>\n</code><script>alert(1)</script>\n```',
    "| a |\n| ---: |\n| <svg onload=alert(1)> |",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ladder_alone(tmp_path_factory.mktemp("courses"), requests_a_minute=0) as server:
        admin = accounts.authenticate(server.site, server.admin_token)
        yield SimpleNamespace(site=server.site, web=server.web, admin_token=server.admin_token, admin=admin)


@pytest.fixture
def organiser(server):
    with Visitor(server.web) as visitor:
        yield visitor.sign_in(server.admin_token)


def new_course(server, name, *students, **settings):
    """With a ladder of the same name. Returns the students' tokens."""
    catalogue.create_course(server.site, server.admin, name, settings)
    ladders.create_ladder(server.site, server.admin, name, {"game": "no-thanks", "min_players": 3}, name)
    roster = "\n".join(("name", *students)).encode()
    added = enrolment.import_roster(server.site, server.admin, roster, "class.csv", name) if students else []
    return [one.token for one in added]


def value_of(name, response):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', response.text)[1])


@pytest.mark.parametrize("text", SCRIPTS)
def test_markdown_carries_no_script(text):
    parser, tags = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(markdown_html(text))
    assert tags
    for tag, attributes in tags:
        assert tag in ("p", "a", "pre", "code", "table", "thead", "tbody", "tr", "th", "td")
        assert attributes.keys() <= {"href", "title", "class"}
        assert not re.match(r"(?i)(javascript|vbscript|data):", re.sub(r"\s", "", attributes.get("href", "")))


def test_the_page_shows_markdown_and_keeps_html_as_text(server, organiser):
    new_course(server, "text", title="<i>AI</i>", description="**Welcome** <script>alert(1)</script>")
    organiser.send_form("/courses/text/announce", text="*News* <img src=x onerror=alert(1)>")
    for page in organiser.get("/courses/text").text, organiser.get("/courses/text/manage").text:
        assert "<em>News</em> &lt;img" in page and not re.search("<script>|<img src=x|<i>AI", page)
    assert "<strong>Welcome</strong>" in organiser.get("/courses/text").text
    for path in "/courses", "/ladders/text":
        assert 'href="/courses/text"' in organiser.get(path).text
    new_course(server, "algebra")  # Home lists only the first few courses by name, and other tests make some.
    assert 'href="/courses/algebra"' in organiser.get("/").text


def test_a_form_that_is_sent_again_acts_once(server, organiser):
    new_course(server, "twice")
    form = {"csrf": organiser.csrf(), "once": "1", "text": "Hello"}
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda _: organiser.post("/courses/twice/announce", data=form), range(3)))
    [place] = {answer.headers["location"] for answer in answers}
    assert "The announcement is on the course's page." in organiser.words(place)
    assert len(catalogue.get_course(server.site, server.admin, "twice").announcements) == 1
    organiser.post("/courses/twice/announce", data=form | {"once": "2"})
    assert len(catalogue.get_course(server.site, server.admin, "twice").announcements) == 2


def test_an_error_keeps_what_was_typed(server, organiser):
    new_course(server, "typed")
    longest = "\N{GAME DIE}" * catalogue.MAX_DESCRIPTION
    page = organiser.send_form("/courses/typed/settings", title="Kept", description=longest, timezone="Asia/Soul")
    assert page.status_code == 400 and "Asia/Seoul" in re.search('role="alert">(.*)', page.text)[1]
    assert value_of("title", page) == "Kept" and longest in page.text
    assert "512 KiB" in words_of(organiser.send_form("/courses/typed/settings", description="x" * 600_000))
    assert organiser.post("/courses/typed/announce", data={"text": "No CSRF token"}).status_code == 403


def test_a_form_from_an_earlier_season_changes_nothing(server, organiser):
    new_course(server, "stale")
    seasons.start_season(server.site, server.admin, "stale")
    page = organiser.send_form("/ladders/stale/deadline", season="1", deadline="2037-01-01T12:00")
    assert "Season 2 has begun" in words_of(page)
    assert ladders.get_ladder(server.site, server.admin, "stale").season.deadline is None


def test_the_preview_names_an_encoding_only_where_it_matters(server, organiser):
    new_course(server, "plain")
    for name, is_named in ("Ada", False), ("Muñoz", True):
        file = {"file": ("class.csv", f"name\n{name}\n".encode())}
        page = organiser.post("/courses/plain/roster", data={"csrf": organiser.csrf()}, files=file)
        assert name in page.text and ('placeholder="Found: ' in page.text) == is_named


def test_only_what_was_previewed_is_imported_and_a_lost_answer_loses_no_token(server, organiser):
    new_course(server, "import")
    file = {"file": ("class.csv", "Wer;Post\nMuñoz;m@example.edu\n".encode("cp1252"))}
    page = organiser.post("/courses/import/roster", data={"csrf": organiser.csrf()}, files=file)
    assert page.status_code == 400 and "--column" not in page.text and '<option value="=Wer"' in page.text
    form = {name: value_of(name, page) for name in ("filename", "content")} | {"column-name": "=Wer"}
    page = organiser.send_form("/courses/import/roster", **form, encoding="cp1250")
    assert "Muńoz" in page.text
    form |= {"encoding": "cp1252", "confirmed": value_of("confirmed", page)}
    page = organiser.send_form("/courses/import/roster", **form)
    assert "Muñoz" in page.text and not members.list_people(server.site, server.admin, "import")
    for once in "ab":
        organiser.send_form("/courses/import/roster", **form | {"confirmed": value_of("confirmed", page)}, once=once)
    [token] = re.findall(r"mdg_\w+", organiser.get("/courses/import/tokens.csv").text)
    assert accounts.authenticate(server.site, token).name == "Muñoz"
    other = members.add_person(server.site, server.admin, "import", "Other", "o@example.edu", role="organiser")
    with Visitor(server.web) as visitor:
        assert token not in visitor.sign_in(other.token).words("/courses/import/people")
        assert visitor.get("/courses/import/tokens.csv").status_code == 404


def test_new_tokens_for_all_do_not_lock_the_organiser_out(server):
    [old] = new_course(server, "rotate", "Pupil")
    own = members.add_person(server.site, server.admin, "rotate", "Teacher", "t@example.edu", role="organiser").token
    content = base64.b64encode(b"name,email\nPupil,\nTeacher,t@example.edu").decode()
    form = {"filename": "class.csv", "content": content, "rotate": "on"}
    with Visitor(server.web) as visitor:
        page = visitor.sign_in(own).send_form("/courses/rotate/roster", **form)
        visitor.send_form("/courses/rotate/roster", **form, confirmed=value_of("confirmed", page))
        [first] = re.findall(r"mdg_\w+", visitor.get("/courses/rotate/tokens.csv").text)
        visitor.send_form("/courses/rotate/token", person="Pupil")
        [second] = re.findall(r"mdg_\w+", visitor.get("/courses/rotate/tokens.csv").text)
        assert len({old, first, second}) == 3 and accounts.authenticate(server.site, second).name == "Pupil"
        visitor.send_form("/courses/rotate/drop", person="Pupil")
        assert "Pupil" not in visitor.words("/courses/rotate/people")


def test_each_student_sees_their_own_deadline_and_steps(server):
    tokens = new_course(server, "due", "Early", "Extended")
    site, admin = server.site, server.admin
    at = [ladders.get_ladder(site, admin, "due").ladder.show(site.now() + days * DAY)[:16] for days in (1, 3, 9)]
    seasons.edit_season(site, admin, "due", deadline=at[0], late_until=at[1])
    seasons.extend_deadline(site, admin, "due", "Extended", at[2])
    with Visitor(server.web) as early, Visitor(server.web) as extended:
        assert "Sign in to see your team" in early.words("/courses/due")
        early.sign_in(tokens[0]), extended.sign_in(tokens[1])
        assert 'href="/courses/due"' in early.get("/account").text
        try:
            for days, is_late, may_submit in (0, False, True), (2, True, True), (4, False, False):
                site.now.behind = -days * DAY
                page = early.words("/courses/due")
                assert ("counts as late" in page, "madang submit" in page) == (is_late, may_submit)
                assert f"Late until {at[1]}" in page and at[2] not in page
                page = extended.words("/courses/due")
                assert f"Your extension {at[2]}" in page and "madang submit mybot --name mybot --ladder due" in page
                assert "late" not in page.lower()
        finally:
            site.now.behind = 0


def test_taking_a_request_back_too_late_does_not_leave_the_team(server):
    tokens = new_course(server, "pairs", "First", "Second", team_size=2)
    with Visitor(server.web) as first, Visitor(server.web) as second:
        first.sign_in(tokens[0]).send_form("/courses/pairs/team", change="create", name="Owls")
        asked = second.sign_in(tokens[1]).send_form("/courses/pairs/team", change="join", name="Owls")
        assert "One of its members must accept you." in second.words(asked.headers["location"])
        first.send_form("/courses/pairs/team", change="accept", name="Second")
        page = words_of(second.send_form("/courses/pairs/team", change="take back"))
        assert "accepted meanwhile" in page and "You play as Owls" in page
