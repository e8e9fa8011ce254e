"""Open pages ask for themselves again every few seconds. All that ask within a short time share one rendering."""

import threading
import time
from collections.abc import Callable
from copy import copy

from starlette.responses import HTMLResponse, Response

from madang_ladder.web.page_request import PageRequest

_SECONDS = 2


def shared(handler: Callable[[PageRequest], Response]) -> Callable[[PageRequest], Response]:
    """For a page whose `<main>` is the same for all who have the same roles."""
    lock = threading.Lock()
    kept: dict[str, tuple[float, bytes]] = {}

    def answer(request: PageRequest) -> Response:
        if "x-refresh" not in request.http.headers:
            return handler(request)
        nameless = copy(request)
        nameless.caller = viewer = request.caller.as_viewer()
        address = f"{viewer} {request.http.url}"
        with lock:
            for old in [key for key, (at, _) in kept.items() if time.monotonic() - at > _SECONDS]:
                del kept[old]
            if address not in kept:
                body = bytes(handler(nameless).body)
                kept[address] = time.monotonic(), body
            return HTMLResponse(kept[address][1])

    return answer
