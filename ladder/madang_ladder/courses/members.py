"""A course's people, one at a time: lists, adds and drops them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, select, update

from madang.errors import UsageError, quoted, unknown
from madang_ladder.courses.catalogue import one_line
from madang_ladder.courses.enrolment import Enrolled, Enrolment
from madang_ladder.courses.owners import move, withdraw_if_left
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.names import HOUSE, name_key
from madang_ladder.people.roster import MAX_CELL, Person
from madang_ladder.site import Caller, Site, access
from madang_ladder.site.caller import COURSE_ROLES
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Course
from madang_ladder.store.schema import people, users

_OWNER, _ACCOUNT = users.alias(), users.alias()
PEOPLE = (
    select(people, _OWNER.c.name.label("owner"), _ACCOUNT.c.name.label("user"))
    .join_from(people, _OWNER, _OWNER.c.id == people.c.user_id)
    .outerjoin(_ACCOUNT, _ACCOUNT.c.id == people.c.account_id)
    .order_by(people.c.id)
)
"""Rows of `people`, with the names of their `owner` and of their own `user`."""


@dataclass(frozen=True)
class Member:
    """`ListPeopleResponse.Person` in courses.proto says what the fields mean."""

    name: str
    email: str
    id: str
    team: str
    role: str
    user: str
    owner: str


def roster_of(db: Connection, course: Course) -> Sequence[Row[Any]]:
    """Rows of `PEOPLE`, without those who were dropped."""
    return db.execute(PEOPLE.where(people.c.course_id == course.id, ~people.c.dropped)).all()


def rows_of(rows: Sequence[Row[Any]], who: str) -> list[Row[Any]]:
    """The rows of the one person with that user name, email, id or full name. Empty if there is no such person."""
    for column in ("user", "email", "roster_id", "name") if who.strip() else ():
        found = [row for row in rows if name_key(getattr(row, column) or "") == name_key(who[: MAX_CELL + 1])]
        if len(persons := {row.account_id or -row.id: row.user or row.email or row.roster_id for row in found}) > 1:
            choices = ", ".join(list(persons.values())[:10])
            raise UsageError(f"{len(persons)} people could be {quoted(who)}. Use one of these: {choices}.")
        if found:
            return [row for row in rows if (row.account_id or -row.id) in persons]
    return []


def list_people(site: Site, caller: Caller, course_name: str) -> list[Member]:
    with site.database.read() as db:
        rows = roster_of(db, access.find_course(db, caller, course_name, "staff"))
    return [
        Member(row.name, row.email, row.roster_id, row.team, COURSE_ROLES[row.role], row.user, row.owner)
        for row in rows
    ]


def add_person(
    site: Site,
    caller: Caller,
    course_name: str,
    who: str,
    email: str = "",
    id: str = "",
    role: str = "",
    team: str = "",
) -> Enrolled:
    """`AddPersonRequest` in courses.proto says what the arguments mean."""
    with site.change() as db:
        course = access.find_course(db, caller, course_name, "admin")
        leaves_team = team.strip().lower() == "none"
        person = _person(who, email, id, role, "" if leaves_team else team)
        enrolment = Enrolment(site, db, course, course.name)
        if person.email or person.id:
            [enrolled] = enrolment.add_all([person])
        else:
            user_id, name = _existing(db, caller, course, who)
            enrolled = enrolment.add_user(user_id, replace(person, name=name))
        if leaves_team and enrolled.team:
            [row] = rows_of(roster_of(db, course), enrolled.user)
            withdrawn = [f"withdraws {bot}" for bot in move(site, db, course, row, row.account_id)]
            changes = [*enrolled.changes, f"team: {enrolled.team} to none", *withdrawn]
            enrolled = replace(enrolled, team="", owner=enrolled.user, changes=changes)
        details = f"{course.name}: {enrolled.user}{f' as {COURSE_ROLES[person.role]}' if person.role else ''}"
        site.log(db, caller, "course add", f"{details}, playing as {enrolled.owner}", course)
    return enrolled


def drop_person(site: Site, caller: Caller, course_name: str, who: str) -> tuple[str, list[str]]:
    """Their user's name, and the bots that this withdraws."""
    with site.change() as db:
        course = access.find_course(db, caller, course_name, "admin")
        if not (rows := rows_of(roster_of(db, course), who)):
            raise NotFoundError(f"{quoted(who)} is not in {course.name}. See: madang course people {course.name}")
        person = rows[0]
        if person.account_id == caller.user_id and not caller.has("admin"):
            raise RefusedError(f"That would lock you out of {course.name}. Ask another organiser, or an admin.")
        db.execute(update(people).filter_by(id=person.id).values(dropped=True, asked_team_id=None))
        site.log(db, caller, "course drop", f"{course.name}: {person.user}", course)
        owners = dict.fromkeys((person.user_id, person.account_id))
        return person.user, [bot for key in owners for bot in withdraw_if_left(site, db, course, key, ("final",))]


def is_one_person(db: Connection, user: Row[Any]) -> bool:
    """Whether the user is a single person: not a team, and not the owner of the house bots."""
    shared = select(people.c.id).filter_by(user_id=user.id, account_id=None)
    return not (user.team or user.key == HOUSE or db.execute(shared).first())


def _person(name: str, email: str, id: str, role: str, team: str) -> Person:
    stored_as = {title: key for key, title in COURSE_ROLES.items()}
    if (role := role.strip().lower().replace("organizer", "organiser")) and role not in stored_as:
        raise unknown("role", role, stored_as)
    cells = {"A name": name, "An email": email, "An id": id, "A team's label": team}
    name, email, id, team = (one_line(what, text, MAX_CELL) for what, text in cells.items())
    if not name:
        raise UsageError("The name is empty. Give a user's name, or a full name with --email or --id.")
    if email and (" " in email or not all(email.partition("@"))):
        raise UsageError(f"{quoted(email)} is not an email address.")
    return Person(name, email, id, team, role=stored_as.get(role, ""))


def _existing(db: Connection, caller: Caller, course: Course, who: str) -> tuple[int, str]:
    """The user's id, and the name for the roster."""
    if rows := rows_of(db.execute(PEOPLE.where(people.c.course_id == course.id)).all(), who):
        return rows[0].account_id, rows[0].name
    for user in access.all_users(db, caller):
        if user.key == lookup.key_of(who):
            if not is_one_person(db, user):
                raise RefusedError(f"{user.name} is not one person. Add each person by name, with --email or --id.")
            return user.id, user.name
    raise NotFoundError(f"There is no user {quoted(who)}. To add a new person, give their --email or --id too.")
