"""Creates, changes and describes courses, with their announcements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from madang.errors import UsageError
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.names import check_name, name_key
from madang_ladder.schedule import check_zone, parse_time
from madang_ladder.site import Caller, Site, access
from madang_ladder.site.caller import COURSE_ROLES
from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Course, Ladder
from madang_ladder.store.schema import announcements, courses, people

MAX_COURSES = 1_000
MAX_TITLE = 200
MAX_DESCRIPTION = 20_000
MAX_ANNOUNCEMENT = 5_000
MAX_ANNOUNCEMENTS = 200
MAX_TEAM_SIZE = 100


@dataclass(frozen=True)
class CourseStatus:
    course: Course
    description: str
    announcements: Sequence[Row[Any]]
    """Newest first, each with `id`, `at` and `text`."""
    ladders: list[Ladder]
    students: int
    role: str
    """The caller's role in this course: student, staff or organiser. Empty for somebody who is not in it."""
    owner: str
    """The owner that the caller acts for in this course, or empty."""


def create_course(site: Site, caller: Caller, name: str, changes: Mapping[str, Any]) -> CourseStatus:
    """`changes` are fields of `CourseSettings` in courses.proto."""
    caller.require("admin")
    name = check_name("course", name)
    with site.change() as db:
        existing = {name_key(course.name): course.name for course in lookup.all_courses(db)}
        if taken := existing.get(name_key(name)):
            raise RefusedError(f"The course {taken} exists already. To change it, run: madang course edit {taken}")
        if len(existing) >= MAX_COURSES:
            raise RefusedError(f"A site has at most {MAX_COURSES:,} courses. Use an old one again.")
        row = {"name": name, "key": name_key(name), "created_at": site.now(), **_checked(changes, "UTC")}
        course = lookup.course_by_id(db, insert_row(db, insert(courses).values(row)))
        site.log(db, caller, "course create", name, course)
        return _status(db, caller, course)


def edit_course(site: Site, caller: Caller, name: str, changes: Mapping[str, Any]) -> CourseStatus:
    with site.change() as db:
        course = access.find_course(db, caller, name, "admin")
        if values := _checked(changes, course.timezone):
            db.execute(update(courses).filter_by(id=course.id).values(values))
            site.log(db, caller, "course edit", f"{course.name}: {', '.join(values)}", course)
        return _status(db, caller, lookup.course_by_id(db, course.id))


def list_courses(site: Site, caller: Caller) -> list[CourseStatus]:
    """The courses, without their descriptions and announcements."""
    with site.database.read() as db:
        ladders = lookup.all_ladders(db)
        return [_summary(db, caller, course, ladders) for course in access.all_courses(db, caller)]


def get_course(site: Site, caller: Caller, name: str) -> CourseStatus:
    with site.database.read() as db:
        return _status(db, caller, access.find_course(db, caller, name))


def announce(site: Site, caller: Caller, name: str, text: str) -> int:
    """Returns the announcement's id."""
    with site.database.write() as db:
        course = access.find_course(db, caller, name, "staff")
        if not (text := _markdown("An announcement", text, MAX_ANNOUNCEMENT)):
            raise UsageError("The announcement is empty. Write what you want to tell the course.")
        if (
            db.execute(select(func.count()).where(announcements.c.course_id == course.id)).scalar_one()
            >= MAX_ANNOUNCEMENTS
        ):
            raise RefusedError(f"A course has at most {MAX_ANNOUNCEMENTS} announcements. Remove an old one.")
        number = insert_row(db, insert(announcements).values(course_id=course.id, at=site.now(), text=text))
        site.log(db, caller, "course announce", f"{course.name}: announcement {number}", course)
        return number


def remove_announcement(site: Site, caller: Caller, name: str, number: int) -> None:
    with site.database.write() as db:
        course = access.find_course(db, caller, name, "staff")
        if number not in db.scalars(select(announcements.c.id).filter_by(course_id=course.id)).all():
            raise NotFoundError(f"{course.name} has no announcement {number}. See: madang course show {course.name}")
        db.execute(delete(announcements).filter_by(id=number))
        site.log(db, caller, "course announce", f"{course.name}: announcement {number} removed", course)


def one_line(what: str, text: str, limit: int) -> str:
    """Text that a user typed, with its white space tidied."""
    if len(line := " ".join(text.split())) > limit or any(char < " " for char in line):
        raise UsageError(f"{what} is plain text of up to {limit} characters.")
    return line


def _markdown(what: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise UsageError(f"{what} has at most {limit:,} characters, and this one has {len(text):,}. Shorten it.")
    if "\0" in text:
        raise UsageError(f"{what} must be text, and this one holds a NUL character.")
    return text.replace("\r\n", "\n").strip()


def _checked(changes: Mapping[str, Any], zone: str) -> dict[str, Any]:
    """The checked settings, as values for the table `courses`."""
    values: dict[str, Any] = {}
    if "title" in changes:
        values["title"] = one_line("A title", changes["title"], MAX_TITLE)
    if "description" in changes:
        values["description"] = _markdown("A description", changes["description"], MAX_DESCRIPTION)
    if "private" in changes:
        values["private"] = bool(changes["private"])
    if "timezone" in changes:
        values["timezone"] = zone = check_zone(changes["timezone"])
    if "team_size" in changes:
        if not 0 <= (size := changes["team_size"]) <= MAX_TEAM_SIZE:
            raise UsageError(
                f"A team has up to {MAX_TEAM_SIZE} people, not {size}. With 0, only organisers form teams."
            )
        values["team_size"] = size
    if "teams_until" in changes:
        text = changes["teams_until"].strip()
        values["teams_until"] = None if text.lower() in ("", "none") else parse_time(text, zone).timestamp()
    return values


def _status(db: Connection, caller: Caller, course: Course) -> CourseStatus:
    description = db.execute(select(courses.c.description).filter_by(id=course.id)).scalar_one()
    news = db.execute(select(announcements).filter_by(course_id=course.id).order_by(announcements.c.id.desc())).all()
    return replace(_summary(db, caller, course, lookup.all_ladders(db)), description=description, announcements=news)


def _summary(db: Connection, caller: Caller, course: Course, ladders: Sequence[Ladder]) -> CourseStatus:
    students = select(func.count()).select_from(people).filter_by(course_id=course.id, role="author", dropped=False)
    membership = caller.courses.get(course.id)
    return CourseStatus(
        course=course,
        description="",
        announcements=[],
        ladders=[ladder for ladder in ladders if ladder.course == course],
        students=db.execute(students).scalar_one(),
        role=COURSE_ROLES.get(membership.role, "") if membership else "",
        owner=membership.owner.name if membership else "",
    )
