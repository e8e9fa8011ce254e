"""A No Thanks! bot that tries each action on the same sampled decks, and plays the round out by a rule of thumb."""

import madang
from madang_games.no_thanks.rules import points
from madang_games.search import Sampler, play_out

SAMPLES = 12


def rule_of_thumb(state, seat):
    hand = state.cards[seat]
    cost = points([*hand, state.card]) - points(hand) - state.chips_on_card
    return "take" if cost <= 10 else "pass"


class SearchBot(madang.Bot):
    def start(self, match):
        self.sampler = Sampler(match)

    def play(self, turn):
        self.sampler.update(turn)

        def next_round(state):
            return state.round > turn.no_thanks.round

        lead = dict.fromkeys(turn.legal_actions, 0)
        for _ in range(SAMPLES):
            state = self.sampler.sample(self.random)
            for action in lead:
                scores = play_out(state, rule_of_thumb, {turn.seat: action}, until=next_round).scores()
                lead[action] += sum(scores) / len(scores) - scores[turn.seat]
        return max(lead, key=lead.get)


if __name__ == "__main__":
    madang.run(SearchBot)
