"""For a course's staff: its people, their tokens, and the import of a roster."""

from starlette.responses import Response
from starlette.routing import Route

from madang.words import count
from madang_ladder.courses import catalogue, invitations, members
from madang_ladder.courses.members import Member
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.people import accounts
from madang_ladder.spreadsheet import write_csv
from madang_ladder.web import forms, links, roster_form
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.fresh_tokens import FreshTokens
from madang_ladder.web.page_request import PageRequest, get

_TOKEN_COLUMNS = ("name", "email", "id", "team", "owner", "token", "user")


def routes() -> list[Route]:
    people = _People()
    page = Forms(people.page, lambda request: links.course(request.path["course"], "people"))
    return [
        get("/courses/{course}/people", page.show, role="staff"),
        get("/courses/{course}/tokens.csv", people.tokens_file, role="admin"),
        page.post(
            "/courses/{course}/roster", people.import_roster, "admin", roster_form.preview, roster_form.MAX_BYTES
        ),
        page.post("/courses/{course}/add", people.add, "admin"),
        page.post("/courses/{course}/token", people.replace_token, "admin"),
        page.post("/courses/{course}/drop", _drop, "admin"),
        page.post("/courses/{course}/invite", people.invite, "admin"),
        page.post("/courses/{course}/invitations/withdraw", _withdraw_invitation, "admin"),
    ]


class _People:
    def __init__(self) -> None:
        self._tokens, self._links = FreshTokens(), FreshTokens()

    def page(self, request: PageRequest, sent: Sent) -> Response:
        site, caller = request.site, request.caller
        course = catalogue.get_course(site, caller, request.path["course"]).course
        people = members.list_people(site, caller, course.name)
        organises = caller.has("admin", course)
        return forms.render(
            request,
            "course_people.html",
            sent,
            course=course,
            people=people,
            tokens=self._fresh(request, people) if organises else [],
            invitations=invitations.list_invitations(site, caller, course.name) if organises else [],
            invitation_links=self._links.of(request),
            default_uses=invitations.DEFAULT_USES,
            provider=site.settings.oidc,
        )

    def tokens_file(self, request: PageRequest) -> Response:
        course = catalogue.get_course(request.site, request.caller, request.path["course"]).course
        request.caller.require("admin", course)
        if not (tokens := self._fresh(request, members.list_people(request.site, request.caller, course.name))):
            raise NotFoundError("Tokens are kept for an hour. For new ones, import the roster with new tokens.")
        rows = [(one.name, one.email, one.id, one.team, one.owner, token, one.user) for one, token in tokens]
        return forms.download(write_csv(_TOKEN_COLUMNS, rows), f"{course.name}-tokens.csv")

    def import_roster(self, request: PageRequest) -> str | Response:
        if not roster_form.is_confirmed(request):
            return roster_form.preview(request, Sent())
        enrolled = roster_form.enrol(request)
        self._tokens.keep(request, {one.user: one.token for one in enrolled})
        added, tokens = sum(one.added for one in enrolled), sum(bool(one.token) for one in enrolled)
        return f"Imported: {added} added, {len(enrolled) - added} there already, {count(tokens, 'new token')}."

    def add(self, request: PageRequest) -> str:
        details = forms.fields(request, "person", "email", "id", "role", "team")
        one = members.add_person(request.site, request.caller, request.path["course"], *details)
        self._tokens.keep(request, {one.user: one.token})
        changes = "; ".join(one.changes) or "no change"
        return f"{one.name} is added, as {one.user}." if one.added else f"{one.name}: {changes}."

    def replace_token(self, request: PageRequest) -> str:
        site, caller, user = request.site, request.caller, request.form.get("person", "")
        if user == caller.name or user not in (
            one.user for one in members.list_people(site, caller, request.path["course"])
        ):
            raise RefusedError("Choose another of this course's people. Your own token is on your account's page.")
        name, token = accounts.issue_token(site, caller, user, rotate=True)
        self._tokens.keep(request, {name: token})
        return f"{name} has a new token. The old ones no longer work."

    def invite(self, request: PageRequest) -> str:
        terms = request.form.get("until", ""), request.whole_number("uses", 0, invitations.MAX_USES)
        invitation, link = invitations.create_invitation(request.site, request.caller, request.path["course"], *terms)
        self._links.keep(request, {str(invitation.id): link})
        return "The invitation is ready. Copy its link now: it is shown for an hour."

    def _fresh(self, request: PageRequest, people: list[Member]) -> list[tuple[Member, str]]:
        tokens = self._tokens.of(request)
        return [(one, tokens[one.user]) for one in people if one.user in tokens]


def _withdraw_invitation(request: PageRequest) -> str:
    number = request.whole_number("invitation", 0, 2**31 - 1)
    invitations.withdraw_invitation(request.site, request.caller, request.path["course"], number)
    return "The invitation is withdrawn. Those who have joined stay."


def _drop(request: PageRequest) -> str:
    who = request.form.get("person", "")
    user, withdrawn = members.drop_person(request.site, request.caller, request.path["course"], who)
    return f"{user} is dropped." + (f" That withdraws {', '.join(withdrawn)}." if withdrawn else "")
