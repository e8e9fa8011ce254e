"""A site with a past: two seasons, a final, a disqualified bot and a withdrawn one. And a crawl of any site."""

import html
import re
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass

from madang_ladder.contests import entries, ladders, results, rulings, seasons
from madang_ladder.courses import catalogue
from madang_ladder.people import accounts
from madang_ladder.store.rounds import end_round
from tests.support.commands import madang
from tests.web.filled import Results, fill, ladder_alone
from tests.web.played_cups import draw, play

LADDER = "term"


@dataclass
class TwoSeasons:
    """Season 1 of `LADDER` is named 2026, and has rounds 1 and 2 and a final. Season 2 is named 1, and has round 4."""

    running: object
    disqualified: str = ""
    """It led season 1."""
    withdrawn: str = ""

    def __post_init__(self):
        self.site, self.web, self.admin_token = self.running.site, self.running.web, self.running.admin_token
        self.admin = accounts.authenticate(self.site, self.admin_token)

    def run(self, *arguments):
        return madang(*arguments, env={"MADANG_SERVER": self.running.address, "MADANG_TOKEN": self.admin_token})

    def standings(self, ladder, *season):
        return results.leaderboard(self.site, self.admin, ladder, *season)[1].standings

    def play_final(self, ladder, matches):
        final, _ = seasons.start_final(self.site, self.admin, ladder, early=True)
        made_up = Results(self.site, ladder)
        made_up.play(matches, final.id)
        with self.site.change() as db:
            end_round(db, final.id, self.site.now(), "The budget is spent.")
        seasons.close(self.site, self.admin, ladder)
        made_up.take_ranks(final.id)


@contextmanager
def two_seasons(data, with_cups=False, **settings):
    """The cup `winter` is played after the final, and `spring` is only drawn, in season 2."""
    with ladder_alone(data, **{"requests_a_minute": 100_000, **settings}) as running:
        past = TwoSeasons(running)
        site, admin = past.site, past.admin
        fill(running, LADDER, bots=6, players=2, rounds=2, matches_a_round=30, timezone="Europe/Paris")
        seasons.edit_season(site, admin, LADDER, name="2026")
        guests = [one.version.bot for one in past.standings(LADDER) if one.version.kind != "house"]
        past.disqualified, past.withdrawn = guests[0], guests[-1]
        rulings.disqualify(site, admin, LADDER, past.disqualified, "Copied code.")
        entries.change_entry(site, admin, LADDER, past.withdrawn, "withdraw")
        past.play_final(LADDER, 20)
        if with_cups:
            draw(running, "winter", LADDER, 3)
            play(running, "winter")
        # The edit comes first, so that the settings at the close are not those of the matches either.
        ladders.edit_ladder(site, admin, LADDER, {"max_players": 3, "move_ms": 250, "preset": "boxed"})
        seasons.start_season(site, admin, LADDER, name="1", deadline="2099-06-01 23:59")
        Results(site, LADDER).play_round(12)
        if with_cups:
            draw(running, "spring", LADDER, 4)
        catalogue.create_course(site, admin, "ai", {})
        ladders.create_ladder(site, admin, "empty", {"game": "astro-race", "min_players": 2, "max_players": 5}, "ai")
        yield past


def links_in(text):
    return {html.unescape(link) for link in re.findall(r'(?:href|src)="(/[^"#]*)', text)}


def crawl(visitor, wanted=lambda link: True):
    """By address, the answer of all that can be reached from the home page."""
    answers, waiting, seen = {}, deque(["/"]), {"/"}
    while waiting:
        address = waiting.popleft()
        answer = answers[address] = visitor.get(address)
        found = links_in(answer.text) if answer.headers.get("content-type", "").startswith("text/html") else set()
        # OpenSpiel has a hundred games, and one will do.
        found = {link for link in found - seen if wanted(link) and ("openspiel" not in link or "kuhn_poker" in link)}
        waiting += found
        seen |= found
    return answers
