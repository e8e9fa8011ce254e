"""The manual's example game, as a plug-in that is not installed."""

from dataclasses import replace

from madang_games import registry
from tests.support.examples import example


class Offer:
    value = "a test"

    def __init__(self, game):
        self.load = lambda: game


def plug_in(monkeypatch, game_id, like="kuhn-poker", **changes):
    """Each test names its own game, since games that were found once are remembered."""
    return offer(monkeypatch, replace(example(like), id=game_id, **changes))


def offer(monkeypatch, game):
    monkeypatch.setitem(registry.entry_points_by_game("madang.games"), game.id, [Offer(game)])
    return game
