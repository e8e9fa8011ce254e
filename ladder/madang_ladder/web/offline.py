"""The replay viewer as one HTML file, which needs no server and asks for nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from madang_games import View
from madang_games.record import Record
from madang_games.replay import game_of
from madang_ladder.web.assets import STATIC, TEMPLATES, view_script, view_style
from madang_ladder.web.replay_frames import changed_options, whole_replay

_STYLES = ("base.css", "viewer.css", "viewer/text.css", "viewer/review.css", "games.css", "layout.css")
_START = 'import { show } from "viewer/embedded.js"; import * as game from "game"; show(game);'


def render(
    record: Record, notes: Mapping[int, str] | None = None, seat: int | None = None, chances: View | None = None
) -> str:
    """The page for a record, or for what one seat saw of it. Raises `MadangError` if the record does not play.

    Anybody who gets the page can read `notes`, which are by index in the record's decisions.
    `chances` is from `chance_chart.chart`, for the same seat.
    """
    by_seat: dict[int, dict[str, dict[int, str]]] = {}
    shown = [(index, one["seat"]) for index, one in enumerate(record["decisions"]) if seat in (None, one["seat"])]
    for move, (index, mover) in enumerate(shown):
        if notes and index in notes:
            by_seat.setdefault(mover, {"notes": {}})["notes"][move] = notes[index]
    replay: View = whole_replay(record, seat) | {"chances": chances}
    game = game_of(record)
    # A module in a data: URL has no folder, so its neighbours are named in an import map.
    modules = {
        f"viewer/{path.name}": re.sub(r'(?<=from ")\./', "viewer/", path.read_text(encoding="utf-8"))
        for path in sorted((STATIC / "viewer").glob("*.js"))
    }
    modules["game"] = view_script(game)
    import_map = json.dumps({"imports": {name: _data_url("text/javascript", text) for name, text in modules.items()}})
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in _STYLES)
    style += view_style(game)
    policy = (
        f"default-src 'none'; script-src data: {_hash(import_map)} {_hash(_START)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("offline.html").render(
        record=record,
        replay={**replay, "diaries": by_seat} if by_seat else replay,
        options=changed_options(game, len(record["seats"]), replay["options"]),
        policy=policy,
        icon=_data_url("image/svg+xml", (STATIC / "icon.svg").read_text(encoding="utf-8")),
        style=Markup(style),
        import_map=Markup(import_map),
        start=Markup(_START),
    )


def _data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(text.encode()).decode()}"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
