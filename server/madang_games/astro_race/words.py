"""The events of Astro Race in words."""

from collections.abc import Sequence

from madang.words import count, listed
from madang_games.game import View

_MOVES = {
    "claim": "",
    "call": " for the call",
    "bump": " with a bump",
    "close": " by close",
    "double": " by double",
    "majority": " by majority",
}
_LOSSES = {
    "caught": "for the lie",
    "wrong-call": "for the wrong call",
    "black-hole": "to the black hole",
    "capture": "by capture",
    "bigger-wins": "to a bigger stack",
}
_VERDICTS = {"true": "the claim was true", "caught": "the claim was a lie", "revealed": "the bluff worked"}
_ENDINGS = {
    "no-pieces": "no piece is left to race",
    "last-player": "only one player is left in",
    "max-rounds": "the last round is over",
    "last-arrival": "the 15th piece has arrived",
    "first-home": "a player's last piece has arrived",
}


def describe(event: View, names: Sequence[str]) -> str:
    match event:
        case {"started": {"finish": finish}}:
            return f"The race starts. The finish is cell {finish}."
        case {"shuffled": {"cards": cards}}:
            return f"The cards are shuffled: {cards} to a deck."
        case {"turn_started": {"round": number, "seat": seat}}:
            return f"Round {number + 1}: {names[seat]} draws."
        case {"drew": {"seat": seat, "card": card}}:
            return f"{names[seat]} holds {_card(card)}."
        case {"decided": {"seat": seat, "lie": lie, "reveal": reveal}}:
            plan = ", and will reveal the card if nobody calls" if reveal else ""
            return f"{names[seat]} {'lies' if lie else 'tells the truth'}{plan}."
        case {"claimed": {"seat": seat, "claim": claim, "claim_from": cell}}:
            return f"{names[seat]} claims a move of {claim} from cell {cell}."
        case {"called": {"callers": callers, "phase": phase}}:
            verb = "call" if phase == "call" else "join"
            return f"{_list(callers, names)} {verb}{'' if len(callers) > 1 else 's'}."
        case {"shown": {"seat": seat, "card": card, "verdict": verdict}}:
            return f"{names[seat]} shows {_card(card)}: {_VERDICTS[verdict]}."
        case {"effect_started": {"kind": kind, "callers": callers}}:
            return f"The {kind} card takes effect, with {_list(callers, names)} calling."
        case {"drew_open": {"seat": seat, "card": card}}:
            return f"{names[seat]} draws {_card(card)} face up."
        case {"moved": move}:
            return f"{names[move['seat']]} {_move(move)}."
        case {"lost": {"seat": seat, "cell": cell, "size": size, "cause": cause, "returned": returned, "player": now}}:
            fate = "; back to the reserve" if returned else ", and is out" if now["position"] < 0 else ""
            return f"{names[seat]} loses {count(size, 'piece')} on cell {cell} {_LOSSES[cause]}{fate}."
        case {"turned": {"seat": seat, "player": now}}:
            return f"{names[seat]} jumps to the mirror cell, and is now on cell {now['position']}."
        case {"twinned": {"seat": seat, "cell": cell, "added": added}}:
            return f"{names[seat]} adds {count(added, 'piece')} to the stack on cell {cell}."
        case {"revived": {"seat": seat}}:
            return f"{names[seat]} takes a removed piece back."
        case {"credited": {"seat": seat, "size": size, "points": points}}:
            return f"{names[seat]} is credited with {count(size, 'piece')}, for {count(points, 'point')}."
        case {"ended": {"reason": reason, "scores": scores}}:
            results = ", ".join(f"{name} {score}" for name, score in zip(names, scores, strict=True))
            return f"The race ends, as {_ENDINGS[reason]}: {results}."
    raise ValueError(f"Not an event of Astro Race: {event}")


def _move(move: View) -> str:
    start, end, cause = move["from_cell"], move["to_cell"], _MOVES[move["cause"]]
    if move["arrived"]:
        pieces, points = count(move["arrived"], "piece"), count(move["points"], "point")
        return f"brings {pieces} home from cell {start}{cause}, for {points}"
    if start == end:
        return f"stays on cell {start}"
    pieces = f" {move['size']} pieces" if move["size"] > 1 else ""
    return f"moves{pieces} from cell {start} to {end}{cause}"


def _card(card: View) -> str:
    return f"mark {card['mark']} (move {card['move']})" if card["mark"] else f"a {card['kind']} card"


def _list(seats: Sequence[int], names: Sequence[str]) -> str:
    return listed([names[seat] for seat in seats] or ["Nobody"])
