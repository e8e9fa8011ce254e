"""`python -m madang_house NAME` runs a house bot as a program."""

import sys

import madang
from madang_house.by_game import by_game

if __name__ == "__main__":
    madang.run(by_game(sys.argv[1]))
