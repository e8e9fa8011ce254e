"""What `madang balance` prints."""

import shutil
import sys
from pathlib import Path

from madang_arena.entrants import bot_name
from madang_arena.lab.balance.figures import Figures
from madang_arena.lab.balance.study import Study
from madang_arena.lab.broken_bots import BrokenBotError
from madang_arena.lab.intervals import ERROR, as_fields
from madang_cli.common import reports
from madang_cli.common.summary import print_log, print_seed
from madang_cli.common.terminal import note, print_json, print_table, say, stoppable
from madang_cli.play import balance_report, balance_rows

_TITLE_WIDTH = 24
_CELL_WIDTH = 24
_PIPED_COLUMNS = 7


def run_study(study: Study, html: Path | None, as_json: bool) -> None:
    if html:
        reports.check_path(html)
    try:
        with stoppable("Measuring", 100) as work:
            study.run(lambda done, words: work.show(int(100 * done), f"({words})"))
    except BrokenBotError as error:
        print_log(error.outcome.record, error.seat, error.outcome.logs[error.seat])
        raise
    remarks = balance_rows.remarks(study, work.interrupted)
    if as_json:
        print_json([_fields(study, figures, work.interrupted) for figures in study.figures])
    else:
        _print_tables(study)
    for remark in remarks:
        note(remark, "yellow")
    if not as_json:
        print_seed(study.setup.seed)
    if html:
        balance_report.write(html, study, remarks)
        note(f"The report is in {html}")


def _print_tables(study: Study) -> None:
    """As many variants side by side as the terminal has room for."""
    setup, room = study.setup, (shutil.get_terminal_size().columns - _TITLE_WIDTH) // _CELL_WIDTH
    side_by_side = max(room, 1) if sys.stdout.isatty() else _PIPED_COLUMNS
    say(f"{setup.game.title}, {setup.players} x {bot_name(setup.bot)}, with {1 - ERROR:.0%} intervals", "bold")
    for start in range(0, len(study.figures), side_by_side):
        shown = study.figures[start : start + side_by_side]
        rows = [(title, *(cell or "-" for cell in cells)) for title, cells in balance_rows.table(shown).items()]
        say()
        print_table(("", *(figures.variant.name for figures in shown)), rows)


def _fields(study: Study, figures: Figures, interrupted: bool) -> dict[str, object]:
    setup, variant, leads, skill = study.setup, figures.variant, figures.leads, figures.skill
    kind = variant.kind
    seats = [
        {
            "seat": seat,
            "team": team,
            "role": kind.roles[seat] if kind.roles else None,
            **(as_fields(figures.shares[seat].as_share(), "share") or dict.fromkeys(("share", "low", "high"))),
            "wins": as_fields(figures.wins[seat].as_share(), "share"),
        }
        for seat, team in enumerate(kind.teams)
    ]
    levels = [{"playouts": playouts, **(as_fields(result) or {})} for playouts, result in skill.levels().items()]
    gain = as_fields(skill.gain(), "gain")
    return {
        "name": variant.name,
        "preset": variant.preset,
        "options": setup.game.with_defaults(setup.players, variant.options),
        "matches": figures.matches,
        "seats": seats,
        "seats_differ": figures.uneven,
        "ties": as_fields(figures.ties.as_share(), "share"),
        "length": as_fields(figures.length.as_mean()),
        "choices": as_fields(figures.choices.as_mean()),
        "score": as_fields(figures.score.as_mean()),
        "lead_by": leads.basis if leads.changes.count else None,
        "lead_changes": as_fields(leads.changes.as_mean()),
        "early_leader_wins": as_fields(leads.early_wins.as_share(), "share"),
        "skill": gain and {**gain, "unit": skill.unit, "matches": skill.matches, "levels": levels},
        "confidence": 1 - ERROR,
        "matches_left_out": figures.left_out,
        "seed": setup.seed,
        "interrupted": interrupted,
    }
