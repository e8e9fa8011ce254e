"""Brings a roster's people into a course, or onto the site's own roster: all of them or none."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from madang.errors import quoted
from madang_ladder.courses.matching import KnownUsers, place, recognise
from madang_ladder.courses.owners import Owners, move
from madang_ladder.errors import DeniedError, RefusedError
from madang_ladder.names import name_key, owner_name
from madang_ladder.people import accounts
from madang_ladder.people.roster import Person, read_roster
from madang_ladder.site import Caller, Site, access
from madang_ladder.site.caller import COURSE_ROLES
from madang_ladder.store.lookup import Course
from madang_ladder.store.schema import people, users

_SIGN_IN_COLUMNS = ("email", "roster_id", "login")
_TITLES = {"name": "name", "email": "email", "roster_id": "id", "login": "login", "team": "team"}


@dataclass(frozen=True)
class Enrolled:
    """`ImportRosterResponse.Person` in ladder.proto says what the fields mean."""

    name: str
    email: str
    id: str
    team: str
    owner: str
    token: str
    added: bool
    moved_from: str
    user: str
    shared: bool
    changes: list[str]


class _DryRunError(Exception):
    """Rolls the transaction back."""


def import_roster(
    site: Site,
    caller: Caller,
    file: bytes,
    filename: str,
    course_name: str = "",
    rotate: bool = False,
    dry_run: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str = "",
) -> list[Enrolled]:
    """The site's own roster holds only students, so there the file's staff are left out."""
    with site.database.read() as db:
        course_to_fill(db, caller, course_name)  # Checked first, to spare the work of reading the file.
    filename = "".join(filter(str.isprintable, filename[:200])) or "roster"
    roster = [one for one in read_roster(file, filename, columns, encoding) if course_name or one.role != "staff"]
    return enrol(site, caller, roster, filename, course_name, rotate, dry_run)


def enrol(
    site: Site,
    caller: Caller,
    roster: Sequence[Person],
    source: str,
    course_name: str = "",
    rotate: bool = False,
    dry_run: bool = False,
) -> list[Enrolled]:
    """What happened to each person, in the roster's order. `source` names the roster in messages.

    A dry run does all the same work and then takes it back, so its plan and its refusals are those of a real import.
    """
    with suppress(_DryRunError), site.change() as db:
        course = course_to_fill(db, caller, course_name)
        enrolled = Enrolment(site, db, course, source, rotate).add_all(roster)
        added, tokens = sum(one.added for one in enrolled), len({one.token for one in enrolled} - {""})
        site.log(db, caller, "roster import", f"{source}: {added} new of {len(roster)}, {tokens} tokens", course)
        if dry_run:
            raise _DryRunError
    return [replace(one, token="") for one in enrolled] if dry_run else enrolled


def course_to_fill(db: Connection, caller: Caller, course_name: str, how: str = "import a roster") -> Course | None:
    """The course into which the caller may bring people. With no name, it is the site itself."""
    if course_name:
        return access.find_course(db, caller, course_name, "admin")
    if caller.has_somewhere("admin") and not caller.has("admin"):
        raise DeniedError(f"You may {how} only into your course. Name it with --course.")
    caller.require("admin")
    return None


class Enrolment:
    """One import, within a `Site.change` transaction. It checks no powers."""

    def __init__(
        self, site: Site, db: Connection, course: Course | None, source: str, rotate: bool = False, tokens: bool = True
    ) -> None:
        """Without `tokens`, new users get none: they have another way to sign in."""
        self._site, self._db, self._course, self._source = site, db, course, source
        self._rotate, self._gives_tokens = rotate, tokens
        self._course_id = course.id if course else None
        self._stored = db.execute(select(people).filter_by(course_id=self._course_id).order_by(people.c.id)).all()
        self._by_account = {row.account_id: row for row in self._stored}
        self._owners, self._known = Owners(site, db, course), KnownUsers(db)
        self._tokens: dict[int, str] = {}
        self._claimed: dict[int, Person] = {}
        """By user, the person of this roster who has it."""
        self._spare: dict[str, int] = {}
        self._bound = accounts.bound_users(db)
        if course:
            self._ours = accounts.only_in(db, course)
        else:
            in_courses = set(db.scalars(select(people.c.account_id).where(people.c.course_id.is_not(None))))
            self._ours = self._owners.names.keys() - in_courses
            # A student on the roster takes over the user of the same name that `user add` made. Staff never do, because
            # their token has more rights.
            free = self._ours - self._bound - {row.user_id for row in self._stored}
            plain = db.execute(select(users).filter_by(role="author", course_id=None))
            self._spare = {user.key: user.id for user in plain if user.id in free}

    def add_all(self, roster: Sequence[Person]) -> list[Enrolled]:
        olds = recognise(roster, self._stored, self._source)
        roster = [self._named(person, old) for person, old in zip(roster, olds, strict=True)]
        self._claimed = {old.account_id: person for person, old in zip(roster, olds, strict=True) if old}
        enrolled = [self.add(person, old) for person, old in zip(roster, olds, strict=True)]
        self._check_team_sizes(roster)
        return enrolled

    def add_user(self, user_id: int, person: Person) -> Enrolled:
        """Puts a user that exists into the course, or brings their row up to date."""
        enrolled = self.add(person, self._by_account.get(user_id), user_id)
        self._check_team_sizes([person])
        return enrolled

    def add(self, person: Person, old: Row[Any] | None, account: int | None = None) -> Enrolled:
        course, names = self._course, self._owners.names
        if course:
            account = account or (old.account_id if old else self._account(person))
            old = old or self._by_account.get(account)
        row = _merged(person, old)
        if course and account:
            owner = self._owners.find_team(row["team"]) if row["team"] else account
            owner = owner or self._owners.new_team(row["team"])
            row["team"], user = self._owners.labels.get(owner, ""), account
        else:
            user = owner = self._site_owner(person.name, row["team"], old)
            account, row["role"] = None if row["team"] else owner, "author"
        changes = _differences(old, row) if old else ["role: staff"] * bool(person.line and row["role"] == "staff")
        row |= {"user_id": owner, "account_id": account, "course_id": self._course_id, "dropped": False}
        if old:
            self._db.execute(update(people).filter_by(id=old.id).values(row))
        else:
            self._db.execute(insert(people).values(row))
        if course and old and old.user_id != owner:
            changes += [f"withdraws {bot}" for bot in move(self._site, self._db, course, old, owner, row["team"])]
        if user in self._ours and user not in self._bound:
            changes += self._update_sign_in(user, row if account else {})
        return Enrolled(
            name=person.name,
            email=row["email"],
            id=row["roster_id"],
            team=row["team"],
            owner=names[owner],
            token=self._tokens.get(user, ""),
            added=old is None or old.dropped,
            moved_from=names[old.user_id] if old and old.user_id != owner else "",
            user=names[user],
            shared=user not in self._ours,
            changes=changes,
        )

    def _named(self, person: Person, old: Row[Any] | None) -> Person:
        if not (name := person.name or (old.name if old else person.stand_in)):
            key = quoted(person.email or person.id or person.login)
            raise RefusedError(
                f"{place(self._source, person)}: nobody on the roster has {key}, "
                "and the file has no names. Fix it, or import that person first."
            )
        return replace(person, name=name)

    def _account(self, person: Person) -> int:
        """The user of somebody who is not on the course's roster by their id, email or name."""
        account = self._known.find(person) or self._new_user(person.name)
        if (other := self._claimed.setdefault(account, person)) is not person:
            raise RefusedError(
                f"{place(self._source, person)}: {person.name} is the same user as {other.name} on line {other.line}. "
                "Fix the id or the email of one of them."
            )
        return account

    def _site_owner(self, name: str, team: str, old: Row[Any] | None) -> int:
        """Outside courses, a team is one user with one token."""
        if owner := self._owners.find_team(team) if team else old and old.user_id:
            return int(owner)
        owner = self._spare.pop(name_key(owner_name(team or name)), None) or self._new_user(team or name)
        if team:
            self._owners.note_team(team, owner)
        return owner

    def _new_user(self, name: str) -> int:
        user_id = self._owners.new_user(name)
        self._ours.add(user_id)
        if self._gives_tokens:
            self._tokens[user_id] = accounts.new_token(self._site, self._db, user_id)
        return user_id

    def _update_sign_in(self, user_id: int, row: dict[str, Any]) -> list[str]:
        """Only for a user who is on this roster and nowhere else."""
        changes = []
        if self._rotate and user_id not in self._tokens:
            self._tokens[user_id] = accounts.new_token(self._site, self._db, user_id, rotate=True)
            changes.append("new token")
        values = {column: row[column] for column in _SIGN_IN_COLUMNS if row.get(column)}
        if "email" in values and self._known.by_email.setdefault(name_key(values["email"]), user_id) != user_id:
            changes.append(f"cannot sign in by {values.pop('email')}, which is another user's")
        if values:
            self._db.execute(update(users).filter_by(id=user_id).values(values))
        return changes

    def _check_team_sizes(self, roster: Sequence[Person]) -> None:
        if not self._course or not (limit := self._course.team_size):
            return
        teams = self._db.scalars(select(people.c.team).filter_by(course_id=self._course_id, dropped=False))
        sizes = Counter(map(name_key, teams))
        for person in reversed(roster):
            if person.team and (size := sizes[name_key(person.team)]) > limit:
                raise RefusedError(
                    f"{place(self._source, person)}: the team {quoted(person.team)} would have {size} people, and the "
                    f"limit is {limit}. Fix the team, or run: madang course edit {self._course.name} --team-size {size}"
                )


def _merged(person: Person, old: Row[Any] | None) -> dict[str, Any]:
    """A row of `people`. A column that the file lacks, or leaves empty, erases nothing."""
    new = {"name": person.name, "email": person.email, "roster_id": person.id, "login": person.login}
    row = {name: value or (getattr(old, name) if old else "") for name, value in new.items()}
    kept = old if old and not old.dropped else None
    columns = (json.loads(old.platform_columns) if old else {}) | dict(person.platform_columns)
    # An organiser is in a platform's file as an instructor, and must not lose their own course by importing it.
    role = "" if person.line and kept and kept.role == "admin" else person.role
    return row | {
        "team": person.team or (kept.team if kept else ""),
        "role": role or (kept.role if kept else "author"),
        "platform_columns": json.dumps(columns, ensure_ascii=False),
    }


def _differences(old: Row[Any], row: dict[str, Any]) -> list[str]:
    changes = [
        f"{title}: {getattr(old, column) or 'none'} to {row[column] or 'none'}"
        for column, title in _TITLES.items()
        if getattr(old, column) != row[column]
    ]
    if old.role != row["role"]:
        changes.append(f"role: {COURSE_ROLES[old.role]} to {COURSE_ROLES[row['role']]}")
    return changes
