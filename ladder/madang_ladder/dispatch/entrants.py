"""One ladder's entries: who may play, who can play now, and who is benched."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection, update

from madang.errors import MadangError
from madang.words import count
from madang_ladder.dispatch.availability import GRACE_SECONDS, Availability
from madang_ladder.dispatch.step import Step
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.matchmaking import Lineups
from madang_ladder.names import HOUSE
from madang_ladder.standings.bot_states import state_of
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Entry, Ladder, Season, Version
from madang_ladder.store.results import Result
from madang_ladder.store.schema import entries

BENCH_FORFEITS = 10
BENCH_SECONDS = 3600


def lineups_of(settings: LadderSettings) -> Lineups:
    if settings.partners == "copies":
        with suppress(MadangError):  # Without its game the ladder plays no match, but it must still load.
            return Lineups(settings.sizes, settings.teams())
    return Lineups(settings.sizes)


class Entrants:
    def __init__(self, db: Connection, ladder: Ladder, season: Season, availability: Availability) -> None:
        self._ladder = ladder
        self._availability = availability
        self.lineups = lineups_of(ladder.settings)
        self.barred = lookup.disqualified(db, season)
        self.entries = {entry.version.id: entry for entry in lookup.entries_of(db, ladder.id)}
        self.eligible: dict[int, Version] = {}
        """By id, the versions that may play, whether or not they are online."""
        self.guests: list[Version] = []
        """The users' bots that can be drawn for a match now."""
        self.house: list[Version] = []
        """The house bots that can be drawn for a match now."""
        self.shortage = ""
        """Why these bots are too few for a match, or ""."""
        self.awaited_until = 0.0
        """Until when matches wait for the last bot that went offline."""
        self.review_at = 0.0
        """When `review` must next be called, to bring the attributes above up to date."""
        rivals = sum(entry.version.owner != HOUSE and not entry.withdrawn for entry in self.entries.values())
        self._has_choice_of_rivals = rivals > self.lineups.entry_counts[0]

    def status(self, entry: Entry, now: float) -> tuple[str, str]:
        """One word for whether the entry plays, and a sentence that tells its owner why not."""
        version, ladder, availability = entry.version, self._ladder, self._availability
        state = state_of(version.bot_id in self.barred, entry.withdrawn, entry.benched_until, now)
        if state == "disqualified":
            return state, self.barred[version.bot_id]
        if state == "withdrawn":
            return state, "It enters again when it connects or is submitted."
        if reason := ladder.settings.why_not_admitted(version.kind):
            return "not admitted", f"{ladder.name} {reason}"
        if state == "benched":
            cure = "it connects again" if version.kind == "connected" else "a new version is submitted"
            until = ladder.show(entry.benched_until or now)
            return state, f"{entry.bench_reason} It plays again at {until}, or when {cure}."
        if not availability.is_here(version, ladder.name):
            if version.kind == "connected":
                return "offline", "It is not connected to this ladder."
            return "offline", (
                availability.arena and availability.arena.hosting_refused
            ) or "No arena can run uploaded bots now."
        if self._has_choice_of_rivals and availability.resting.get(version.bot, 0) > now:
            return "resting", "It keeps leaving and coming back, so it sits out for up to half a minute."
        return "ready", ""

    def review(self, now: float) -> None:
        self.eligible, self.guests, self.house = {}, [], []
        self.awaited_until, self.review_at = 0, float("inf")
        statuses = Counter[str]()
        for entry in self.entries.values():
            version = entry.version
            status, _ = self.status(entry, now)
            statuses[status] += 1
            if status in ("ready", "offline", "resting"):
                self.eligible[version.id] = version
            if status == "ready":
                (self.house if version.owner == HOUSE else self.guests).append(version)
            elif status == "offline" and version.kind == "connected":
                self.awaited_until = max(self.awaited_until, self._availability.awaited_until(version))
            for until in (entry.benched_until or 0, self._availability.resting.get(version.bot, 0)):
                if until > now:
                    self.review_at = min(self.review_at, until)
        self.shortage = self._describe_shortage(statuses)

    def why_no_match(self, step: Step) -> str:
        """Why the matchmaker should not be asked for a single match now, or ""."""
        if self.shortage or self.guests or step.now >= self.awaited_until:
            return self.shortage
        # House bots would play the rest of a round among themselves before anybody could reconnect.
        step.wake_at(self.awaited_until)
        return f"Only house bots are here. The others get {GRACE_SECONDS} seconds to come back."

    def _describe_shortage(self, statuses: Counter[str]) -> str:
        owners, seats = len({version.owner_id for version in self.guests}), self.lineups.entry_counts[0]
        if owners >= seats or (self.house and owners + len(self.house) >= min(2, seats)):
            return ""
        name = self._ladder.name
        counts = [f"{bots} {status}" for status, bots in statuses.items() if status != "withdrawn"]
        listed = ", ".join(sorted(counts, key=lambda text: text.endswith("ready")))
        return (
            f"A table in {name} needs bots of {count(seats, 'owner')}, or house bots to fill it. "
            f"{f'Its bots: {listed}' if counts else 'No bot is entered'}"
            f"{', of ' + count(owners, 'owner') if len(self.guests) > owners else ''}. "
            f"Connect more, or run: madang ladder edit {name} --house random,basic"
        )

    def note_forfeits(self, step: Step, result: Result) -> None:
        """Benches a bot that forfeits many matches in a row.

        When it is back, a single further forfeit benches it again.
        """
        # A bot with several seats counts once, by a seat that forfeited if there is one.
        by_forfeit = sorted(range(len(result.seats)), key=lambda seat: result.seats[seat].forfeited)
        for version_id, seat in {result.match.lineup[seat]: seat for seat in by_forfeit}.items():
            entry, outcome = self.entries.get(version_id), result.seats[seat]
            if not entry or entry.version.kind == "house" or not (outcome.forfeited or entry.forfeits_in_a_row):
                continue
            entry = replace(entry, forfeits_in_a_row=entry.forfeits_in_a_row + 1 if outcome.forfeited else 0)
            if entry.forfeits_in_a_row >= BENCH_FORFEITS:
                reason = f"It forfeited {entry.forfeits_in_a_row} matches in a row. {_describe_forfeit(result, seat)}"
                entry = replace(entry, benched_until=step.now + BENCH_SECONDS, bench_reason=reason)
                self.review_at = 0
            self.entries[version_id] = entry
            values = {name: getattr(entry, name) for name in ("forfeits_in_a_row", "benched_until", "bench_reason")}
            this_entry = (entries.c.ladder_id == self._ladder.id) & (entries.c.bot_id == entry.version.bot_id)
            step.db.execute(update(entries).where(this_entry).values(values))


def _describe_forfeit(result: Result, seat: int) -> str:
    strikes = result.seats[seat].strikes
    words = f"The last was {result.match.id}, with {count(strikes, 'strike')}"
    log = next((seat_log.log for seat_log in result.outcome.diaries if seat_log.seat == seat), "").strip()
    return f"{words}; its log ends: {log.splitlines()[-1][:300]!r}." if log else f"{words}."
