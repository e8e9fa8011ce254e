"""Lets any template ask for a bot's state, so that the macro that names a bot can mark it on every page."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from madang_ladder.contests import results
from madang_ladder.site import Site
from madang_ladder.store.lookup import Season

_by_season = ContextVar[dict[int, dict[str, str]]]("states")


@contextmanager
def one_page() -> Iterator[None]:
    """Within it, each season's states are read once."""
    token = _by_season.set({})
    try:
        yield
    finally:
        _by_season.reset(token)


def states_in(site: Site, season: Season) -> dict[str, str]:
    if season.id not in (known := _by_season.get()):
        known[season.id] = results.states(site, season)
    return known[season.id]
