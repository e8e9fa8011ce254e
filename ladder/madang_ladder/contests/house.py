"""A ladder's house bots, as versions of the user `house`.

A staff member's upload becomes such a version too, with the same archive. So it fills tables and counts in grades as
any house bot does, and no student owns its files or its logs.
"""

from dataclasses import replace

from sqlalchemy import Connection, func, insert, select

from madang_ladder.contests import entries, trials
from madang_ladder.errors import RefusedError
from madang_ladder.house_setting import HouseItem, read_item
from madang_ladder.names import HOUSE, check_name
from madang_ladder.people.accounts import caller_for
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Ladder, Version
from madang_ladder.store.schema import versions


def seat_house(site: Site, db: Connection, caller: Caller, ladder: Ladder, before: tuple[str, ...] = ()) -> None:
    """Brings the house's entries in line with the ladder's settings. `before` is what its `house` setting was."""
    playing = {}
    for entry in lookup.entries_of(db, ladder.id, lookup.find_user(db, HOUSE).id):
        if entry.version.kind == "house" and not entry.withdrawn:
            playing[lookup.key_of(entry.version.name)] = entry.version
            entries.withdraw(db, ladder, entry.version)
    for text in ladder.settings.house:
        item = read_item(text)
        # An upload stays at the version that it had when it was named.
        if text in before and (pinned := playing.get(lookup.key_of(item.name))):
            version = pinned
        elif item.owner:
            upload = _staff_upload(db, caller, ladder, item)
            item = replace(item, owner=upload.owner, bot=upload.name, number=upload.number)
            version = house_version(site, db, item, upload.archive)
        else:
            version = house_version(site, db, item)
        entries.enter(site, db, ladder, version)


def house_version(site: Site, db: Connection, item: HouseItem, archive: str | None = None) -> Version:
    """Each thing that plays under a name is a version of its own, so that it is rated apart from the others."""
    bot_id = entries.ensure_bot(site, db, lookup.find_user(db, HOUSE).id, check_name("house bot", item.name))
    if not item.source:
        return entries.unnumbered_version(site, db, bot_id, "house")
    its = (versions.c.bot_id == bot_id, versions.c.kind == "house")
    same = select(versions.c.id).where(*its, versions.c.source == item.source, versions.c.archive == archive)
    if (version_id := db.scalar(same)) is None:
        number = (db.scalar(select(func.max(versions.c.number)).where(*its)) or 0) + 1
        row = {"bot_id": bot_id, "kind": "house", "number": number, "source": item.source, "archive": archive}
        version_id = insert_row(db, insert(versions).values(**row, created_at=site.now()))
    return lookup.versions_by_id(db, [version_id])[version_id]


def _staff_upload(db: Connection, caller: Caller, ladder: Ladder, item: HouseItem) -> Version:
    """The version that the item names, or else the newest, of those that the caller may read and that passed here."""
    name = f"{item.owner}/{item.bot}"
    bot_id = access.find_bot(db, caller, name)
    owner = lookup.find_user(db, item.owner)
    if not caller_for(db, owner.id, owner.name, owner.role).has("staff", ladder.course):
        where = ladder.course.name if ladder.course else "the site"
        raise RefusedError(f"A house bot must be a staff member's upload. {owner.name} is not staff of {where}.")
    passed = select(versions.c.id).filter_by(bot_id=bot_id, kind="hosted", status="passed")
    passed = passed.where(trials.checked_for(db, bot_id, ladder))
    if item.number:
        passed = passed.filter_by(number=item.number)
    readable = {one.name for one in lookup.all_ladders(db) if caller.reads_work_in(one.course)}
    for key in db.scalars(passed.order_by(versions.c.number.desc())).all():
        if owner.id == caller.user_id or readable & access.ladders_of(db, versions.c.id == key):
            return lookup.versions_by_id(db, [key])[key]
    raise RefusedError(
        f"{name} has no {f'version {item.number}' if item.number else 'upload'} that you may read and that passed its "
        f"check for the game, table and clock of {ladder.name}. Once that ladder exists, the bot's owner uploads one "
        f"with: madang submit PATH --ladder {ladder.name} --no-activate"
    )
