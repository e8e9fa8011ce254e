"""One ladder's matches that are drawn and wait for their bots. They start in the order drawn, as seats allow.

A match keeps its lineup while a bot is briefly away, so leaving and coming back changes nobody's opponents.
"""

import secrets
from collections import Counter
from dataclasses import asdict

from sqlalchemy import delete, update

from madang.v1 import arena_pb2, host_pb2
from madang_games.chance import SEED_BYTES
from madang_ladder.dispatch.availability import Availability
from madang_ladder.dispatch.entrants import Entrants
from madang_ladder.dispatch.format import Challenges, Format
from madang_ladder.dispatch.step import Attempt, Step, new_match_id
from madang_ladder.names import HOUSE
from madang_ladder.store.lookup import Ladder, Season, Version
from madang_ladder.store.packing import pack_lineup
from madang_ladder.store.results import Pending
from madang_ladder.store.schema import pending
from madang_ladder.store.sealing import without_names

_LOOK_AHEAD_MATCHES = 1000  # Bounds the work of a step when a large round is waiting.


class MatchQueue:
    def __init__(self, ladder: Ladder, season: Season, entrants: Entrants, availability: Availability) -> None:
        self.waiting: list[Pending] = []
        self.formats: dict[int | None, Format] = {}
        """The formats in play, by round id. The one at None has the rated matches that are in no open round."""
        self.cups: list[Format] = []
        """The cups in play. They have no round, and outlast a season."""
        self.cup_of: dict[str, Format] = {}
        """By the id of a match that has no result yet."""
        self.crowded: set[int | None] = set()
        """The round ids of the matches that wait only for a free slot."""
        self.versions = {version_id: entry.version for version_id, entry in entrants.entries.items()}
        """By id. A format must add any version that it draws and that is not entered."""
        self._ladder = ladder
        self._season = season
        self._entrants = entrants
        self._availability = availability
        self._challenges = Challenges()
        self._specs: dict[int, host_pb2.MatchSpec] = {}
        self._stood_in = Counter[int]()

    def format_of(self, match: Pending) -> Format:
        if match.rated:
            return self.formats.get(match.round_id, self.formats[None])
        return self.cup_of.get(match.id, self._challenges)

    def draw(self, step: Step, lineup: tuple[int, ...], format_: Format) -> None:
        """Adds a rated match, and starts it at once if it can."""
        self.add(step, Pending(new_match_id(), self._season.id, format_.round_id, lineup), format_)

    def add(self, step: Step, match: Pending, format_: Format) -> None:
        step.drawn.append(match)
        format_.unfinished += 1
        format_.on_draw()
        if self._waits(step, match):
            self.waiting.append(match)

    def start_ready(self, step: Step, season_is_on: bool = True) -> None:
        """Starts the waiting matches whose bots are free."""
        self.crowded.clear()
        before, first = len(self.waiting), self.waiting[:_LOOK_AHEAD_MATCHES]
        self.waiting[:_LOOK_AHEAD_MATCHES] = [
            match
            for match in first
            if (not season_is_on and self.format_of(match).in_season) or self._waits(step, match)
        ]
        if _LOOK_AHEAD_MATCHES < before != len(self.waiting):
            step.wake_at(step.now)

    def _waits(self, step: Step, match: Pending) -> bool:
        """Starts the match, or cancels it, or else returns True: it must wait."""
        format_, entrants = self.format_of(match), self._entrants
        barred = entrants.barred if format_.barred is None else format_.barred
        players, gone = [], []
        for version in map(self.versions.__getitem__, match.lineup):
            if (version.bot_id in barred) if format_.pinned else (version.id not in entrants.eligible):
                gone.append(version)
            elif self._availability.is_here(version, self._ladder.name):
                players.append(version)
            elif version.archive and format_.pinned:
                return True  # It is the server that cannot run the bot, so the bot must not forfeit.
            elif step.now < (until := self._availability.awaited_until(version)):
                step.wake_at(until)
                return True
            else:
                gone.append(version)
        if gone and format_.if_absent == "replace" and self._replace_absent(step, match, players):
            return self._waits(step, match)
        if gone and format_.if_absent != "forfeit":
            step.db.execute(delete(pending).where(pending.c.id == match.id))
            format_.unfinished -= 1
            return False
        if not self._availability.fits(players):
            self.crowded.add(match.round_id)
            return True
        match.started_at = step.now
        self._availability.count(players, 1)
        step.started.append(Attempt(match, self._spec(match, format_, gone), players, format_.is_sealed(match)))
        return False

    def _replace_absent(self, step: Step, match: Pending, stayed: list[Version]) -> bool:
        """Gives the empty seats to other bots. Returns whether that made a match worth playing."""
        lineups = self._entrants.lineups
        drawn = [self.versions[version] for version in lineups.entries(match.lineup)]
        table = [version for version in drawn if version in stayed]
        for place, version in enumerate(drawn):
            if version not in stayed and (stand_in := self._stand_in(version, table)):
                table.insert(place, stand_in)
        kept = {version.bot_id for version in drawn} & {version.bot_id for version in table}
        if not kept or not lineups.is_playable(table):
            return False
        match.lineup = lineups.fill([version.id for version in table])
        step.db.execute(update(pending).where(pending.c.id == match.id).values(lineup=pack_lineup(match.lineup)))
        return True

    def _stand_in(self, gone: Version, table: list[Version]) -> Version | None:
        """For an absent bot's seat: its new version, else a house bot, else the guest that has stood in least."""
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

    def _spec(self, match: Pending, format_: Format, absent: list[Version]) -> host_pb2.MatchSpec:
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
        spec.round = format_.round_number
        for version in map(self.versions.__getitem__, match.lineup):
            seat = spec.seats.add(bot=version.bot, version=version.number)
            if version.source:
                seat.params.update(version.plays.params)
            if version in absent:
                seat.absent = True
            elif version.archive:
                seat.archive = version.archive
            elif version.kind == "house":
                seat.house = version.plays.bot
            else:
                seat.connected = True
        return without_names(spec) if format_.is_sealed(match) else spec
