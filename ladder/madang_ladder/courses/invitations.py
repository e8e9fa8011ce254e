"""Links by which people join a course, or the site itself, without being on a roster."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from madang.errors import UsageError
from madang_ladder.courses.catalogue import one_line
from madang_ladder.courses.enrolment import Enrolment, course_to_fill
from madang_ladder.courses.members import is_one_person
from madang_ladder.courses.owners import Owners
from madang_ladder.errors import DeniedError, NotFoundError, RefusedError
from madang_ladder.people import accounts, identities
from madang_ladder.people.identities import Identity, NotOnRosterError
from madang_ladder.people.roster import Person
from madang_ladder.schedule import parse_time
from madang_ladder.site import Caller, Site
from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Course
from madang_ladder.store.packing import hash_secret
from madang_ladder.store.schema import invitations, people, users

DEFAULT_USES = 1000
MAX_USES = 10_000
MAX_INVITATIONS = 1000
"""The limit for each course, and for the site itself. Closed invitations count too."""
MAX_FULL_NAME = 100

_CLOSED = {"withdrawn": "has been withdrawn", "used up": "is used up", "expired": "has expired"}


@dataclass(frozen=True)
class Invitation:
    id: int
    course: Course | None
    created_at: float
    expires_at: float | None
    uses: int
    max_uses: int
    state: str
    """open, expired, used up or withdrawn."""


def create_invitation(
    site: Site, caller: Caller, course_name: str = "", until: str = "", uses: int = 0
) -> tuple[Invitation, str]:
    """The invitation and its link, of which only the hash is stored. `until` is a time as typed."""
    secret, until = secrets.token_urlsafe(24), until.strip()
    with site.database.write() as db:
        course = course_to_fill(db, caller, course_name, "invite people")
        if not site.web:
            raise RefusedError("This server has no web site.")
        if not 0 <= uses <= MAX_USES:
            raise UsageError(f"An invitation is for 1 to {MAX_USES:,} people, not {uses:,}.")
        expires_at = None
        if until.lower() not in ("", "none"):
            expires_at = parse_time(until, course.timezone if course else "UTC").timestamp()
            if expires_at <= site.now():
                raise UsageError(f"{until} has passed. Give a later time, or none.")
        if len(_all(site, db, course)) >= MAX_INVITATIONS:
            raise RefusedError(f"There are {MAX_INVITATIONS:,} invitations here already, which is the limit.")
        row = {"digest": hash_secret(secret), "course_id": course.id if course else None, "created_at": site.now()}
        number = insert_row(db, insert(invitations).values(**row, expires_at=expires_at, max_uses=uses or DEFAULT_USES))
        site.log(db, caller, "invite create", f"invitation {number}, for up to {uses or DEFAULT_USES}", course)
        return _open(site, db, secret), f"{site.web}/join?link={secret}"


def list_invitations(site: Site, caller: Caller, course_name: str = "") -> list[Invitation]:
    """The newest comes first."""
    with site.database.read() as db:
        return _all(site, db, course_to_fill(db, caller, course_name, "invite people"))


def withdraw_invitation(site: Site, caller: Caller, course_name: str, invitation_id: int) -> None:
    """Makes the link stop working. People who have joined by it stay."""
    with site.database.write() as db:
        course = course_to_fill(db, caller, course_name, "invite people")
        if invitation_id not in {one.id for one in _all(site, db, course)}:
            where, flag = (course.name, f" --course {course.name}") if course else ("The site itself", "")
            raise NotFoundError(f"{where} has no invitation {invitation_id}. See: madang invite list{flag}")
        db.execute(update(invitations).filter_by(id=invitation_id).values(withdrawn=True))
        site.log(db, caller, "invite withdraw", f"invitation {invitation_id}", course)


def find_invitation(site: Site, secret: str) -> Invitation:
    """Finds an invitation, and refuses it unless it is open."""
    with site.database.read() as db:
        return _open(site, db, secret)


def join_by_name(site: Site, secret: str, name: str) -> str:
    """Makes a new user, whoever else has that name. Returns their token."""
    if not (name := one_line("A name", name, MAX_FULL_NAME)):
        raise UsageError("The name is empty. Type the name that you want to play under.")
    with site.change() as db:
        invitation = _open(site, db, secret)
        user_id = Owners(site, db, invitation.course).new_user(name)
        _admit(site, db, invitation, user_id, Person(name))
        return accounts.new_token(site, db, user_id)


def join_as_user(site: Site, caller: Caller, secret: str) -> Invitation:
    caller.require("author")
    with site.change() as db:
        invitation = _open(site, db, secret)
        _admit_user(site, db, invitation, caller.user_id)
    return invitation


def join_by_identity(site: Site, secret: str, identity: Identity) -> Caller:
    with site.change() as db:
        invitation = _open(site, db, secret)
        try:
            _admit_user(site, db, invitation, user_id := identities.find_user(site, db, identity))
        except NotOnRosterError:
            # Never the email: a user's name is public.
            name = " ".join("".join(filter(str.isprintable, identity.name)).split())[:MAX_FULL_NAME] or "Player"
            user_id = Owners(site, db, invitation.course).new_user(name)
            identities.bind(site, db, identity, user_id)
            login = next(iter(identity.logins), "")
            _admit(site, db, invitation, user_id, Person(name, identity.email, identity.roster_id, login=login))
        return accounts.caller_by_id(db, user_id)


def _admit_user(site: Site, db: Connection, invitation: Invitation, user_id: int) -> None:
    """Somebody who is in already keeps their place, and uses nothing up."""
    if not (course := invitation.course):
        return
    row = db.execute(select(people).filter_by(course_id=course.id, account_id=user_id)).first()
    if row and row.dropped:
        raise DeniedError(f"You were taken out of {course.name}. Only its organiser can add you again.")
    if not row:
        user = db.execute(select(users).filter_by(id=user_id)).one()
        if not is_one_person(db, user):
            raise RefusedError(f"{user.name} is not one person. Sign out, and join under your own name.")
        _admit(site, db, invitation, user_id, Person(user.name, user.email))


def _admit(site: Site, db: Connection, invitation: Invitation, user_id: int, person: Person) -> None:
    """Write transactions take turns, so no two people get an invitation's last place."""
    db.execute(update(invitations).filter_by(id=invitation.id).values(uses=invitations.c.uses + 1))
    if course := invitation.course:
        Enrolment(site, db, course, course.name, tokens=False).add_user(user_id, person)
    site.log(db, accounts.caller_by_id(db, user_id), "join", f"by invitation {invitation.id}", course)


def _all(site: Site, db: Connection, course: Course | None) -> list[Invitation]:
    query = select(invitations).filter_by(course_id=course.id if course else None).order_by(invitations.c.id.desc())
    return [_invitation(site, row, course) for row in db.execute(query)]


def _open(site: Site, db: Connection, secret: str) -> Invitation:
    if not (row := db.execute(select(invitations).filter_by(digest=hash_secret(secret))).first()):
        raise NotFoundError("There is no such invitation. Check that you have the whole link.")
    invitation = _invitation(site, row, lookup.course_by_id(db, row.course_id) if row.course_id else None)
    if invitation.state in _CLOSED:
        raise RefusedError(
            f"This invitation {_CLOSED[invitation.state]}. If you have joined already, sign in. "
            "If not, ask the organiser for a new link."
        )
    return invitation


def _invitation(site: Site, row: Row[Any], course: Course | None) -> Invitation:
    if row.withdrawn:
        state = "withdrawn"
    elif row.uses >= row.max_uses:
        state = "used up"
    else:
        state = "expired" if row.expires_at is not None and row.expires_at <= site.now() else "open"
    return Invitation(row.id, course, row.created_at, row.expires_at, row.uses, row.max_uses, state)
