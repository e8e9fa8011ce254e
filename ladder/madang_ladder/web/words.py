"""How pages write numbers, times and the state of a ladder."""

from zoneinfo import ZoneInfo

from madang.errors import MadangError
from madang.words import count
from madang_games import find_game
from madang_games.faults import blaming_game
from madang_games.kind import roles_of
from madang_games.record import score_text
from madang_ladder.contests.ladders import LadderStatus
from madang_ladder.contests.past_rules import PastRules
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.standing_text import decimals_for
from madang_ladder.store.lookup import Season, moment

PARTNERS = {"mixed": "Mixed partners", "copies": "Partners are copies"}


def season_title(season: Season) -> str:
    title = f"Season {season.name}" if season.name.isdigit() else season.name
    return f"{title}, final" if season.final else title


def number(value: int) -> str:
    return f"{value:,}"


def signed(value: int) -> str:
    return f"{value:+}".replace("-", "\N{MINUS SIGN}") if value else "0"


def points(score: float) -> str:
    return count(int(score), "point") if score == int(score) else f"{score_text(score)} points"


def mean_score(score: float) -> str:
    return f"{score:z.{decimals_for(score)}f}"


def ordinal(rank: int) -> str:
    endings = {} if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{rank}{endings.get(rank % 10, 'th')}"


def ago(seconds: float) -> str:
    for unit, length in ("day", 86_400), ("hour", 3600), ("minute", 60):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def time_left(seconds: float) -> str:
    """Rounded down, so that nobody counts on time that they do not have."""
    for unit, length, least in ("day", 86_400, 2), ("hour", 3600, 2), ("minute", 60, 1):
        if seconds >= least * length:
            return f"{count(int(seconds // length), unit)} left"
    return "under a minute left"


def brief(time: float, zone: str) -> str:
    """A time for a chart's axis."""
    local = moment(time).astimezone(ZoneInfo(zone))
    return f"{local.day} {local:%b %H:%M %Z}"


def seats(settings: LadderSettings | PastRules) -> str:
    low, high = settings.min_players, settings.max_players
    return count(low, "seat") if low == high else f"{low} to {high} seats"


def has_rivals(settings: LadderSettings) -> bool:
    """False for a ladder of a cooperative or one-seat game, whose pages have no use for ranks in a match."""
    try:
        return len(settings.sizes_without_rivals()) < len(settings.sizes)
    except MadangError:
        return True


def partners(settings: LadderSettings) -> str:
    try:
        return PARTNERS[settings.partners] * bool(settings.teams())
    except MadangError:
        return ""


def role(settings: LadderSettings, players: int, seat: int) -> str:
    """Empty if the game names no roles."""
    try:
        with blaming_game():
            roles = roles_of(find_game(settings.game), players, settings.resolved_options(players))
    except MadangError:
        return ""
    return roles[seat] if roles else ""


def game_title(game_id: str) -> str:
    """A ladder outlives the plug-in that it was played with."""
    try:
        return find_game(game_id).title
    except MadangError:
        return game_id


def round_title(number: int, kind: str) -> str:
    return "The final" if kind == "final" else f"Round {number}"


def progress(played: int, total: int, kind: str) -> str:
    """A final ends early once its ranks are sure."""
    return f"{played:,} of {'at most ' * (kind == 'final')}{total:,}"


def state_of(status: LadderStatus, now: float) -> str:
    ladder, season = status.ladder, status.season
    if season.closed_at is not None:
        return "The season has ended"
    if status.rounds and (ladder.paused or now >= season.starts_at):
        first = status.rounds[0]
        state = "is paused at" if ladder.paused else "is in play:"
        return f"{round_title(first.round, first.kind)} {state} {progress(first.played, first.total, first.kind)}"
    if ladder.paused:
        return "Paused"
    if now < season.starts_at:
        return f"Starts {ladder.show(season.starts_at)}"
    if status.next_runs:
        return f"Next round {ladder.show(status.next_runs[0])}"
    if ladder.settings.continuous:
        return "Waiting for bots" if status.waiting and not status.matches_in_play else "Plays all the time"
    return "Plays when the organiser starts a round"
