"""What an upload's check plays, and so in which ladders a pass counts."""

import json
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from madang.errors import MadangError
from madang_games.record import ClockRules
from madang_ladder.errors import RefusedError
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Ladder, Version
from madang_ladder.store.schema import versions


class UploadTrial(NamedTuple):
    game: str
    players: int
    options: dict[str, str]
    clock: ClockRules


def trial_of(settings: LadderSettings) -> UploadTrial:
    """Raises `MadangError` if the game is not installed, or fails."""
    return UploadTrial(
        settings.game, settings.min_players, settings.resolved_options(settings.min_players), settings.clock
    )


def checked_for(db: Connection, bot_id: int, ladder: Ladder) -> ColumnElement[bool]:
    """Selects the bot's uploads that were submitted to this ladder, or to another that has the same trial."""
    alike = {ladder.name}
    for other in lookup.all_ladders(db):
        with suppress(MadangError):
            if other.settings.game == ladder.settings.game and trial_of(other.settings) == trial_of(ladder.settings):
                alike.add(other.name)
    rows = db.execute(select(versions.c.id, versions.c.ladders).where(versions.c.bot_id == bot_id))
    ids = [row.id for row in rows if alike.intersection(json.loads(row.ladders or "[]"))]
    return versions.c.id.in_(ids)


def require_checked_for(db: Connection, version: Version, ladder: Ladder) -> None:
    """A version that is in play there already may go on, however it got there."""
    owned = lookup.entries_of(db, ladder.id, version.owner_id)
    if any(entry.version.id == version.id and not entry.withdrawn for entry in owned):
        return
    its = versions.c.id == version.id, checked_for(db, version.bot_id, ladder)
    if db.scalar(select(versions.c.id).where(*its)) is None:
        raise RefusedError(
            f"Version {version.number} of {version.bot} was checked for another game, table or clock than "
            f"{ladder.name} has, so it may not play there. "
            f"Upload it for that ladder: madang submit PATH --ladder {ladder.name}"
        )
