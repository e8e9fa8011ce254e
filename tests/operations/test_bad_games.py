"""A site outlives a game that fails, and a game whose rules change."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import httpx
import pytest

from madang.v1 import games_pb2
from tests.operations.test_workers import SiteWithWorkers
from tests.support.bad_game import MARKUP
from tests.support.bad_games import add_ladder, offer, place, set_aside
from tests.support.commands import madang, wait_for, write
from tests.support.raw_bot import RawBot
from tests.support.services import Redis
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = pytest.mark.long

FIRST_ACTION = """
    import json, sys, time
    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            time.sleep(600 if turn["options"].get("rounds") == "2" else 0)
            print(json.dumps({"turn_id": turn["turn_id"], "action": turn["legal_actions"][0]}), flush=True)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    with Site(folder, env=offer(folder / "game")) as site:
        yield site


def get(site, path):
    return httpx.get(site.web + path, trust_env=False, timeout=60)


def play_two(site, name, fault="none"):
    """Gives the records of two matches on a new ladder."""
    add_ladder(site, name, fault)
    with RawBot(site, site.add_user(name), name) as bot:
        bot.expect("welcome")
        bot.play_in_background()
        return site.play(name, 2)


@pytest.mark.parametrize("fault", ["raise", "loop"])
def test_a_fault_reaches_the_organiser_and_costs_no_other_bot_a_strike(site, fault):
    add_ladder(site, fault, f"play {fault}")
    add_ladder(site, f"{fault}-calm", move_ms=3000, bank_ms=0, startup_ms=0)
    token = site.add_user(fault)
    with RawBot(site, token, f"{fault}-calm", "calm") as calm, RawBot(site, token, fault) as bot:
        calm.expect("welcome"), bot.expect("welcome")
        site.start_round(f"{fault}-calm", 1).cancel()
        turn = calm.play_until("turn")
        site.start_round(fault, 1).cancel()
        assert bot.play_until().void
        calm.move(turn)
        assert [seat.strikes for seat in calm.play_until().seats] == [0, 0]
        bot.play_in_background()
        match = wait_for(lambda: set_aside(site, fault))[0]
    assert place(fault) in match.reason
    site.process.expect(place(fault))
    assert "game failed" in (log := site.run("admin", "log", "--json").stdout) and place(fault) in log


@pytest.mark.parametrize("fault", ["crash", "freeze"])
def test_the_server_comes_back_and_sets_only_that_match_aside(site, fault):
    add_ladder(site, fault, f"play {fault}")
    add_ladder(site, f"{fault}-calm", move_ms=60_000)
    token = site.add_user(fault)
    with RawBot(site, token, f"{fault}-calm", "calm") as calm, RawBot(site, token, fault) as bot:
        calm.expect("welcome"), bot.expect("welcome")
        site.start_round(f"{fault}-calm", 1).cancel()
        innocent = calm.play_until("turn").match_id
        site.start_round(fault, 1).cancel()
        guilty = bot.expect("match_start").match_id
        bot.ending()
    (match,) = wait_for(lambda: set_aside(site, fault), site.process.output)
    assert match.id == guilty and place(fault) in match.reason
    site.process.expect(place(fault))
    with RawBot(site, token, f"{fault}-calm", "calm") as calm:
        end = calm.play_until()
    assert (end.match_id, end.void) == (innocent, False) and not set_aside(site, f"{fault}-calm")
    assert get(site, "/").status_code == 200


def test_a_worker_comes_back_and_its_other_matches_are_not_blamed(tmp_path):
    require("bwrap")
    with Redis() as redis:
        site = SiteWithWorkers(tmp_path, redis)
        site.env |= offer(tmp_path / "game")
        with site:
            site.add_ladder("main", house=["basic"], options={"rounds": "1"}, move_ms=600_000)
            add_ladder(site, "bad")
            worker = site.worker("worker", "--hosted-slots", 2)
            bot = write(tmp_path / "bot.py", FIRST_ACTION)
            site.run("submit", bot, "--ladder", "main", "--ladder", "bad", token=site.add_user("ada"))
            site.run("ladder", "edit", "main", "-o", "rounds=2")
            site.run("ladder", "edit", "bad", "-o", "fault=play crash")
            for crashes in 1, 2, 3:
                site.start_round("bad", 1).cancel()
                if crashes == 1:
                    site.start_round("main", 1).cancel()
                wait_for(lambda crashes=crashes: len(set_aside(site, "bad")) == crashes, worker.output)
            assert all(place("crash") in match.reason for match in set_aside(site, "bad"))
            assert not set_aside(site, "main") and worker.poll() is None


@pytest.mark.parametrize("fault", ["describe raise", "layout loop", "describe sleep"])
def test_a_replay_that_fails_shows_the_moves_and_holds_up_no_page(site, fault):
    first = play_two(site, fault.replace(" ", "-"), fault)[0]
    with ThreadPoolExecutor(4) as visitors:
        pages = [visitors.submit(get, site, f"/matches/{first['id']}") for _ in range(4)]
        assert get(site, "/healthz").status_code == 200
        assert fault.endswith("raise") or not any(page.done() for page in pages)
    for page in pages:
        text = page.result().text
        assert "only its result and its moves" in text and "secret card" not in text
    assert get(site, f"/matches/{first['id']}/replay").status_code == 409
    site.process.expect("A page of bad failed. The game", place(fault.split()[1]))


@pytest.mark.parametrize("fault", ["crash", "freeze"])
def test_a_replay_ends_the_ladder_only_once(site, fault):
    page = f"/matches/{play_two(site, f'page-{fault}', f'describe {fault}')[0]['id']}"
    sound = f"/matches/{play_two(site, f'sound-{fault}')[0]['id']}"
    restarts = site.process.output().count("Starting it again")
    with pytest.raises(httpx.TransportError):
        get(site, page)

    def shown():
        with suppress(httpx.TransportError):
            return get(site, page).text

    def answers():
        with suppress(grpc.RpcError):
            return site.call("ListSetAside") is not None

    assert "only its result and its moves" in wait_for(shown, site.process.output)
    assert site.process.output().count("Starting it again") == restarts + 1
    assert 'id="viewer"' in get(site, sound).text
    wait_for(answers)


def test_a_step_that_hangs_in_a_call_is_given_up(site):
    first = play_two(site, "call", "describe sleep")[0]
    with pytest.raises(grpc.RpcError, match="has a fault"):
        list(site.remote().NarrateMatch(games_pb2.NarrateMatchRequest(id=first["id"])))
    site.process.expect(first["id"])
    parts = list(site.remote().ExportTurns(games_pb2.ExportTurnsRequest(ladder="call")))
    assert len(parts) == 2 and all(part.chunk for part in parts)


def test_pages_outlive_teams_and_roles_that_raise(site):
    first = play_two(site, "sides", f"sides {site.folder / 'broken'}")[0]
    (site.folder / "broken").touch()
    try:
        for path in "/", "/ladders/sides", f"/matches/{first['id']}", "/games/bad", "/bots/sides/raw":
            page = get(site, path)
            assert page.status_code == 200 and "secret card" not in page.text, path
    finally:
        (site.folder / "broken").unlink()


def test_a_crash_in_an_uploads_check_happens_once(tmp_path):
    with Site(tmp_path, "--trust-uploads", env=offer(tmp_path / "game")) as site:
        add_ladder(site, "bad", "play crash")
        token = site.add_user("ada")
        site.spawn("submit", write(tmp_path / "bot.py", FIRST_ACTION), "--name", "bot", "--ladder", "bad", token=token)

        def told():
            with suppress(grpc.RpcError):
                return "must fix the game" in str(site.call("ListVersions", token, bot="bot"))

        wait_for(told, site.process.output)
        assert site.process.expect(place("crash")).output().count("Starting the server again") == 1


def test_matches_of_another_version_of_a_library_are_named_and_skipped(tmp_path):
    with Site(tmp_path, env=offer(tmp_path / "game") | {"BAD_GAME_RULES": "old-engine"}) as site:
        old = play_two(site, "term")[0]
        site.stop()
        site.env["BAD_GAME_RULES"] = "new-engine"
        site.start().process.expect("2 matches of term used Engine 1, and Engine 2 is installed")
        shown = get(site, f"/matches/{old['id']}").text
        assert "only its result and its moves" in shown and "Engine 2 is installed" in shown
        assert "Skipped 2 matches" in site.run("export", "term").stderr


def test_a_live_view_that_fails_stops_and_the_match_goes_on(site):
    add_ladder(site, "live", "describe raise", move_ms=60_000)
    with RawBot(site, site.add_user("live"), "live") as bot:
        bot.expect("welcome")
        site.start_round("live", 1).cancel()
        bot.move(bot.play_until("turn"))
        turn = bot.play_until("turn")
        events = get(site, f"/matches/{turn.match_id}/live").text
        assert "cannot be shown live" in events and "secret card" not in events
        bot.move(turn)
        assert not bot.play_until().void


@pytest.mark.parametrize("preset", ["raise", "sleep"])
def test_a_practice_match_that_fails_leaves_the_others_playing(site, preset):
    with httpx.Client(base_url=site.web, trust_env=False, timeout=60) as browser:
        csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/play").text)[1]

        def play(preset):
            form = {"csrf": csrf, "game": "bad", "players": 2, "preset": preset, "house": "random"}
            table, seen = browser.post("/play", data=form).headers["location"], 0
            while (
                answer := browser.post(f"{table}/moves", data={"csrf": csrf, "seen": seen, "action": "one"})
            ).is_success:
                seen += len(answer.json()["frames"])
                if answer.json()["over"]:
                    break
            return answer

        failed = play(preset)
        assert failed.status_code == 409 and "has a fault" in failed.text and "secret card" not in failed.text
        assert play("standard").json()["over"]


def test_a_games_text_stays_text_in_pages(site):
    record = play_two(site, "text")[0]
    for path in (
        "/",
        "/play",
        "/games/bad",
        "/ladders/text",
        f"/matches/{record['id']}",
        f"/matches/{record['id']}.html",
    ):
        page = get(site, path)
        assert page.status_code == 200 and "alert(2)" in page.text, path
        assert not any(markup in page.text for markup in (MARKUP, "<img src=x", "<script>alert", '"javascript:')), path


def test_old_matches_outlive_a_change_of_rules_and_the_game_itself(tmp_path):
    game = offer(tmp_path / "game")
    with Site(tmp_path, env=game) as site:
        old = play_two(site, "term")[0]
        page, file = f"/matches/{old['id']}", tmp_path / "old.jsonl"
        file.write_text(site.run("matches", "term", "--json").stdout)
        token = site.add_user("ada")

        def restart(**env):
            site.stop()
            site.env |= env
            return site.start().process

        assert "WARNING" not in restart(BAD_GAME_RULES="kept").output()
        with RawBot(site, token, "term") as bot:
            bot.expect("welcome")
            bot.play_in_background()
            assert [record["rules_version"] for record in site.play("term", 1)] == [1, 1, 2]
        assert 'id="viewer"' in get(site, page).text
        assert [seat["score"] for seat in get(site, f"{page}/replay").json()["result"]] == [
            s["score"] for s in old["seats"]
        ]
        script = re.search('data-script="(.*?)"', get(site, page).text)[1]
        assert "first rules" in get(site, script).text and "first rules" not in get(site, "/games/bad/view.js").text
        site.run("verify", file)
        assert "Exported 12 turns of 3 matches" in site.run("export", "term").stderr
        assert "turns" in site.run("rerun", old["id"], "house:random", "--seat", 0).stdout

        restart(BAD_GAME_RULES="dropped").expect("2 matches of term cannot be played again")
        shown = get(site, page).text
        assert "version 1 of the rules" in shown and shown.count("<td>one") + shown.count("<td>two") == 4
        assert "<h2>Result</h2>" in shown
        for source, exported in ("term", 4), (file, 0):
            done = site.run("export", source)
            assert len(done.stdout.splitlines()) == exported and "Skipped 2 matches" in done.stderr
        done = site.run("replay", old["id"])
        assert "only its moves" in done.stderr and len(re.findall(": (one|two)", done.stdout)) == 4
        assert "Rank" in done.stdout
        assert (
            "Skipped 3 matches"
            in madang("export", "term", env=site.as_user() | {"BAD_GAME_RULES": "unannounced"}).stderr
        )

        restart(PYTHONPATH="").expect("term cannot play its game")
        assert "does not have the game bad" in get(site, page).text
        assert "<h2>Moves</h2>" in get(site, page).text and get(site, "/ladders/term").status_code == 200
        assert "Skipped 3 matches" in site.run("export", "term").stderr
        assert "only its moves" in site.run("replay", file, "--match", 1).stderr
        site.add_ladder("other", house=["basic"], options={"rounds": "1"})
        with RawBot(site, token, "term", "waits") as waiting, RawBot(site, token, "other") as bot:
            waiting.expect("welcome"), bot.expect("welcome")
            assert "Unknown game" in site.run("ladder", "run", "term", "-n", 1, status=2).stderr
            bot.play_in_background()
            assert len(site.play("other", 1)) == 1
