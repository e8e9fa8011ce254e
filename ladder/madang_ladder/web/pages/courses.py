"""A course's page, where its students also form their teams."""

from starlette.responses import Response
from starlette.routing import Route

from madang_kits.wheels import package_of
from madang_ladder.contests.cup_view import list_cups
from madang_ladder.courses import catalogue, teams
from madang_ladder.courses.progress import progress_in
from madang_ladder.errors import RefusedError
from madang_ladder.rubric import number
from madang_ladder.web import forms, links, words
from madang_ladder.web.assets import markdown_html
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import MAX_FORM_BYTES, PageRequest, get

_CUPS_OF_A_LADDER = 2


def routes() -> list[Route]:
    page = Forms(_course, lambda request: links.course(request.path["course"]))
    return [
        get("/courses/{course}", page.show),
        page.post("/courses/{course}/team", _change_team, "author", limit=MAX_FORM_BYTES),
    ]


def _course(request: PageRequest, sent: Sent) -> Response:
    site, caller, now = request.site, request.caller, request.site.now()
    status = catalogue.get_course(site, caller, request.path["course"])
    course, ladders = status.course, progress_in(site, caller, status)
    every_team = teams.list_teams(site, caller, course.name) if status.role == "student" else []
    still_open = [one for one in ladders if one.takes_bots(now)]
    return forms.render(
        request,
        "course.html",
        sent,
        status=status,
        course=course,
        ladders=ladders,
        cups=[cup for one in ladders for cup in list_cups(site, caller, one.status.ladder.name, _CUPS_OF_A_LADDER)],
        next_up=min(still_open, key=lambda one: bool(one.entries), default=None),
        teams=every_team,
        own_team=next((team for team in every_team if caller.name in team.members), None),
        asked_team=next((team for team in every_team if caller.name in team.asking), None),
        teams_are_open=course.team_size > 1 and (course.teams_until is None or now <= course.teams_until),
        markdown=markdown_html,
        state_of=words.state_of,
        time_left=words.time_left,
        is_plug_in=package_of,
        points=number,
    )


def _change_team(request: PageRequest) -> str:
    site, caller, course = request.site, request.caller, request.path["course"]
    change, name = forms.fields(request, "change", "name")
    # Leaving also takes a request back. A page from before the request was accepted must not undo that.
    if change == "take back":
        if any(caller.name in team.members for team in teams.list_teams(site, caller, course)):
            raise RefusedError("Your request has been accepted meanwhile, so you are in the team.")
        change = "leave"
    return teams.change_team(site, caller, course, change, name)
