"""A version plays only where it passed a check, by any route."""

import pytest

from madang.errors import MadangError
from madang_ladder.contests import entries, ladders
from madang_ladder.people import accounts
from madang_ladder.store import lookup
from tests.ladder.test_uploads import desk, refused

__all__ = ["desk"]

OTHERS = {
    "game": {"game": "astro-race"},
    "table": {"min_players": 5},
    "options": {"options": {"open_chips": "true"}},
    "clock": {"move_ms": 7},
}


def admin_of(desk):
    with desk.site.database.read() as db:
        return accounts.caller_by_id(db, lookup.find_user(db, "admin").id)


def add_ladder(desk, name, **changes):
    main = ladders.get_ladder(desk.site, admin_of(desk), "main").ladder.settings
    same = {key: getattr(main, key) for key in ("game", "min_players", "move_ms", "bank_ms", "startup_ms", "strikes")}
    same |= {} if "game" in changes else {"preset": main.preset, "options": main.options}
    return ladders.create_ladder(desk.site, admin_of(desk), name, same | changes).ladder


async def test_no_route_puts_a_version_where_its_check_does_not_count(desk, tmp_path):
    await desk.submit()
    await desk.end_check(1)
    accounts.set_role(desk.site, admin_of(desk), "ada", "staff")
    for name, changes in OTHERS.items():
        add_ladder(desk, name, **changes)
        activated = desk.ask("ActivateVersion", bot="bot", version=1, ladders=["main", name])
        assert f"madang submit PATH --ladder {name}" in await refused(activated, "FAILED_PRECONDITION")
        tried = desk.ask("Challenge", bot="bot", ladder=name, rivals=["house/basic"], matches=1)
        assert "may not play there" in await refused(tried, "FAILED_PRECONDITION")
        with pytest.raises(MadangError, match="passed its check for the game"):
            ladders.edit_ladder(desk.site, admin_of(desk), name, {"house": ["ada/bot:1"]})
    config = tmp_path / "site.toml"
    config.write_text('[ladders.new]\ngame = "astro-race"\nplayers = 2\nhouse = ["ada/bot"]\n')
    with pytest.raises(MadangError, match="passed its check for the game"):
        ladders.apply_config(desk.site, admin_of(desk), config)
    add_ladder(desk, "twin", house=["ada/bot"])
    made = await desk.ask("ActivateVersion", bot="bot", version=1, ladders=["twin"])
    assert made.version.active_in == ["main", "twin"]


async def test_a_rollback_stays_among_the_versions_of_its_ladder(desk):
    add_ladder(desk, "race", game="astro-race")
    for number, where in enumerate((["race"], ["main"], ["main", "race"]), 1):
        await desk.submit(ladders=where)
        await desk.end_check(number)
    assert (await desk.ask("ActivateVersion", bot="bot", ladders=["race"])).version.version == 1


async def test_a_version_that_was_put_in_play_unchecked_plays_on_and_so_does_one_whose_ladder_is_edited(desk):
    await desk.submit()
    await desk.end_check(1)
    other = add_ladder(desk, "other", move_ms=7)
    with desk.site.change() as db:  # As the first release could.
        [version] = [
            one.version for one in lookup.entries_of(db, lookup.find_ladder(db, "main").id) if one.version.number
        ]
        entries.enter(desk.site, db, other, version)
    ladders.edit_ladder(desk.site, admin_of(desk), "main", {"move_ms": 9})
    made = await desk.ask("ActivateVersion", bot="bot", version=1, ladders=["main", "other"])
    assert made.version.active_in == ["main", "other"]
