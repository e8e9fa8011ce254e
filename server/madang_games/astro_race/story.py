"""What a replay of Astro Race points out: scores, lies and calls, and the rules behind them."""

from collections.abc import Sequence

from madang.words import count
from madang_games.astro_race import rule_book
from madang_games.game import State, View
from madang_games.options import Options
from madang_games.story import Mark, Story, private_part

_ENDINGS = {
    "no-pieces": "The match ended when every piece had arrived or was lost.",
    "last-player": "The match ended when only one player was left in.",
    "max-rounds": "The match reached its limit of rounds, and ended as it stood.",
    "last-arrival": "The 15th piece to arrive ended the match. Each arrival scored its place in that order.",
    "first-home": "The match ended when a player had all its pieces home.",
}


class AstroRaceStory(Story):
    public_turns = True

    def goal(self, options: Options) -> str:
        return rule_book.goal(options)

    def rules(self, options: Options) -> str:
        return rule_book.rule_book(options)

    def explain(self, event: View, options: Options) -> str:
        match event:
            case {"effect_started": {"kind": kind}}:
                return f"{rule_book.card_title(kind)}: {rule_book.effects(options)[kind]}"
            case {"shown": {"card": {"kind": "joker"}, "verdict": "caught"}} if options["caught_joker"] == "nothing":
                return f"Joker: {rule_book.effects(options)['joker']}"
            case {"shown": {"card": {"kind": "number", "mark": mark}, "verdict": "caught"}}:
                return f"A caught liar loses a piece, and each caller advances by the card's mark, {mark}."
            case {"shown": {"verdict": "revealed"}}:
                return "Nobody called, so the holder may use the special card, and counts as its only caller."
            case {"moved": {"cause": "bump"}} | {"lost": {"cause": "capture" | "bigger-wins"}}:
                return rule_book.LANDINGS[options["landing"]]
            case {"credited": _}:
                return rule_book.CREDIT
        return ""

    def why(self, state: State, winners: Sequence[int], names: Sequence[str]) -> str:
        match state.events(None)[-2:]:
            case [{"credited": {"seat": seat, "size": size, "points": points, "player": player}}, _]:
                home = player["arrived"] - size
                return (
                    f"{names[seat]} was the last player left in, so nobody could call its claims. It had brought "
                    f"{count(home, 'piece') if home else 'no piece'} home, and the {count(size, 'piece')} that it "
                    f"still had counted as arrived, for {count(points, 'point')}. That is the rule ending=credit."
                )
        return _ENDINGS[state.events(None)[-1]["ended"]["reason"]]

    def scores(self, table: View) -> list[int]:
        return [player["score"] for player in table["players"]]

    def secrets(self, state: State) -> View:
        # The mover's own events hold its card.
        return {}

    def own_views(self, state: State, table: View, secrets: View) -> list[View]:
        return [
            private_part(table, state.observe(seat)) if seat == table["mover"] else {} for seat in range(state.players)
        ]

    def marks(self, event: View) -> list[Mark]:
        match event:
            case {"decided": {"lie": True, "seat": seat}}:
                return [("lie", seat)]
            case {"shown": {"verdict": "caught", "seat": seat}}:
                return [("caught", seat)]
            case {"shown": {"verdict": "true", "callers": callers}}:
                return [("wrong-call", caller) for caller in callers]
        return []
