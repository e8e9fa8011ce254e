"""Bots, and their entry into ladders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from madang.errors import UsageError, unknown
from madang_ladder.contests.deadlines import closes_at
from madang_ladder.dispatch.entrants import Entrants
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.names import HOUSE, check_name, name_key
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Entry, Ladder, Season, Version
from madang_ladder.store.schema import bots, entries, people, users, versions

MAX_BOTS = 200
"""The limit for one owner, over all ladders."""
MAX_LADDERS_AT_ONCE = 32

_FRESH = {"forfeits_in_a_row": 0, "benched_until": None, "bench_reason": ""}


@dataclass(frozen=True)
class EntryStatus:
    ladder: str
    version: Version
    status: str
    reason: str
    """Shown only to the bot's owner and to staff, because it may quote the bot's log."""
    chosen: bool


def admit(site: Site, caller: Caller, bot_name: str, ladder_names: Sequence[str]) -> tuple[str, list[str]]:
    """Enters a bot that connects in all of those ladders or none. Returns its full name and theirs."""
    caller.require("author")
    name = check_name("bot", bot_name)
    if not 1 <= len(ladder_names) <= MAX_LADDERS_AT_ONCE:
        raise UsageError(f"Name 1 to {MAX_LADDERS_AT_ONCE} ladders to play in, not {len(ladder_names)}.")
    with site.database.write() as db:
        owner, found = access.ladders_to_enter(db, caller, ladder_names)
        version = unnumbered_version(site, db, ensure_bot(site, db, owner.id, name), "connected")
        for ladder in found:
            entry = entry_of(db, ladder, version)
            if entry and not entry.withdrawn and entry.version.kind != "connected":
                how = "an uploaded bot" if entry.version.kind == "hosted" else "played by the server"
                raise RefusedError(f"In {ladder.name}, {version.bot} is {how}. Connect under another name.")
            check_entry(db, ladder, version, site.now())
            if not entry or entry.withdrawn:
                enter(site, db, ladder, version)
            elif entry.benched_until is not None:
                _update(db, ladder, version, benched_until=None)
            else:
                continue
            site.dispatcher.wake(changed=True)
    return version.bot, [ladder.name for ladder in found]


def bots_of(db: Connection, owner_id: int) -> Sequence[Row[Any]]:
    return db.execute(select(bots).where(bots.c.owner_id == owner_id).order_by(bots.c.key)).all()


def ensure_bot(site: Site, db: Connection, owner_id: int, name: str) -> int:
    """The id of the owner's bot of that checked name, which is made if it is new."""
    owned = {bot.key: int(bot.id) for bot in bots_of(db, owner_id)}
    if bot_id := owned.get(name_key(name)):
        return bot_id
    if len(owned) >= MAX_BOTS:
        raise RefusedError(f"An owner has at most {MAX_BOTS} bots. Use the name of one of yours: madang entry list")
    statement = insert(bots).values(owner_id=owner_id, name=name, key=name_key(name), created_at=site.now())
    return insert_row(db, statement)


def unnumbered_version(site: Site, db: Connection, bot_id: int, kind: str) -> Version:
    """A bot's one `connected` version, or its `house` version with no source."""
    version_id = db.scalar(select(versions.c.id).filter_by(bot_id=bot_id, kind=kind, number=0))
    if version_id is None:
        statement = insert(versions).values(bot_id=bot_id, kind=kind, created_at=site.now())
        version_id = insert_row(db, statement)
    return lookup.versions_by_id(db, [version_id])[version_id]


def entry_of(db: Connection, ladder: Ladder, version: Version) -> Entry | None:
    """The entry of that version's bot, whichever version plays in it."""
    owned = lookup.entries_of(db, ladder.id, version.owner_id)
    return next((entry for entry in owned if entry.version.bot_id == version.bot_id), None)


def check_owner(db: Connection, ladder: Ladder, version: Version) -> None:
    """A course's ladder takes the bots of those who play in that course now. Its teams play nowhere else."""
    owner = db.execute(select(users).where(users.c.id == version.owner_id)).one()
    if not ladder.course:
        if owner.team:
            raise RefusedError(f"{owner.name} is a course's team, and plays only in that course's ladders.")
    elif owner.role != "admin" and owner.key != HOUSE:
        playing = select(people.c.id).filter_by(course_id=ladder.course.id, user_id=owner.id, dropped=False)
        if not db.execute(playing).first():
            raise RefusedError(
                f"{owner.name} does not play in the course {ladder.course.name}. "
                f"If you have a team there, submit or connect the bot again to enter it as the team's."
            )


def check_entry(db: Connection, ladder: Ladder, version: Version, at: float) -> None:
    """Raises `RefusedError` unless the ladder takes that version, had it arrived at the time `at`."""
    check_owner(db, ladder, version)
    season, settings = lookup.find_season(db, ladder.id), ladder.settings
    if (reason := lookup.disqualified(db, season).get(version.bot_id)) is not None:
        raise RefusedError(f"{version.bot} is disqualified from this season of {ladder.name}. {reason}".strip())
    owned = [entry.version for entry in lookup.entries_of(db, ladder.id, version.owner_id) if not entry.withdrawn]
    if refusal := settings.why_not_admitted(version.kind):
        cure = "madang submit" if version.kind == "connected" else "madang connect"
        raise RefusedError(f"{ladder.name} {refusal} Enter with: {cure}")
    if version in owned:
        return
    if season.final or season.closed_at is not None:
        state = "has ended" if season.closed_at is not None else "is in its final"
        raise RefusedError(f"Season {season.name} of {ladder.name} {state}, and takes no new bots or versions.")
    if (deadline := closes_at(db, season, version.owner_id)) is not None and at > deadline:
        raise RefusedError(f"{_has_passed(ladder, season, deadline)}. Ask the organiser for an extension.")
    others = [other.name for other in owned if other.bot_id != version.bot_id]
    if len(others) >= settings.bots_per_owner and version.owner != HOUSE:
        raise RefusedError(
            f"{ladder.name} takes {settings.bots_per_owner} of each owner's bots, and you have {', '.join(others)}. "
            f"Use that name, or make room: madang entry withdraw {others[0]} --ladder {ladder.name}"
        )


def enter(site: Site, db: Connection, ladder: Ladder, version: Version) -> None:
    """Makes this the version with which its bot plays in the ladder. The caller has checked that it may."""
    if entry_of(db, ladder, version):
        _update(db, ladder, version, version_id=version.id, withdrawn=False, **_FRESH)
    else:
        row = {"ladder_id": ladder.id, "bot_id": version.bot_id, "version_id": version.id, "entered_at": site.now()}
        db.execute(insert(entries).values(row))


def withdraw(db: Connection, ladder: Ladder, version: Version) -> None:
    _update(db, ladder, version, withdrawn=True)


def list_entries(site: Site, caller: Caller, ladder_name: str = "") -> list[EntryStatus]:
    """The caller's own entries. Staff get everyone's."""
    caller.require("author")
    found = []
    with site.database.read() as db:
        for ladder in [access.find_ladder(db, caller, ladder_name)] if ladder_name else access.all_ladders(db, caller):
            whose = None if caller.has("staff", ladder.course) else caller.owner_in(ladder.course).id
            if not (shown := lookup.entries_of(db, ladder.id, whose)):
                continue
            entrants = Entrants(db, ladder, lookup.find_season(db, ladder.id), site.dispatcher.availability)
            for entry in shown:
                status, reason = entrants.status(entry, site.now())
                found.append(EntryStatus(ladder.name, entry.version, status, reason, entry.chosen))
    return found


def own_entries(site: Site, caller: Caller) -> dict[str, list[EntryStatus]]:
    """By full name, each bot of the caller and of their teams, with its entries if it has any."""
    owners = caller.owners
    own = [entry for entry in list_entries(site, caller) if entry.version.owner_id in owners]
    with site.database.read() as db:
        every = {bot.id: f"{owner}/{bot.name}" for key, owner in owners.items() for bot in bots_of(db, key)}
    return {name: [one for one in own if one.version.bot_id == bot_id] for bot_id, name in every.items()}


def change_entry(site: Site, caller: Caller, ladder_name: str, bot: str, change: str) -> str:
    """`withdraw`, `choose` or `unbench`. Returns the bot's full name."""
    if change not in (changes := ("withdraw", "choose", "unbench")):
        raise unknown("change", change, changes)
    with site.change() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "staff" if change == "unbench" else "author")
        owner = caller.owner_in(ladder.course)
        bot_id = access.find_bot(db, caller, bot if "/" in bot or ":" in bot else f"{owner.name}/{bot}")
        entered = (entry for entry in lookup.entries_of(db, ladder.id) if not entry.withdrawn)
        if not (version := next((entry.version for entry in entered if entry.version.bot_id == bot_id), None)):
            raise NotFoundError(f"{bot} is not entered in {ladder.name}.")
        if version.owner_id != owner.id:
            caller.require("staff", ladder.course)
        if version.kind == "house":
            raise RefusedError(f"House bots are a setting: madang ladder edit {ladder.name} --house ...")
        if change == "unbench":
            _update(db, ladder, version, **_FRESH)
        else:
            _check_time_to_change(site, db, caller, ladder, version)
            for other in lookup.entries_of(db, ladder.id, version.owner_id) if change == "choose" else ():
                _update(db, ladder, other.version, chosen=False)
            _update(db, ladder, version, withdrawn=change == "withdraw", chosen=change == "choose")
        if caller.has("staff", ladder.course):
            site.log(db, caller, f"entry {change}", f"{version.bot} in {ladder.name}", ladder.course)
    return version.bot


def _check_time_to_change(site: Site, db: Connection, caller: Caller, ladder: Ladder, version: Version) -> None:
    season = lookup.find_season(db, ladder.id)
    if season.state(site.now()) == "final":
        raise RefusedError(f"The final of {ladder.name} has begun, so its entries are fixed.")
    deadline = closes_at(db, season, version.owner_id)
    is_staff = caller.has("staff", ladder.course)
    if season.closed_at is None and deadline is not None and site.now() > deadline and not is_staff:
        raise RefusedError(f"{_has_passed(ladder, season, deadline)}, so its entries are fixed.")


def _has_passed(ladder: Ladder, season: Season, time: float) -> str:
    if time == season.late_until:
        return f"The deadline of {ladder.name} has passed, and its late window closed at {ladder.show(time)}"
    return f"The deadline of {ladder.name} passed at {ladder.show(time)}"


def _update(db: Connection, ladder: Ladder, version: Version, **values: object) -> None:
    its = (entries.c.ladder_id == ladder.id) & (entries.c.bot_id == version.bot_id)
    db.execute(update(entries).where(its).values(**values))
