"""Why a bot does not play in a season. The dispatcher, the commands and the pages all ask here.

Whether a rating is provisional is part of its `Standing`.
"""

from sqlalchemy import Connection, select

from madang_ladder.store import lookup
from madang_ladder.store.lookup import Season
from madang_ladder.store.schema import bots, entries, ratings, users, versions


def state_of(disqualified: bool, withdrawn: bool, benched_until: float | None, now: float) -> str:
    """The most serious state that applies to the bot, or ""."""
    if disqualified:
        return "disqualified"
    if withdrawn:
        return "withdrawn"
    return "benched" if (benched_until or 0) > now else ""


def bot_states(db: Connection, season: Season, now: float) -> dict[str, str]:
    """By full name, the bots that have a state. A past season keeps those that they had at its close."""
    barred = lookup.disqualified(db, season)
    ever_entered = select(entries, (users.c.name + "/" + bots.c.name).label("name"))
    ever_entered = ever_entered.select_from(entries.join(bots).join(users)).order_by(users.c.key, bots.c.key)
    rows = db.execute(ever_entered.where(entries.c.ladder_id == season.ladder_id))
    if season.field is None:
        states = {row.name: state_of(row.bot_id in barred, row.withdrawn, row.benched_until, now) for row in rows}
    else:
        left = _left_before_the_close(db, season)
        states = {row.name: state_of(row.bot_id in barred, row.bot_id in left, None, now) for row in rows}
    return {name: state for name, state in states.items() if state}


def _left_before_the_close(db: Connection, season: Season) -> set[int]:
    """The ids of the bots that played in it, and are not in its field."""
    played = db.scalars(select(versions.c.bot_id).join(ratings).where(ratings.c.season_id == season.id))
    return set(played) - {version.bot_id for version in lookup.versions_by_id(db, season.field or ()).values()}
