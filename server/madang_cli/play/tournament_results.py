"""What `madang tournament` tells a person, in the terminal and in its report."""

import base64
import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from madang.words import count
from madang_arena.referee import Outcome
from madang_cli.common import reports
from madang_cli.common.ladder_client import pb, print_standings, rank_range
from madang_cli.common.summary import print_log
from madang_cli.common.terminal import note, print_json, print_table, progress, say
from madang_cli.play.local_ladder import BENCH_FORFEITS, LocalLadder
from madang_games import find_game
from madang_games.record import exact_score, result, score_text
from madang_ladder.ratings.cycles import find_cycle
from madang_ladder.ratings.scores import Scoring, fit_scores
from madang_ladder.ratings.tally import Tally
from madang_ladder.standing_text import FIELDS, SCORE_FIELDS, TITLES, figure
from madang_ladder.web.offline import render
from madang_ladder.web.replay_frames import changed_options

_MAX_IN_TERMINAL = 10
_MAX_IN_REPORT = 60
"""Bots in the head-to-head table."""
_MAX_WITH_REPLAYS = 30


class Faults:
    """Counts each bot's bad matches, and shows the log of its first."""

    def __init__(self, ladder: LocalLadder) -> None:
        self._ladder = ladder
        self._matches: Counter[int] = Counter()
        self._forfeits: Counter[int] = Counter()

    def add(self, seating: Sequence[int], outcome: Outcome) -> None:
        seats = outcome.record["seats"]
        faulty = {seating[at]: at for at, seat in enumerate(seats) if seat["strikes"] or seat["forfeited"]}
        for bot, at in faulty.items():
            if not self._matches[bot] and outcome.logs[at]:
                print_log(outcome.record, at, outcome.logs[at], has_logs_flag=True)
        self._matches.update(faulty.keys())
        self._forfeits.update({bot for bot, seat in zip(seating, seats, strict=True) if seat["forfeited"]})

    def remarks(self) -> Iterator[str]:
        for bot, matches in sorted(self._matches.items()):
            benched = f" After {BENCH_FORFEITS} or more in a row it got no more matches."
            yield (
                f"{self._ladder.names[bot]} was late, made an illegal move or crashed in {count(matches, 'match')}, "
                f"and forfeited {self._forfeits[bot]:,}.{benched if bot in self._ladder.benched else ''}"
            )

    def print(self) -> None:
        for remark in self.remarks():
            note(remark, "yellow")


class Highlight(NamedTuple):
    merit: tuple[float, float]
    seat: int
    outcome: Outcome


class Highlights:
    """Each bot's best result against the strongest table, and its worst against the weakest."""

    def __init__(self, ladder: LocalLadder) -> None:
        self._ladder = ladder
        self.of_bot: dict[int, tuple[Highlight, Highlight]] = {}

    def add(self, seating: Sequence[int], outcome: Outcome) -> None:
        rules, record = self._ladder.rules, outcome.record
        for seat, bot in enumerate(seating):
            if rules.rating == "score":
                entry = record["seats"][seat]
                merit = (1.0 - entry["forfeited"], rules.kind.merit(exact_score(entry)))
            else:
                rivals = [self._ladder.running[other] for other in seating if other != bot]
                merit = (result(record, seat), fmean(rivals))
            new = Highlight(merit, seat, outcome)
            best, worst = self.of_bot.get(bot, (new, new))
            self.of_bot[bot] = (new if merit >= best.merit else best, new if merit <= worst.merit else worst)


class Results:
    def __init__(self, ladder: LocalLadder) -> None:
        self._ladder = ladder
        rules = ladder.rules
        self.standings = _standings(ladder)
        """By bot, best first."""
        self.title = f"{find_game(rules.game).title}, {count(ladder.played, 'match')}"
        if ladder.played < ladder.planned:
            self.title += f" (stopped before {ladder.planned:,})"
        self.meetings = {
            bot: ladder.tally.head_to_head(bot)
            for bot in list(self.standings)[:_MAX_IN_REPORT]
            if rules.kind.has_rivals
        }
        self.cycle = _cycle_notice(ladder) if ladder.played else ""

    def print(self, as_json: bool) -> None:
        if as_json:
            fields = FIELDS + SCORE_FIELDS * (self._ladder.rules.rating == "score")
            print_json([{field: getattr(row, field) for field in fields} for row in self.standings.values()])
        else:
            print_standings(list(self.standings.values()), self.title)
            self._print_meetings()
        if self.cycle:
            (note if as_json else say)(f"\n{self.cycle}", "yellow")

    def write_report(self, out: Path, highlights: Highlights, faults: Faults) -> None:
        rules = self._ladder.rules
        shown = [bot for bot in self.standings if bot in highlights.of_bot][:_MAX_WITH_REPLAYS]
        chosen = {bot: highlights.of_bot[bot] for bot in shown}
        outcomes = {each.outcome.record["id"]: each.outcome for both in chosen.values() for each in both}
        pages: dict[str, str] = {}
        with progress("Making replays", len(outcomes)) as show:
            for match, outcome in outcomes.items():
                page = render(outcome.record).encode(errors="replace")
                pages[match] = base64.b64encode(gzip.compress(page)).decode()
                show(len(pages))
        values = {
            "results": self,
            "rules": rules,
            "played": self._ladder.played,
            "planned": self._ladder.planned,
            "options": changed_options(find_game(rules.game), rules.players, rules.options),
            "rating_title": TITLES[rules.rating],
            "figures": {bot: figure(row, rules.rating) for bot, row in self.standings.items()},
            "rank_range": rank_range,
            "score_of": lambda seat: score_text(exact_score(seat)),
            "remarks": list(faults.remarks()),
            "highlights": chosen,
            "pages": pages,
        }
        template = Path(__file__).with_name("tournament.html")
        reports.write(out, template, f"{find_game(rules.game).title} tournament", values)

    def _print_meetings(self) -> None:
        if not (bots := list(self.meetings)[:_MAX_IN_TERMINAL]):
            return
        rows = [
            [place, self.standings[bot].bot]
            + [f"{met.score:.0%}" if (met := self.meetings[bot].get(other)) else "-" for other in bots]
            for place, bot in enumerate(bots, 1)
        ]
        some = f", for the best {len(bots)}" * (len(bots) < len(self.standings))
        say()
        headers = ["", "Bot", *map(str, range(1, len(bots) + 1))]
        print_table(headers, rows, f"Head to head{some}: how often each row finished above each column")


def _standings(ladder: LocalLadder) -> dict[int, pb.Standing]:
    fields = {bot: asdict(rating) for bot, rating in ladder.fit().ratings.items()}
    for row in fields.values():
        row |= {name: round(row[name], 3) for name in ("elo", "low", "high")}
    if ladder.rules.rating == "score" and not isinstance(ladder.tally, Tally):
        kind = ladder.rules.kind
        scores = fit_scores(ladder.tally, list(fields), Scoring(kind.low_wins, kind.worst_score))
        fields = {
            bot: fields[bot]
            | {"rank": found.rank, "best_rank": found.best_rank, "worst_rank": found.worst_rank}
            | {"score": found.score, "score_low": round(found.low, 6), "score_high": round(found.high, 6)}
            for bot, found in scores.ratings.items()
        }
    return {
        bot: pb.Standing(
            bot=ladder.names[bot],
            kind="house" if isinstance(ladder.bots[bot], str) else "local",
            running_elo=ladder.running[bot],
            **row,
        )
        for bot, row in fields.items()
    }


def _cycle_notice(ladder: LocalLadder) -> str:
    bots = range(len(ladder.names))
    if not (cycle := find_cycle(ladder.tally, bots, dict.fromkeys(bots, ladder.most_seats))):
        return ""
    first, second, third = (
        f"{ladder.names[winner]} beats {ladder.names[loser]} ({met.wins:,} to {met.losses:,})"
        for winner, loser, met in cycle
    )
    return (
        f"These bots have no single order: {first}, {second}, and {third}. That is more than luck, "
        "so their ranks depend on which other bots take part."
    )
