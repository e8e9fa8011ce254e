import re

import pytest

from madang_ladder.contests import ladders
from madang_ladder.people import accounts, sessions
from madang_ladder.site import Caller
from madang_ladder.web import repeats
from madang_ladder.web.app import make_app
from madang_ladder.web.page_request import Web
from tests.web.filled import DAY, ladder_alone
from tests.web.visitor import Visitor, words_of


@pytest.fixture
def ladder(tmp_path):
    with ladder_alone(tmp_path) as ladder:
        yield ladder


@pytest.fixture
def visitor(ladder):
    with Visitor(ladder.web) as visitor:
        yield visitor


def admin_of(ladder):
    return accounts.authenticate(ladder.site, ladder.admin_token)


def add_user(ladder, name="ada"):
    return accounts.add_user(ladder.site, admin_of(ladder), name)[1]


def paths(ladder, method):
    """Those of every route, so that a new one cannot be forgotten."""
    routes = [route for route in make_app(Web(ladder.site)).routes if method in getattr(route, "methods", ())]
    return [re.sub(r"\{.*?\}", "1", route.path) for route in routes]


def signed_in(visitor):
    return visitor.get("/account").status_code == 200


def test_a_token_signs_in_until_it_is_revoked(ladder, visitor):
    token = add_user(ladder)
    assert "wrong or has been revoked" in words_of(visitor.send_form("/sign-in", token="mdg_wrong"))
    assert visitor.get("/account?bot=x").headers["location"] == "/sign-in?next=%2Faccount%3Fbot%3Dx"
    cookie = visitor.send_form("/sign-in", token=f" {token}\n").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert signed_in(visitor)
    accounts.revoke_tokens(ladder.site, admin_of(ladder), "ada")
    assert not signed_in(visitor)


@pytest.mark.parametrize("ending", ["revoke", "rotate"])
def test_a_session_needs_no_token_and_ends_when_all_of_the_users_tokens_do(ladder, visitor, ending):
    site, token = ladder.site, add_user(ladder)
    ada = accounts.authenticate(site, token)
    secret, with_token = sessions.begin(site, Caller(ada.user_id)), sessions.begin(site, ada)
    admins = sessions.begin(site, Caller(admin_of(ladder).user_id))
    visitor.cookies = {"madang_session": secret}
    for _ in range(accounts.MAX_TOKENS):  # The last of these revokes her first token, and only that.
        accounts.issue_token(site, admin_of(ladder), "ada")
    assert signed_in(visitor) and sessions.caller_of(site, secret) == Caller(ada.user_id, "ada", "author")
    assert sessions.caller_of(site, with_token) == Caller()
    if ending == "revoke":
        accounts.revoke_tokens(site, admin_of(ladder), "ada")
    else:
        accounts.issue_token(site, admin_of(ladder), "ada", rotate=True)
    assert not signed_in(visitor)
    assert sessions.caller_of(site, admins).name == "admin"


def test_one_session_too_many_ends_the_oldest_of_that_user_alone(ladder):
    site, ada = ladder.site, Caller(accounts.authenticate(ladder.site, add_user(ladder)).user_id)
    callers = [Caller(admin_of(ladder).user_id), *[ada] * (sessions.MAX_SESSIONS + 1)]
    secrets = []
    for seconds, caller in enumerate(callers):
        site.now.behind = -seconds
        secrets.append(sessions.begin(site, caller))
    assert [sessions.caller_of(site, one).name for one in secrets] == ["admin", "", *["ada"] * sessions.MAX_SESSIONS]


def test_a_session_ends_on_signing_out_and_after_a_month(ladder, visitor):
    kept = dict(visitor.sign_in(ladder.admin_token).cookies)
    visitor.send_form("/sign-out")
    visitor.cookies = kept
    assert not signed_in(visitor)
    visitor.cookies.clear()
    visitor.sign_in(ladder.admin_token)
    ladder.site.now.behind = -31 * DAY
    assert not signed_in(visitor)


def test_a_link_works_once_for_ten_minutes_and_a_preview_does_not_spend_it(ladder, visitor):
    link, stale = (sessions.sign_in_link(ladder.site, admin_of(ladder)) for _ in range(2))
    secret = link.partition("=")[2]
    assert "Sign in as admin" in visitor.words(link)
    assert visitor.get("/account", headers={"cookie": f"madang_session={secret}"}).status_code == 303
    assert visitor.send_form("/sign-in", link=secret).status_code == 303
    assert signed_in(visitor)
    assert "has been used" in words_of(visitor.send_form("/sign-in", link=secret))
    ladder.site.now.behind = -601
    assert "over 10 minutes old" in visitor.words(stale)


def test_signing_in_leads_only_to_this_site(ladder, visitor):
    for asked in ("//elsewhere.invalid", "/\\elsewhere.invalid", "/\t/elsewhere.invalid", "https://elsewhere.invalid"):
        assert visitor.send_form("/sign-in", token=ladder.admin_token, next=asked).headers["location"] == "/account"
    assert visitor.send_form("/sign-in", token=ladder.admin_token, next="/play").headers["location"] == "/play"


def test_no_form_works_without_this_browsers_csrf_token(ladder, visitor):
    visitor.sign_in(ladder.admin_token)
    with Visitor(ladder.web) as other:
        foreign = other.csrf()
    for path in paths(ladder, "POST"):
        for token, headers in ("", {}), (foreign, {}), (visitor.csrf(), {"sec-fetch-site": "cross-site"}):
            response = visitor.post(path, data={"csrf": token}, headers=headers)
            assert (response.status_code, "another site" in response.text) == (403, True), path


def test_a_huge_form_is_refused(visitor):
    assert "16 KiB at most" in words_of(visitor.send_form("/sign-in", token="x" * 20_000))


def test_renewing_replaces_the_token_and_keeps_only_this_browser(ladder, visitor):
    old = add_user(ladder)
    with Visitor(ladder.web) as other:
        other.sign_in(old)
        new = re.search(r"mdg_\w+", visitor.sign_in(old).send_form("/account/token").text)[0]
        assert (signed_in(visitor), signed_in(other)) == (True, False)
    assert accounts.authenticate(ladder.site, new).name == "ada"


def test_only_staff_pause_and_start_ladders(ladder, visitor):
    settings = {"game": "no-thanks", "min_players": 2, "house": ["basic", "random"]}
    ladders.create_ladder(ladder.site, admin_of(ladder), "open", settings)
    visitor.sign_in(add_user(ladder))
    assert (
        visitor.get("/admin").status_code == visitor.send_form("/admin/ladders/open", action="pause").status_code == 403
    )
    visitor.sign_in(ladder.admin_token)
    for action, words in ("pause", "Paused"), ("resume", "Start a round"), ("start", "Round 1 is in play"):
        assert visitor.send_form("/admin/ladders/open", action=action).status_code == 303
        assert words in visitor.words("/admin")
    visitor.send_form("/admin/ladders/open", action="stop")
    assert not ladders.get_ladder(ladder.site, Caller(), "open").rounds


def test_a_private_site_shows_nothing_until_one_signs_in(tmp_path):
    with ladder_alone(tmp_path, private=True) as ladder, Visitor(ladder.web) as visitor:
        answers = {path: visitor.get(path) for path in paths(ladder, "GET")}
        turned_away = {path for path, answer in answers.items() if answer.headers.get("location", "")[:8] == "/sign-in"}
        ways_in = {"/join", "/sign-in/oidc", "/sign-in/oidc/callback"}
        assert {answers[path].status_code for path in ways_in} == {404}
        assert answers.keys() - turned_away == {"/sign-in", "/healthz", "/static/games/plain.js"} | ways_in
        assert visitor.send_form("/play", game="no-thanks", players=2, house="basic").headers["location"] == "/sign-in"
        assert "No ladders yet" in visitor.sign_in(add_user(ladder)).words("/")


def test_links_go_by_the_public_address(tmp_path):
    with ladder_alone(tmp_path, public_url="https://madang.example/") as ladder:
        assert sessions.sign_in_link(ladder.site, admin_of(ladder)).startswith("https://madang.example/sign-in?link=")


def test_a_form_that_is_sent_again_gets_its_first_answer_and_cookie_until_the_browser_signs_out(ladder, visitor):
    secret = sessions.sign_in_link(ladder.site, admin_of(ladder)).partition("=")[2]
    form = {"csrf": visitor.csrf(), "once": "1", "link": secret}
    before = dict(visitor.cookies)
    first = visitor.post("/sign-in", data=form)
    visitor.cookies = before  # The answer is lost.
    assert visitor.post("/sign-in", data=form).headers["set-cookie"] == first.headers["set-cookie"]
    assert signed_in(visitor)
    with Visitor(ladder.web) as other:
        assert "has been used" in words_of(other.send_form("/sign-in", once="1", link=secret))
    visitor.send_form("/sign-out")
    assert "has been used" in words_of(visitor.post("/sign-in", data=form))


def test_a_form_that_acts_for_a_user_needs_the_token_of_this_session(ladder, visitor):
    earlier = visitor.csrf()
    visitor.sign_in(add_user(ladder))
    for path in "/account/token", "/account/withdraw", "/join", "/login":
        assert visitor.post(path, data={"csrf": earlier}).status_code == 403, path


def test_the_site_remembers_only_so_many_answers(ladder, visitor, monkeypatch):
    monkeypatch.setattr(repeats, "MAX_KEPT", 3)
    table = {"game": "no-thanks", "players": 2, "house": "basic"}
    places = [visitor.send_form("/play", once=once, **table).headers["location"] for once in "aabcda"]
    assert places[0] == places[1] and len(set(places)) == 5
