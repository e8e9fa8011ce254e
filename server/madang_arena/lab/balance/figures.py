"""What the matches of one variant add up to."""

from statistics import fmean

from madang_arena.lab.balance.leads import LeadHistory, Leads, leader
from madang_arena.lab.balance.skill import skill_of
from madang_arena.lab.balance.variants import Variant
from madang_arena.lab.intervals import RunningMean, differ
from madang_games.record import Record, exact_score, first_places
from madang_games.replay import replay
from madang_games.winning_chances import final_values

_MATCHES_FOR_CHANCES = 200


class Figures:
    def __init__(self, variant: Variant, can_sample: bool) -> None:
        self.variant, self.can_sample = variant, can_sample
        self.shares = [RunningMean() for _ in variant.kind.teams]
        """By seat, its side's share of first place, with ties split."""
        self.wins = [RunningMean() for _ in variant.kind.teams]
        """By seat, whether its side was first alone."""
        self.ties, self.length, self.choices, self.score = RunningMean(), RunningMean(), RunningMean(), RunningMean()
        self.by_score, self.by_chances = Leads("score"), Leads("chances")
        self.skill = skill_of(variant.kind)
        self.left_out = 0
        """Matches in which a move was late."""
        self.all_alike = True
        """Whether every match had the moves and the scores of the first."""
        self._scores_show_a_lead = False
        self._records: list[Record] = []

    @property
    def matches(self) -> int:
        return self.length.count

    @property
    def leads(self) -> Leads:
        return self.by_score if self._scores_show_a_lead else self.by_chances

    @property
    def even_share(self) -> float:
        return 1 / len(set(self.variant.kind.teams))

    @property
    def uneven(self) -> bool:
        """Whether the sides' shares differ beyond chance."""
        return differ(list(dict(zip(self.variant.kind.teams, self.shares, strict=True)).values()))

    def records_for_chances(self) -> list[Record]:
        wanted = self.can_sample and self.variant.kind.has_rivals and not self._scores_show_a_lead
        return self._records if wanted else []

    def add(self, record: Record) -> None:
        choices, history = self._follow(record)
        shares = first_places(record)
        for share, wins, team in zip(self.shares, self.wins, self.variant.kind.teams, strict=True):
            share.add(shares[team])
            wins.add(shares[team] == 1)
        self.ties.add(max(shares.values()) < 1)
        self.score.add(fmean(map(exact_score, record["seats"])))
        if choices:
            self.choices.add(fmean(choices))
        if history:
            self.by_score.add(history, shares)
            self._scores_show_a_lead |= any(team is not None for _, team in history[:-1])
        if len(self._records) < _MATCHES_FOR_CHANCES:
            self._records.append(record)
        self.all_alike = self.all_alike and _moves_and_scores(record) == _moves_and_scores(self._records[0])
        self.length.add(len(record["decisions"]))

    def _follow(self, record: Record) -> tuple[list[int], LeadHistory]:
        """How many actions each turn offered, where they can be listed, and who led by the scores."""
        kind, scores = self.variant.kind, None
        choices: list[int] = []
        history: LeadHistory = []
        for match, step in replay(record):
            choices += [len(actions) for seat, actions in match.choices.items() if seat not in match.hints]
            if kind.has_rivals:
                before, scores = scores, list(match.state.scores())
                if scores != before or not step:
                    team = leader(kind.teams, final_values(match.game, kind, match.state))
                    history.append((len(match.decisions), team))
        return choices, history


def _moves_and_scores(record: Record) -> tuple[list[str], list[float]]:
    return [decision["action"] for decision in record["decisions"]], list(map(exact_score, record["seats"]))
