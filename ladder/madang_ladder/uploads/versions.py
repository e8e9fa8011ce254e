"""A bot's uploaded versions, as their owner sees and switches them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, literal, select, true, update

from madang.errors import UsageError
from madang_ladder.contests import deadlines, entries, trials
from madang_ladder.errors import DeniedError, NotFoundError, RefusedError, TokenError, not_found
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup, schema
from madang_ladder.store.lookup import Ladder, Version
from madang_ladder.store.schema import UNCHECKED, bots, ratings, users, versions
from madang_ladder.uploads.archives import archive_path

HOSTED = versions.c.kind == "hosted"


@dataclass(frozen=True)
class VersionStatus:
    version: Version
    status: str
    reason: str
    log: str
    """Empty in a list."""
    size: int
    created_at: float
    candidate: bool
    ladders: list[str]
    active_in: list[str]
    ahead: int
    uploaded_by: str = ""
    """The user who sent it. Empty if that is not known."""
    late_in: Sequence[str] = ()
    """Of the ladders that it was sent to or plays in, those whose newest season takes it as late."""

    @property
    def finished(self) -> bool:
        return self.status in ("passed", "failed")


class ReadableBot(NamedTuple):
    id: int
    readable: ColumnElement[bool] = true()
    """Which of its versions the caller may read."""


def readable_bot(db: Connection, caller: Caller, bot: str, ladder: Ladder | None = None) -> ReadableBot:
    """A bot whose files and logs the caller may see. Every use of a version passes through here.

    A name without an owner is one of the caller's or their teams'; with `ladder`, of whom they act for there.
    """
    caller.require("author")
    owner, slash, name = bot.partition("/")
    if not slash:
        return _own_bot(db, dict([caller.owner_in(ladder.course)]) if ladder else caller.owners, bot)
    if named := {key: text for key, text in caller.owners.items() if lookup.key_of(text) == lookup.key_of(owner)}:
        return _own_bot(db, named, name)
    if caller.has("admin"):
        return ReadableBot(access.find_bot(db, caller, bot))
    if found := lookup.bot_named(db, bot):
        # A student's bot may have versions for other courses too. A course's staff read only those for theirs.
        taught = {one.name for one in lookup.all_ladders(db) if caller.reads_work_in(one.course)}
        its = db.scalars(select(versions.c.id).where(versions.c.bot_id == found.id)).all() if taught else []
        if ids := [key for key in its if taught & access.ladders_of(db, versions.c.id == key)]:
            return ReadableBot(found.id, versions.c.id.in_(ids))
    raise DeniedError("Only a bot's owner, an admin or the staff of its course may do this.")


def _own_bot(db: Connection, owners: dict[int, str], name: str) -> ReadableBot:
    owned = [row for owner_id in owners for row in entries.bots_of(db, owner_id)]
    if not (found := [row for row in owned if row.key == lookup.key_of(name)]):
        raise not_found("bot of yours", name, dict.fromkeys(row.name for row in owned))
    if len(found) > 1:
        choices = " or ".join(f"{owners[row.owner_id]}/{row.name}" for row in found)
        raise UsageError(f"You have several bots of that name. Write {choices}.")
    return ReadableBot(found[0].id)


def as_seen(db: Connection, caller: Caller, found: list[VersionStatus]) -> list[VersionStatus]:
    """Without the names of the ladders that are hidden from the caller."""
    seen = {ladder.name for ladder in access.all_ladders(db, caller)}
    return [
        replace(
            one,
            ladders=[name for name in one.ladders if name in seen],
            active_in=[name for name in one.active_in if name in seen],
            late_in=[name for name in one.late_in if name in seen],
        )
        for one in found
    ]


def statuses(db: Connection, *wanted: ColumnElement[bool], with_log: bool = False) -> list[VersionStatus]:
    """Newest first."""
    columns = versions.c["id", "status", "reason", "size", "created_at", "activate", "ladders"]
    sender = select(users.c.name).where(users.c.id == versions.c.uploaded_by).scalar_subquery().label("sender")
    query = (
        select(*columns, sender, (versions.c.log if with_log else literal("")).label("log")).join(bots).where(*wanted)
    )
    rows = db.execute(query.order_by(versions.c.id.desc())).all()
    found = lookup.versions_by_id(db, (row.id for row in rows))
    playing = select(schema.entries.c.version_id, schema.ladders.c.name).join(schema.ladders)
    playing = playing.where(schema.entries.c.bot_id.in_({version.bot_id for version in found.values()}))
    active = db.execute(playing.where(~schema.entries.c.withdrawn).order_by(schema.ladders.c.key)).all()
    listed = [
        VersionStatus(
            version=found[row.id],
            status=row.status,
            reason=row.reason,
            log=row.log,
            size=row.size or 0,
            created_at=row.created_at,
            candidate=not row.activate,
            ladders=json.loads(row.ladders or "[]"),
            active_in=[name for version_id, name in active if version_id == row.id],
            ahead=_ahead(db, row.id) if row.status == "queued" else 0,
            uploaded_by=row.sender or "",
        )
        for row in rows
    ]
    return _with_lateness(db, listed)


def _with_lateness(db: Connection, listed: list[VersionStatus]) -> list[VersionStatus]:
    late: dict[int, list[str]] = {one.version.id: [] for one in listed}
    for name in sorted({name for one in listed for name in (*one.ladders, *one.active_in)}):
        if ladder := lookup.ladder_named(db, name):
            ids = [one.version.id for one in listed if name in (*one.ladders, *one.active_in)]
            for version_id in deadlines.late_seconds(db, ladder, lookup.find_season(db, ladder.id), ids):
                late[version_id].append(name)
    return [replace(one, late_in=late[one.version.id]) for one in listed]


def find_version(db: Connection, bot: ReadableBot, number: int, *also: ColumnElement[bool]) -> VersionStatus:
    """With the number 0, the newest that meets `also`."""
    its = (versions.c.bot_id == bot.id, bot.readable, HOSTED)
    numbers = list(db.scalars(select(versions.c.number).where(*its, *(() if number else also))))
    if not numbers:
        raise NotFoundError("The bot has no such upload yet. Upload one with: madang submit")
    if number and number not in numbers:
        raise NotFoundError(f"The bot has versions 1 to {max(numbers)}, not {number}. See: madang versions")
    return statuses(db, *its, versions.c.number == (number or max(numbers)), with_log=True)[0]


def list_versions(site: Site, caller: Caller, bot: str = "") -> list[VersionStatus]:
    caller.require("author")
    with site.database.read() as db:
        if not bot:
            return statuses(db, bots.c.owner_id.in_(caller.owners), HOSTED)
        found = readable_bot(db, caller, bot)
        return as_seen(db, caller, statuses(db, versions.c.bot_id == found.id, found.readable, HOSTED))


def readable_ids(site: Site, caller: Caller, bot: str) -> set[int]:
    """The versions of that bot whose files and logs the caller may read."""
    with site.database.read() as db, suppress(DeniedError, TokenError):
        found = readable_bot(db, caller, bot)
        its = (versions.c.bot_id == found.id, versions.c.kind != "house", found.readable)
        return set(db.scalars(select(versions.c.id).where(*its)))
    return set()


def playable_ids(site: Site, bot_id: int, ladder: Ladder) -> set[int]:
    """The bot's uploads that passed a check which counts in that ladder."""
    with site.database.read() as db:
        passed = versions.c.status == "passed", trials.checked_for(db, bot_id, ladder)
        return set(db.scalars(select(versions.c.id).where(*passed)))


def list_unchecked(site: Site, caller: Caller, limit: int) -> tuple[list[VersionStatus], int]:
    """The first uploads in the queue of checks, and the length of that queue."""
    caller.require_somewhere("staff")
    with site.database.read() as db:
        managed = {ladder.name for ladder in access.all_ladders(db, caller, "staff")}
        queue = db.execute(select(versions.c.id, versions.c.ladders).where(UNCHECKED).order_by(versions.c.id))
        ids = [row.id for row in queue if managed.intersection(json.loads(row.ladders or "[]"))]
        return statuses(db, versions.c.id.in_(ids[:limit]))[::-1], len(ids)


def get_version(site: Site, caller: Caller, bot: str, number: int = 0) -> VersionStatus:
    with site.database.read() as db:
        found = readable_bot(db, caller, bot)
        return as_seen(db, caller, [find_version(db, found, number)])[0]


def archive_of(site: Site, caller: Caller, bot: str, number: int = 0) -> Path:
    return archive_path(site.settings.data, get_version(site, caller, bot, number).version.archive or "")


def activate(site: Site, caller: Caller, bot: str, number: int = 0, ladders: Sequence[str] = ()) -> VersionStatus:
    """Makes a version active in all of the ladders or in none. The number 0 means the version before the active one."""
    with site.change() as db:
        named = [access.find_ladder(db, caller, name, "author") for name in ladders[: entries.MAX_LADDERS_AT_ONCE]]
        found = readable_bot(db, caller, bot, named[0] if named else None)
        chosen, usual = _chosen(db, found, number) if number else _before_the_active(db, found, named)
        version, bot_id = chosen.version, found.id
        if not (named := named or [ladder for ladder in access.all_ladders(db, caller) if ladder.name in usual]):
            raise UsageError("Say in which ladder it is to play, with --ladder.")
        for ladder in named:
            require_control(caller, ladder, version)
            make_active(site, db, ladder, version, site.now())
        # This is the owner's latest choice, so no upload that is still being checked may undo it.
        db.execute(update(versions).where(versions.c.bot_id == bot_id, UNCHECKED).values(activate=False))
        db.execute(update(versions).where(versions.c.id == chosen.version.id).values(activate=True))
        for course in {ladder.course for ladder in named} if version.owner_id not in caller.owners else ():
            site.log(db, caller, "version activate", f"{version.bot} v{version.number}", course)
        return as_seen(db, caller, [find_version(db, found, version.number)])[0]


def require_control(caller: Caller, ladder: Ladder, version: Version) -> None:
    """Reading a bot's files is not enough to make it play: that is for its owner, or for an admin of that ladder."""
    if version.owner_id not in caller.owners:
        caller.require("admin", ladder.course)


def make_active(site: Site, db: Connection, ladder: Ladder, version: Version, at: float) -> None:
    """Raises `RefusedError` unless the ladder would have taken the version at that time."""
    entries.check_entry(db, ladder, version, at)
    trials.require_checked_for(db, version, ladder)
    if (entry := entries.entry_of(db, ladder, version)) and entry.version.id < version.id:
        # A version that never played has no rating to hand down.
        before = entry.version.id if _has_played(db, entry.version) else entry.version.predecessor_id
        if not _has_played(db, version):
            db.execute(update(versions).where(versions.c.id == version.id).values(predecessor_id=before))
    entries.enter(site, db, ladder, version)


def require_passed(status: VersionStatus) -> None:
    if status.status != "passed":
        how = "failed its check" if status.finished else "has not been checked yet"
        raise RefusedError(f"Version {status.version.number} {how}. See: madang logs {status.version.name}")


def _chosen(db: Connection, bot: ReadableBot, number: int) -> tuple[VersionStatus, list[str]]:
    require_passed(chosen := find_version(db, bot, number))
    return chosen, chosen.ladders


def _before_the_active(db: Connection, bot: ReadableBot, named: Sequence[Ladder]) -> tuple[VersionStatus, list[str]]:
    good = statuses(db, versions.c.bot_id == bot.id, bot.readable, HOSTED, versions.c.status == "passed")
    names = {ladder.name for ladder in named}
    active = next((one for one in good if (names & set(one.active_in) if names else one.active_in)), None)
    if not active:
        raise RefusedError("No version of the bot is active. Choose one: madang activate BOT VERSION")
    for one in good:
        shared = [name for name in active.active_in if name in one.ladders and (name in names or not names)]
        if shared and one.version.number < active.version.number and not one.candidate:
            return one, shared
    raise RefusedError(f"Version {active.version.number} is active, and no earlier one was. See: madang versions")


def _has_played(db: Connection, version: Version) -> bool:
    return db.scalar(select(ratings.c.version_id).where(ratings.c.version_id == version.id).limit(1)) is not None


def _ahead(db: Connection, version_id: int) -> int:
    return db.execute(select(func.count()).where(UNCHECKED, versions.c.id < version_id)).scalar_one()
