"""Finds what a caller names. What they may not see is not found, and no refusal suggests its name.

A function that serves a request finds its course, ladder, match or bot here, and not in `store.lookup`.
"""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from madang.errors import UsageError
from madang_ladder.errors import DeniedError, not_found
from madang_ladder.names import name_key, owner_name
from madang_ladder.site.caller import Caller, Owner
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Course, Ladder
from madang_ladder.store.schema import bots, entries, ladders, matches, people, seasons, users, versions


def all_courses(db: Connection, caller: Caller) -> list[Course]:
    return [course for course in lookup.all_courses(db) if caller.sees(course)]


def find_course(db: Connection, caller: Caller, name: str, role: str = "") -> Course:
    """With `role`, the caller must have that role in it."""
    if role:
        caller.require_somewhere(role)
    seen = {name_key(course.name): course for course in all_courses(db, caller)}
    if not (course := seen.get(lookup.key_of(name))):
        raise not_found("course", name, (one.name for one in seen.values()))
    if role:
        caller.require(role, course)
    return course


def all_ladders(db: Connection, caller: Caller, role: str = "") -> list[Ladder]:
    """The ladders that the caller sees. With `role`, only those in which the caller has that role."""
    every = lookup.all_ladders(db)
    return [one for one in every if (caller.has(role, one.course) if role else caller.sees(one.course))]


def find_ladder(db: Connection, caller: Caller, name: str, role: str = "") -> Ladder:
    """With `role`, the caller must have that role in its course, or on the site if it has none."""
    if role:
        caller.require_somewhere(role)
    ladder = lookup.ladder_named(db, name)
    if not ladder or not caller.sees(ladder.course):
        raise not_found("ladder", name, (one.name for one in all_ladders(db, caller)))
    if role:
        caller.require(role, ladder.course)
    return ladder


def ladders_to_enter(db: Connection, caller: Caller, names: Iterable[str]) -> tuple[Owner, list[Ladder]]:
    """The ladders, each once, and the one owner for whom the caller enters a bot in all of them."""
    found = list({ladder.id: ladder for ladder in (find_ladder(db, caller, name, "author") for name in names)}.values())
    owner = caller.owner_in(found[0].course)
    for ladder in found:
        if ladder.course and not caller.may_enter(ladder.course):
            raise DeniedError(
                f"{ladder.name} is for the people of the course {ladder.course.name}. Ask its organiser to add you."
            )
        if (other := caller.owner_in(ladder.course)) != owner:
            raise UsageError(
                f"You play as {owner.name} in {found[0].name}, and as {other.name} in {ladder.name}. "
                "Enter one of them at a time."
            )
    return owner, found


def find_match(db: Connection, caller: Caller, match_id: str) -> tuple[Row[Any], Ladder] | None:
    """A row of `matches`, and its ladder."""
    query = select(matches, seasons.c.ladder_id).join(seasons).where(matches.c.id == lookup.key_of(match_id))
    if not (match := db.execute(query).first()):
        return None
    ladder = lookup.ladder_by_id(db, match.ladder_id)
    return (match, ladder) if caller.sees(ladder.course) else None


def find_bot(db: Connection, caller: Caller, full_name: str) -> int:
    """The id of `owner/name`. A bot that is only in hidden ladders is hidden too, except from its owner."""
    seen = all_ladders(db, caller)
    if bot := lookup.bot_named(db, full_name):
        its = ladders_of(db, versions.c.bot_id == bot.id)
        if not its or bot.owner_id in caller.owners or any(ladder.name in its for ladder in seen):
            return int(bot.id)
    entered = select(users.c.name, bots.c.name).select_from(users.join(bots).join(entries)).distinct()
    names = db.execute(entered.where(entries.c.ladder_id.in_([ladder.id for ladder in seen])))
    raise not_found("bot", full_name, map("/".join, names))


def ladders_of(db: Connection, which: ColumnElement[bool]) -> set[str]:
    """The names of the ladders to which those versions were submitted, or in which they are entered."""
    submitted = db.scalars(select(versions.c.ladders).where(which).distinct())
    entered = db.scalars(select(ladders.c.name).select_from(ladders.join(entries).join(versions)).where(which))
    return {name for names in submitted.all() for name in json.loads(names or "[]")} | set(entered)


def all_users(db: Connection, caller: Caller) -> list[Row[Any]]:
    """Rows of `users`, without the people and teams that are only in hidden courses."""
    seen = {course.id for course in all_courses(db, caller)}
    enrolled = set(db.scalars(select(people.c.account_id).where(people.c.course_id.in_(seen))))
    every = db.execute(select(users).order_by(users.c.key))
    return [user for user in every if user.course_id is None or user.course_id in seen or user.id in enrolled]


def find_owner(db: Connection, caller: Caller, course: Course | None, name: str) -> Owner:
    """Finds an owner for staff.

    In a course, a team's label or the user name of one of its members finds the team too.
    """
    if not course:
        owners = {user.name: Owner(user.id, user.name) for user in all_users(db, caller)}
    else:
        account = users.alias()
        query = select(users.c.id, users.c.name, users.c.team, account.c.name).select_from(
            people.join(users, users.c.id == people.c.user_id).join(account, account.c.id == people.c.account_id)
        )
        rows = db.execute(query.where(people.c.course_id == course.id, ~people.c.dropped)).all()
        # A label comes first: another course may have taken the owner's name that it looks like.
        owners = {owner_name(team): Owner(key, owner) for key, owner, team, _ in rows if team}
        owners |= {text: Owner(key, owner) for key, owner, _, person in rows for text in (owner, person)}
    by_key = {name_key(text): owner for text, owner in reversed(owners.items())}
    if found := by_key.get(lookup.key_of(name)) or (course and by_key.get(name_key(owner_name(name[:200])))):
        return found
    raise not_found("user", name, owners)
