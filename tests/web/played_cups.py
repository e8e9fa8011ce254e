"""Cups on a `ladder_alone`. Their matches are really played, at random, so they replay."""

from types import SimpleNamespace

import grpc
from sqlalchemy import insert, select

from madang.v1 import host_pb2
from madang_ladder.contests import cups, entries, ladders
from madang_ladder.contests.cup_view import get_cup
from madang_ladder.people import accounts
from madang_ladder.store import lookup, schema
from madang_ladder.store.database import insert_row
from tests.support.campus import PlayingArena
from tests.support.cups import archive_of
from tests.support.scripted_arena import until
from tests.web.filled import NAMES, OWNERS, run_beside


def admin_of(running):
    return accounts.authenticate(running.site, running.admin_token)


def ladder_of_uploads(running, name, bots, players=2, game="no-thanks", course="", **settings):
    site, changes = running.site, {"game": game, "min_players": players, "house": [], **settings}
    ladder = ladders.create_ladder(site, admin_of(running), name, changes, course).ladder
    with site.change() as db:
        for number in range(bots):
            owner = f"{OWNERS[number % len(OWNERS)]}{number // len(OWNERS) or ''}"
            user = db.scalar(select(schema.users.c.id).filter_by(name=owner)) or accounts.create_user(site, db, owner)
            bot_id = entries.ensure_bot(site, db, user, NAMES[number % len(NAMES)])
            row = {"bot_id": bot_id, "kind": "hosted", "number": 1, "archive": archive_of(owner), "created_at": 0}
            known = db.scalar(select(schema.versions.c.id).filter_by(**row))
            key = known or insert_row(db, insert(schema.versions).values(row))
            entries.enter(site, db, ladder, lookup.versions_by_id(db, [key])[key])


def draw(running, name, ladder, top, matches=2, **options):
    return cups.create_cup(running.site, admin_of(running), name, ladder, top, matches=matches, **options)[0]


def play(running, name, arena_class=PlayingArena):
    """Links an arena until the cup has no match left. Returns the cup."""
    site, admin = running.site, admin_of(running)
    cup = cups.run_cup(site, admin, name)

    async def serve():
        async with grpc.aio.insecure_channel(running.address) as channel:
            arena = arena_class(SimpleNamespace(channel=channel))
            arena.hosted_slots = 64
            connected = (one.bot for one in cup.entries if one.version.kind == "connected")
            arena.online = {bot: host_pb2.Presence(bot=bot, ladders=[cup.ladder.name], slots=8) for bot in connected}
            await arena.link()
            await until(lambda: not is_playing())
            await arena.unlink()

    def is_playing():
        with site.database.read() as db:
            return db.scalar(select(schema.cups.c.state).filter_by(name=name)) == "playing"

    run_beside(running, serve())
    return get_cup(site, admin, name)
