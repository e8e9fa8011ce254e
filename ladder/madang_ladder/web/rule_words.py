"""A season's rules in a few words each: seats, partners, options and clock."""

from madang.errors import MadangError
from madang_games import find_game
from madang_games.record import Record
from madang_games.replay import game_of
from madang_ladder.contests.past_rules import PastRules
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.web import words
from madang_ladder.web.replay_frames import changed_options


def of_settings(settings: LadderSettings) -> list[str]:
    try:
        players = settings.min_players
        options = changed_options(find_game(settings.game), players, settings.resolved_options(players))
    except MadangError:  # Its plug-in is gone, and its standings are still worth reading.
        options = []
    return [words.seats(settings), words.partners(settings), " ".join(options), _clock(settings.move_ms)]


def of_past(rules: PastRules | None) -> list[str]:
    if not rules:
        return ["No match was played"]
    first, last = _of_record(rules.first), _of_record(rules.last)
    began = f"At its start: {', '.join(filter(None, first))}" * (first != last)
    return [words.seats(rules), words.PARTNERS.get(rules.partners, ""), *last, began]


def _of_record(record: Record) -> list[str]:
    try:
        options = changed_options(game_of(record), len(record["seats"]), record["options"])
    except MadangError:
        options = [f"{name}={value}" for name, value in record["options"].items()]
    return [" ".join(options), _clock(record["clock"]["move_ms"])]


def _clock(move_ms: int) -> str:
    return f"{move_ms:,} ms a move"
