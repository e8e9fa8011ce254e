"""Works out the types in a game's observations from examples of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal["whole", "fraction", "flag", "text", "list", "object", "any"]

_KINDS: dict[type, Kind] = {int: "whole", float: "fraction", bool: "flag", str: "text", list: "list", dict: "object"}
_FIELD = re.compile("[A-Za-z][A-Za-z0-9_ -]{0,39}")
_MAX_FIELDS = 100
_MAX_DEPTH = 6
_MAX_EXAMPLE = 50


@dataclass(frozen=True)
class Shape:
    kind: Kind
    optional: bool = False
    """Whether it was ever missing or null."""
    value: Any = None
    """An example that was seen."""
    item: "Shape | None" = None
    fields: dict[str, "Shape"] = field(default_factory=dict)

    @property
    def example(self) -> str:
        """The start of the value's JSON, which is safe in a line comment of any language."""
        text = json.dumps(self.value, ensure_ascii=False)
        safe = "".join(takewhile(lambda letter: letter.isprintable() and letter != "\\", text[:_MAX_EXAMPLE]))
        return text if safe == text else f"{safe}..."


def shape_of(values: Sequence[Any], depth: int = 0) -> Shape:
    """Values of mixed types are "any". So is an inner object whose keys are data, such as "3" or "a:b"."""
    given = [value for value in values if value is not None]
    kinds = {_KINDS[type(value)] for value in given}
    kind: Kind = "fraction" if kinds == {"whole", "fraction"} else kinds.pop() if len(kinds) == 1 else "any"
    optional = len(given) < len(values)
    example = next((value for value in given if value not in ("", [], {})), given[0] if given else None)
    if depth > _MAX_DEPTH:
        kind = "any"
    if kind == "list":
        return Shape(kind, optional, example, item=shape_of([item for items in given for item in items], depth + 1))
    if kind == "object":
        keys = dict.fromkeys(key for value in given for key in value)
        names = [key for key in keys if _FIELD.fullmatch(key)][:_MAX_FIELDS]
        if not depth or 0 < len(names) == len(keys):
            fields = {name: shape_of([value.get(name) for value in given], depth + 1) for name in names}
            return Shape(kind, optional, example, fields=fields)
        kind = "any"
    return Shape(kind, optional, example)
