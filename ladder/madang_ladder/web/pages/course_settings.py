"""The list of courses, and for organisers: a new course, its settings, its announcements and its ladders."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from starlette.responses import Response
from starlette.routing import Route

from madang_games.registry import EXAMPLE_GAME
from madang_ladder.contests import ladders
from madang_ladder.contests.games import list_games
from madang_ladder.courses import catalogue
from madang_ladder.ladder_settings import LadderSettings, parse_players
from madang_ladder.web import forms, links, words
from madang_ladder.web.assets import markdown_html
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import PageRequest, get

_SCHEDULES: dict[str, dict[str, Any]] = {"always": {"continuous": True}, "nightly": {"cron": "0 2 * * *"}}


def routes() -> list[Route]:
    listing = Forms(_courses, lambda _: links.course())
    page = Forms(_manage, lambda request: links.course(request.path["course"], "manage"))
    return [
        get("/courses", listing.show),
        listing.post("/courses", _create, "admin"),
        get("/courses/{course}/manage", page.show, role="staff"),
        page.post("/courses/{course}/settings", _edit),
        page.post("/courses/{course}/announce", _announce),
        page.post("/courses/{course}/announcements/{number}/remove", _remove_announcement),
        page.post("/courses/{course}/ladders", _create_ladder),
    ]


def _courses(request: PageRequest, sent: Sent) -> Response:
    found = sorted(catalogue.list_courses(request.site, request.caller), key=lambda status: not status.role)
    return forms.render(request, "courses.html", sent, courses=found, zones=_zones)


def _manage(request: PageRequest, sent: Sent) -> Response:
    site, caller = request.site, request.caller
    status = catalogue.get_course(site, caller, request.path["course"])
    caller.require("staff", status.course)
    return forms.render(
        request,
        "course_manage.html",
        sent,
        status=status,
        course=status.course,
        ladders=[ladders.get_ladder(site, caller, ladder.name) for ladder in status.ladders],
        games=list_games(site, caller),
        example_game=EXAMPLE_GAME,
        move_ms=LadderSettings().move_ms,
        zones=_zones,
        markdown=markdown_html,
        state_of=words.state_of,
    )


def _settings(request: PageRequest) -> dict[str, Any]:
    texts = {name: request.form.get(name, "") for name in ("title", "description", "timezone", "teams_until")}
    size = request.whole_number("team_size", 0, catalogue.MAX_TEAM_SIZE)
    return texts | {"private": "private" in request.form, "team_size": size}


def _create(request: PageRequest) -> str:
    made = catalogue.create_course(request.site, request.caller, request.form.get("name", ""), _settings(request))
    return f"The course {made.course.name} is created. Open it to add its ladder and its people."


def _edit(request: PageRequest) -> str:
    catalogue.edit_course(request.site, request.caller, request.path["course"], _settings(request))
    return "The course is saved."


def _announce(request: PageRequest) -> str:
    catalogue.announce(request.site, request.caller, request.path["course"], request.form.get("text", ""))
    return "The announcement is on the course's page."


def _remove_announcement(request: PageRequest) -> str:
    number = request.whole_number("number", 0, 2**31 - 1)
    catalogue.remove_announcement(request.site, request.caller, request.path["course"], number)
    return "The announcement is removed."


def _create_ladder(request: PageRequest) -> str:
    name, players, schedule = forms.fields(request, "name", "players", "schedule")
    sizes = parse_players(players)
    changes = {
        key: text for key in ("game", "preset", "house", "entry", "move_ms") if (text := request.form.get(key, ""))
    }
    settings = {**changes, "min_players": sizes[0], "max_players": sizes[-1], **_SCHEDULES.get(schedule, {})}
    made = ladders.create_ladder(request.site, request.caller, name, settings, request.path["course"])
    return f"The ladder {made.ladder.name} is open. Set its deadline and rubric next."


@cache
def _zones() -> list[str]:
    """Looked for only once, since it reads several hundred files."""
    return sorted(available_timezones())
