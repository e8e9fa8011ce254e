"""A ladder process with no arena, on a thread, and a quick way to fill it with made-up results."""

import asyncio
import json
import random
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager

from sqlalchemy import func, insert, select, update

from madang_ladder.contests import entries, ladders
from madang_ladder.people import accounts
from madang_ladder.ratings.running import START, after_match
from madang_ladder.server import SiteSettings, running
from madang_ladder.site import Caller
from madang_ladder.store import lookup, schema
from madang_ladder.store.packing import compress, pack_lineup
from madang_ladder.store.rounds import end_round, open_round
from tests.support.scripted_arena import HOST_TOKEN
from tests.web.records import random_record

OWNERS = ["ada", "민준", "grace", "linus", "mei", "omar", "sofia", "tariq", "yuna", "Team-Night-Owls", "서연", "kofi"]
NAMES = ["greedy", "호랑이", "counter", "bold", "patient", "bluffer", "runner", "monte-carlo-tree-search-2", "comet"]
DAY = 86_400
REAL_MATCHES = 6
_LOOPS = {}


class Clock:
    behind = 0

    def __call__(self):
        return time.time() - self.behind


@contextmanager
def ladder_alone(data, **settings):
    started, stop = Future(), threading.Event()

    async def serve():
        try:
            async with running(SiteSettings(data, HOST_TOKEN, clock=Clock(), **{"web_port": 0, **settings})) as ladder:
                _LOOPS[ladder.address] = asyncio.get_running_loop()
                started.set_result(ladder)
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    try:
        yield started.result()
    finally:
        stop.set()
        thread.join()


def run_beside(running_ladder, coroutine):
    """On the event loop of a `ladder_alone`, since gRPC works with only one loop at a time."""
    return asyncio.run_coroutine_threadsafe(coroutine, _LOOPS[running_ladder.address]).result()


def fill(running_ladder, name, game="no-thanks", bots=150, rounds=10, matches_a_round=300, players=4, **settings):
    """A round a day. house/basic sits at a third of the tables, as a house bot that fills them would.

    The last few matches were really played. The others' results are drawn from the bots' strengths, and they share
    one record. Returns the ids of the real ones.
    """
    site, dice = running_ladder.site, random.Random(name)
    site.now.behind = (rounds + 0.3) * DAY
    admin = accounts.authenticate(site, running_ladder.admin_token)
    changes = {"game": game, "min_players": players, "house": ["basic"], **settings}
    status = ladders.create_ladder(site, admin, name, changes)
    with site.change() as db:
        for number in range(bots - 1):
            owner = OWNERS[number % len(OWNERS)] + (f"{number // len(OWNERS)}" if number >= len(OWNERS) else "")
            known = db.scalar(select(schema.users.c.id).where(schema.users.c.name == owner))
            bot_id = entries.ensure_bot(
                site, db, known or accounts.create_user(site, db, owner), NAMES[number % len(NAMES)]
            )
            entries.enter(site, db, status.ladder, entries.unnumbered_version(site, db, bot_id, "connected"))
    results = Results(site, name, dice)
    for left in reversed(range(rounds)):
        site.now.behind = (left + 0.3) * DAY
        results.play_round(matches_a_round, real=0 if left else REAL_MATCHES)
    site.now.behind = 0
    return results.real_ids


def _has_history(site, round_id):
    with site.database.read() as db:
        return db.scalar(select(func.count()).where(schema.history.c.round_id == round_id))


class Results:
    """Made-up matches in a ladder's newest season."""

    def __init__(self, site, ladder_name, dice=None):
        self.site, self.dice = site, dice or random.Random(ladder_name)
        self.status = status = ladders.get_ladder(site, Caller(role="admin"), ladder_name)
        with site.database.write() as db:
            self.names = names = {version.id: version.bot for version in lookup.field_of(db, status.season)}
            rated = select(schema.ratings).filter_by(season_id=status.season.id)
            if new := names.keys() - {row.version_id for row in db.execute(rated)}:
                row = {"season_id": status.season.id, "start": START, "running": START}
                db.execute(insert(schema.ratings), [{**row, "version_id": version} for version in new])
            rated = db.execute(rated).all()
        self.players = status.ladder.settings.min_players
        self.house = next(version for version, name in names.items() if name == "house/basic")
        self.others = [version for version in names if version != self.house]
        self.strength = {version: self.dice.gauss(0, 200) for version in names}
        self.running = {row.version_id: row.running for row in rated}
        self.counts = {row.version_id: {"matches": row.matches, "wins": row.wins} for row in rated}
        self.record = random_record(status.ladder.settings.game, self.players)
        self.real_ids = []

    def play_round(self, matches, real=0):
        """`matches` is a count, or a list of matches, each as its bots' names from first place to last."""
        with self.site.database.write() as db:
            count = matches if isinstance(matches, int) else len(matches)
            round_id = open_round(db, self.status.season, "run", self.site.now(), count)
            self._store(db, round_id, matches, real)
            end_round(db, round_id, self.site.now())
        self.take_ranks(round_id)

    def play(self, matches, round_id=None):
        """In a round that is open, or in none."""
        with self.site.database.write() as db:
            self._store(db, round_id, matches, 0)

    def take_ranks(self, round_id):
        self.site.standings.want(self.status.season.id, ended_round=round_id)
        while not _has_history(self.site, round_id):
            time.sleep(0.01)

    def _store(self, db, round_id, matches, real):
        given, ids = None if isinstance(matches, int) else matches, {name: key for key, name in self.names.items()}
        now, count = self.site.now(), len(given) if given else matches
        played = schema.rounds.c.played + count
        db.execute(update(schema.rounds).where(schema.rounds.c.id == round_id).values(played=played))
        round_number = db.scalar(select(schema.rounds.c.number).where(schema.rounds.c.id == round_id))
        self.shared = compress(json.dumps(self.record | {"round": round_number}).encode())
        rows = {table: [] for table in (schema.matches, schema.records, schema.seats)}
        first = (db.scalar(select(func.max(schema.matches.c.number))) or 0) + 1
        for number in range(first, first + count):
            lineup, match_id = self._lineup(number), f"m{number:09}"
            scores, ranks, record = self._play(lineup, match_id, number >= first + count - real)
            if given:
                lineup, scores, ranks = (
                    [ids[name] for name in given[number - first]],
                    sorted(scores),
                    range(1, self.players + 1),
                )
            after = after_match(self.running, lineup, ranks)
            changes = [after[version] - self.running[version] for version in lineup]
            rows[schema.matches].append(
                {"number": number, "id": match_id, "season_id": self.status.season.id, "round_id": round_id}
                | {"status": "rated", "lineup": pack_lineup(lineup), "ranks": bytes(ranks)}
                | {"finished_at": now, "seconds": 0.1, "upset": max(changes)}
            )
            rows[schema.records].append({"match": number, "commitment": match_id, "record": record})
            for seat, version in enumerate(lineup):
                rows[schema.seats].append(
                    {"match": number, "seat": seat, "version_id": version, "rank": ranks[seat], "score": scores[seat]}
                    | {"strikes": 0, "forfeited": False, "before": self.running[version], "change": changes[seat]}
                )
                if version not in lineup[:seat]:
                    self.counts[version]["matches"] += 1
                    self.counts[version]["wins"] += ranks[seat] == 1
            self.running.update(after)
        for table, new in rows.items():
            db.execute(insert(table), new)
        ratings = update(schema.ratings).where(schema.ratings.c.season_id == self.status.season.id)
        for version, counts in self.counts.items():
            db.execute(
                ratings.where(schema.ratings.c.version_id == version).values(running=self.running[version], **counts)
            )

    def _lineup(self, number):
        with_house = number % 3 == 0 or len(self.others) < self.players
        lineup = self.dice.sample(self.others, self.players - with_house) + [self.house] * with_house
        self.dice.shuffle(lineup)
        return lineup

    def _play(self, lineup, match_id, really):
        if not really:
            scores = [round(90 - (self.strength[version] + self.dice.gauss(0, 220)) / 12) for version in lineup]
            return scores, [1 + sum(other < score for other in scores) for score in scores], self.shared
        ladder, bots = self.status.ladder, [self.names[version] for version in lineup]
        number = len(self.real_ids)
        record = random_record(
            ladder.settings.game, self.players, number=number, bots=bots, id=match_id, ladder=ladder.name
        )
        self.real_ids.append(match_id)
        scores, ranks = ([seat[key] for seat in record["seats"]] for key in ("score", "rank"))
        return scores, ranks, compress(json.dumps(record).encode())
