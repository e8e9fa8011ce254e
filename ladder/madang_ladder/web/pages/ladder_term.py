"""For a ladder's staff: its deadlines, extensions, rubric, final and next season."""

from collections.abc import Sequence

from starlette.responses import Response
from starlette.routing import Route

from madang.errors import MadangError
from madang_ladder.contests import grades, ladders, seasons
from madang_ladder.contests.ladders import LadderStatus
from madang_ladder.contests.rounds import MAX_MATCHES
from madang_ladder.courses import members
from madang_ladder.errors import RefusedError
from madang_ladder.rubric import EXAMPLE, number, read_rubric
from madang_ladder.store.lookup import Version
from madang_ladder.web import forms, links, words
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import PageRequest, get


def routes() -> list[Route]:
    page = Forms(_manage, lambda request: links.manage(request.path["ladder"]))
    return [
        get("/ladders/{ladder}/manage", page.show, role="staff"),
        get("/ladders/{ladder}/final", lambda request: _plan_final(request, Sent()), role="admin"),
        page.post("/ladders/{ladder}/deadline", _set_deadline),
        page.post("/ladders/{ladder}/extend", _extend),
        page.post("/ladders/{ladder}/rubric", _set_rubric),
        page.post("/ladders/{ladder}/rubric/remove", _remove_rubric),
        page.post("/ladders/{ladder}/final", _start_final, on_failure=_plan_final),
        page.post("/ladders/{ladder}/season", _start_season),
    ]


def _status(request: PageRequest, role: str) -> LadderStatus:
    status = ladders.get_ladder(request.site, request.caller, request.path["ladder"])
    request.caller.require(role, status.ladder.course)
    return status


def _in_season(request: PageRequest) -> str:
    """The ladder's name. A form from an earlier season must not change this one."""
    status = _status(request, "staff")
    if request.form.get("season") != str(status.season.number):
        raise RefusedError(f"{words.season_title(status.season)} has begun since you opened that page. Look again.")
    return status.ladder.name


def _manage(request: PageRequest, sent: Sent) -> Response:
    site, caller, status = request.site, request.caller, _status(request, "staff")
    ladder = status.ladder
    newest, marks = seasons.list_seasons(site, caller, ladder.name)[-1], grades.own_marks(site, caller, ladder.name)
    people = members.list_people(site, caller, ladder.course.name) if ladder.course else []
    return forms.render(
        request,
        "ladder_manage.html",
        sent,
        status=status,
        ladder=ladder,
        state=words.state_of(status, site.now()),
        season=newest.season,
        extensions=newest.extensions,
        students=[one for one in people if one.role == "student"],
        rubric=marks.rubric if marks else None,
        example=EXAMPLE,
        points=number,
    )


def _set_deadline(request: PageRequest) -> str:
    deadline, late_until = (text or "none" for text in forms.fields(request, "deadline", "late_until"))
    now = seasons.edit_season(request.site, request.caller, _in_season(request), "", "", deadline, late_until)
    if now.season.deadline is None:
        return "There is no deadline."
    return f"The deadline is {now.ladder.show(now.season.deadline)}."


def _extend(request: PageRequest) -> str:
    owner, until = forms.fields(request, "owner", "until")
    seasons.extend_deadline(request.site, request.caller, _in_season(request), owner, until)
    return f"The extension of {owner} is {'removed' if until == 'none' else 'saved'}."


def _set_rubric(request: PageRequest) -> str:
    filename, data = forms.file_of(request, "file")
    if not filename:
        filename, data = "The rubric", request.form.get("rules", "").encode(errors="replace")
    rubric = read_rubric(data, filename)
    grades.set_rubric(request.site, request.caller, request.path["ladder"], rubric)
    return f"The rubric is saved. It gives up to {number(rubric.possible)} points."


def _remove_rubric(request: PageRequest) -> str:
    grades.set_rubric(request.site, request.caller, request.path["ladder"], None)
    return "The rubric is removed."


def _plan_final(request: PageRequest, sent: Sent) -> Response:
    status, plan = _status(request, "admin"), None
    finalists: Sequence[Version] = ()
    try:
        plan, finalists = seasons.start_final(request.site, request.caller, status.ladder.name, dry_run=True)
    except MadangError as error:
        sent = forms.failure(error, "final", request.form)
    return forms.render(
        request, "final.html", sent, ladder=status.ladder, season=status.season, plan=plan, finalists=finalists
    )


def _start_final(request: PageRequest) -> str:
    budget = request.whole_number("budget", 0, MAX_MATCHES)
    seasons.start_final(request.site, request.caller, _in_season(request), budget, "early" in request.form)
    return "The final has begun."


def _start_season(request: PageRequest) -> str:
    begun = seasons.start_season(request.site, request.caller, _in_season(request), request.form.get("name", ""))
    return f"{words.season_title(begun.season)} has begun."
