"""A cup as a caller may see it. Nobody sees more of a private cup than is revealed, not even an admin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from madang_ladder.contests.match_lists import in_play
from madang_ladder.errors import not_found
from madang_ladder.matchmaking.bracket import Part, Source
from madang_ladder.matchmaking.knockout import RoundState, TableState, winner
from madang_ladder.matchmaking.series import DecidedBy, deciding_match, places_at, series_length
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import cups, lookup, schema
from madang_ladder.store.cups import Cup
from madang_ladder.store.lookup import Ladder, Season, Version

State = cups.StoredState | Literal["over"]
"""`played` is for a private cup that has played all its matches, and has rounds left to reveal."""


@dataclass(frozen=True)
class CupEntry:
    seed: int
    version: Version
    disqualified: bool

    @property
    def bot(self) -> str:
        return self.version.bot


@dataclass(frozen=True)
class TablePlace:
    entry: CupEntry | None
    """None while the table that it comes from is not decided, or not revealed."""
    source: Source | None
    """None in the first round."""
    points: float


@dataclass(frozen=True)
class CupTable:
    places: Sequence[TablePlace]
    """In the bracket's order, which no result changes. A bye has one."""
    going_on: int
    """How many of them advance."""
    fillers: int
    """How many empty places a house bot takes."""
    length: int
    """Of the series, without the matches that break a tie."""
    matches: Sequence[str]
    """The ids of those that are played, in the series' order."""
    order: Sequence[CupEntry]
    """Best first. Empty until the table is decided."""
    decided_by: DecidedBy
    deciding_match: str
    """The id of the match to show, or "" if there is none."""

    @property
    def advancing(self) -> Sequence[CupEntry]:
        return self.order[: self.going_on]


@dataclass(frozen=True)
class CupRound:
    number: int
    name: str
    part: Part
    if_needed: bool
    """A second final, of which it is not known yet whether it will be played."""
    revealed: bool
    decided: bool
    tables: Sequence[CupTable]


@dataclass(frozen=True)
class CupView:
    name: str
    ladder: Ladder
    season: Season
    """Its standings gave the seeds."""
    double: bool
    private: bool
    table_size: int
    """In entries. In a team game, each has several seats."""
    filler: Version
    created_at: float
    state: State
    waiting: str
    """Why no match can start, while it is playing."""
    entries: Sequence[CupEntry]
    rounds: Sequence[CupRound]
    winner: CupEntry | None

    @property
    def can_reveal(self) -> bool:
        """Only once all is played. That a cup plays on after its final would tell who won that."""
        return self.state == "played"


def get_cup(site: Site, caller: Caller, name: str) -> CupView:
    with site.database.read() as db:
        return view_of(site, db, *find_cup(db, caller, name))


def list_cups(
    site: Site, caller: Caller, ladder_name: str = "", limit: int | None = None, season_number: int = 0
) -> list[CupView]:
    """Newest first: those of one ladder, or of all that the caller sees. A season includes its final."""
    in_season = [schema.seasons.c.number == season_number] if season_number else []
    with site.database.read() as db:
        seen = [access.find_ladder(db, caller, ladder_name)] if ladder_name else access.all_ladders(db, caller)
        ladders = {ladder.id: ladder for ladder in seen}
        found = cups.load(db, schema.seasons.c.ladder_id.in_(ladders), *in_season, limit=limit)
        return [view_of(site, db, cup, ladders[cup.ladder_id]) for cup in found]


def cup_of_match(site: Site, caller: Caller, match_id: str) -> str:
    """The name of the cup in which a match counts, or "". The match is stored, or in play where the caller sees it."""
    match_id = lookup.key_of(match_id)
    with site.database.read() as db:
        if not (cup := cups.of_match(db, match_id)):
            return ""
        seen = access.find_match(db, caller, match_id) or any(one.id == match_id for one in in_play(site, caller))
        return cup.name if seen else ""


def find_cup(db: Connection, caller: Caller, name: str, role: str = "") -> tuple[Cup, Ladder]:
    """With `role`, the caller must have that role for the cup's ladder."""
    if role:
        caller.require_somewhere(role)
    ladders = {ladder.id: ladder for ladder in access.all_ladders(db, caller)}
    seen = schema.seasons.c.ladder_id.in_(ladders)
    if not (found := cups.load(db, seen, schema.cups.c.key == lookup.key_of(name))):
        raise not_found("cup", name, (cup.name for cup in cups.load(db, seen)))
    ladder = ladders[found[0].ladder_id]
    if role:
        caller.require(role, ladder.course)
    return found[0], ladder


def view_of(site: Site, db: Connection, cup: Cup, ladder: Ladder) -> CupView:
    rounds = cups.public_rounds(db, cup)
    entries = [CupEntry(seed, version, seed in cup.rules.out_from) for seed, version in enumerate(cup.entries, 1)]
    champion = winner(rounds)
    return CupView(
        name=cup.name,
        ladder=ladder,
        season=lookup.season_by_id(db, cup.season_id),
        double=cup.rules.double,
        private=cup.private,
        table_size=cup.rules.table_size,
        filler=cup.filler,
        created_at=cup.created_at,
        state="over" if champion else cup.state,
        waiting=site.dispatcher.cup_waiting(ladder.id) if cup.state == "playing" and not champion else "",
        entries=entries,
        rounds=[_round(cup, entries, rounds, one) for one in rounds],
        winner=entries[champion - 1] if champion else None,
    )


def _round(cup: Cup, entries: Sequence[CupEntry], rounds: Sequence[RoundState], one: RoundState) -> CupRound:
    return CupRound(
        number=one.number,
        name=one.plan.name,
        part=one.plan.part,
        if_needed=one.plan.if_needed and not rounds[-2].decided,
        revealed=not cup.is_sealed(one.number),
        decided=one.decided,
        tables=[_table(cup, entries, table) for table in one.tables],
    )


def _table(cup: Cup, entries: Sequence[CupEntry], table: TableState) -> CupTable:
    series, lineups, size = table.series, cup.rules.lineups, len(table.seeds)
    places = [
        TablePlace(
            entry=entries[seed - 1] if seed else None,
            source=source if isinstance(source, Source) else None,
            points=series.points.get(seed, 0) if series and seed else 0,
        )
        for seed, source in zip(table.seeds, table.plan.entries, strict=True)
    ]
    deciding = deciding_match(series) if series else None
    return CupTable(
        places=places,
        going_on=table.plan.advancing,
        fillers=places_at(lineups, size) - size if size > 1 else 0,
        length=series_length(lineups, size, cup.rules.matches) if size > 1 else 0,
        matches=[match.id for match in series.played] if series else [],
        order=[entries[seed - 1] for seed in table.order],
        decided_by=series.decided_by if series else "",
        deciding_match=deciding.id if deciding else "",
    )
