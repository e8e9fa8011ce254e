"""The HTML report of `madang balance`: the table, and a chart of intervals for each figure."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from madang_arena.entrants import bot_name
from madang_arena.lab.balance.figures import Figures
from madang_arena.lab.balance.skill import GAP
from madang_arena.lab.balance.study import Study
from madang_cli.common import reports
from madang_cli.play import balance_rows as rows
from madang_cli.play.balance_rows import BalanceFigure
from madang_ladder.web.charts import round_step

_COLOURS = 12
_MAX_STEPS = 5

_MEANINGS = {
    rows.TIES: "Matches in which first place was shared.",
    rows.SCORE: "Over all seats.",
    rows.LENGTH: "Of all seats together. Forced moves do not count.",
    rows.CHOICES: "Legal actions, in the turns that offer a choice.",
    rows.CHANGES: "How often in a match the lead passes to another side.",
    rows.EARLY: "How often the leader after a third of the moves wins. At the line, a lead means nothing.",
    rows.ELO_GAIN: "What house:search gains from twice the playouts. At the line, skill does not count.",
    rows.SCORE_GAIN: "What house:search gains from twice the playouts. At the line, skill does not count.",
}


class _Bar(NamedTuple):
    label: str
    figure: BalanceFigure
    colour: int


class _Chart(NamedTuple):
    title: str
    meaning: str
    groups: dict[str, list[_Bar]]
    """By heading, which is empty in a chart of one group."""
    line: float | None
    """The value that chance alone would give."""
    ticks: dict[float, str]

    def place(self, value: float) -> str:
        """From the left of the axis, for CSS."""
        low, high = min(self.ticks), max(self.ticks)
        return f"{(value - low) / (high - low):.2%}"


def write(out: Path, study: Study, remarks: Sequence[str]) -> None:
    values = {
        "setup": study.setup,
        "bot": bot_name(study.setup.bot),
        "names": [figures.variant.name for figures in study.figures],
        "options": [figures.variant.options for figures in study.figures],
        "colours": _COLOURS,
        "table": rows.table(study.figures),
        "charts": [chart for chart in _charts(study.figures) if chart],
        "remarks": remarks,
    }
    reports.write(out, Path(__file__).with_suffix(".html"), f"The balance of {study.setup.game.title}", values)


def _charts(variants: Sequence[Figures]) -> Iterator[_Chart | None]:
    evens = {figures.even_share for figures in variants}
    even = evens.pop() if len(evens) == 1 else None
    seats: dict[str, list[_Bar]] = {}
    gains: dict[str, list[_Bar]] = {}
    scores: dict[str, list[_Bar]] = {}
    for colour, figures in enumerate(variants):
        name, has_rivals = figures.variant.name, figures.variant.kind.has_rivals
        by_side = {side: rows.share(figures.shares[seat].as_share()) for side, seat in rows.sides(figures).items()}
        seats[name] = [_Bar(side, figure, colour) for side, figure in by_side.items() if figure]
        (gains if has_rivals else scores)[name] = [
            _Bar(f"{playouts >> GAP} to {playouts}" if has_rivals else str(playouts), BalanceFigure(result), colour)
            for playouts, result in figures.skill.levels().items()
        ]
    yield _chart("Share of first places", "Ties are split. In a fair game every seat is on the line.", seats, even)
    yield _chart("Skill, level by level", "Elo for each doubling, from one number of playouts to another.", gains, 0)
    yield _chart("Skill, level by level", "The mean score of house:search, by its playouts.", scores, None)
    lines = {rows.EARLY: even, rows.ELO_GAIN: 0, rows.SCORE_GAIN: 0}
    for title, cells in rows.table(variants).items():
        if title in _MEANINGS:
            bars = [
                _Bar(variants[at].variant.name, cell, at)
                for at, cell in enumerate(cells)
                if isinstance(cell, BalanceFigure)
            ]
            yield _chart(title, _MEANINGS[title], {"": bars}, lines.get(title))


def _chart(title: str, meaning: str, groups: dict[str, list[_Bar]], line: float | None) -> _Chart | None:
    """None if there is nothing to draw."""
    groups = {heading: bars for heading, bars in groups.items() if bars}
    if not (figures := [bar.figure for bars in groups.values() for bar in bars]):
        return None
    # Without a line to compare with, the axis takes in zero, so that a small difference looks small.
    values = [line or 0, *(value for figure in figures for value in figure.interval)]
    ticks = _round_values(min(values), max(values))
    scale, unit = (100, "%") if figures[0].is_share else (1, "")
    return _Chart(title, meaning, groups, line, {tick: f"{scale * tick:zg}{unit}" for tick in ticks})


def _round_values(low: float, high: float) -> list[float]:
    """A few, evenly spaced, from `low` or less to `high` or more."""
    high = high if high > low else low + 1
    step = round_step((high - low) / _MAX_STEPS)
    return [step * at for at in range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)]
