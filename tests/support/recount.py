"""Running Elo worked out from records alone, apart from the ladder's own code."""

from collections import defaultdict
from itertools import permutations


def recount(records):
    elo = defaultdict(lambda: 1500.0)
    for record in records:
        before = {seat["bot"]: elo[seat["bot"]] for seat in record["seats"]}
        for one, other in permutations(record["seats"], 2):
            if one["bot"] != other["bot"]:
                actual = 0.5 if one["rank"] == other["rank"] else one["rank"] < other["rank"]
                expected = 1 / (1 + 10 ** ((before[other["bot"]] - before[one["bot"]]) / 400))
                elo[one["bot"]] += 32 * 2 / len(record["seats"]) * (actual - expected)
    return dict(elo)
