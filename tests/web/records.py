"""Records of matches played at random, with no arena."""

import random
from itertools import accumulate

from madang_games import find_game
from madang_games.chance import commitment, seed_from_text
from madang_games.match import Match
from madang_games.record import ClockRules, Spec
from madang_games.turns import SeatState, make_record

BOTS = [
    "ada/greedy", "민준/호랑이", "house/basic", "grace/counter", "linus/bold", "mei/patient",
    "omar/bluffer", "sofia/runner", "tariq/cautious", "yuna/comet", "house/random", "house/random",
]  # fmt: skip


def choose(dice, state, seat, legal):
    """Random, but seldom enough a call, a take or a lie that the match looks like one between bots."""
    if "pass" in legal and dice.random() < (0.6 if "take" in legal else 1 - 0.6 / state.players):
        return "pass"
    card = state.observe(seat).get("card")
    if isinstance(card, dict) and card["kind"] == "number" and dice.random() < 0.7:
        legal = [action for action in legal if action.split()[:2] == ["move", str(card["move"])]] or legal
    return dice.choice(legal)


def play_out(game, players, options, seed):
    dice = random.Random(seed)
    match = Match(game, players, options, seed)
    while match.choices:
        match.play(
            [
                {
                    "seat": seat,
                    "action": choose(dice, match.state, seat, legal),
                    "ms": round(dice.lognormvariate(0.5, 1), 1),
                    "fallback": False,
                }
                for seat, legal in match.choices.items()
            ]
        )
    return match


def random_record(game_id, players=4, preset=None, options=None, number=0, bots=None, seed=None, **more):
    game = find_game(game_id)
    options = game.resolve(players, options, preset)
    seed = seed or seed_from_text("web", number)
    match = play_out(game, players, options, seed)
    results = zip(bots or BOTS[:players], match.state.scores(), match.ranks(), strict=True)
    return {
        "format": 1,
        "id": "k3f9x2m7qa",
        "game": game_id,
        "rules_version": game.rules_version,
        "options": options,
        "clock": {"move_ms": 1000, "bank_ms": 5000, "startup_ms": 10_000, "strikes": 3},
        "seed": seed.hex(),
        "commitment": commitment(seed),
        "played_at": "2026-03-14T09:26:53+00:00",
        "ladder": None,
        "round": None,
        "seats": [
            {
                "bot": bot,
                "version": 0,
                "score": score,
                "rank": rank,
                "strikes": 0,
                "forfeited": False,
                "forfeited_at": None,
            }
            for bot, score, rank in results
        ],
        "decisions": match.decisions,
        **({"teams": match.teams} if match.teams else {}),
        **more,
    }


def scripted_record(game_id, players, choose, options=None, number=0):
    """`choose(match, seat)` gives each action, or None to be late. Three strikes forfeit."""
    game, seed = find_game(game_id), seed_from_text("web", number)
    options = game.resolve(players, options)
    spec = Spec(id="k3f9x2m7qa", game=game_id, options=options, seed=seed, clock=ClockRules(), bots=BOTS[:players])
    match = Match(game, players, options, seed)
    seats = [SeatState(spec, match, seat) for seat in range(players)]

    def decide(seat):
        if seat.forfeited_at is not None:
            return seat.decision(match.state.fallback(seat.number), 0, "forfeit")
        if action := choose(match, seat.number):
            return seat.decision(action, 0)
        seat.strikes += 1
        if seat.strikes == spec.clock.strikes:
            seat.forfeited_at = len(match.decisions)
        return seat.decision(match.state.fallback(seat.number), 0, "late")

    while match.choices:
        match.play([decide(seats[seat]) for seat in match.choices])
    return make_record(spec, match, seats, "2026-03-14T09:26:53+00:00")


def patched(old, patch):
    if isinstance(patch, list):
        return patch[0]
    if isinstance(old, list):
        return [patched(item, patch[str(at)]) if str(at) in patch else item for at, item in enumerate(old)]
    kept = {key: value for key, value in old.items() if key not in patch}
    return kept | {key: patched(old.get(key), inner) for key, inner in patch.items() if inner is not None}


def scenes(frames):
    """The whole scene at each frame."""
    return list(accumulate((frame["patch"] for frame in frames), patched, initial={}))[1:]
