"""The TOML file of ladders that `madang serve --config` reads. Its keys are the flags of `madang ladder create`."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator, ValidationError

from madang.errors import UsageError, quoted, unknown
from madang_ladder.ladder_settings import LadderSettings, SettingError, Text, parse_players
from madang_ladder.names import check_name, name_key
from madang_ladder.saved_text import read_text

MAX_CONFIG_BYTES = 256 << 10
MAX_LADDERS = 200


class LadderConfig(LadderSettings, frozen=True):
    """One ladder as the file declares it. Its game, options and house bots are not checked yet."""

    name: Annotated[Text, AfterValidator(partial(check_name, "ladder"))]
    game: Text
    players: Annotated[
        range, PlainValidator(lambda value: value if isinstance(value, range) else parse_players(str(value)))
    ]

    def changes(self) -> dict[str, Any]:
        """What to pass to `LadderSettings.changed`."""
        settings = {name: getattr(self, name) for name in LadderSettings.model_fields}
        if "rating" not in self.model_fields_set:
            del settings["rating"]  # Its default depends on the game.
        return settings | {"min_players": self.players[0], "max_players": self.players[-1]}


_TOP_KEYS = ("ladders", "timezone")
_LADDER_KEYS = [key for key in LadderConfig.model_fields if key not in ("min_players", "max_players")]


def read_config(path: Path) -> list[LadderConfig]:
    try:
        with path.open("rb") as file:
            return parse_config(file.read(MAX_CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def parse_config(data: bytes, filename: str = "config") -> list[LadderConfig]:
    if len(data) > MAX_CONFIG_BYTES:
        raise UsageError(f"{filename} is over {MAX_CONFIG_BYTES >> 10} KiB. Is it the right file?")
    source = _Source(filename, read_text(data, filename))
    document = source.load()
    for key in document:
        if key not in _TOP_KEYS:
            hint = " Put it below a [ladders.NAME] heading." if key in _LADDER_KEYS else ""
            raise source.error((key,), f"{unknown('key', key, _TOP_KEYS)}{hint}")
    defaults = {key: value for key, value in document.items() if key != "ladders"}
    try:
        LadderSettings.model_validate(defaults)
    except SettingError as error:
        raise source.error((error.setting,), f"{error.setting}: {error}") from None
    ladders: dict[str, LadderConfig] = {}
    for path, table in _tables(source, document.get("ladders")):
        ladder = _ladder(source, path, table, defaults)
        if ladders.setdefault(name_key(ladder.name), ladder) is not ladder:
            raise source.error(path, f"There are two ladders named {quoted(ladder.name)}. Rename one.")
    return list(ladders.values())


_Path = tuple[str | int, ...]


@dataclass(frozen=True)
class _Source:
    filename: str
    text: str

    def load(self) -> dict[str, Any]:
        try:
            document = tomllib.loads(self.text)
            repr(document)  # This fails on any value that a message could not quote.
            return document
        except tomllib.TOMLDecodeError as error:
            lines = self.text.rstrip().split("\n")
            cause, _, where = str(error).rpartition(" (at ")
            line = int(found[1]) if (found := re.match(r"line (\d+)", where)) else len(lines)
            shown = lines[min(line, len(lines)) - 1]
            raise UsageError(f"{self.filename}, line {line}: {cause} in {quoted(shown)}. {_toml_hint(shown)}") from None
        except (RecursionError, ValueError):
            raise UsageError(f"{self.filename} has a value that is far too long or too deeply nested.") from None

    def error(self, path: _Path, text: str) -> UsageError:
        return UsageError(f"{self.filename}, line {self._line(path)}: {text}")

    def _line(self, path: _Path) -> int:
        """tomllib keeps no positions, so this looks for the longest start of the file that lacks the key."""
        lines = self.text.split("\n")
        without, with_key = 0, len(lines)
        while with_key - without > 1:
            middle = (without + with_key) // 2
            # A start that ends inside a value does not parse, and stands for the first longer one that does.
            starts = (_parsed(lines[:end]) for end in range(middle, min(middle + 50, len(lines)) + 1))
            if _has(next((start for start in starts if start is not None), {}), path):
                with_key = middle
            else:
                without = middle
        return with_key


def _parsed(lines: list[str]) -> dict[str, Any] | None:
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError:
        return None


def _has(document: Any, path: _Path) -> bool:
    try:
        for step in path:
            document = document[step]
    except LookupError:
        return False
    return True


def _toml_hint(line: str) -> str:
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return 'Use straight quotes (").'
    if re.search("[\xa0\u3000\u200b]", line):
        return "It holds a special space: type it again."
    if line.lstrip().startswith("["):
        return 'Head each ladder once, as [ladders.NAME], with quotes around a name like "리그" or "v1.0".'
    return 'Write each key once, as key = "text", key = 4 or key = true.'


def _tables(source: _Source, ladders: Any) -> Iterator[tuple[_Path, dict[str, Any]]]:
    """Each ladder's keys, from [ladders.NAME] or from [[ladders]] with a name."""
    if not ladders or not isinstance(ladders, dict | list):
        raise UsageError(f"{source.filename} declares no ladder. Start each with a [ladders.NAME] heading.")
    if len(ladders) > MAX_LADDERS:
        raise UsageError(f"{source.filename} declares {len(ladders)} ladders. The limit is {MAX_LADDERS}.")
    for key, table in ladders.items() if isinstance(ladders, dict) else enumerate(ladders):
        if not isinstance(table, dict):
            raise source.error(("ladders", key), "This belongs below a [ladders.NAME] heading.")
        if isinstance(key, str) and table.get("name", key) != key:
            raise source.error(("ladders", key, "name"), f"The heading names this ladder {quoted(key)}. Remove 'name'.")
        yield ("ladders", key), table


def _ladder(source: _Source, path: _Path, table: dict[str, Any], defaults: dict[str, Any]) -> LadderConfig:
    # By setting, its key as the file spells it. The file may use the flag's name: move-ms for move_ms.
    keys: dict[str, str] = {}
    for key, value in table.items():
        if (setting := key.replace("-", "_")) not in _LADDER_KEYS:
            raise source.error((*path, key), str(unknown("key", key, _LADDER_KEYS)))
        if keys.setdefault(setting, key) != key:
            raise source.error((*path, key), f"{quoted(key)} is set twice. Remove one.")
        if isinstance(value, str) and not value.strip():
            raise source.error((*path, key), f"{key}: The value is empty. Fill it in, or remove the line.")
    heading = {"name": path[-1]} if isinstance(path[-1], str) else {}
    try:
        ladder = LadderConfig.model_validate(defaults | heading | {name: table[key] for name, key in keys.items()})
    except SettingError as error:
        if written := keys.get(error.setting):
            raise source.error((*path, written), f"{written}: {error}") from None
        raise source.error(path, str(error)) from None
    except ValidationError as error:
        missing = " and ".join(str(fault["loc"][0]) for fault in error.errors())
        raise source.error(path, f"This ladder lacks {missing}. Add a line for each.") from None
    if ladder.cron and ladder.continuous:
        raise source.error((*path, "continuous"), "A ladder has either cron or continuous. Remove one.")
    return ladder
