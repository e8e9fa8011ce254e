"""A rubric: a small table of rules, each with its points. `contests.marks` applies it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from madang.errors import UsageError, quoted
from madang_ladder.names import name_key
from madang_ladder.spreadsheet import Row, heading_key, readings

MAX_RUBRIC_BYTES = 256 << 10
MAX_RULES = 100
MAX_POINTS = 10_000
MAX_CELL = 200

EXAMPLE = "rule,points\nplays,20\nbeats random,30\nbeats basic,30\nrank,20\nlate per day,-10%\n"

_NUMBER = r"(?P<number>-?\d{1,12}(?:[.,]\d+)?) ?(?P<percent>%)?"
_RULES = {
    "plays": re.compile("plays?"),
    "beats": re.compile(rf"beats? (?:house[:/])?(?P<baseline>[^\s,;|\"]+)(?: {_NUMBER})?"),
    "top": re.compile(f"top ?{_NUMBER}"),
    "rank": re.compile("rank"),
    "score": re.compile(f"score {_NUMBER}"),
    "late": re.compile("late"),
    "late per day": re.compile("late per day"),
}
_FORMS = "plays, beats BOT, beats BOT 60%, top 3, top 25%, rank, score 12.5, late or late per day"


class Amount(NamedTuple):
    number: float
    is_percent: bool = False

    def __str__(self) -> str:
        return f"{self.number:z.6f}".rstrip("0").rstrip(".") + "%" * self.is_percent


@dataclass(frozen=True)
class Rule:
    kind: str
    points: Amount
    """Not negative. A penalty takes them away, and only a penalty can be a percentage."""
    baseline: str = ""
    """The `name_key` of a house bot."""
    target: Amount | None = None

    @property
    def is_penalty(self) -> bool:
        return self.kind.startswith("late")

    @property
    def group(self) -> tuple[str, str]:
        """Of the rules in one group, only the best that is met counts."""
        return self.kind, self.baseline

    @property
    def text(self) -> str:
        return " ".join(str(part) for part in (self.kind, self.baseline, self.target) if part)

    @property
    def worth(self) -> str:
        return f"{'-' * self.is_penalty}{self.points}"


@dataclass(frozen=True)
class Rubric:
    rules: tuple[Rule, ...]

    @property
    def possible(self) -> float:
        """The most points that a bot can get."""
        earning = sorted((rule for rule in self.rules if not rule.is_penalty), key=lambda rule: rule.points)
        return round(sum({rule.group: rule.points.number for rule in earning}.values()), 2)

    @property
    def text(self) -> str:
        """A file that `read_rubric` reads as this rubric. No cell of it needs quotes."""
        return "rule,points\n" + "".join(f"{rule.text},{rule.worth}\n" for rule in self.rules)


class _RowError(Exception):
    pass


def number(points: float) -> str:
    """Points as every platform reads them: a decimal point, at most two decimals, and no mark between thousands."""
    return f"{points:z.2f}".rstrip("0").rstrip(".")


def read_rubric(data: bytes, filename: str = "rubric") -> Rubric:
    if len(data) > MAX_RUBRIC_BYTES:
        raise UsageError(f"{filename} is over {MAX_RUBRIC_BYTES >> 10} KiB. Is it the right file?")
    header, rows = _table(data, filename)
    headings = _headings(header)
    rules: dict[str, tuple[int, Rule]] = {}
    for row in rows:
        if _headings(row) == headings or row.cells[0].startswith("#") or _is_total(row, headings):
            continue
        try:
            rule = _rule(row, headings)
            line, first = rules.setdefault(rule.text, (row.line, rule))
            if first != rule:
                raise _RowError(f"{quoted(rule.text)} is on line {line} too, with other points. Remove one of the two.")
        except _RowError as fault:
            raise UsageError(f"{filename}, line {row.line}: {fault}") from None
        if len(rules) > MAX_RULES:
            raise UsageError(f"{filename} has more than {MAX_RULES} rules. Remove some.")
    rubric = Rubric(tuple(rule for _, rule in rules.values()))
    if not rubric.possible:
        raise UsageError(f"{filename} has no rule that gives points. Add a row such as: beats basic,50")
    return rubric


def _headings(row: Row) -> list[str]:
    return [heading_key(cell) for cell in row.cells]


def _is_total(row: Row, headings: list[str]) -> bool:
    return dict(zip(headings, _headings(row), strict=False)).get("rule") == "total"


def _table(data: bytes, filename: str) -> tuple[Row, list[Row]]:
    for table in readings(data, filename):
        for at, row in enumerate(table.rows):
            if {"rule", "points"} <= set(headings := _headings(row)):
                if table.fault:
                    raise table.fault
                if headings.count("rule") + headings.count("points") > 2:
                    raise UsageError(f"{filename}, line {row.line}: two columns have the same heading. Rename one.")
                return row, table.rows[at + 1 :]
    raise UsageError(
        f"{filename} has no header with 'rule' and 'points'. A rubric is a CSV or xlsx table with these two columns, "
        "and rows such as: beats basic,50"
    )


def _rule(row: Row, headings: list[str]) -> Rule:
    cells = [" ".join(name_key(cell).replace("\u2212", "-").replace("\u2013", "-").split()) for cell in row.cells]
    cells += [""] * (len(headings) - len(cells))
    text, points = cells[headings.index("rule")], cells[headings.index("points")]
    if any(cells[len(headings) :]):
        raise _RowError("it has more cells than the header. Write a number like 2.5, or head the column.")
    if max(len(text), len(points)) > MAX_CELL:
        raise _RowError(f"a cell has over {MAX_CELL} characters. Shorten it.")
    for kind, pattern in _RULES.items():
        if found := pattern.fullmatch(text):
            parts = found.groupdict()
            target = _amount(found, decimals=6) if parts.get("number") else None
            _check_target(kind, target, text)
            return Rule(kind, _points(points, kind.startswith("late")), parts.get("baseline") or "", target)
    raise _RowError(f"{quoted(text)} is not a rule. Write one of: {_FORMS}.")


def _amount(found: re.Match[str], decimals: int) -> Amount:
    """Three digits after a mark may be thousands, unless it is a point and so many decimals are kept."""
    text = found["number"]
    value = round(float(text.replace(",", ".")), decimals)
    if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text) and ("," in text or decimals < 3):
        raise _RowError(f"{text} can be read in two ways. Write {re.sub('[.,]', '', text)} or {value:g}.")
    return Amount(value, bool(found["percent"]))


def _check_target(kind: str, target: Amount | None, text: str) -> None:
    if target is None:
        return
    if kind == "score":
        fits = not target.is_percent
    elif target.is_percent:
        fits = 0 < target.number <= 100
    else:
        fits = kind == "top" and target.number >= 1 and target.number.is_integer()
    if not fits:
        raise _RowError(f"the number in {quoted(text)} does not fit. Write it as in: {_FORMS}.")


def _points(text: str, is_penalty: bool) -> Amount:
    # A spreadsheet would take -10% for a formula, so people put a ' before it.
    if not (found := re.fullmatch(rf"'?\+?{_NUMBER}", text)):
        raise _RowError(f"the points are {quoted(text) if text else 'missing'}. Write a number, such as 10 or 2.5.")
    points = _amount(found, decimals=2)
    if not is_penalty and (points.is_percent or points.number < 0):
        raise _RowError(f"only a late penalty can be {points}. Write the points that this rule gives, such as 10.")
    if abs(points.number) > (limit := 100 if points.is_percent else MAX_POINTS):
        raise _RowError(f"{points} is too much. The limit is {limit:,}.")
    return Amount(abs(points.number), points.is_percent)
