"""For a ladder's staff: its grades in each format, and the uploads that they are for."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from madang.errors import UsageError
from madang_ladder.contests import grade_files, ladders, results, seasons
from madang_ladder.contests.grade_files import GradeFile
from madang_ladder.courses.work import FinalVersion, final_versions, has_final_versions
from madang_ladder.errors import RefusedError
from madang_ladder.store.lookup import Season
from madang_ladder.web import forms
from madang_ladder.web.forms import Sent
from madang_ladder.web.page_request import PageRequest, get


def routes() -> list[Route]:
    return [
        get("/ladders/{ladder}/grades", _grades, role="staff"),
        get("/ladders/{ladder}/grades.csv", _grades_file, role="staff"),
        get("/ladders/{ladder}/versions.zip", _versions, role="staff"),
    ]


def _asked(request: PageRequest) -> dict[str, str]:
    return {"season": request.season} | {name: request.query.get(name, "") for name in ("format", "assignment")}


def _season(request: PageRequest) -> Season:
    return results.leaderboard(request.site, request.caller, request.path["ladder"], request.season)[1].season


def _table(request: PageRequest) -> GradeFile:
    season, platform, assignment = _asked(request).values()
    name = request.path["ladder"]
    return grade_files.grade_file(request.site, request.caller, name, season, None, platform, platform and assignment)


def _grades(request: PageRequest) -> Response:
    site, caller, name = request.site, request.caller, request.path["ladder"]
    assignments, table, sent = grade_files.assignments(site, caller, name), None, Sent()
    try:
        table = _table(request)
    except (UsageError, RefusedError) as error:
        sent = forms.failure(error, "grades", {})
    return forms.render(
        request,
        "grades.html",
        sent,
        ladder=ladders.get_ladder(site, caller, name).ladder,
        seasons=[status.season for status in seasons.list_seasons(site, caller, name)],
        season=_season(request),
        has_uploads=has_final_versions(site, caller, name, request.season),
        asked=_asked(request),
        platforms=grade_files.PLATFORMS,
        assignments=assignments,
        table=table,
    )


def _grades_file(request: PageRequest) -> Response:
    return forms.download(_table(request).csv, f"{_file_name(request, 'grades')}.csv")


async def _versions(request: PageRequest) -> Response:
    asked = request.site, request.caller, request.path["ladder"], _asked(request)["season"]
    if not (found := await request.web.run(final_versions, *asked)):
        raise RefusedError("That season has no uploads. Bots that connect send no code.")
    headers = forms.attachment(await request.web.run(_file_name, request, "versions") + ".zip")
    return StreamingResponse(_zipped(found), media_type="application/zip", headers=headers)


def _file_name(request: PageRequest, what: str) -> str:
    season = request.season and _season(request).name
    return "-".join(filter(None, (request.path["ladder"], season, what, _asked(request)["format"])))


class _Pipe(io.RawIOBase):
    """Holds what is written to it until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(chunk := bytes(data))
        return len(chunk)

    def take(self) -> bytes:
        taken, self._chunks = b"".join(self._chunks), []
        return taken


def _zipped(found: Sequence[FinalVersion]) -> Iterator[bytes]:
    """A zip of the uploads' own zips, with one of them in memory at a time."""
    pipe = _Pipe()
    # Some programs cannot unpack a streamed entry that is only stored, so these are deflated, at no cost.
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as bundle:
        for one in found:
            bundle.write(one.archive, f"{one.version.owner}+{one.version.name}+v{one.version.number}.zip")
            yield pipe.take()
    yield pipe.take()
