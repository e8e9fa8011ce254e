"""house:random"""

from madang import Bot, Turn


class RandomBot(Bot):
    def play(self, turn: Turn) -> str:
        return self.random.choice(turn.legal_actions)
