"""Offers bad_game.py as a plug-in, and plays it on a site."""

import shutil
from contextlib import suppress
from pathlib import Path

import grpc

from tests.support.commands import register_games

SOURCE = Path(__file__).with_name("bad_game.py")


def offer(folder):
    """The environment of a command that has the game."""
    register_games(folder, "bad", {"bad": "bad_game:GAME"})
    shutil.copy(SOURCE, folder)
    (folder / "first.js").write_text("// The view of the first rules.\n")
    return {"PYTHONPATH": str(folder)}


def place(mark):
    """How a message names the line of the game that has this comment."""
    (line,) = [at for at, text in enumerate(SOURCE.read_text().splitlines(), 1) if f"  # {mark}" in text]
    return f"bad_game.py, line {line},"


def add_ladder(site, name, fault="none", **settings):
    site.add_ladder(name, game="bad", house=["random"], options={"fault": fault}, **settings)


def set_aside(site, ladder):
    """Empty while the server is away."""
    with suppress(grpc.RpcError):
        return [match for match in site.call("ListSetAside").matches if match.ladder == ladder]
    return []
