"""What a person is told of a match, or a series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from madang_arena.lab.intervals import ERROR, RunningMean, as_fields, differ
from madang_cli.common.terminal import note, print_table, say, typed
from madang_games import find_game
from madang_games.record import Record, exact_score, first_places, has_rivals, score_text, teams_in

_LOG_LINES = 20
"""How many lines are shown from the start of a log, and as many from its end."""
_LONGEST_LINE = 2000

_Columns: TypeAlias = Mapping[str, Sequence[object]] | None
"""By header, a cell for each seat."""


@dataclass
class _BotResults:
    name: str
    wins: RunningMean = field(default_factory=RunningMean)
    ranks: RunningMean = field(default_factory=RunningMean)
    scores: RunningMean = field(default_factory=RunningMean)
    strikes: int = 0
    forfeits: int = 0
    slowest_ms: float = 0
    log_shown: bool = False


class Summary:
    def __init__(self, planned: int) -> None:
        self._bots: dict[int, _BotResults] = {}
        self._planned = planned
        self.played = 0

    def add(self, record: Record, seating: Sequence[int], logs: Sequence[str] = ()) -> None:
        """`seating` tells the bots apart. Shows the logs of a single match; in a series, each bot's first bad one."""
        self.played += 1
        self._last, self._seating = record, seating
        seats, teams, shares = record["seats"], teams_in(record), first_places(record)
        quitters = {team for team, seat in zip(teams, seats, strict=True) if seat["forfeited"]}
        tallies = [
            self._bots.setdefault(bot, _BotResults(seat["bot"])) for bot, seat in zip(seating, seats, strict=True)
        ]
        for decision in record["decisions"]:
            if decision["ms"] > tallies[decision["seat"]].slowest_ms:
                tallies[decision["seat"]].slowest_ms = decision["ms"]
        for tally, team, seat in zip(tallies, teams, seats, strict=True):
            tally.wins.add(0 if team in quitters else shares[team])
            tally.ranks.add(seat["rank"])
            tally.scores.add(exact_score(seat))
            tally.strikes += seat["strikes"]
            tally.forfeits += seat["forfeited"]
        for number, (tally, seat, log) in enumerate(zip(tallies, seats, logs, strict=False)):
            if log and not tally.log_shown and (self._planned == 1 or seat["strikes"] or seat["forfeited"]):
                tally.log_shown = True
                print_log(record, number, log, tally.name, has_logs_flag=True)

    def print(self) -> None:
        game = find_game(self._last["game"]).title
        if self._planned == 1:
            self._print_match(f"{game}, match {self._last['id']}: {len(self._last['decisions'])} decisions")
        else:
            rotated = " with the seats rotated" if len(self._bots) > 1 else ""
            self._print_series(f"{game}, {self.played:,} matches{rotated}")

    def _print_match(self, title: str) -> None:
        seats = self._last["seats"]
        slowest = [f"{self._bots[bot].slowest_ms:.1f}" for bot in self._seating]
        names = [seat["bot"] for seat in seats]
        print_result(self._last, names, title, before={"Seat": range(len(seats))}, after={"Slowest ms": slowest})

    def _print_series(self, title: str) -> None:
        decimals = 3 if "exact_score" in self._last["seats"][0] else 1
        rivals = has_rivals(self._last)
        rows = []
        for bot in sorted(self._bots.values(), key=lambda bot: round(bot.ranks.mean, 9)):
            wins, score = bot.wins.as_share(), bot.scores.as_mean()
            ranking = {
                "Wins": f"{bot.wins.mean:.1%}",
                f"{1 - ERROR:.0%} interval": f"{100 * wins.low:.1f} to {100 * wins.high:.1f}" if wins else "",
                "Mean rank": f"{bot.ranks.mean:.2f}",
            }
            rows.append(
                {
                    "Bot": bot.name,
                    **(ranking if rivals else {}),
                    "Mean score": f"{bot.scores.mean:z.{decimals}f}",
                    "+/-": f"{score.high - score.value:.{decimals}f}" if score else "",
                    "Strikes": bot.strikes,
                    "Forfeits": bot.forfeits,
                    "Slowest ms": f"{bot.slowest_ms:.1f}",
                }
            )
        print_table(list(rows[0]), [list(row.values()) for row in rows], title)
        if self._wins_differ() is False:
            say("The differences in wins may be only chance.")

    def fields(self) -> dict[str, object]:
        """For JSON. The bots are in the order in which they were given."""
        bots = [
            {
                "bot": bot.name,
                "wins": as_fields(bot.wins.as_share(), "share") if has_rivals(self._last) else None,
                "rank": as_fields(bot.ranks.as_mean()) if has_rivals(self._last) else None,
                "score": as_fields(bot.scores.as_mean()),
                "strikes": bot.strikes,
                "forfeits": bot.forfeits,
                "slowest_ms": bot.slowest_ms,
            }
            for _, bot in sorted(self._bots.items())
        ]
        return {"matches": self.played, "confidence": 1 - ERROR, "wins_differ": self._wins_differ(), "bots": bots}

    def _wins_differ(self) -> bool | None:
        """None unless there are rivals, and each bot had one seat in every match."""
        wins = [bot.wins for bot in self._bots.values()]
        return differ(wins) if has_rivals(self._last) and all(tally.count == self.played for tally in wins) else None


def print_result(
    record: Record, names: Sequence[str], title: str | None = None, before: _Columns = None, after: _Columns = None
) -> None:
    """A row for each seat, the best first. `before` and `after` are more columns, on either side of the result."""
    seats = record["seats"]
    columns = {
        "Rank": [seat["rank"] for seat in seats] if has_rivals(record) else None,
        "Bot": [f"{name} (forfeited)" if seat["forfeited"] else name for name, seat in zip(names, seats, strict=True)],
        **(before or {}),
        "Team": record.get("teams") if has_rivals(record) else None,
        "Role": record.get("roles"),
        "Score": [score_text(exact_score(seat)) for seat in seats],
        "Strikes": [seat["strikes"] for seat in seats],
        **(after or {}),
    }
    shown = {header: cells for header, cells in columns.items() if cells}
    order = sorted(range(len(seats)), key=lambda number: seats[number]["rank"])
    print_table(list(shown), [[cells[number] for cells in shown.values()] for number in order], title)


def print_log(record: Record, seat: int, log: str, name: str = "", has_logs_flag: bool = False) -> None:
    """`name` replaces the bot's name in the record."""
    note(f"Log of {name or record['seats'][seat]['bot']}, seat {seat} of match {record['id']}:", "bold")
    note(shortened(log, "; --logs DIR saves them" * has_logs_flag) + "\n")


def print_seed(seed: str, more_flags: str = "") -> None:
    note(f"To play the same deals again: --seed {typed(seed)}{more_flags}")


def shortened(log: str, advice: str = "") -> str:
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in log.splitlines()]
    if (left_out := len(lines) - 2 * _LOG_LINES) > 0:
        lines[_LOG_LINES:-_LOG_LINES] = [f"... {left_out:,} more lines{advice} ..."]
    return "\n".join(f"  {line}" for line in lines)
