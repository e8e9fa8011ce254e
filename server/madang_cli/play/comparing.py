"""What `madang compare` tells a person, and the files that it saves."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from madang import files
from madang_arena.lab.broken_bots import BrokenBotError
from madang_arena.lab.comparison import Comparison
from madang_arena.lab.judge import FAIR_RESULTS, EloStanding, Pair
from madang_arena.lab.pairing import Pairing, Setup
from madang_arena.lab.score_judge import ScoreStanding
from madang_arena.referee import Outcome
from madang_cli.common.summary import print_log, print_seed
from madang_cli.common.terminal import note, print_json, print_table, say, stoppable, typed
from madang_cli.play.outputs import Outputs
from madang_games.record import Record, exact_score, score_text

_RECORDS = "records.jsonl"
_DEALS_PER_STATUS = 10
_MAX_SHOWN_INTERVAL_ELO = 1000
"""A wider interval says nothing yet."""


def run_comparison(setup: Setup, texts: Sequence[str], save: Path | None, keep: int, as_json: bool) -> None:
    """`texts` are the bots as they were typed."""
    comparison = Comparison(setup, keep if save else 0)
    if save:
        _save_records(save, [])  # A folder that cannot be written should not come to light after an hour of play.
    both = f"{texts[0]} (NEW) and {texts[1]} (OLD)"
    if setup.same_table:
        others = f", with {', '.join(dict.fromkeys(texts[2:]))}" * (setup.players > 2)
        note(f"{both} play {setup.game} at the same table{others}.")
    else:
        note(f"{both} each play {setup.game}{describe_other_seats(comparison.pairing, texts)}.")
    try:
        with stoppable("Comparing", None) as work:

            def on_deal() -> None:
                if comparison.matches % (2 * _DEALS_PER_STATUS) == 0:
                    work.show(comparison.matches, _status(comparison))

            comparison.run(on_deal)
    except BrokenBotError as error:
        show_fault(error, texts[error.bot], save)
        raise
    if as_json:
        print_json(_fields(comparison, work.interrupted))
    else:
        _print_result(comparison, work.interrupted)
    if save:
        _save_widest(comparison.widest, save, texts[0], quiet=as_json)


def describe_other_seats(pairing: Pairing, texts: Sequence[str]) -> str:
    kind = pairing.kind
    if pairing.setup.copies:
        rivals = f", against {', '.join(dict.fromkeys(texts[2:]))}" * kind.has_rivals
        return f" with copies of themselves{rivals}"
    how = " and ".join(["with"] * kind.has_partners + ["against"] * kind.has_rivals)
    return f" {how} {', '.join(texts[2:])}" if how else ""


def _status(comparison: Comparison) -> str:
    standing = comparison.standing
    way = standing.test.evidence(standing.sample) / standing.test.bound
    goal = "better" if way > 0 else "not-better"
    if isinstance(standing, ScoreStanding):
        so_far = "{:+.3g} points ({:+.3g} to {:+.3g}), ".format(*standing.gain)
    else:
        middle, low, high = standing.elo
        so_far = f"{middle:+.0f} Elo ({low:+.0f} to {high:+.0f}), " if high - low < _MAX_SHOWN_INTERVAL_ELO else ""
    return f"{so_far}{min(1, abs(way)):.0%} of the way to {goal}"


def _fields(comparison: Comparison, interrupted: bool) -> dict[str, object]:
    standing = comparison.standing
    if isinstance(standing, ScoreStanding):
        figures = zip(("score", "score_low", "score_high"), (round(value, 6) for value in standing.gain), strict=True)
    else:
        figures = zip(("elo", "low", "high"), (round(value, 2) for value in standing.elo), strict=True)
    return {
        "verdict": standing.verdict,
        **dict(figures),
        "matches": comparison.matches,
        "confidence": round(1 - 2 * standing.error, 6),
        "margin": standing.margin,
        "error": standing.error,
        "deals": standing.sample.count,
        "deals_differing": comparison.parted,
        "deals_left_out": comparison.left_out,
        "playouts": comparison.playouts.is_used,
        "seed": comparison.setup.seed,
        "interrupted": interrupted,
    }


def _print_result(comparison: Comparison, interrupted: bool) -> None:
    standing = comparison.standing
    unit = "points" if isinstance(standing, ScoreStanding) else "Elo"
    words, style = {
        "better": ("NEW is stronger than OLD.", "bold green"),
        "not-better": (f"NEW is not {standing.margin:g} {unit} stronger than OLD.", "bold yellow"),
        "undecided": ("you stopped it before it knew." if interrupted else "it needs a higher --max-matches.", "bold"),
    }[standing.verdict]
    say(f"{standing.verdict}: {words}", style)
    deals, interval = standing.sample.count, f"{100 - 200 * standing.error:g}% interval"
    if deals and isinstance(standing, ScoreStanding):
        middle, low, high = standing.gain
        say(f"Gain in mean score: {middle:+.4g} ({interval} {low:+.4g} to {high:+.4g})")
    elif deals and isinstance(standing, EloStanding):
        middle, low, high = standing.elo
        say(f"Elo difference: {middle:+.1f} ({interval} {low:+.1f} to {high:+.1f})")
    say(f"Matches: {comparison.matches:,}. The two played differently on {comparison.parted:,} of {deals:,} deals.")
    print_seed(comparison.setup.seed, " --playouts" * comparison.playouts.is_used)
    if comparison.left_out:
        note(f"Deals left out for a late move: {comparison.left_out}.", "yellow")
    if (
        deals >= 30
        and isinstance(standing, EloStanding)
        and not FAIR_RESULTS[0] <= standing.mean_result <= FAIR_RESULTS[1]
    ):
        note(
            f"The two finish above {standing.mean_result:.0%} of these opponents, so the Elo difference is too small. "
            "Choose closer ones with --against.",
            "yellow",
        )


def show_fault(error: BrokenBotError, text: str, save: Path | None) -> None:
    record = error.outcome.record
    print_log(record, error.seat, error.outcome.logs[error.seat], text)
    folder = save or Path(tempfile.mkdtemp(prefix="madang-"))
    with closing(Outputs(folder / _RECORDS, folder, to_stdout=False)) as outputs:
        outputs.write(error.outcome)
    note(f"The match and its whole logs are in {folder}. To debug:\n  {_rerun(folder, record, error.seat, text)}")


def _save_widest(pairs: Sequence[Pair], folder: Path, new: str, quiet: bool) -> None:
    from madang_ladder.web.offline import render

    if not pairs:
        note("The two never played differently, so no deal was saved.")
        return
    _save_records(folder, [record for pair in pairs for record in (pair.new, pair.old)])
    rows = []
    for pair in pairs:
        row: list[object] = [pair.seat, sum(d["seat"] == pair.seat for d in pair.new["decisions"][: pair.parting]) + 1]
        for side, record in (("new", pair.new), ("old", pair.old)):
            page = folder / f"{record['id']}-{side}.html"
            with files.naming(page):
                page.write_text(render(record), encoding="utf-8")
            seat = record["seats"][pair.seat]
            row += [f"rank {seat['rank']}, score {score_text(exact_score(seat))}", page.name]
        rows.append(row)
    if not quiet:
        say()
        print_table(("Seat", "Turn", "NEW", "Replay", "OLD", "Replay"), rows, "Where they differ most, and from when")
    note(f"Saved in {folder}. To see NEW in OLD's place:\n  {_rerun(folder, pairs[0].old, pairs[0].seat, new)}")


def _save_records(folder: Path, records: Sequence[Record]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Outputs(folder / _RECORDS, None, to_stdout=False)) as outputs:
        for record in records:
            outputs.write(Outcome(record, [], []))


def _rerun(folder: Path, record: Record, seat: int, bot: str) -> str:
    return f"madang rerun {typed(str(folder / _RECORDS))} --match {record['id']} --seat {seat} {typed(bot)}"
