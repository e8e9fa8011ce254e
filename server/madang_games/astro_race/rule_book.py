"""The rules in words, under one match's options. Each table is by an option's value."""

from madang.words import count
from madang_games.astro_race.cards import all_cards
from madang_games.astro_race.track import finish_cell
from madang_games.options import Options

_GOALS = {
    "count": "Bring the most pieces from the Sun to the Moon. Bluff to get there faster, and catch the others' lies.",
    "arrival-order": "Score the most points by bringing pieces to the Moon. A later arrival is worth more.",
    "removed-plus-one": "Score the most points by bringing pieces to the Moon. Lost pieces make the rest worth more.",
    "first-home": "Be the first to bring all your pieces from the Sun to the Moon.",
}
_SCORINGS = {
    "count": "Each piece that arrives scores 1.",
    "arrival-order": "The first piece to arrive scores 1, the second 2, and so on. The 15th ends the match.",
    "removed-plus-one": "A piece that arrives scores 1, and 1 more for each piece that its player has lost.",
    "first-home": "Each piece that arrives scores 1. The match ends when a player's last piece arrives.",
}
_STEPS = {
    "minus-3": "its mark less 3",
    "minus-4": "its mark less 4",
    "half": "half its mark, rounded down",
    "mark": "its mark",
    "earth-1": "its mark, but mark 8 moves 1",
}
_CHALLENGES = {"sealed": "", "join": " If anyone calls, those who passed may join the call."}
_PENALTIES = {"remove": "A lost piece leaves the game.", "return": "A lost piece goes back to its player's reserve."}
_DECKS = {"shared": "one shared deck", "personal": "a deck of your own"}
_COMETS = {
    "one": "When your piece arrives or is lost, your next one starts.",
    "stacks": "You may have several pieces on the track. Those that meet form a stack, which moves and is lost as one.",
    "tails": (
        "You may have several pieces on the track, and they never pass each other. "
        "Those on neighbouring cells form a tail, which moves and is lost as one."
    ),
}
LANDINGS = {
    "share": "",
    "bump": "A claimed move that ends on another player goes one cell further.",
    "capture": "When a claimed move ends on other players, their pieces there are lost.",
    "bigger-wins": "When a claimed move ends on other players, every stack there but the largest is lost.",
}
_CLOSES = {
    "level": "each caller moves up to the leader. A caller who leads advances 5.",
    "behind": "each caller moves to the cell behind the leader. A caller who leads goes to the cell before the finish.",
}
_BLACK_HOLES = {
    "track": "everyone but the callers loses a piece from the track. A caught liar loses no second one.",
    "reserve": "everyone but the callers loses a piece from the reserve.",
}
_DOUBLES = {
    "draw": "each caller draws a card and advances by its mark, or by 7 if it has none.",
    "draw-twice": "each caller draws a card and advances by twice its mark, or by 7 if it has none.",
    "twin": "each caller doubles its stack with pieces from its reserve.",
}
_JOKERS = {
    "revive": "each caller gets a removed piece back, if it has any.",
    "nothing": "a holder who shows it uncalled gets a removed piece back. Those who catch it get nothing.",
}
CREDIT = "With one player left in, nobody can call. So the match ends, and that player's other pieces count as arrived."


def goal(options: Options) -> str:
    return _GOALS[options["scoring"]]


def effects(options: Options) -> dict[str, str]:
    """By the card's kind."""
    finish = finish_cell(options)
    return {
        "close": _CLOSES[options["close"]],
        "black-hole": _BLACK_HOLES[options["black_hole"]],
        "double": _DOUBLES[options["double"]],
        "majority": "those who have lost the fewest pieces advance by the number that they still have, home or not.",
        "retrograde": (
            f"every piece on its way jumps to the mirror cell, so one on cell 1 goes to {finish - 1}. "
            "Pieces on the start stay there."
        ),
        "joker": _JOKERS[options["caught_joker"]],
    }


def card_title(kind: str) -> str:
    return kind.replace("-", " ").capitalize()


def rule_book(options: Options) -> str:
    """In Markdown."""
    turn = [
        f"Each player has {count(int(options['pieces']), 'piece')} to bring to cell {finish_cell(options)}. "
        + _COMETS[options["comets"]],
        f"On your turn, draw a card from {_DECKS[options['deck']]}, and claim a move. Only you see the card. "
        f"A number card moves {_STEPS[options['step']]}. You may lie, and with a special card you must.",
        "The others pass, or call “Bang!”, all at once. If nobody calls, the move stands."
        + _CHALLENGES[options["challenge"]],
        "If the claim was true, each caller loses a piece, and the move stands. If it was a lie, the liar loses a "
        f"piece, and each caller advances by the card's mark. {_PENALTIES[options['penalty']]}",
        LANDINGS[options["landing"]],
        _SCORINGS[options["scoring"]],
        _ending(options),
    ]
    kinds = {card.kind for card in all_cards(options)}
    cards = [f"**{card_title(kind)}:** {effect}" for kind, effect in effects(options).items() if kind in kinds]
    specials = (
        "A special card takes effect when its lie is called. "
        "If nobody calls, its holder may show it, and then counts as the only caller."
    )
    return "\n\n".join([_bullets(turn), specials, _bullets(cards)] if cards else [_bullets(turn)])


def _ending(options: Options) -> str:
    limit = f"After {count(int(options['max_rounds']), 'round')} the match ends as it stands."
    if options["penalty"] == "return":
        return limit
    return f"A player with no piece left is out. {CREDIT if options['ending'] == 'credit' else ''} {limit}"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines if line)
