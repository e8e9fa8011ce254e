"""Creates, changes and describes ladders."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, insert, select, update

from madang.errors import UsageError
from madang_ladder.contests import house, rounds
from madang_ladder.contests.config_file import MAX_LADDERS, read_config
from madang_ladder.dispatch.planner import halted
from madang_ladder.errors import DeniedError, RefusedError
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.names import check_name, name_key
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Course, Ladder, Season, moment
from madang_ladder.store.schema import ladders, seasons

_NEXT_RUNS = 5


@dataclass(frozen=True)
class LadderStatus:
    ladder: Ladder
    season: Season
    next_runs: Sequence[float]
    rounds: Sequence[rounds.RoundProgress]
    """The rounds that have not ended."""
    entries: int
    matches_in_play: int
    waiting: str
    """Why no match can start."""


def create_ladder(
    site: Site, caller: Caller, name: str, changes: Mapping[str, Any], course_name: str = ""
) -> LadderStatus:
    """`changes` are fields of `LadderSettings`. A course's ladder has the course's time zone unless they give one."""
    with site.change() as db:
        course = access.find_course(db, caller, course_name, "admin") if course_name else None
        if not course and caller.has_somewhere("admin") and not caller.has("admin"):
            raise DeniedError("You may create ladders only in your course. Name it with --course.")
        caller.require("admin", course)
        settings = LadderSettings().changed({"timezone": course.timezone, **changes} if course else changes)
        return _status(site, db, _create(site, db, caller, name, settings, course))


def edit_ladder(site: Site, caller: Caller, name: str, changes: Mapping[str, Any]) -> LadderStatus:
    with site.change() as db:
        ladder = access.find_ladder(db, caller, name, "admin")
        return _status(site, db, _edit(site, db, caller, ladder, ladder.settings.changed(changes)))


def apply_config(site: Site, caller: Caller, path: Path) -> None:
    """Creates the file's ladders, or gives them exactly its settings. All or nothing; other ladders are left alone."""
    declared = read_config(path)
    with site.change() as db:
        existing = {name_key(ladder.name): ladder for ladder in lookup.all_ladders(db)}
        for config in declared:
            changes = config.changes()
            try:
                if ladder := existing.get(name_key(config.name)):
                    _edit(site, db, caller, ladder, LadderSettings(game=ladder.settings.game).changed(changes))
                else:
                    _create(site, db, caller, config.name, LadderSettings().changed(changes))
            except (UsageError, RefusedError) as error:
                raise UsageError(f"{path}, ladder {config.name}: {error}") from None


def pause_ladder(site: Site, caller: Caller, name: str, paused: bool) -> LadderStatus:
    with site.change() as db:
        ladder = access.find_ladder(db, caller, name, "staff")
        if ladder.paused != paused:
            ladder = replace(ladder, paused=paused, scheduled_to=max(site.now(), ladder.scheduled_to))
            db.execute(
                update(ladders).where(ladders.c.id == ladder.id).values(paused=paused, scheduled_to=ladder.scheduled_to)
            )
            site.log(db, caller, "ladder pause" if paused else "ladder resume", ladder.name, ladder.course)
        return _status(site, db, ladder)


def list_ladders(site: Site, caller: Caller, role: str = "") -> list[LadderStatus]:
    """The ladders that the caller sees. With `role`, only those in which the caller has that role."""
    with site.database.read() as db:
        return [_status(site, db, ladder) for ladder in access.all_ladders(db, caller, role)]


def list_open_first(site: Site, caller: Caller) -> list[LadderStatus]:
    """The ladders that the caller sees. The first is one that the caller can enter, if there is any."""

    def barriers(status: LadderStatus) -> tuple[bool, bool]:
        return status.season.final or status.season.closed_at is not None, not caller.may_enter(status.ladder.course)

    return sorted(list_ladders(site, caller), key=barriers)


def get_ladder(site: Site, caller: Caller, name: str) -> LadderStatus:
    with site.database.read() as db:
        return _status(site, db, access.find_ladder(db, caller, name))


def _create(
    site: Site, db: Connection, caller: Caller, name: str, settings: LadderSettings, course: Course | None = None
) -> Ladder:
    name, now = check_name("ladder", name), site.now()
    existing = {row.key: row.name for row in db.execute(select(ladders.c.key, ladders.c.name))}
    if taken := existing.get(name_key(name)):
        if not caller.has("admin", lookup.find_ladder(db, taken).course):
            raise RefusedError(f"The name {name} is not free. Ladders' names are shared by the whole site.")
        raise RefusedError(f"The ladder {taken} exists already. To change it, run: madang ladder edit {taken}")
    if len(existing) >= MAX_LADDERS:
        raise RefusedError(f"A site has at most {MAX_LADDERS} ladders. Start a new season in an old one.")
    row = {"name": name, "key": name_key(name), "settings": settings.to_json(), "scheduled_to": now, "created_at": now}
    db.execute(insert(ladders).values(**row, **_scoring(settings), course_id=course.id if course else None))
    ladder = lookup.find_ladder(db, name)
    db.execute(insert(seasons).values(ladder_id=ladder.id, number=1, name="1", starts_at=now))
    house.seat_house(site, db, caller, ladder)
    site.log(db, caller, "ladder create", f"{name}: {_differences(LadderSettings(), settings)}", ladder.course)
    return ladder


def _edit(site: Site, db: Connection, caller: Caller, ladder: Ladder, settings: LadderSettings) -> Ladder:
    old = ladder.settings
    if settings == old:
        return ladder
    if lookup.find_season(db, ladder.id).state(site.now()) == "final":
        raise RefusedError(f"The final of {ladder.name} is in play, and all its matches must have the same settings.")
    ladder = replace(ladder, settings=settings)
    if (settings.cron, settings.timezone) != (old.cron, old.timezone):
        ladder = replace(ladder, scheduled_to=max(site.now(), ladder.scheduled_to))
    values = {"settings": settings.to_json(), "scheduled_to": ladder.scheduled_to} | _scoring(settings)
    db.execute(update(ladders).where(ladders.c.id == ladder.id).values(values))
    house.seat_house(site, db, caller, ladder, old.house)
    site.log(db, caller, "ladder edit", f"{ladder.name}: {_differences(old, settings)}", ladder.course)
    return ladder


def _scoring(settings: LadderSettings) -> dict[str, Any]:
    """The columns of `ladders` that a rating by score needs."""
    if settings.rating != "score":
        return {}
    kinds = [settings.kind(players) for players in settings.sizes]
    low_wins = kinds[0].low_wins
    stated = [kind.worst_score for kind in kinds if kind.worst_score is not None]
    return {"low_wins": low_wins, "worst_score": (max if low_wins else min)(stated, default=None)}


def _differences(old: LadderSettings, new: LadderSettings) -> str:
    changed = {name: value for name, value in new if value != getattr(old, name)}
    return ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in changed.items())


def _status(site: Site, db: Connection, ladder: Ladder) -> LadderStatus:
    season, cron, now = lookup.find_season(db, ladder.id), ladder.settings.schedule, site.now()
    start = max(now, season.starts_at)
    plays = cron and not season.final and not halted(ladder, season, start)
    return LadderStatus(
        ladder=ladder,
        season=season,
        next_runs=[run.timestamp() for run in cron.next_runs(moment(start), _NEXT_RUNS)] if cron and plays else [],
        rounds=rounds.open_rounds(site, db, ladder.id),
        entries=len(lookup.field_of(db, season)),
        matches_in_play=sum(spec.ladder == ladder.name for spec in site.live.matches()),
        waiting=halted(ladder, season, now) or site.dispatcher.waiting(ladder.id),
    )
