"""What a replay of No Thanks! points out: running totals, and the hands at the end of each round."""

from collections.abc import Sequence
from random import Random

from madang.words import count, listed
from madang_games.game import State, View
from madang_games.no_thanks.rules import CARDS, NoThanks, points, round_score
from madang_games.options import Options
from madang_games.story import Story

_FAIR_COSTS = (4, 14)
"""In play-outs, a seat takes a card that costs no more points than a limit that it draws from this range."""
_GOALS = {
    "lowest-wins": "End with the lowest total. Cards count against you, and each chip takes a point off.",
    "highest-loses": "Do not end with the highest total: that seat loses, and all the others share first place.",
}
_AFTER_TAKE = {"next": "the next seat", "same": "the same seat"}
_CHIPS = {"false": "Other seats' chips are hidden.", "true": "Everyone's chips are shown."}


class NoThanksStory(Story):
    score_title = "Total so far"
    public_turns = True

    def goal(self, options: Options) -> str:
        return _GOALS[options["outcome"]]

    def ranking(self, options: Options) -> str:
        return options["outcome"].replace("-", " ")

    def rules(self, options: Options) -> str:
        lines = [
            f"The cards are {CARDS[0]} to {CARDS[-1]}, with {options['removed']} of them put aside unseen. "
            f"Each seat gets {count(int(options['chips']), 'chip')}. {_CHIPS[options['open_chips']]}",
            "On your turn, take the card on offer with the chips on it, or pay a chip to pass. With no chip you must "
            f"take. After a take, {_AFTER_TAKE[options['after_take']]} decides on the new card.",
            "When the last card is taken, the round is scored. A card counts its number, but a run such as 24, 25, 26 "
            "counts only as its lowest card. Each chip takes a point off.",
            f"The match has {count(int(options['rounds']), 'round')}. Each has new cards and chips, and scores add up.",
        ]
        return "\n".join(f"- {line}" for line in lines)

    def explain(self, event: View, options: Options) -> str:
        if "round_ended" in event:
            return "A round's score is the lowest card of each run and every single card, less 1 for each chip."
        return ""

    def why(self, state: State, winners: Sequence[int], names: Sequence[str]) -> str:
        totals = state.scores()
        if state.options["outcome"] == "highest-loses":
            last = [f"{names[seat]} ({total})" for seat, total in enumerate(totals) if seat not in winners]
            rule = "Under outcome=highest-loses, only the highest total loses"
            return f"{rule}. Not in first place: {listed(last)}." if last else f"{rule}, and all totals are equal."
        if len(winners) != 1:
            return ""
        cards = _card_points(state, winners[0])
        chips = count(cards - int(totals[winners[0]]), "chip")
        return f"{names[winners[0]]} took cards that count {cards}, and kept {chips}, which each take a point off."

    def quick_action(self, state: State, seat: int, random: Random) -> str:
        assert isinstance(state, NoThanks)
        card, hand = state.card, state.cards[seat]
        cost = (0 if card - 1 in hand else card) - (card + 1 if card + 1 in hand else 0) - state.chips_on_card
        return "pass" if state.chips[seat] and cost > random.uniform(*_FAIR_COSTS) else "take"

    def scores(self, table: View) -> list[int]:
        return [player["total"] + (points(player["cards"]) if table["card"] else 0) for player in table["players"]]

    def open_scores(self, state: State, table: View, secrets: View) -> list[int]:
        return [
            player["total"] + (round_score(player["cards"], chips) if table["card"] else 0)
            for player, chips in zip(table["players"], secrets["chips"], strict=True)
        ]

    def interlude(self, before: View, after: View, events: Sequence[View]) -> tuple[int, View] | None:
        # The last take of a round also deals the next, so no observation ever shows the hands that were scored.
        if len(events) < 3 or "round_started" not in events[2]:
            return None
        took = events[0]["took"]
        taker = took["seat"]
        totals = [player["total"] for player in after["table"]["players"]]
        players = [{**player, "total": total} for player, total in zip(before["table"]["players"], totals, strict=True)]
        players[taker]["cards"] = sorted([*players[taker]["cards"], took["card"]])
        if "chips" in players[taker]:
            players[taker]["chips"] += took["chips"]
        table = {**before["table"], "card": 0, "chips_on_card": 0, "players": players}
        scene = {**before, "table": table, "to_act": [], "scores": totals}
        if "my_chips" in table and before["seat"] == taker:
            table["my_chips"] += took["chips"]
        if "secrets" in before:
            chips = list(before["secrets"]["chips"])
            chips[taker] += took["chips"]
            scene["secrets"] = {**before["secrets"], "chips": chips}
            scene["seats"] = [{"my_chips": count} for count in chips]
            scene["open_scores"] = totals
        return 2, scene


def _card_points(state: State, seat: int) -> int:
    """What the seat's cards counted, in all rounds together."""
    hands: list[list[int]] = []
    for event in state.events(None):
        if "round_started" in event:
            hands.append([])
        elif "took" in event and event["took"]["seat"] == seat:
            hands[-1].append(event["took"]["card"])
    return sum(map(points, hands))
