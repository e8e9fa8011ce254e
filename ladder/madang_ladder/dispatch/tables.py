"""One ladder's tables that are drawn and wait for their bots. They start in the order drawn, as seats allow.

A table stands while one of its bots is briefly away, so leaving and coming back changes nobody's opponents.
"""

import secrets
from collections import Counter
from dataclasses import asdict, dataclass

from sqlalchemy import delete, update

from madang.v1 import arena_pb2, host_pb2
from madang_games.chance import SEED_BYTES
from madang_ladder.dispatch.entrants import Entrants
from madang_ladder.dispatch.floor import Floor
from madang_ladder.dispatch.step import Attempt, Step, new_match_id
from madang_ladder.names import HOUSE
from madang_ladder.store.lookup import Ladder, Season, Version
from madang_ladder.store.packing import pack_lineup
from madang_ladder.store.results import Pending
from madang_ladder.store.rounds import end_round
from madang_ladder.store.schema import pending, rounds

_LOOK_AHEAD = 1000  # Bounds the work of a step when a large round is waiting.


@dataclass(eq=False)
class Round:
    id: int
    number: int
    kind: str
    matches: int | None
    cycles: int
    planned: int
    played: int
    unfinished: int = 0
    set_aside: int = 0
    stuck_since: float | None = None


class Tables:
    def __init__(
        self, ladder: Ladder, season: Season, entrants: Entrants, floor: Floor, versions: dict[int, Version]
    ) -> None:
        self.queue: list[Pending] = []
        self.rounds: dict[int | None, Round] = {}
        self.crowded: set[int | None] = set()
        """Rounds with a table that waits only for room. None stands for continuous play."""
        self._ladder = ladder
        self._season = season
        self._entrants = entrants
        self._floor = floor
        self._versions = versions
        self._specs: dict[int, host_pb2.MatchSpec] = {}
        self._stood_in = Counter[int]()

    def draw(self, step: Step, lineup: tuple[int, ...], round_: Round | None) -> None:
        match = Pending(new_match_id(), self._season.id, round_.id if round_ else None, lineup)
        step.drawn.append(match)
        if round_:
            round_.unfinished += 1
        if self._waits(step, match):
            self.queue.append(match)

    def draw_all(self, step: Step, round_: Round, lineups: list[tuple[int, ...]], cycles: int = 1) -> None:
        round_.cycles += cycles
        round_.planned += len(lineups)
        step.db.execute(
            update(rounds).where(rounds.c.id == round_.id).values(cycles=round_.cycles, planned=round_.planned)
        )
        for lineup in lineups:
            self.draw(step, lineup, round_)

    def end(self, step: Step, round_: Round, note: str) -> None:
        end_round(step.db, round_.id, step.now, note)
        del self.rounds[round_.id]
        step.refits.append((self._season.id, round_.id))

    def start_those_that_can(self, step: Step) -> None:
        self.crowded.clear()
        before = len(self.queue)
        self.queue[:_LOOK_AHEAD] = [match for match in self.queue[:_LOOK_AHEAD] if self._waits(step, match)]
        if _LOOK_AHEAD < before != len(self.queue):
            step.wake_at(step.now)

    def _waits(self, step: Step, match: Pending) -> bool:
        """Starts the match, or gives it up, or else answers that it must wait."""
        players, gone = [], []
        for version in map(self._versions.__getitem__, match.lineup):
            if self._is_out(version, match):
                gone.append(version)
            elif self._floor.is_here(version, self._ladder.name):
                players.append(version)
            elif version.kind == "hosted" and (self._season.final or not match.rated):
                return True  # The server's fault, for which no bot forfeits.
            elif step.now < (until := self._floor.awaited_until(version)):
                step.wake_at(until)
                return True
            else:
                gone.append(version)
        if gone and not (self._season.final and match.rated):
            return self._reseat(step, match, players) and self._waits(step, match)
        if not self._floor.fits(players):
            self.crowded.add(match.round_id)
            return True
        match.started_at = step.now
        self._floor.count(players, 1)
        step.started.append(Attempt(match, self._spec(match, gone), players))
        return False

    def _is_out(self, version: Version, match: Pending) -> bool:
        if self._season.final or not match.rated:
            return version.bot_id in self._entrants.barred
        return version.id not in self._entrants.eligible

    def _reseat(self, step: Step, match: Pending, stayed: list[Version]) -> bool:
        """In a round that was planned whole, others take the empty seats. Any other table is given up."""
        round_ = self.rounds.get(match.round_id)
        table = list(stayed)
        if round_ and round_.matches is None:
            for seat, version in enumerate(map(self._versions.__getitem__, match.lineup)):
                if version not in stayed and (stand_in := self._stand_in(version, table)):
                    table.insert(seat, stand_in)
            owed = {self._versions[version].bot_id for version in match.lineup} & {version.bot_id for version in table}
            if owed and len(table) >= self._ladder.settings.min_players and len(set(table)) > 1:
                match.lineup = tuple(version.id for version in table)
                step.db.execute(
                    update(pending).where(pending.c.id == match.id).values(lineup=pack_lineup(match.lineup))
                )
                return True
        step.db.execute(delete(pending).where(pending.c.id == match.id))
        if round_:
            round_.unfinished -= 1
        return False

    def _stand_in(self, gone: Version, table: list[Version]) -> Version | None:
        """The same bot's new version, else a house bot, else the guest that has stood in least."""
        owners = {version.owner_id for version in table}
        guests = [version for version in self._entrants.guests if version.owner_id not in owners]
        chosen = min(
            guests + self._entrants.house,
            key=lambda new: (new.bot_id != gone.bot_id, new.owner != HOUSE, table.count(new), self._stood_in[new.id]),
            default=None,
        )
        if chosen:
            self._stood_in[chosen.id] += 1
        return chosen

    def _spec(self, match: Pending, absent: list[Version]) -> host_pb2.MatchSpec:
        settings, size = self._ladder.settings, len(match.lineup)
        if size not in self._specs:
            self._specs[size] = host_pb2.MatchSpec(
                game=settings.game,
                options=settings.resolved_options(size),
                clock=arena_pb2.Clock(**asdict(settings.clock)),
                ladder=self._ladder.name,
            )
        spec = host_pb2.MatchSpec()
        spec.CopyFrom(self._specs[size])
        spec.match_id, spec.seed = match.id, secrets.token_bytes(SEED_BYTES)
        if round_ := self.rounds.get(match.round_id):
            spec.round = round_.number
        for version in map(self._versions.__getitem__, match.lineup):
            seat = spec.seats.add(bot=version.bot, version=version.number)
            if version in absent:
                seat.absent = True
            elif version.kind == "house":
                seat.house = version.name
            elif version.archive:
                seat.archive = version.archive
            else:
                seat.connected = True
        return spec
