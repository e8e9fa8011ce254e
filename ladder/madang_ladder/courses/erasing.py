"""Erases a person: their details, uploads and logs go, and their results stay under a name that says nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, select, tuple_, update

from madang_ladder.courses.renaming import Subject, find_subject, rename_owner, replace_in_texts
from madang_ladder.errors import RefusedError
from madang_ladder.people import accounts
from madang_ladder.site import Caller, Site
from madang_ladder.store import cups, lookup
from madang_ladder.store.lookup import Course
from madang_ladder.store.packing import unpack_lineup
from madang_ladder.store.schema import (
    UNCHECKED,
    bots,
    diaries,
    entries,
    identities,
    pending,
    people,
    ratings,
    seats,
    users,
    versions,
)
from madang_ladder.uploads.archives import archive_path

_MIN_DETAIL = 4
"""A shorter name or id is not looked for in free text, where an id of 12 would be taken for a count."""


@dataclass(frozen=True)
class Erased:
    """`ErasePersonResponse` in courses.proto says what the fields mean."""

    person: str
    owners: list[str]
    uploads: int


def erase_person(site: Site, caller: Caller, who: str, dry_run: bool = False) -> Erased:
    with site.change() as db:
        subject = find_subject(db, caller, who)
        if subject.user and subject.user.id == caller.user_id:
            raise RefusedError("That would lock you out. Ask another admin to erase you.")
        if subject.user:
            accounts.managed_user(db, caller, subject.user.name)
        owners = _owners(db, subject)
        theirs = db.execute(select(versions).join(bots).where(bots.c.owner_id.in_([one.id for one in owners]))).all()
        _check_no_final(site, db, {version.id for version in theirs})
        _check_no_cup(db, {version.id for version in theirs})
        archives = [version.archive for version in theirs if version.archive]
        erased = Erased(_describe(subject), [owner.name for owner in owners], len(archives))
        if dry_run:
            return erased
        within = None if caller.has("admin") else subject.course
        _delete_details(db, subject, within)
        _delete_work(db, theirs)
        names = [_erase_owner(site, db, owner.id, within) for owner in owners]
        site.log(db, caller, "user erase", ", ".join(names) or f"a member of {subject.rows[0].owner}", subject.course)
    # Files go only once no row points at them. The lock keeps out a new upload of the very same bytes.
    with site.database.write() as db:
        for digest in set(archives) - set(
            db.scalars(select(versions.c.archive).where(versions.c.archive.in_(archives)))
        ):
            archive_path(site.settings.data, digest).unlink(missing_ok=True)
    site.database.purge_deleted()
    return erased


def _describe(subject: Subject) -> str:
    known = [text for row in subject.rows[:1] for text in (row.name, row.email, row.roster_id) if text]
    return ", ".join(known) or (subject.user.name if subject.user else "")


def _owners(db: Connection, subject: Subject) -> Sequence[Row[Any]]:
    """The person's own user, and each team in which there is nobody else and no upload of anybody else's."""
    own, rows = subject.user.id if subject.user else 0, [row.id for row in subject.rows]
    uploads = select(bots.c.owner_id).join(versions)
    teams = {row.user_id for row in subject.rows} | set(db.scalars(uploads.where(versions.c.uploaded_by == own)))
    teams -= set(db.scalars(select(people.c.user_id).where(people.c.id.not_in(rows))))
    # Outside courses, a team's uploads are made with the team's own token.
    teams -= set(db.scalars(uploads.where(versions.c.uploaded_by != own, versions.c.uploaded_by != bots.c.owner_id)))
    return db.execute(select(users).where(users.c.id.in_({own, *teams})).order_by(users.c.id)).all()


def _check_no_final(site: Site, db: Connection, version_ids: set[int]) -> None:
    for ladder in lookup.all_ladders(db):
        season = lookup.find_season(db, ladder.id)
        if season.state(site.now()) == "final" and version_ids.intersection(season.field or ()):
            raise RefusedError(f"A bot of theirs is in the final of {ladder.name}. Erase them when it has ended.")


def _check_no_cup(db: Connection, version_ids: set[int]) -> None:
    """Refuses while the person has a bot in a cup.

    That holds even if the bot is out, since that may still be secret.
    """
    for cup in cups.load(db):
        if version_ids.intersection(version.id for version in cup.entries) and not cups.is_over(db, cup):
            raise RefusedError(f"A bot of theirs is in the cup {cup.name}. Erase them when it is over, or deleted.")


def _delete_details(db: Connection, subject: Subject, within: Course | None) -> None:
    known = [*subject.rows, subject.user] if subject.user else subject.rows
    details = {getattr(row, column) for row in known for column in ("email", "roster_id", "login")}
    details |= {row.name for row in subject.rows} - {subject.user.name if subject.user else ""}
    if found := {text: "(erased)" for text in details if len(text) >= _MIN_DETAIL or not text.isascii()}:
        replace_in_texts(db, found, within, any_case=True)
    db.execute(delete(people).where(people.c.id.in_([row.id for row in subject.rows])))
    if subject.user:
        db.execute(update(versions).filter_by(uploaded_by=subject.user.id).values(uploaded_by=None))


def _delete_work(db: Connection, theirs: Sequence[Row[Any]]) -> None:
    """An erased version never plays again. It stays on a leaderboard where it has played, so that no rating moves."""
    ids = [version.id for version in theirs]
    its = versions.c.id.in_(ids)
    db.execute(update(versions).where(its, UNCHECKED).values(status="failed"))
    db.execute(update(versions).where(its).values(kind="erased", archive=None, size=None, reason="", log=""))
    sat = select(seats.c.match, seats.c.seat).where(seats.c.version_id.in_(ids))
    db.execute(delete(diaries).where(tuple_(diaries.c.match, diaries.c.seat).in_(sat)))
    for match in db.execute(select(pending).where(~pending.c.rated)).all():
        if set(ids).intersection(unpack_lineup(match.lineup)):
            db.execute(delete(pending).filter_by(id=match.id))
    for entry in db.execute(select(entries).where(entries.c.version_id.in_(ids))).all():
        season = lookup.find_season(db, entry.ladder_id)
        rated = db.execute(select(ratings).filter_by(season_id=season.id, version_id=entry.version_id)).first()
        withdrawn = entry.withdrawn or not rated or season.closed_at is not None
        this = update(entries).filter_by(ladder_id=entry.ladder_id, bot_id=entry.bot_id)
        db.execute(this.values(withdrawn=withdrawn, benched_until=None, bench_reason=""))


def _erase_owner(site: Site, db: Connection, user_id: int, within: Course | None) -> str:
    accounts.revoke(site, db, user_id, keep=0)
    db.execute(delete(identities).filter_by(user_id=user_id))
    db.execute(update(people).filter_by(asked_team_id=user_id).values(asked_team_id=None))
    db.execute(update(users).filter_by(id=user_id).values(role="author", team="", email="", roster_id="", login=""))
    return rename_owner(db, user_id, f"erased-{user_id}", within, bots_too=True)
