"""Binds an account at an OpenID provider to a user. Rosters decide only the first time; then the binding does.

An organiser can write anything in a roster, and sees the tokens that an import makes. So a binding needs every roster
that holds the user to agree, ends the earlier tokens, and leaves the user known only by what the provider vouched for.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from madang_ladder.errors import DeniedError
from madang_ladder.people import accounts
from madang_ladder.site import Caller, Site
from madang_ladder.store.schema import identities, people, users


class NotOnRosterError(DeniedError):
    """An invitation would let this person in."""


@dataclass(frozen=True)
class Identity:
    """What a provider has verified about a person. A field that it has not verified is empty."""

    issuer: str
    subject: str
    name: str = ""
    email: str = ""
    logins: tuple[str, ...] = ()
    """One login, in each way that a roster may spell it."""
    roster_id: str = ""

    def has_email(self, row: Row[Any]) -> bool:
        return _is_one_of(row.email, self.email)

    def has_login(self, row: Row[Any]) -> bool:
        # At some schools the login is the email.
        return _is_one_of(row.login, self.email, *self.logins)

    def has_id(self, row: Row[Any]) -> bool:
        return _is_one_of(row.roster_id, self.roster_id)

    def fits(self, row: Row[Any]) -> bool:
        """Whether this identity matches a row of `users` or of `people`."""
        return self.has_email(row) or self.has_login(row) or self.has_id(row)


def sign_in(site: Site, identity: Identity) -> Caller:
    with site.change() as db:
        return accounts.caller_by_id(db, find_user(site, db, identity))


def find_user(site: Site, db: Connection, identity: Identity) -> int:
    """The user's id. The first time, it binds them, so it needs a `Site.change` transaction."""
    bound = select(identities.c.user_id).filter_by(issuer=identity.issuer, subject=identity.subject)
    if user_id := db.scalar(bound):
        return int(user_id)
    user_id = _match(db, identity)
    bind(site, db, identity, user_id)
    return user_id


def bind(site: Site, db: Connection, identity: Identity, user_id: int) -> None:
    user = db.execute(select(users).filter_by(id=user_id)).one()
    db.execute(insert(identities).values(issuer=identity.issuer, subject=identity.subject, user_id=user_id))
    accounts.revoke(site, db, user_id, keep=0)
    # Later imports find a user by these fields. An unverified one could give this user somebody else's place.
    login = user.login if identity.has_login(user) else next(iter(identity.logins), "")
    db.execute(
        update(users).filter_by(id=user_id).values(email=identity.email, login=login, roster_id=identity.roster_id)
    )


def _match(db: Connection, identity: Identity) -> int:
    if not (known_as := identity.email or next(iter(identity.logins), identity.roster_id)):
        raise DeniedError(
            "Your provider has not verified your email, so Madang cannot tell who you are. "
            "Verify it there, or ask the organiser for a token."
        )
    fitting = [user for user in db.execute(select(users)) if identity.fits(user)]
    fitting = [user for user in fitting if identity.has_email(user)] or fitting
    if not fitting:
        raise NotOnRosterError(
            f"{known_as} is on no roster here. Sign in with the account that your course knows, "
            "or ask the organiser to add this one."
        )
    if len(fitting) > 1:
        raise DeniedError(
            f"The rosters hold {len(fitting)} people who could be {known_as}. Ask the organiser to add your email."
        )
    user_id = int(fitting[0].id)
    if db.execute(select(identities).filter_by(issuer=identity.issuer, user_id=user_id)).first():
        raise DeniedError(
            f"The user of {known_as} signs in with another account. Use that one, or ask an admin of the site to "
            "release it with: madang user revoke"
        )
    rows = db.execute(select(people).filter_by(account_id=user_id))
    if not all(identity.fits(row) for row in rows if row.email or row.login or row.roster_id):
        raise DeniedError(
            f"You are on several rosters, and one of them does not know you as {known_as}. "
            "Ask the organisers of your courses to add that to theirs."
        )
    return user_id


def _is_one_of(text: str, *proved: str) -> bool:
    """Only ASCII letters match in either case. By Unicode's rules, two people's addresses could be equal."""
    return bool(text) and text.encode().lower() in (one.encode().lower() for one in proved)
