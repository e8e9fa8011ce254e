"""Which bots, arena and workers are online, and how many more matches each has room for."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

from madang.v1 import host_pb2
from madang_house import thinks
from madang_ladder.store.lookup import Version

GRACE_SECONDS = 20
"""How long a drawn match, or a round that is due, waits for a bot that is away."""

_MAX_IN_PLAY = 4096
# Such matches never wait for a bot, so more of them would only hold up the arena's other matches.
_MAX_HOUSE_ONLY_MATCHES = 16
# A bot that reconnects often sits out for a random time, so that it cannot choose its opponents by its timing.
_MAX_RECONNECTS = 4
_RECONNECT_WINDOW_SECONDS = 300
_MIN_REST_SECONDS = 10
_MAX_REST_SECONDS = 25


class Availability:
    def __init__(self) -> None:
        self.arena: host_pb2.HostHello | None = None
        """What the arena said when it connected; None while it is away."""
        self.workers: host_pb2.HostHello | None = None
        """What all the workers offer together; None if the site has no broker, and so no workers."""
        self.draining = False
        """Whether the arena or the ladder is shutting down, so that no match may start."""
        self.linked_at = 0.0
        self.online: dict[str, host_pb2.Presence] = {}
        self.resting: dict[str, float] = {}
        """By bot, until when it sits out for reconnecting too often."""
        self.checks = 0
        """How many of the `pool`'s slots the checks of uploads use, or wait for."""
        self._left_at: dict[str, float] = {}
        self._reconnects: dict[str, list[float]] = {}
        self._seats_by_version = Counter[int]()
        self._matches_by_kind = Counter[str]()

    def link(self, hello: host_pb2.HostHello, presence: Iterable[host_pb2.Presence], now: float) -> None:
        self.arena, self.draining, self.linked_at = hello, False, now
        self.online = {bot.bot: bot for bot in presence if bot.slots}
        self._left_at.clear()

    def unlink(self) -> None:
        self.arena, self.online = None, {}

    def note(self, presence: host_pb2.Presence, now: float) -> None:
        name = presence.bot
        if not presence.slots:
            if self.online.pop(name, None):
                self._left_at[name] = now
            return
        self.online[name] = presence
        if self._left_at.pop(name, None) is not None:
            since = now - _RECONNECT_WINDOW_SECONDS
            reconnects = self._reconnects[name] = [at for at in self._reconnects.get(name, ()) if at > since]
            reconnects.append(now)
            if len(reconnects) >= _MAX_RECONNECTS:
                self.resting[name] = now + random.SystemRandom().uniform(_MIN_REST_SECONDS, _MAX_REST_SECONDS)
                reconnects.clear()

    @property
    def pool(self) -> host_pb2.HostHello | None:
        """Where uploads are checked and hosted bots play: the workers if there is a broker, or else the arena."""
        return self.arena if self.workers is None else self.workers

    @property
    def pool_slots(self) -> int:
        return pool.hosted_slots if (pool := self.pool) else 0

    @property
    def can_host(self) -> bool:
        if self.workers is not None:
            return self.arena is not None
        return bool(self.arena and self.arena.hosted_slots and not self.arena.hosting_refused)

    @property
    def pool_room(self) -> int:
        taken = self._matches_by_kind["hosted"] + (self._matches_by_kind["mixed"] if self.workers is None else 0)
        return self.pool_slots - taken - self.checks

    def is_for_workers(self, players: Sequence[Version]) -> bool:
        return self.workers is not None and _kind(players) == "hosted"

    def is_here(self, version: Version, ladder: str) -> bool:
        if version.kind == "connected":
            presence = self.online.get(version.bot)
            return presence is not None and ladder in presence.ladders
        return (version.kind == "house" and not version.archive) or self.can_host

    def awaited_until(self, version: Version) -> float:
        """Until when a match waits for this bot, which is offline."""
        return self._left_at.get(version.bot, self.linked_at) + GRACE_SECONDS

    def slots(self, version: Version) -> int:
        if version.kind == "connected":
            presence = self.online.get(version.bot)
            return presence.slots if presence else 0
        return self.pool_slots if _needs_a_core(version) else 0

    def has_room(self, version: Version, seats: int = 1) -> bool:
        if version.kind != "connected":
            return not _needs_a_core(version) or self.pool_room > 0
        # A house bot may have more seats at one table than it has slots. It then plays that table alone.
        taken = self._seats_by_version[version.id]
        return not taken or taken + seats <= self.slots(version)

    def fits(self, players: Sequence[Version]) -> bool:
        """Whether there is room to start a match of these players now."""
        if self._matches_by_kind.total() >= _MAX_IN_PLAY:
            return False
        for version in players:
            if version.kind == "connected" and not self.has_room(version, sum(other is version for other in players)):
                return False
        kind = _kind(players)
        if kind == "connected":
            return True
        if kind == "house":
            return self._matches_by_kind[kind] < _MAX_HOUSE_ONLY_MATCHES
        if kind == "mixed" and self.workers is not None:  # Bots connect to the arena, never to a worker.
            return self._matches_by_kind[kind] < (self.arena.hosted_slots if self.arena else 0)
        return self.pool_room > 0

    def count(self, players: Sequence[Version], change: int) -> None:
        """Counts a match of these players: `change` is 1 when it starts, and -1 when it ends."""
        self._matches_by_kind[_kind(players)] += change
        for version in players:
            self._seats_by_version[version.id] += change

    def clear_seats(self) -> None:
        self._seats_by_version.clear()
        self._matches_by_kind.clear()


def _kind(players: Sequence[Version]) -> str:
    has_stream = any(version.kind == "connected" for version in players)
    if any(map(_needs_a_core, players)):
        return "mixed" if has_stream else "hosted"
    return "connected" if has_stream else "house"


def _needs_a_core(version: Version) -> bool:
    """Whether a match with this version takes a hosted slot."""
    return bool(version.archive) or (version.kind == "house" and thinks(version.plays.bot))
