"""What `madang tune` tells a person."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

from madang.params import join_params, split_params
from madang.words import count
from madang_arena.lab.broken_bots import BrokenBotError
from madang_arena.lab.intervals import Interval
from madang_arena.lab.judge import FAIR_RESULTS, OLD
from madang_arena.lab.pairing import Pairing
from madang_arena.lab.trials import as_params, playing
from madang_arena.lab.tuning import Play, Tuning, TuningTrial
from madang_cli.common.summary import print_seed
from madang_cli.common.terminal import note, print_json, say, stoppable, typed
from madang_cli.play.comparing import describe_other_seats, show_fault
from madang_cli.play.tune_state import StateFile
from madang_games.chance import seed_from_text

_NEAR_A_BOUND = 0.9


def run_tuning(tuning: Tuning, pairing: Pairing, texts: Sequence[str], saved: StateFile, as_json: bool) -> None:
    """`texts` are the bots of the pairing as they were typed."""
    setup, history, told = pairing.setup, tuning.history, False
    saved.save()  # A file that cannot be written should not come to light after an hour of play.
    note(f"{texts[0]} plays {setup.game}{describe_other_seats(pairing, texts)}.")
    for bounds in tuning.bounds:
        note(f"  {bounds.name}: {'whole' if bounds.whole else 'any'} numbers from {bounds.at(-1)} to {bounds.at(1)}")
    if history.deals:
        note(f"Going on after {count(2 * history.deals, 'match')}.")

    @contextmanager
    def start_bots() -> Iterator[Play]:
        with playing(pairing) as play:
            if not history.deals:
                # The search sets every parameter, so a bot that lacks a default would otherwise fail only at the end.
                list(play([TuningTrial(0, seed_from_text(f"check {history.seed}", 0), {}, {})]))
            yield play

    try:
        with stoppable("Tuning", setup.max_matches) as work:

            def on_deal() -> None:
                nonlocal told
                if not told and tuning.stage != "probing":
                    told = True
                    _warn_of_idle(tuning)
                saved.save_if_due()
                work.show(2 * history.deals, f"({tuning.stage})")

            tuning.run(start_bots, on_deal)
    except BrokenBotError as error:
        raise _explained(error, texts) from None
    finally:
        if saved.is_temporary and (tuning.stage == "done" or not history.deals):
            saved.path.unlink(missing_ok=True)
        else:
            saved.save()
            if tuning.stage != "done":
                note(f"To go on, run the same command with: --state {typed(str(saved.path))}")
    gain = tuning.gain(None if pairing.by_score else pairing.share)
    flat = [bounds.name for bounds in tuning.without_effect] if tuning.stage in ("measuring", "done") else []
    if as_json:
        print_json(_fields(tuning, gain, pairing.by_score, flat))
    else:
        _print_result(tuning, gain, pairing.by_score, texts[0])
    _advise(tuning, pairing, texts[0], flat)


def _with(text: str, params: dict[str, str]) -> str:
    bot, given = split_params(text)
    return join_params(bot, given | params)


def _explained(error: BrokenBotError, texts: Sequence[str]) -> BrokenBotError:
    text = _with(texts[error.bot], split_params(error.outcome.record["seats"][error.seat]["bot"])[1])
    show_fault(error, text, None)
    if error.bot > OLD:
        cure = "Fix it, or choose another with --against"
    elif text == texts[error.bot]:
        cure = "The gain is measured against the bot as it is, so fix it, or give it starting values: BOT@KEY=VALUE"
    else:
        cure = "Fix the bot, or narrow the bounds"
    error.args = (f"{text} {error.fault}. Its log is above. {cure}.",)
    return error


def _warn_of_idle(tuning: Tuning) -> None:
    for bounds in tuning.idle:
        note(
            f"{bounds.name} changed no move in {len(tuning.history.probes[bounds.name])} deals, so it is not searched. "
            "The bot never reads it (check the spelling), or all values within its bounds play alike.",
            "yellow",
        )


def _fields(tuning: Tuning, gain: Interval | None, by_score: bool, flat: list[str]) -> dict[str, object]:
    names = ("score", "score_low", "score_high") if by_score else ("elo", "low", "high")
    figures = [round(value, 6 if by_score else 2) for value in gain] if gain else [None] * 3
    return {
        "params": tuning.best,
        **dict(zip(names, figures, strict=True)),
        "matches": 2 * tuning.history.deals,
        "better": bool(gain and gain.low > 0),
        "confidence": round(1 - 2 * tuning.error, 6),
        "fresh_deals": len(tuning.history.measured[-1]),
        "no_effect": [bounds.name for bounds in tuning.idle] + flat,
        "seed": tuning.history.seed,
        "interrupted": tuning.stage != "done",
    }


def _print_result(tuning: Tuning, gain: Interval | None, by_score: bool, bot: str) -> None:
    history, better = tuning.history, bool(gain and gain.low > 0)
    if not gain:
        say("You stopped it before any gain was measured.", "bold")
    else:
        say(*(("The bot plays better with these values.", "bold green") if better else ("No gain was shown.", "bold")))
        middle, low, high = (format(value, "+.4g" if by_score else "+.1f") for value in gain)
        say(
            f"Gain over the bot as it is: {middle} {'points' if by_score else 'Elo'} "
            f"({100 - 200 * tuning.error:g}% interval {low} to {high}), on {len(history.measured[-1]):,} fresh deals."
        )
    say(f"Matches: {2 * history.deals:,}.")
    if better or history.searched:
        lead = "To play with them" if better else "The best guess so far, which may be no better than what you have"
        say(f"{lead}: {typed(_with(bot, as_params(tuning.best)))}")
        say("\nA bot that is a folder can keep them in its madang.toml, at the end, in place of any [params]:\n")
        say("[params]")
        for name, value in {**tuning.own, **tuning.best}.items():
            key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)
            remark = "  # It changed no move." * (name in (history.idle or ()))
            say(f"{key} = {json.dumps(value, ensure_ascii=False)}{remark}")
        say()
    print_seed(history.seed)


def _advise(tuning: Tuning, pairing: Pairing, bot: str, flat: list[str]) -> None:
    if flat:
        note(
            f"No effect on the results could be told from luck for: {', '.join(flat)}. A higher --max-matches may "
            "show one. If it does not, check that the bot reads its parameters at the start of every match.",
            "yellow",
        )
    if tuning.stage != "done":
        return
    best = tuning.best
    for bounds in tuning.bounds:
        inside = bounds.at(-_NEAR_A_BOUND) < best[bounds.name] < bounds.at(_NEAR_A_BOUND)
        if not inside and bounds.name not in flat and bounds not in tuning.idle:
            note(f"{bounds.name} ended at or near a bound. If it can go further, try wider bounds.", "yellow")
    result = fmean(deal.one for deal in tuning.history.measured[-1])
    if not pairing.by_score and not FAIR_RESULTS[0] <= result <= FAIR_RESULTS[1]:
        note(
            f"The tuned bot finishes above {result:.0%} of these opponents, so they hardly tell good values from the "
            f"best. Tune again with closer ones, such as: --against {typed(_with(bot, as_params(best)))}",
            "yellow",
        )
