"""Reads a course's roster. Either every row is good, or the error names the lines that are not."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from madang.errors import UsageError, quoted
from madang.text import encoding_of
from madang_ladder.names import name_key
from madang_ladder.people import roster_layouts as layouts
from madang_ladder.people.roster_layouts import Header
from madang_ladder.saved_text import ENCODINGS
from madang_ladder.spreadsheet import MAX_COLUMNS, Row, heading_key, is_workbook, readings

MAX_ROSTER_BYTES = 2 << 20
MAX_PEOPLE = 5_000
MAX_CELL = 200
MAX_TITLE_ROWS = 30
MAX_ASSIGNMENTS = 40
"""Only this many of a gradebook's assignment headings are kept: the last ones."""
MAX_GROUP = 8
"""A larger group in Moodle may be a tutorial or a section, and not a team."""

_MAX_FAULTS = 5
_EMAIL = re.compile(r"[^@\s,;<>]+@[^@\s,;<>]+")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_SHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
# Controls, direction marks and the like. The two joiners stay, since Persian and Indic names are spelt with them.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_NOTHING = ("-", "\u2013", "\u2014", "n/a")
_FAMILY_NAME_FIRST = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")  # Chinese, Japanese and Korean
_TEST_LOGIN = re.compile("[0-9a-f]{40}")  # Tells Canvas's test student in any language.
_LABELS = {"date", "points", "total", "average", "classaverage"}
_ROLES = {"student": "author", **dict.fromkeys(("staff", "instructor", "teacher", "ta", "reader"), "staff")}
_GRADEBOOK_KEYS = {
    "moodle": {"Email address": "email", "ID number": "id", "Username": "login"},
    "blackboard": {"Last Name": "last", "First Name": "first", "Username": "login", "Student ID": "id"},
}


@dataclass(frozen=True)
class Person:
    """One row of a roster. A field that the roster does not give is empty."""

    name: str
    email: str = ""
    id: str = ""
    team: str = ""
    line: int = field(default=0, compare=False)
    login: str = ""
    role: str = ""
    """In a course: author, staff or admin. Empty leaves the role as it is, and makes a newcomer a student."""
    platform_columns: tuple[tuple[str, str], ...] = ()
    """Headings and cells that the platform needs to take the grades back. A heading is like `canvas:ID`."""
    stand_in: str = ""
    """What to call a newcomer whose name is empty. Without it, they must be on the roster already."""

    @property
    def key(self) -> str:
        """The surest thing that tells this person from others."""
        if self.id:
            return f"id:{name_key(self.id)}"
        if self.email:
            return f"email:{name_key(self.email)}"
        return f"login:{name_key(self.login)}" if self.login else f"name:{name_key(self.name)}"


@dataclass(frozen=True)
class RosterFile:
    people: list[Person]
    platform: str
    """Whose export it is, such as "Canvas gradebook". Empty for a plain roster."""
    columns: dict[str, str]
    """By field, the heading of its column."""
    unused: list[str]
    """The other headings, without a gradebook's assignments and key columns."""
    encoding: str
    """Empty for a workbook."""

    @property
    def summary(self) -> str:
        used = ", ".join(f"{name} from {quoted(heading)}" for name, heading in self.columns.items())
        unused = f" Not used: {', '.join(map(quoted, self.unused[:10]))}." if self.unused else ""
        return f"A {self.platform or 'plain roster'}: {used}.{unused}"


class _RowError(Exception):
    pass


def read_roster(
    data: bytes, filename: str = "roster", columns: Mapping[str, str] | None = None, encoding: str = ""
) -> list[Person]:
    return read_roster_file(data, filename, columns, encoding).people


def read_roster_file(
    data: bytes, filename: str = "roster", columns: Mapping[str, str] | None = None, encoding: str = ""
) -> RosterFile:
    """The people in a CSV or xlsx file, in its order. A row that repeats another is left out.

    `columns` gives the heading for a field. An empty heading says that the field has no column.
    """
    if len(data) > MAX_ROSTER_BYTES:
        raise UsageError(f"{filename} is over {MAX_ROSTER_BYTES >> 20} MiB. Remove the columns that are not needed.")
    chosen = {layouts.check_field(name): heading for name, heading in (columns or {}).items()}
    encoding = "" if is_workbook(data) else encoding or encoding_of(data, ENCODINGS)
    top, header, rows = _table(data, filename, chosen, encoding)
    cells = [_clean(cell[: MAX_CELL + 1]) for cell in top.cells[:MAX_COLUMNS]]
    for column, at in header.columns.items():
        if (cells.count(cells[at]) if column in chosen else header.headings.count(header.headings[at])) > 1:
            raise UsageError(f"{filename}, line {top.line}: there are two '{column}' columns. Rename one.")
    people = _people(filename, top, header, rows)
    if not people:
        raise UsageError(f"{filename} has nobody below its header on line {top.line}. Add a row for each person.")
    if len(people) > MAX_PEOPLE:
        raise UsageError(f"{filename} has {len(people):,} people. Import at most {MAX_PEOPLE:,} at a time.")
    if header.layout is layouts.MOODLE and "team" not in chosen:
        _check_groups_are_teams(filename, header, cells, people)
    used = {name: cells[header.columns[name]] for name in layouts.FIELDS if name in header.columns}
    kept = {"", *header.layout.keys.values()}
    unused = [
        cell for cell, key in zip(cells, header.headings, strict=True) if key not in kept and cell not in used.values()
    ]
    return RosterFile(people, header.layout.title, used, unused, encoding)


def _table(data: bytes, filename: str, chosen: Mapping[str, str], encoding: str) -> tuple[Row, Header, list[Row]]:
    """The header and the rows below it. Of all readings' first rows, the header has the most known columns."""
    tables = readings(data, filename, encoding)
    headers = [
        (header, table, at)
        for table in tables
        for at, row in enumerate(table.rows[: MAX_TITLE_ROWS + 1])
        if (header := layouts.read_header(row.cells, [one.cells for one in table.rows[at + 1 : at + 4]], chosen))
        and header.is_usable
        and not any(_EMAIL.fullmatch(cell) for cell in row.cells[:MAX_COLUMNS])  # Its role may be "Student".
    ]
    if headers:
        header, table, at = max(headers, key=lambda found: (found[0].has_names, len(found[0].columns)))
        if table.fault:
            raise table.fault
        return table.rows[at], header, table.rows[at + 1 :]
    if tops := [row for table in tables for row in table.rows[: MAX_TITLE_ROWS + 1]]:
        widest = max(tops, key=lambda row: sum(map(bool, row.cells)))
        there = ", ".join(map(quoted, filter(None, widest.cells[:12])))
        for name, heading in chosen.items():
            if not any(layouts.read_header(row.cells, [], {name: heading}) for row in tops):
                raise UsageError(f"{filename}, line {widest.line}: no column {quoted(heading)} among {there}.")
        raise UsageError(
            f"{filename}, line {widest.line}: no 'name' column among {there}. Add a header with name, and optionally "
            "email, id and team; or say which column holds the names, with --column name=HEADING."
        )
    empty = UsageError(f"{filename} is empty. It needs a header with a 'name' column, and a row for each person.")
    raise next((table.fault for table in tables if table.fault), empty)


def _people(filename: str, top: Row, header: Header, rows: list[Row]) -> list[Person]:
    gradebook = header.layout.gradebook
    titles = [title for cell in top.cells[:MAX_COLUMNS] if len(title := _clean(cell)) <= MAX_CELL]
    is_gradebook = header.layout in (layouts.CANVAS, layouts.BLACKBOARD)
    # Only the headings of assignments are kept, and not the grades below them.
    assignments = [
        (f"{gradebook}:{title}", "") for title in titles if is_gradebook and layouts.ASSIGNMENT.fullmatch(title)
    ]
    people: list[Person] = []
    seen: dict[str, Person] = {}
    faults: list[str] = []
    for row in rows:
        if (
            row.cells == top.cells
            or _is_remark(row)
            or _is_nobody(row, header, not people and not faults, row is rows[-1])
        ):
            continue
        try:
            person = _person(row, header, len(top.cells), assignments[-MAX_ASSIGNMENTS:])
            if _is_new(person, seen):
                people.append(person)
        except _RowError as fault:
            faults.append(f"line {row.line}: {fault}")
    if faults:
        more = f" And {len(faults) - _MAX_FAULTS} more lines." if len(faults) > _MAX_FAULTS else ""
        raise UsageError(f"{filename}, {' Also '.join(faults[:_MAX_FAULTS])}{more}")
    return people


def _check_groups_are_teams(filename: str, header: Header, cells: list[str], people: list[Person]) -> None:
    """Teachers use Moodle's groups for teams and for much else, and a team's members can read its code."""
    if "team" not in header.columns or header.headings[header.columns["team"]] not in header.layout.headings["team"]:
        return
    sizes = Counter(person.team for person in people)
    for person in people:
        if person.team and ("," in person.team or sizes[person.team] > MAX_GROUP):
            doubt = "several groups" if "," in person.team else f"a group of {sizes[person.team]}"
            raise UsageError(
                f"{filename}, line {person.line}: {quoted(person.team)} is {doubt}, which may not be a team. If these "
                f"are the teams, add --column team={cells[header.columns['team']]}. If not, add --column team="
            )


def _is_nobody(row: Row, header: Header, is_first: bool, is_last: bool) -> bool:
    """Whether a platform has written this row about its assignments, or for its test student."""
    cell = {name: _cell(row, at) for name, at in header.columns.items()}.get
    words = {heading_key(cell(name, "")) for name in ("name", "first", "last")} - {""}
    has_key = any(cell(name) for name in ("email", "id", "login"))
    if "name" not in header.columns and not has_key and len(words) == 1 and words <= _LABELS:
        return True
    match header.layout:
        case layouts.CANVAS | layouts.CANVAS_GROUPS:
            if not cell("id"):  # "Points Possible" follows the user's language.
                return words == {"pointspossible"} or (is_first and not cell("login"))
            return words in ({"studenttest"}, {"teststudent"}, {"student", "test"}) or (
                is_last and bool(_TEST_LOGIN.fullmatch(cell("login", "")))
            )
        case layouts.GOOGLE:
            return is_first and "@" not in cell("email", "") and len(words) <= 1
        case layouts.BLACKBOARD:
            return cell("login", "").endswith("_previewuser")
    return False


def _is_remark(row: Row) -> bool:
    return row.cells[0].startswith("# ")


def _clean(cell: str) -> str:
    visible = _UNSEEN.sub("", " ".join(cell.split()))
    text = unicodedata.normalize("NFC", visible.strip())
    if kept_as_text := re.fullmatch(r'="(.*)"|\'(\d+)', text):
        return kept_as_text[1] or kept_as_text[2] or ""
    return "" if text.lower() in _NOTHING else text


def _cell(row: Row, at: int) -> str:
    return _clean(row.cells[at]) if at < len(row.cells) else ""


def _person(row: Row, header: Header, width: int, assignments: list[tuple[str, str]]) -> Person:
    if any(cell.strip() for cell in row.cells[width:]):
        raise _RowError("it has more cells than the header. Put quotes around a name with a comma, or head the column.")
    layout = header.layout
    values = dict.fromkeys(layouts.FIELDS, "")
    values |= {column: _checked(column, _cell(row, at)) for column, at in header.columns.items()}
    name, email, roster_id, stand_in = _name(values, layout), values["email"], values["id"], ""
    if email and not _EMAIL.fullmatch(email):
        raise _RowError(f"{quoted(email)} is not an email address. Fix it, or leave it empty.")
    keys = _gradebook_keys(row, header, values)
    if layout is layouts.GITHUB:  # The teacher chose the identifier. The name is empty until an account is linked.
        stand_in = roster_id.partition("@")[0]
        if not email and _EMAIL.fullmatch(roster_id):
            email, roster_id = roster_id, ""
    elif layout.gradebook == "canvas" and not email and _EMAIL.fullmatch(values["login"]):
        email = values["login"]
    if header.has_names and not (name or stand_in):
        raise _RowError("the name is empty. Fill it in, or remove the row.")
    if not (name or email or roster_id or values["login"]):
        raise _RowError("it does not say whose team this is. Fill it in, or remove the row.")
    if values["role"] and name_key(values["role"]) not in _ROLES:
        raise _RowError(f"the role {quoted(values['role'])} is unknown. Write one of: {', '.join(_ROLES)}.")
    role = _ROLES.get(name_key(values["role"]), "")
    kept = (*keys, *assignments)
    return Person(name, email, roster_id, values["team"], row.line, values["login"], role, kept, stand_in)


def _checked(column: str, value: str) -> str:
    if len(value) > MAX_CELL:
        raise _RowError(f"the {column} has {len(value)} characters. Shorten it to {MAX_CELL}.")
    if _SHEET_ERROR.fullmatch(value):
        raise _RowError(f"the {column} is the spreadsheet error {value}. Fix its formula.")
    if "\ufffd" in value or re.fullmatch(r"\?[?, ]+", value):
        raise _RowError(f"the {column} {quoted(value)} has lost its letters. Save the original as xlsx or CSV UTF-8.")
    if not column.lower().endswith(("id", "login")):
        return value
    if _ROUNDED.fullmatch(value):
        raise _RowError(f"Excel has rounded the {column} to {value}. Format the column as text, and fill it again.")
    whole = re.fullmatch(r"(\d+)\.0", value)  # As pandas writes a column that has a gap.
    return whole[1] if whole else value


def _name(values: Mapping[str, str], layout: layouts.Layout) -> str:
    first, last, suffix = values["first"], values["last"], ""
    if name := values["name"]:
        if layout.gradebook != "canvas" or "," not in name:
            return name
        last, first, suffix = (part.strip() for part in [*name.split(",", 2), ""][:3])  # "King, Martin, Jr."
    name = last + first if _FAMILY_NAME_FIRST.fullmatch(last + first) else f"{first} {last}".strip()
    return _checked("name", f"{name}, {suffix}" if suffix else name)


def _gradebook_keys(row: Row, header: Header, values: Mapping[str, str]) -> list[tuple[str, str]]:
    layout, headings = header.layout, header.headings
    cells = {heading: values[name] for heading, name in _GRADEBOOK_KEYS.get(layout.gradebook, {}).items()}
    for heading, key in layout.keys.items():
        cells[heading] = _checked(heading, _cell(row, headings.index(key))) if key in headings else ""
    if layout is layouts.CANVAS and not cells["Student"]:
        cells["Student"] = f"{values['last']}, {values['first']}"
    return [(f"{layout.gradebook}:{heading}", cell) for heading, cell in cells.items() if cell]


def _is_new(person: Person, seen: dict[str, Person]) -> bool:
    """Namesakes are welcome if each has an id, an email or a login of their own."""
    keys = [person.key, *(f"{kind}:{name_key(text)}" for kind in ("email", "login") if (text := getattr(person, kind)))]
    for key in keys:
        if other := seen.get(key):
            if other == person:
                return False
            kind = key.partition(":")[0]
            cure = "Tell them apart by an id or an email." if kind == "name" else "Fix or remove one of the two."
            raise _RowError(f"the {kind} {quoted(getattr(person, kind))} is on line {other.line} too. {cure}")
    seen.update(dict.fromkeys(keys, person))
    return True
