"""The figures of `madang balance` in words, for the terminal and for the report."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from madang_arena.lab.balance.figures import Figures
from madang_arena.lab.balance.skill import MAX_ELO
from madang_arena.lab.balance.study import Study
from madang_arena.lab.intervals import Interval

TIES = "Ties for first"
LENGTH = "Moves in a match"
CHOICES = "Choices in a turn"
SCORE = "Mean score"
CHANGES = "Lead changes"
EARLY = "Early leader wins"
ELO_GAIN = "Elo for each doubling"
SCORE_GAIN = "Score for each doubling"

_ENOUGH_TO_SEE_REPEATS = 20


class BalanceFigure(NamedTuple):
    interval: Interval
    is_share: bool = False

    def parts(self) -> tuple[str, str]:
        """The value and its interval, with as many decimals as the interval's width calls for."""
        if self.is_share:
            value, low, high = (100 * number for number in self.interval)
            return f"{value:.1f}%", f"{low:.1f} to {high:.1f}"
        value, low, high = self.interval
        places = min(max(1 - math.floor(math.log10(high - low)), 0), 2 if abs(value) > 1 else 3) if high > low else 1
        return f"{value:z.{places}f}", f"{low:z.{places}f} to {high:z.{places}f}"

    def __str__(self) -> str:
        return "{} ({})".format(*self.parts())


def share(interval: Interval | None) -> BalanceFigure | None:
    return BalanceFigure(interval, is_share=True) if interval else None


def amount(interval: Interval | None) -> BalanceFigure | None:
    return BalanceFigure(interval) if interval else None


def sides(figures: Figures) -> dict[str, int]:
    """Each side's name, and the first of its seats."""
    kind, names = figures.variant.kind, {}
    for team in dict.fromkeys(kind.teams if kind.has_rivals else ()):
        seats = [seat for seat, other in enumerate(kind.teams) if other == team]
        roles = ", ".join(dict.fromkeys(kind.roles[seat] for seat in seats if kind.roles))
        names[f"Seat{'s' * (len(seats) > 1)} {'+'.join(map(str, seats))}{f' ({roles})' * bool(roles)}"] = seats[0]
    return names


def column(figures: Figures) -> dict[str, BalanceFigure | str | None]:
    """One variant's cells, by the title of their row. None is a figure that is not known."""
    has_rivals, gain = figures.variant.kind.has_rivals, figures.skill.gain()
    cells: dict[str, BalanceFigure | str | None] = {"Matches": f"{figures.matches:,}"}
    if has_rivals and figures.matches:
        cells["Seats differ"] = "yes" if figures.uneven else "not beyond chance"
        cells |= {f"{name}, share": share(figures.shares[seat].as_share()) for name, seat in sides(figures).items()}
        cells |= {f"{name}, wins alone": share(figures.wins[seat].as_share()) for name, seat in sides(figures).items()}
        cells[TIES] = share(figures.ties.as_share())
    elif not has_rivals:
        cells[SCORE] = amount(figures.score.as_mean())
    return cells | {
        LENGTH: amount(figures.length.as_mean()),
        CHOICES: amount(figures.choices.as_mean()),
        CHANGES: amount(figures.leads.changes.as_mean()),
        EARLY: share(figures.leads.early_wins.as_share()),
        "Skill counts": gain and ("yes" if gain.low > 0 else "no gain found"),
        ELO_GAIN if has_rivals else SCORE_GAIN: amount(gain),
    }


def table(variants: Sequence[Figures]) -> dict[str, list[BalanceFigure | str | None]]:
    """By title, a cell for each variant. A row with nothing in it is left out."""
    columns = [column(figures) for figures in variants]
    titles = dict.fromkeys(title for cells in columns for title in cells)
    rows = {title: [cells.get(title) for cells in columns] for title in titles}
    return {title: cells for title, cells in rows.items() if any(cells)}


def remarks(study: Study, interrupted: bool) -> list[str]:
    """What a reader must know to read the figures rightly."""
    found: dict[str, list[str]] = {}
    for figures in study.figures:
        for remark in _remarks_on(figures, wants_skill=study.setup.playouts > 0, interrupted=interrupted):
            found.setdefault(remark, []).append(figures.variant.name)
    return ["You stopped it, so this is what was known by then."] * interrupted + [
        remark if len(names) == len(study.figures) else f"{'; '.join(names)}: {remark}"
        for remark, names in found.items()
    ]


def _remarks_on(figures: Figures, wants_skill: bool, interrupted: bool) -> list[str]:
    no_lead = figures.variant.kind.has_rivals and figures.leads.basis == "chances" and not interrupted
    gain = figures.skill.gain()
    cases = {
        f"Matches left out for a late move: {figures.left_out:,}.": figures.left_out,
        "Every match went the same way, so the figures describe one match. Try a bot that varies its play.": (
            figures.all_alike and figures.matches >= _ENOUGH_TO_SEE_REPEATS
        ),
        "The scores show no lead before the end, so the lead goes by the chances to win.": (
            figures.leads.basis == "chances" and figures.leads.changes.count
        ),
        "The lead is not known: the scores show none before the end, and the game has no redeal().": (
            no_lead and not figures.can_sample
        ),
        "The lead is not known: there was no time to play the matches out. Raise --seconds.": (
            no_lead and figures.can_sample and figures.leads.changes.count < 2 <= figures.matches
        ),
        "Skill is not known: house:search needs a game with redeal().": wants_skill and not figures.can_sample,
        "Skill is not known: too few matches were played. Raise --seconds or --skill-matches.": (
            wants_skill and figures.can_sample and not interrupted and not gain
        ),
        f"The stronger search lost so few matches that the gain may be above {MAX_ELO}, where the scale ends.": (
            gain and figures.skill.unit == "elo" and gain.high == MAX_ELO
        ),
    }
    return [remark for remark, applies in cases.items() if applies]
