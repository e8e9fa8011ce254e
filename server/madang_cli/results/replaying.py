"""What `madang replay` shows of a match."""

from collections.abc import Mapping

from madang.errors import MadangError
from madang.v1.games_pb2 import NarrateMatchRequest, RenderMatchRequest
from madang_cli.common.flags import ServerFlags
from madang_cli.common.ladder_client import calling
from madang_cli.common.terminal import note, progress
from madang_games.faults import blaming_game
from madang_games.narration import Line, list_moves, narrate
from madang_games.record import Record
from madang_games.replay import has_its_rules, is_damaged, verify


def story(
    record: Record, seat: int | None, server: ServerFlags | None, notes: Mapping[int, str] | None = None
) -> list[Line]:
    """The whole match, or only its moves if it no longer replays.

    `server` is where the match is stored, if it is not from a file. It tells a match whose rules are not here.
    """
    try:
        if server and not has_its_rules(record):
            with calling(server) as remote:
                told = remote.NarrateMatch(NarrateMatchRequest(id=record["id"], seat=seat))
                return [Line(line.text, line.style or None) for line in told]
        verify(record)
        with blaming_game():
            return list(narrate(record, seat, notes))
    except MadangError as error:
        if not server and is_damaged(record, error):
            raise
        note(f"This match cannot be played again, so only its moves and its result are shown. {error}")
        return list(list_moves(record, seat))


def offline_page(
    record: Record, seat: int | None, server: ServerFlags | None, notes: Mapping[int, str], with_chances: bool
) -> str:
    if server and not has_its_rules(record):
        return _page_from_server(record, seat, server)
    from madang_ladder.web.chance_chart import chart  # These are slow to import.
    from madang_ladder.web.offline import render

    verify(record)
    with blaming_game():
        chances = None
        if with_chances:
            with progress("Working out the winning chances (--no-chances skips this)", None):
                chances = chart(record, seat)
        return render(record, notes, seat, chances)


def _page_from_server(record: Record, seat: int | None, server: ServerFlags) -> str:
    with calling(server) as remote:
        parts = remote.RenderMatch(RenderMatchRequest(id=record["id"], seat=seat))
        page = b"".join(part.chunk for part in parts).decode()
    # An older server ignores the seat, and sends every card.
    if seat is not None and f'data-only-seat="{seat}"' not in page:
        raise MadangError("This server cannot write a file for one seat. Install the game here, or leave out --seat.")
    return page
