"""Where the styles and scripts are."""

from pathlib import Path

from madang_games import Game

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"

_BUILT_IN = {"no-thanks", "astro-race"}


def view_script(game: Game) -> str:
    """The ES module that draws a game: ours, a plug-in's own, or the plain one."""
    if game.view_script:
        return game.view_script.read_text(encoding="utf-8")
    name = game.id if game.id in _BUILT_IN else "plain"
    return (STATIC / "games" / f"{name}.js").read_text(encoding="utf-8")
