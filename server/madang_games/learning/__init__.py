"""The games for reinforcement learning. `Encoder` needs NumPy, and `env` the extra `pettingzoo`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from madang.errors import MadangError
from madang_games.learning.encoder import Encoder, Observation

if TYPE_CHECKING:
    from madang_games.learning.environment import Environment

__all__ = ["Encoder", "Observation", "env"]


def env(
    game: str,
    players: int,
    *,
    preset: str | None = None,
    options: Mapping[str, object] | None = None,
    render_mode: str | None = None,
) -> "Environment":
    """A PettingZoo AEC environment. Raises `UsageError` for what `madang match` would refuse."""
    try:
        from madang_games.learning.environment import Environment
    except ModuleNotFoundError as error:
        if error.name not in ("pettingzoo", "gymnasium"):
            raise
        raise MadangError(
            'The environments need PettingZoo. In Madang\'s folder, run: pip install ".[pettingzoo]"'
        ) from None
    return Environment(game, players, preset, options or {}, render_mode)
