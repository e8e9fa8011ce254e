"""Tells a move from the rest of a bot's output."""

import json
from typing import Any

import orjson

_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"


def parse_move(line: bytes) -> tuple[int, str, str] | None:
    """The turn id, action and note of a line that is a JSON object with a turn id."""
    try:
        move = orjson.loads(line)
    except ValueError:
        move = _parse_leniently(line)
    if not isinstance(move, dict):
        return None
    turn_id = move.get("turn_id", move.get("turnId"))
    if turn_id is None:
        return None
    action, note = move.get("action"), move.get("note")
    return (
        turn_id if type(turn_id) is int and 0 <= turn_id < 2**32 else _odd_id(turn_id),
        action if type(action) is str else _as_text(action),
        note if type(note) is str else _as_text(note),
    )


def _parse_leniently(line: bytes) -> Any:
    """Windows programs may write a byte-order mark, UTF-16, or a note in their own code page."""
    text = line.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS).decode(errors="replace").strip()
    try:
        return json.loads(text, strict=False) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _odd_id(turn_id: object) -> int:
    """As "7" or 7.0. Anything else is 0, which no turn has."""
    try:
        number = float(str(turn_id))
    except (ValueError, RecursionError):
        return 0
    return int(number) if number.is_integer() and 0 <= number < 2**32 else 0


def _as_text(value: object) -> str:
    try:
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "(nested too deeply)"
