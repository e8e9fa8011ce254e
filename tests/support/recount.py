"""Running Elo worked out from records alone, apart from the ladder's own code, and an audit that uses it."""

from collections import defaultdict
from itertools import permutations

import pytest

from madang_games.replay import verify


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


def audit(site, ladder, matches):
    """Holds that a ladder of faultless bots rated just so many matches, each once and rightly. Returns them."""
    records = site.records(ladder)
    assert len(records) == matches, f"{len(records)} matches are rated, not {matches}"
    assert len({record["id"] for record in records}) == len({record["seed"] for record in records}) == matches
    for record in records:
        verify(record)
        assert not any(seat["strikes"] or seat["forfeited"] for seat in record["seats"]), record
    standings = site.call("GetLeaderboard", ladder=ladder).standings
    assert {row.bot: row.running_elo for row in standings if row.matches} == pytest.approx(recount(records), abs=0.051)
    return records
