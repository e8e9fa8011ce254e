"""Plays a record again from its seed and decisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from madang.errors import MadangError, quoted
from madang_games.chance import SEED_BYTES, commitment
from madang_games.faults import GameError, blaming_game
from madang_games.game import Game
from madang_games.match import Match
from madang_games.record import ClockRules, Decision, Record, exact_score, recorded_scores
from madang_games.registry import find_game


class RecordError(MadangError):
    """A record is not what playing its match gives."""


def rules_of(game_id: str, rules_version: int) -> Game:
    """The installed game, or the earlier rules that it keeps. Raises `MadangError` if that version is not there."""
    game = find_game(game_id)
    if rules_version == game.rules_version:
        return game
    for earlier in game.earlier_rules:
        if earlier.rules_version == rules_version:
            return replace(earlier, id=game.id)
    raise RecordError(
        f"It was played under version {rules_version} of the rules of {game.id}, and version {game.rules_version} is "
        "installed. Install the version that it was played under, or keep that in the game's earlier_rules."
    )


def game_of(record: Record) -> Game:
    return rules_of(record["game"], record["rules_version"])


def has_its_rules(record: Record) -> bool:
    """Whether all that played the match is installed. If so, a record that does not replay is damaged."""
    try:
        return game_of(record).engine == record.get("engine", "")
    except MadangError:
        return False


def is_damaged(record: Record, error: MadangError) -> bool:
    """Whether a file's record is itself the reason that it does not replay, and not the game."""
    return has_its_rules(record) and not isinstance(error, GameError)


def replay(record: Record, verifying: bool = False) -> Iterator[tuple[Match, list[Decision]]]:
    """Yields the match before each step, with that step's decisions, and at last the finished match with none.

    It is the same `Match` each time, so take what you need from it before going on. With `verifying`, it also raises
    whatever `verify` would, as it comes to it.
    """
    with _naming_engines(record), blaming_game():
        yield from _verified_steps(record) if verifying else _steps(record)


def _steps(record: Record) -> Iterator[tuple[Match, list[Decision]]]:
    match, decisions, at = _start(record), record["decisions"], 0
    while choices := match.choices:
        step = decisions[at : at + len(choices)]
        if len(step) < len(choices):
            raise RecordError(f"The decisions stop after {len(decisions)}, before the match ends.")
        for seat, legal in choices.items():
            decision = decisions[at]
            if decision["seat"] != seat or not (decision["action"] in legal or match.allows(seat, decision["action"])):
                action = quoted(decision["action"])
                raise RecordError(f"Decision {at}: seat {decision['seat']} could not play {action} there.")
            at += 1
        yield match, step
        match.play(step)
    if extra := len(decisions) - at:
        raise RecordError(f"The match ends with {extra} of the decisions left over.")
    yield match, []


def verify(record: Record) -> None:
    """Raises `MadangError` on any difference between the record and its match played again."""
    for _ in replay(record, verifying=True):
        pass


@contextmanager
def _naming_engines(record: Record) -> Iterator[None]:
    """Another version of a library plays most matches alike, so it is named only when a record does not play."""
    try:
        yield
    except MadangError as error:
        if "engine" not in record or record["engine"] == (installed := find_game(record["game"]).engine):
            raise
        # A game's own error must stay a `GameError`, which visitors are not shown.
        raise (GameError if isinstance(error, GameError) else RecordError)(
            f"{error} It was played with {quoted(record['engine'])}, and {installed or 'no such library'} is installed."
        ) from error


def _verified_steps(record: Record) -> Iterator[tuple[Match, list[Decision]]]:
    has_forfeits = any(seat["forfeited_at"] is not None for seat in record["seats"])
    for match, step in _steps(record):
        for decision in step:
            if has_forfeits or decision["fallback"] or "reason" in decision:
                _check_fallback(record, match, decision)
        if not step:
            _check_results(record, match)
        yield match, step


def _check_results(record: Record, match: Match) -> None:
    seats = record["seats"]
    ranks = match.ranks([number for number, seat in enumerate(seats) if seat["forfeited"]])
    if record["clock"].keys() != vars(ClockRules()).keys():
        raise RecordError(f"The clock must have just {', '.join(vars(ClockRules()))}.")
    for name, named, real in (("teams", record.get("teams"), match.teams), ("roles", record.get("roles"), match.roles)):
        # A game may name its roles later without changing how it plays.
        if (named or []) != real and (named or name == "teams"):
            raise RecordError(f"The {name} are {quoted(named or [])} in the record, but {real} in the game.")
    limit, scores = record["clock"]["strikes"], recorded_scores(match.state.scores())
    struck = [decision["seat"] for decision in match.decisions if decision.get("reason") in ("late", "illegal")]
    for number, (seat, score, rank) in enumerate(zip(seats, scores, ranks, strict=True)):
        strikes = struck.count(number)
        for name, recorded, played in (
            ("score", seat["score"], score["score"]),
            ("exact_score", exact_score(seat), exact_score(score)),
            ("rank", seat["rank"], rank),
            ("strikes", seat["strikes"], strikes),
            ("forfeited", seat["forfeited"], seat["forfeited_at"] is not None or strikes >= limit),
        ):
            if recorded != played:
                raise RecordError(f"Seat {number} has {name} {recorded} in the record, but {played} in play.")


def _start(record: Record) -> Match:
    game = game_of(record)
    try:
        seed = bytes.fromhex(record["seed"])
    except ValueError:
        seed = b""
    if len(seed) != SEED_BYTES:
        raise RecordError("The seed is not 64 hex digits.")
    if commitment(seed) != record["commitment"]:
        raise RecordError("The commitment is not the SHA-256 of the seed.")
    players = len(record["seats"])
    return Match(game, players, game.resolve(players, record["options"]), seed)


def _check_fallback(record: Record, match: Match, decision: Decision) -> None:
    seat, at = decision["seat"], len(match.decisions)
    where = f"Decision {at + list(match.choices).index(seat)}"
    if decision["fallback"] != ("reason" in decision):
        raise RecordError(f"{where}: a fallback needs a reason, and no other decision has one.")
    if decision["fallback"] and decision["action"] != match.state.fallback(seat):
        raise RecordError(f"{where}: the fallback there is '{match.state.fallback(seat)}'.")
    # In the very step of a forfeit, the seat may have answered first.
    gone, played_for = record["seats"][seat]["forfeited_at"], decision.get("reason") == "forfeit"
    if gone != at and played_for != (gone is not None and gone < at):
        raise RecordError(f"{where} does not agree with where seat {seat} forfeited.")
