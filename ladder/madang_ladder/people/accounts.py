"""Users, their roles and their tokens. A token has 256 random bits, so a fast hash keeps it safe."""

import json
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from madang.errors import unknown
from madang.files import replacing
from madang_ladder.errors import DeniedError, RefusedError, TokenError, not_found
from madang_ladder.names import HOUSE, check_name, name_key
from madang_ladder.site import Caller, Site, access
from madang_ladder.site.caller import ROLES, Membership, Owner
from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Course
from madang_ladder.store.packing import hash_secret
from madang_ladder.store.schema import bots, browser_sessions, identities, people, tokens, users, versions

ADMIN = "admin"
MAX_USERS = 100_000
MAX_TOKENS = 20

_VALID = tokens.c.revoked_at.is_(None)
_CALLER = select(users.c.id, users.c.name, users.c.role, tokens.c.id).join(tokens).where(_VALID)
_MEMBERSHIPS = (
    select(people.c.course_id, people.c.role, users.c.id, users.c.name)
    .join(users, users.c.id == people.c.user_id)
    .where(people.c.account_id == bindparam("account"), people.c.course_id.is_not(None), ~people.c.dropped)
)


@dataclass(frozen=True)
class User:
    name: str
    role: str
    tokens: int
    people: list[str]


def authenticate(site: Site, token: str) -> Caller:
    """No token gives the anonymous caller, unless the site is private."""
    if not token:
        if site.settings.private:
            Caller().require("author")
        return Caller()
    with site.database.read() as db:
        if row := db.execute(_CALLER.where(tokens.c.hash == hash_secret(token))).first():
            return caller_for(db, *row)
    raise TokenError("The token is wrong or has been revoked. Check it, or ask the organiser for a new one.")


def caller_for(db: Connection, user_id: int, name: str, role: str, token_id: str = "") -> Caller:
    """A user who has proved who they are, with their courses as they stand now."""
    rows = db.execute(_MEMBERSHIPS, {"account": user_id})
    joined = {course_id: Membership(held, Owner(*owner)) for course_id, held, *owner in rows}
    return Caller(user_id, name, role, token_id, joined)


def caller_by_id(db: Connection, user_id: int) -> Caller:
    return caller_for(db, *db.execute(select(users.c.id, users.c.name, users.c.role).filter_by(id=user_id)).one())


def set_up(site: Site) -> tuple[Caller, str]:
    """Makes the users that every site has, and returns the admin with a valid token."""
    with site.database.write() as db:
        for name, role in (ADMIN, "admin"), (HOUSE, "author"):
            if not db.scalar(select(users.c.id).where(users.c.key == name)):
                create_user(site, db, name, role)
        token = site.settings.admin_token or ""
        if not db.execute(_CALLER.where(tokens.c.hash == hash_secret(token), users.c.key == ADMIN)).first():
            token = new_token(site, db, lookup.find_user(db, ADMIN).id)
    return authenticate(site, token), token


def add_user(site: Site, caller: Caller, name: str, role: str = "author") -> tuple[str, str]:
    """The name as it is stored, and the token."""
    caller.require("admin")
    name = check_name("user", name)
    with site.database.write() as db:
        if taken := db.scalar(select(users.c.name).where(users.c.key == name_key(name))):
            raise RefusedError(f"The user {taken} exists already. For a new token, run: madang user token {taken}")
        token = new_token(site, db, create_user(site, db, name, _checked(role)))
        site.log(db, caller, "user add", f"{name} as {role}")
    return name, token


def list_users(site: Site, caller: Caller) -> list[User]:
    caller.require("staff")
    with site.database.read() as db:
        counts = select(tokens.c.user_id, func.count()).where(_VALID).group_by(tokens.c.user_id)
        valid = {user_id: count for user_id, count in db.execute(counts)}  # noqa: C416
        rows, seen = access.all_users(db, caller), {None, *(course.id for course in access.all_courses(db, caller))}
        found = {row.id: User(row.name, row.role, valid.get(row.id, 0), []) for row in rows}
        for person in db.execute(select(people).where(~people.c.dropped).order_by(people.c.id)):
            for user_id in {person.user_id, person.account_id or person.user_id} if person.course_id in seen else ():
                if not (user_id == person.account_id and found[user_id].people):
                    found[user_id].people.append(person.name)
    return list(found.values())


def set_role(site: Site, caller: Caller, name: str, role: str) -> None:
    caller.require("admin")
    with site.database.write() as db:
        user = lookup.find_user(db, name)
        if user.key in (ADMIN, HOUSE) or user.team:
            raise RefusedError(f"The role of {user.name} is fixed.")
        db.execute(update(users).where(users.c.id == user.id).values(role=_checked(role)))
        site.log(db, caller, "user role", f"{user.name} from {user.role} to {role}")


def issue_token(site: Site, caller: Caller, name: str = "", rotate: bool = False, session: str = "") -> tuple[str, str]:
    """The user's name and a new token. `rotate` revokes their others, and ends their sessions except `session`."""
    own = not name or lookup.key_of(name) == name_key(caller.name)
    caller.require("author")
    with site.change() as db:
        user, course = (lookup.find_user(db, caller.name), None) if own else managed_user(db, caller, name)
        if user.team:
            raise RefusedError(f"{user.name} is a course's team. Each of its members has their own token.")
        if not own and not caller.has("admin") and user.id in bound_users(db):
            raise DeniedError(f"{user.name} signs in through the provider, and gets their own token with: madang login")
        kept = db.execute(select(browser_sessions).filter_by(user_id=user.id, digest=hash_secret(session))).first()
        token = new_token(site, db, user.id, rotate)
        if rotate and kept:
            db.execute(insert(browser_sessions).values(kept._asdict() | {"token_id": None}))
        if rotate and user.key == ADMIN:
            _save_admin_token(site, token)
        if caller.has("staff") or not own:
            site.log(db, caller, "user token", f"{user.name}{', revoking the others' if rotate else ''}", course)
    return user.name, token


def revoke_tokens(site: Site, caller: Caller, name: str) -> int:
    """From an admin, it also releases the user's account at the provider, so that the rosters decide again."""
    with site.change() as db:
        user, course = managed_user(db, caller, name)
        if user.id == caller.user_id:
            raise RefusedError(f"That would lock you out. Replace your token instead: madang user token {user.name}")
        site.log(db, caller, "user revoke", user.name, course)
        if caller.has("admin"):
            db.execute(delete(identities).filter_by(user_id=user.id))
        return revoke(site, db, user.id, keep=0)


def managed_user(db: Connection, caller: Caller, name: str) -> tuple[Row[Any], Course | None]:
    """A user whose sign-in the caller may change, and the course that made them.

    An admin may change anybody's. An organiser may change that of a person who is in their course and nowhere else.
    """
    caller.require_somewhere("admin")
    if caller.has("admin"):
        user = lookup.find_user(db, name)
        return user, lookup.course_by_id(db, user.course_id) if user.course_id else None
    organised = {course.id: course for course in lookup.all_courses(db) if caller.has("admin", course)}
    enrolled = select(people.c.account_id).where(people.c.course_id.in_(organised))
    theirs = {row.key: row for row in db.execute(select(users).where(users.c.id.in_(enrolled)))}
    if not (found := theirs.get(lookup.key_of(name))):
        raise not_found("user in your courses", name, (row.name for row in theirs.values()))
    if not (course := organised.get(found.course_id)) or found.id not in only_in(db, course):
        raise DeniedError(f"{found.name} is also outside your course, so only an admin of the site may do this.")
    return found, course


def only_in(db: Connection, course: Course) -> set[int]:
    """The users that the course made, and that have no role, no place on a roster and no bot anywhere else."""
    made = (users.c.course_id == course.id) & (users.c.role == "author")
    elsewhere = select(people.c.account_id).where(people.c.course_id.is_distinct_from(course.id))
    found = set(db.scalars(select(users.c.id).where(made))) - set(db.scalars(elsewhere))
    its_ladders = {ladder.name for ladder in lookup.all_ladders(db) if ladder.course and ladder.course.id == course.id}
    for owner_id in db.scalars(select(bots.c.owner_id).join(users).where(made).distinct()).all():
        theirs = versions.c.bot_id.in_(select(bots.c.id).where(bots.c.owner_id == owner_id))
        if access.ladders_of(db, theirs) - its_ladders:
            found.discard(owner_id)
    return found


def bound_users(db: Connection) -> set[int]:
    """The users who have signed in through an OpenID provider. Neither an organiser nor an import gets their tokens."""
    return set(db.scalars(select(identities.c.user_id)))


def create_user(site: Site, db: Connection, name: str, role: str = "author", **columns: object) -> int:
    statement = insert(users).values(name=name, key=name_key(name), role=role, created_at=site.now(), **columns)
    user_id = insert_row(db, statement)
    # On PostgreSQL, an import that was only tried out has used up ids too.
    if user_id > MAX_USERS and db.execute(select(func.count()).select_from(users)).scalar_one() > MAX_USERS:
        raise RefusedError(f"A site has at most {MAX_USERS:,} users.")
    return user_id


def new_token(site: Site, db: Connection, user_id: int, rotate: bool = False) -> str:
    revoke(site, db, user_id, keep=0 if rotate else MAX_TOKENS - 1)
    # The prefix lets secret scanners know it, and keeps a spreadsheet from reading it as a number.
    token = f"mdg_{secrets.token_hex(32)}"
    db.execute(
        insert(tokens).values(id=secrets.token_hex(8), user_id=user_id, hash=hash_secret(token), created_at=site.now())
    )
    return token


def revoke(site: Site, db: Connection, user_id: int, keep: int) -> int:
    """Revokes all but the user's `keep` newest tokens. Keeping none also signs out every browser of theirs."""
    if not keep:
        db.execute(delete(browser_sessions).where(browser_sessions.c.user_id == user_id))
    newest_first = select(tokens.c.id).where(tokens.c.user_id == user_id, _VALID).order_by(tokens.c.created_at.desc())
    if old := db.scalars(newest_first).all()[keep:]:
        db.execute(update(tokens).where(tokens.c.id.in_(old)).values(revoked_at=site.now()))
    return len(old)


def _save_admin_token(site: Site, token: str) -> None:
    """Commands on the server's machine read the admin's token from this file, so it must hold a valid one."""
    path = site.settings.data / "server.json"
    try:
        saved = json.loads(path.read_bytes())
        with replacing(path, private=True) as file:
            file.write(json.dumps(saved | {"admin_token": token}, indent=2).encode())
    except FileNotFoundError:
        pass
    except (OSError, ValueError) as error:
        raise RefusedError(f"The token is not renewed, since the server cannot update {path.name}: {error}") from None


def _checked(role: str) -> str:
    if role not in ROLES:
        raise unknown("role", role, ROLES)
    return role
