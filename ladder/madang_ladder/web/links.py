"""The address of every page and file. Templates have this module as `links`, and write no address themselves.

`at` is a place on the page, the part after `#`. Further keywords are the query, without those that are None.
"""

from urllib.parse import quote, urlencode

from madang_ladder.store.lookup import Season


def home(at: str = "") -> str:
    return _address(at=at)


def static(file: str) -> str:
    return _address("static", *file.split("/"))


def ladder(name: str, season: Season | None, at: str = "", **query: object) -> str:
    """With no season, the page follows the ladder into each new one."""
    return _address("ladders", name, at=at, **query, **_stage(season))


def standings_csv(ladder: str, season: Season) -> str:
    return _address("ladders", ladder, "standings.csv", **_stage(season))


def rounds(ladder: str, season: Season, page: int | None = None) -> str:
    return _address("ladders", ladder, "rounds", page=page, **_stage(season))


def one_round(ladder: str, number: int) -> str:
    """Rounds are numbered through all of a ladder's seasons."""
    return _address("ladders", ladder, "rounds", number)


def cups(ladder: str) -> str:
    return _address("ladders", ladder, "cups")


def cup(name: str, *action: str, at: str = "", **query: object) -> str:
    return _address("cups", name, *action, at=at, **query)


def cup_table(cup: str, round_number: int, number: int) -> str:
    return _address("cups", cup, "rounds", round_number, "tables", number)


def manage(ladder: str, *action: str, at: str = "") -> str:
    """The page on which staff run the newest season, or what one of its forms is sent to."""
    return _address("ladders", ladder, *(action or ["manage"]), at=at)


def grades(ladder: str, season: Season | None, file: str = "grades", **query: object) -> str:
    """A season and its final have the same grades."""
    return _address("ladders", ladder, file, season=season.number if season else None, **query)


def bot(name: str, ladder: str | None, season: Season | None, at: str = "", **query: object) -> str:
    """`name` is OWNER/NAME."""
    return _address("bots", *name.split("/", 1), at=at, **query, ladder=ladder, **_stage(season))


def version(bot: str, number: int, *action: str, suffix: str = "", **query: object) -> str:
    return _address("bots", *bot.split("/", 1), "versions", f"{number}{suffix}", *action, **query)


def match(match_id: str, suffix: str = "", step: int | str | None = None, view: int | str | None = None) -> str:
    """The viewer reads the step and the view from the part after `#`."""
    return _address("matches", match_id + suffix, at=_query({"step": step, "view": view}))


def game(game_id: str, *file: str, at: str = "", **query: object) -> str:
    return _address("games", game_id, *file, at=at, **query)


def course(*path: object, at: str = "") -> str:
    """All courses, one by its name, or a page or form of that one."""
    return _address("courses", *path, at=at)


def play(*table: str, at: str = "", **query: object) -> str:
    return _address("play", *table, at=at, **query)


def account(*action: str, at: str = "", **query: object) -> str:
    return _address("account", *action, at=at, **query)


def admin(*action: str, at: str = "", **query: object) -> str:
    return _address("admin", *action, at=at, **query)


def sign_in(*way: str, at: str = "", **query: object) -> str:
    return _address("sign-in", *way, at=at, **query)


def sign_out() -> str:
    return _address("sign-out")


def join(link: str | None = None) -> str:
    return _address("join", link=link)


def login() -> str:
    return _address("login")


def _stage(season: Season | None) -> dict[str, str]:
    return {"season": str(season.number), "stage": "final" if season.final else "ladder"} if season else {}


def _query(values: dict[str, object]) -> str:
    return urlencode({name: value for name, value in values.items() if value is not None})


def _address(*path: object, at: object = "", **query: object) -> str:
    asked = _query(query)
    return "/" + "/".join(quote(str(part), safe="") for part in path) + f"?{asked}" * bool(asked) + f"#{at}" * bool(at)
