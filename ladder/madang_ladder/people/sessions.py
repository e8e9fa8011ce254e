"""Signed-in browsers, one-time links that sign a browser in, and one-time codes that log a terminal in.

Each belongs to a user, whichever way they signed in. One that was opened with a token also ends with that token.
"""

import secrets

from sqlalchemy import Connection, delete, insert, select

from madang_ladder.errors import RefusedError, TokenError
from madang_ladder.people.accounts import caller_for
from madang_ladder.site import Caller, Site
from madang_ladder.store.packing import hash_secret
from madang_ladder.store.schema import browser_sessions as table
from madang_ladder.store.schema import tokens, users

SECONDS = {"link": 10 * 60, "login": 10 * 60, "session": 30 * 86_400}
MAX_SESSIONS = 20
"""For each token of a user, and as many again with no token. One more ends the oldest. Each kind is counted apart."""

LINK_IS_SPENT = "This link has been used, or is over 10 minutes old. For a new one, run: madang web"

_CALLER = (
    select(users.c.id, users.c.name, users.c.role, table.c.token_id)
    .select_from(users.join(table).outerjoin(tokens, tokens.c.id == table.c.token_id))
    .where(tokens.c.revoked_at.is_(None))
)


def sign_in_link(site: Site, caller: Caller) -> str:
    caller.require("author")
    if not site.web:
        raise RefusedError("This server has no web site.")
    return f"{site.web}/sign-in?link={begin(site, caller, 'link')}"


def begin(site: Site, caller: Caller, kind: str = "session", secret: str = "") -> str:
    """Returns the secret for the cookie or link. Only its hash is stored. The caller needs no more than a `user_id`."""
    secret = secret or secrets.token_urlsafe(32)
    whose = {"user_id": caller.user_id, "token_id": caller.token_id or None, "kind": kind}
    own = select(table.c.digest).filter_by(**whose)
    with site.database.write() as db:
        older = db.scalars(own.order_by(table.c.expires_at.desc())).all()[MAX_SESSIONS - 1 :]
        db.execute(delete(table).where(table.c.digest.in_(older) | (table.c.expires_at <= site.now())))
        db.execute(insert(table).values(**whose, digest=hash_secret(secret), expires_at=site.now() + SECONDS[kind]))
    return secret


def caller_of(site: Site, secret: str, kind: str = "session") -> Caller:
    """The caller whose session has this secret. If the secret is not valid, the anonymous caller."""
    if not secret:
        return Caller()
    with site.database.read() as db:
        return _caller(site, db, secret, kind)


def spend_link(site: Site, secret: str) -> Caller:
    with site.database.write() as db:
        if not (caller := spend(site, db, secret, "link")).role:
            raise TokenError(LINK_IS_SPENT)
    return caller


def spend(site: Site, db: Connection, secret: str, kind: str) -> Caller:
    """As `caller_of`, for a secret that works once."""
    caller = _caller(site, db, secret, kind)
    db.execute(delete(table).filter_by(digest=hash_secret(secret), kind=kind))
    return caller


def end(site: Site, secret: str) -> None:
    with site.database.write() as db:
        db.execute(delete(table).where(table.c.digest == hash_secret(secret)))


def _caller(site: Site, db: Connection, secret: str, kind: str) -> Caller:
    query = _CALLER.where(table.c.digest == hash_secret(secret), table.c.kind == kind, table.c.expires_at > site.now())
    row = db.execute(query).first()
    return caller_for(db, row.id, row.name, row.role, row.token_id or "") if row else Caller()
