"""How `madang login` finishes in a browser, which may be on another machine.

The code goes from the browser to the terminal, never the other way. So whoever sends somebody a link gets nothing from
their clicks. And a code works only with the verifier of the command that made the link, so seeing one is no use.
"""

import re
import secrets

from madang.errors import UsageError
from madang_ladder.errors import TokenError
from madang_ladder.people import accounts, sessions
from madang_ladder.site import Caller, Site
from madang_ladder.store.packing import hash_secret

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
"""These letters spell no words, and are not easily mistaken for each other."""
_KEY_LENGTH = 24


def page_for(site: Site, verifier: str) -> str:
    if not 16 <= len(verifier) <= 200:
        raise UsageError("A verifier has 16 to 200 characters.")
    return f"{site.web}/login?key={_key(verifier)}" if site.web else ""


def check_key(key: str) -> str:
    if not re.fullmatch(f"[0-9a-f]{{{_KEY_LENGTH}}}", key):
        raise UsageError("A part of this link is missing. Open the one that this command prints: madang login")
    return key


def new_code(site: Site, caller: Caller, key: str) -> str:
    caller.require("author")
    code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
    sessions.begin(site, caller, "login", _secret(check_key(key), code))
    return code


def trade_for_token(site: Site, verifier: str, code: str) -> str:
    with site.change() as db:
        if not (caller := sessions.spend(site, db, _secret(_key(verifier), code), "login")).role:
            raise TokenError(
                "The code is wrong, used, over 10 minutes old, or from another link. Run this again: madang login"
            )
        return accounts.new_token(site, db, caller.user_id)


def _key(verifier: str) -> str:
    return hash_secret(verifier)[:_KEY_LENGTH]


def _secret(key: str, code: str) -> str:
    return key + re.sub(r"[\s-]", "", code[:100]).upper()
