"""The uploads that a ladder grades, for those who may read them."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from madang_ladder.errors import DeniedError
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Version
from madang_ladder.store.schema import entries, versions
from madang_ladder.uploads.archives import archive_path


@dataclass(frozen=True)
class FinalVersion:
    version: Version
    archive: Path


def final_versions(site: Site, caller: Caller, ladder_name: str, season: str = "") -> list[FinalVersion]:
    """The uploads in a season's final, or if it has none, those on its leaderboard. In order of their bots' names."""
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "staff")
        if not caller.reads_work_in(ladder.course):
            raise DeniedError("Only an admin, or the staff of the ladder's own course, may read its uploads.")
        field = lookup.field_of(db, lookup.find_season(db, ladder.id, season))
    return [
        FinalVersion(version, archive_path(site.settings.data, version.archive))
        for version in sorted(field, key=lambda version: version.bot)
        if version.archive and version.kind == "hosted"
    ]


def has_final_versions(site: Site, caller: Caller, ladder_name: str, season: str = "") -> bool:
    """Whether `final_versions` would give the caller any."""
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "staff")
        stage = lookup.find_season(db, ladder.id, season)
        entered = select(entries.c.version_id).filter_by(ladder_id=ladder.id, withdrawn=False)
        uploads = select(versions.c.id).where(
            versions.c.id.in_(entered if stage.field is None else stage.field),
            versions.c.bot_id.not_in(list(lookup.disqualified(db, stage))),
            versions.c.kind == "hosted",
            versions.c.archive.is_not(None),
        )
        return caller.reads_work_in(ladder.course) and db.scalar(uploads.limit(1)) is not None
