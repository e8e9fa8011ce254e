"""What `madang check` plays, and under which limits: those of the author's server, if one is known."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from madang import archive
from madang.errors import MadangError, UsageError, unknown
from madang.v1.ladder_pb2 import Ladder
from madang_arena.check import CheckMatch, tables
from madang_arena.check.upload import Server
from madang_cli.common.flags import ServerFlags
from madang_cli.common.terminal import note
from madang_games import Game, Options, find_game, game_ids
from madang_games.record import ClockRules

_SERVER_SECONDS = 10


@dataclass(frozen=True)
class Wishes:
    """The command's flags. They go before what the server says."""

    ladder: str | None
    game: str | None
    preset: str | None
    options: Options
    players: int | None
    clock: Mapping[str, int]


@dataclass(frozen=True)
class PlanPart:
    game: Game
    tables: list[CheckMatch]
    clock: ClockRules
    ladder: str = ""


def plan(wishes: Wishes, where: ServerFlags) -> tuple[Server, list[PlanPart]]:
    if not (wishes.game or wishes.ladder) and (wishes.preset or wishes.options):
        raise UsageError("Presets and options belong to a game. Name it with --game.")
    server, ladders = _ask_server(where, wishes.ladder)
    ladders = [ladder for ladder in ladders if wishes.game in (None, ladder.settings.game)]
    if wishes.ladder and not ladders:
        raise UsageError(f"The ladder {wishes.ladder} does not play {wishes.game}. Leave out --game.")
    parts: list[PlanPart] = []
    for ladder in ladders:
        part = _of_ladder(ladder, wishes)
        if not any((part.game, part.tables, part.clock) == (other.game, other.tables, other.clock) for other in parts):
            parts.append(part)
    games = [] if parts else [find_game(name) for name in ([wishes.game] if wishes.game else game_ids())]
    clock = ClockRules(**wishes.clock)
    return server, parts + [
        PlanPart(one, tables(one, wishes.preset, wishes.options, wishes.players), clock) for one in games
    ]


def _of_ladder(ladder: Ladder, wishes: Wishes) -> PlanPart:
    settings = ladder.settings
    try:
        game = find_game(settings.game)
    except UsageError:
        cure = "Install it (madang games --help), or name another ladder with --ladder."
        raise UsageError(f"The ladder {ladder.name} plays {settings.game}, which this machine lacks. {cure}") from None
    given = {field.name: value for field, value in settings.ListFields()}
    clock = {field.name: given[field.name] for field in fields(ClockRules) if field.name in given}
    if wishes.preset:
        at = tables(game, wishes.preset, wishes.options, wishes.players)
    else:
        options = {**settings.options, **wishes.options}
        sizes = [wishes.players] if wishes.players else [settings.min_players, settings.max_players]
        at = [
            CheckMatch(settings.preset, size, game.resolve(size, options, settings.preset or None), ladder.name)
            for size in dict.fromkeys(filter(None, sizes))
        ]
    return PlanPart(game, at, ClockRules(**{**clock, **wishes.clock}), ladder.name)


def _ask_server(where: ServerFlags, ladder: str | None) -> tuple[Server, list[Ladder]]:
    """The check also works with no server, unless one was asked for."""
    from madang_cli.common.ladder_client import calling, own_ladders, pb, submissions_pb
    from madang_cli.common.remote import find_server

    address = ""
    try:
        address = find_server(where).server
        with calling(where) as remote:
            said = remote.GetLimits(submissions_pb.GetLimitsRequest(), timeout=_SERVER_SECONDS)
            ladders = list(remote.ListLadders(pb.ListLaddersRequest()).ladders) if ladder else own_ladders(remote)
    except MadangError as error:
        if ladder or where.server:
            raise
        if address:
            note(f"{error} Checking as for a server with the default settings.", "yellow")
        return Server(), []
    names = [one.name for one in ladders]
    if ladder and not (ladders := [one for one in ladders if one.name.lower() == ladder.lower()]):
        raise unknown("ladder", ladder, names)
    note(f"Using the ladders, libraries and limits of {address}.")
    if said.refused:
        note(f"That server runs no uploads just now. {said.refused}", "yellow")
    return Server(dict(said.limits), archive.Limits(said.upload_bytes, said.unpacked_bytes, said.upload_files)), ladders
