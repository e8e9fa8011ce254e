"""A Madang bot. Edit `play`. Whatever you print goes to the bot's log."""

import madang


def play(turn: madang.Turn) -> str | tuple[str, str]:
    """Returns one of `turn.legal_actions`, alone or with a note that only you will see in the replay."""
    if turn.HasField("no_thanks"):
        return no_thanks(turn)
    if turn.HasField("astro_race"):
        return claim(turn) if turn.astro_race.phase == "claim" else call(turn)
    return turn.legal_actions[0]


def no_thanks(turn: madang.Turn) -> tuple[str, str]:
    """Takes a card that is cheap, and is less choosy as the chips run out."""
    table = turn.no_thanks
    mine = table.players[turn.seat].cards
    cost = -table.chips_on_card
    if table.card - 1 not in mine:  # A run counts as its lowest card.
        cost += table.card
    if table.card + 1 in mine:
        cost -= table.card + 1
    return "take" if cost <= 16 - table.my_chips // 2 else "pass", f"costs {cost}"


def claim(turn: madang.Turn) -> str:
    """Tells the truth about a number card. Any other card forces a lie, and is used if nobody calls."""
    race = turn.astro_race
    honest = race.card.kind == "number"
    move = race.card.move if honest else 2 + race.cards_left % 3
    reveal = "" if honest else " reveal"
    # With several pieces on the track, a claim also names the group that moves.
    for group in ("", f" from {race.players[turn.seat].position}"):
        if (action := f"move {move}{group}{reveal}") in turn.legal_actions:
            return action
    return turn.legal_actions[0]


def call(turn: madang.Turn) -> str:
    """Doubts a claim that would score, or one whose cards have mostly been seen."""
    race = turn.astro_race
    seen = sum(card.kind == "number" and card.move == race.claim for card in race.shown)
    return "bang" if race.claim_from + race.claim >= race.finish or seen >= 3 else "pass"


if __name__ == "__main__":
    madang.run(play)
