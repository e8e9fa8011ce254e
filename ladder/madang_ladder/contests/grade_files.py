"""Grades as a table: the plain one, or one that a learning platform imports as it is."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from madang.errors import UsageError, quoted, unknown
from madang.words import count
from madang_ladder.contests import grades
from madang_ladder.contests.grades import Grade, Gradebook
from madang_ladder.errors import RefusedError
from madang_ladder.names import name_key
from madang_ladder.people.roster import MAX_CELL
from madang_ladder.people.roster_layouts import ASSIGNMENT
from madang_ladder.rubric import Rubric, number
from madang_ladder.site import Caller, Site
from madang_ladder.spreadsheet import write_csv
from madang_ladder.standing_text import SCORE_FIELDS

_MAX_NAMED = 10
_MOODLE_MAX_GRADE = 100
_CANVAS_TOTAL = re.compile("(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")

Cell = str | int | float | None


@dataclass(frozen=True)
class GradeFile:
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str]
    """What the person who hands in the grades should know."""

    @property
    def csv(self) -> bytes:
        return write_csv(self.header, self.rows)


def grade_file(
    site: Site,
    caller: Caller,
    ladder_name: str,
    season: str = "",
    rubric: Rubric | None = None,
    platform: str = "",
    assignment: str = "",
) -> GradeFile:
    """Without `rubric`, the ladder's own is used, if it has one."""
    if (platform := platform.strip().lower()) and platform not in PLATFORMS:
        raise unknown("format", platform, PLATFORMS)
    if len(assignment := " ".join(assignment.split())) > MAX_CELL or not assignment.isprintable():
        raise UsageError(f"The heading of an assignment is up to {MAX_CELL} printable characters.")
    if assignment and not platform:
        raise UsageError(f"--assignment heads a column for a platform. Add --format {'|'.join(PLATFORMS)}.")
    book = grades.gradebook(site, caller, ladder_name, season, rubric)
    if book.rubric:
        grades.check_rubric(book.rubric, book.house, book.board.rating)
    elif platform:
        raise UsageError(f"A gradebook takes points, and {book.ladder.name} has no rubric. Give one: --rubric FILE")
    table = _WRITERS[platform](book, assignment or book.ladder.name) if platform else _plain(book)
    return GradeFile(table.header, table.rows, [*table.notes, *_doubts(book)])


def assignments(site: Site, caller: Caller, ladder_name: str) -> list[str]:
    """The headings of the assignments in the gradebooks that the ladder's roster came from."""
    book = grades.gradebook(site, caller, ladder_name)
    return [heading for platform in PLATFORMS for heading in _assignments(book, platform)]


def _doubts(book: Gradebook) -> Iterable[str]:
    standings = {name_key(one.version.bot): one for one in book.board.standings}
    for rule in book.rubric.rules if book.rubric else ():
        if baseline := standings.get(f"house/{rule.baseline}"):
            bot = baseline.version.bot
            unmet = [one for one in book.grades if one.standing and one.standing.matches and bot not in one.against]
            if not baseline.matches:
                yield f"{bot} has played no match, so nobody gets the points for '{rule.text}'."
            elif rule.target and unmet:
                yield f"No points for '{rule.text}', since their bots never met it: {_names(unmet)}."
    if book.board.season.closed_at is None:
        yield f"Season {book.board.season.name} is still in play, so these can change."


def _plain(book: Gradebook) -> GradeFile:
    about = ("name", "id", "email", "team", "owner")
    rating = book.board.rating
    figures = SCORE_FIELDS if rating == "score" else ("elo", "low", "high")
    header = [*about, "bot", "version", "rank", "range", *figures, "matches", *(f"vs {bot}" for bot in book.house)]
    header += ["hours late", "points"] if book.rubric else []
    rows = []
    for grade in book.grades:
        row: dict[str, Cell] = {column: getattr(grade, column) for column in about}
        if own := grade.standing:
            row |= {"bot": own.version.bot, "version": own.version.number or own.version.kind, "matches": own.matches}
        if own and own.matches:  # A bot with no match still has its starting 1500, which is not a result.
            ranks = " to ".join(map(str, dict.fromkeys((own.best_rank, own.worst_rank))))
            row |= {"rank": own.rank, "range": ranks, "elo": round(own.running_elo, 1)}
            if rating == "fitted":
                row |= {column: round(getattr(own, column), 1) for column in figures}
            elif rating == "score":
                row |= {column: getattr(own, column) for column in figures}
        row |= {f"vs {bot}": round(share, 3) for bot, share in grade.against.items()}
        if marks := grade.marks:
            hours = max(round(marks.late_seconds / 3600, 2), 0.01) if marks.late_seconds else None
            row |= {"hours late": hours, "points": _points(grade)}
        rows.append([row.get(column) for column in header])
    return GradeFile(header, rows, [])


def _canvas(book: Gradebook, assignment: str) -> GradeFile:
    heading = _known_heading(book, "canvas", assignment)
    if total := _CANVAS_TOTAL.search(heading):
        raise UsageError(f"Canvas drops a column whose heading has '{total[0]}' in it. Give another --assignment.")
    found = [(grade, cells) for grade in book.grades if (cells := _cells(grade, "canvas")).get("ID")]
    # Canvas finds these columns by their places, and takes the SIS id only with the login after it.
    has_id, has_login = (any(key in cells for _, cells in found) for key in ("SIS User ID", "SIS Login ID"))
    keys = ["Student", "ID", *["SIS User ID"] * has_id, *["SIS Login ID"] * (has_id or has_login), "Section"]
    return _table(book, "Canvas", keys, heading, found, [])


def _moodle(book: Gradebook, assignment: str) -> GradeFile:
    """One row that Moodle cannot match stops its whole import, so only a key that every row has is written."""
    found = [(grade, cells) for grade in book.grades if (cells := _cells(grade, "moodle"))]
    found = found or [
        (one, {"Email address": one.email, "ID number": one.id}) for one in book.grades if one.email or one.id
    ]
    filled = {
        key: sum(bool(cells.get(key)) for _, cells in found) for key in ("Email address", "ID number", "Username")
    }
    best = max(filled, key=lambda key: filled[key])
    found = [(grade, cells | {"Name": grade.name}) for grade, cells in found if cells.get(best)]
    keys = [key for key in filled if all(cells.get(key) for _, cells in found)]
    notes = []
    if (most := max((_points(grade) for grade, _ in found), default=0)) > _MOODLE_MAX_GRADE:
        notes.append(
            f"The highest grade is {number(most)}, and Moodle refuses one over {_MOODLE_MAX_GRADE} by default. "
            "Raise the grade item's maximum there, or lower the rubric's points."
        )
    return _table(book, "Moodle", [*keys, "Name"], assignment, found, notes)


def _blackboard(book: Gradebook, assignment: str) -> GradeFile:
    heading = _known_heading(book, "blackboard", assignment)
    if not re.search(r"\|\d+$", heading):
        known = ", ".join(map(repr, _assignments(book, "blackboard")))
        raise UsageError(
            f"Blackboard needs the column's id, or it makes a text column worth 0 points. "
            f"{quoted(heading)} has none. Create the column there, download the gradebook, "
            "and give its whole heading as --assignment. "
            + (f"The roster had: {known}." if known else "It is like 'Bot [Total Pts: 100 Score] |1234'.")
        )
    found = [(grade, cells) for grade in book.grades if (cells := _cells(grade, "blackboard")).get("Username")]
    return _table(book, "Blackboard", ["Last Name", "First Name", "Username", "Student ID"], heading, found, [])


_WRITERS: dict[str, Callable[[Gradebook, str], GradeFile]] = {
    "canvas": _canvas,
    "moodle": _moodle,
    "blackboard": _blackboard,
}
PLATFORMS = tuple(_WRITERS)


def _table(
    book: Gradebook,
    platform: str,
    keys: list[str],
    heading: str,
    found: Sequence[tuple[Grade, dict[str, str]]],
    notes: list[str],
) -> GradeFile:
    if not found:
        course = f" --course {book.ladder.course.name}" if book.ladder.course else ""
        raise RefusedError(
            f"Nobody on the roster has the columns that {platform} finds people by. "
            f"Export the class from {platform}, and run: madang roster import FILE{course}"
        )
    if name_key(heading) in map(name_key, keys):
        raise UsageError(f"The file has a column {quoted(heading)} already. Give another --assignment.")
    included = {id(grade) for grade, _ in found}
    if missing := [grade for grade in book.grades if id(grade) not in included]:
        notes = [f"Left out, since no roster from {platform} had them: {_names(missing)}.", *notes]
    rows: list[list[Cell]] = [[*(cells.get(key, "") for key in keys), _points(grade)] for grade, cells in found]
    return GradeFile([*keys, heading], rows, notes)


def _points(grade: Grade) -> float:
    """Somebody with no bot gets 0, since an empty cell means "not graded yet"."""
    points = grade.marks.points if grade.marks else 0.0
    return int(points) if points.is_integer() else points


def _cells(grade: Grade, platform: str) -> dict[str, str]:
    prefix = f"{platform}:"
    return {key.removeprefix(prefix): cell for key, cell in grade.platform_columns.items() if key.startswith(prefix)}


def _assignments(book: Gradebook, platform: str) -> list[str]:
    headings = dict.fromkeys(heading for grade in book.grades for heading in _cells(grade, platform))
    return [heading for heading in headings if ASSIGNMENT.fullmatch(heading)]


def _known_heading(book: Gradebook, platform: str, assignment: str) -> str:
    """The whole heading, with its id, of the roster's assignment of that title. Else `assignment` itself."""
    title = name_key(assignment)
    known = (ASSIGNMENT.fullmatch(heading) for heading in _assignments(book, platform))
    fitting = [found[0] for found in known if found and name_key(found["title"]) == title]
    if len(fitting) > 1:
        raise UsageError(f"Give the whole heading as --assignment: {' or '.join(map(repr, fitting))}.")
    return fitting[0] if fitting else assignment


def _names(some: Sequence[Grade]) -> str:
    more = f", and {count(len(some) - _MAX_NAMED, 'other')}" if len(some) > _MAX_NAMED else ""
    return ", ".join(grade.name for grade in some[:_MAX_NAMED]) + more
