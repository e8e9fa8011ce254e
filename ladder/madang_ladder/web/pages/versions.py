"""Uploading a bot, watching its check, and choosing the version that plays."""

import asyncio
import re
from collections.abc import Callable

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from madang import archive
from madang.errors import UsageError, quoted
from madang_ladder.contests import ladders
from madang_ladder.errors import RefusedError
from madang_ladder.schedule import show_time
from madang_ladder.store.lookup import moment
from madang_ladder.uploads import intake, versions
from madang_ladder.web import forms, links
from madang_ladder.web.forms import Forms, Sent
from madang_ladder.web.page_request import MAX_FORM_BYTES, PageRequest, get, json_response, post, redirect

_FILE_NAME = re.compile(r"\w[\w .()+-]{0,79}")
_STALL_SECONDS = 60


def routes() -> list[Route]:
    version = "/bots/{owner}/{name}/versions/{number}"
    page = Forms(_version, lambda request: links.version(*_asked(request)))
    return [
        post("/account/upload", _upload, role="author", reads_form=False),
        get(f"{version}.zip", _download, role="author"),
        get(version, page.show, role="author"),
        page.post(f"{version}/activate", _activate, "author", limit=MAX_FORM_BYTES),
    ]


def _asked(request: PageRequest) -> tuple[str, int]:
    return f"{request.path['owner']}/{request.path['name']}", request.whole_number("number", 0, 2**31 - 1)


def _version(request: PageRequest, sent: Sent) -> Response:
    upload = versions.get_version(request.site, request.caller, *_asked(request))
    if upload.ladders:
        received = ladders.get_ladder(request.site, request.caller, upload.ladders[0]).ladder.show(upload.created_at)
    else:  # Its owner has left the private course that it was for.
        received = show_time(moment(upload.created_at), "UTC")
    return forms.render(request, "version.html", sent, upload=upload, received=received)


async def _download(request: PageRequest) -> Response:
    bot, number = _asked(request)
    path = await request.web.run(versions.archive_of, request.site, request.caller, bot, number)
    return FileResponse(path, filename=f"{request.path['name']}-v{number}.zip")


def _activate(request: PageRequest) -> Response:
    ladder = request.form.get("ladder")
    version = versions.activate(
        request.site, request.caller, *_asked(request), ladders=[ladder] if ladder else []
    ).version
    return redirect(links.bot(version.bot, ladder or None, None, at="versions"))


async def _upload(request: PageRequest) -> Response:
    """The body is the file itself, so that it can be refused before it is read, and stored as it comes."""
    request.check_csrf(request.http.headers.get("x-csrf-token", ""))
    return await request.act_once(lambda: _take_upload(request))


async def _take_upload(request: PageRequest) -> Response:
    site, query, headers = request.site, request.query, request.http.headers
    size = int(headers.get("content-length", 0))
    terms = query.get("name", ""), query.getlist("ladder"), size, "activate" in query
    async with intake.receiving(site, request.caller, *terms) as upload:
        if (file_name := query.get("file", "")).lower().endswith(".zip"):
            await _receive(request, upload.write)
        else:
            await _receive_one_file(request, upload, file_name)
        version = (await asyncio.to_thread(upload.accept)).version
    return json_response({"url": links.version(version.bot, version.number)})


async def _receive_one_file(request: PageRequest, upload: intake.Upload, name: str) -> None:
    """It is packed as `madang submit` would pack it."""
    if not _FILE_NAME.fullmatch(name):
        raise UsageError(f"Give the file a plain name such as bot.py, not {quoted(name)}.")
    source, packed = upload.folder / name, upload.folder / "packed.zip"
    with source.open("wb") as file:
        await _receive(request, file.write)
    try:
        await asyncio.to_thread(archive.pack, source, packed, request.site.settings.upload_limits)
    except archive.ArchiveError as error:
        if isinstance(error.__context__, OSError):  # The fault is the server's disk, not the author's file.
            raise error.__context__ from None
        raise
    with packed.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, 1 << 20):
            await asyncio.to_thread(upload.write, chunk)


async def _receive(request: PageRequest, write: Callable[[bytes], object]) -> None:
    chunks, limits, size = request.http.stream(), request.site.settings.upload_limits, 0
    try:
        while chunk := await asyncio.wait_for(anext(chunks, b""), _STALL_SECONDS):
            if (size := size + len(chunk)) > limits.size:
                raise UsageError(f"The file is over the limit of {limits.size / archive.MB:g} MB.")
            await asyncio.to_thread(write, chunk)
    except TimeoutError:
        raise UsageError(f"No part of the upload came for {_STALL_SECONDS} seconds. Send it again.") from None
    except asyncio.CancelledError:
        if not request.web.stopping:
            raise
        raise RefusedError("The server stopped before the upload was complete. Send it again shortly.") from None
    if not size:
        raise UsageError("The file is empty. Save your bot, and choose it again.")
