"""What a server that strangers can reach needs: TLS, limits, metrics and logs."""

import json
import ssl
import subprocess
import sys

import grpc
import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from madang_ladder.store.schema import diaries
from tests.support.certificates import make_certificates
from tests.support.commands import madang, refusal, wait_for, write
from tests.support.raw_bot import RawBot
from tests.support.scripted_arena import Stage, until
from tests.support.services import free_port
from tests.support.site import Site
from tests.web.visitor import Visitor


@pytest.mark.long
def test_bots_commands_and_pages_go_over_tls_with_a_private_ca_and_links_use_the_public_url(tmp_path):
    ca, cert, key = make_certificates(tmp_path)
    url = f"https://localhost:{(port := free_port())}"
    tls = ("--tls-cert", cert, "--tls-key", key, "--ca", ca, "--public-url", url, "--web-port", port)
    with Site(tmp_path, *tls) as site:
        site.add_ladder("main", house=["basic"])
        token, plain = site.add_user("ada"), site.address.removeprefix("https://")
        assert site.address.startswith("https://localhost:")
        site.process.expect(url)
        assert "--ca" in refusal("leaderboard", "main", "--server", site.address, status=1)
        assert f"write {site.address}" in refusal("leaderboard", "main", "--server", plain, status=1)

        connect = f"madang.connect(lambda turn: 'take', name='bot', ladders='main', ca={str(ca)!r})"
        bot = site.spawn(f"import madang; {connect}", token=token, command=[sys.executable, "-c"])
        bot.expect("Connected as")
        site.play("main", 2)
        env = {"MADANG_CONFIG_DIR": str(tmp_path / "config"), "BROWSER": "true"}
        madang("login", site.address, "--token", token, "--ca", ca, env=env)
        assert "ada/bot" in madang("leaderboard", "main", env=env).stdout
        assert f"{url}/sign-in?link=" in madang("web", env=env).stdout

        with httpx.Client(verify=ssl.create_default_context(cafile=ca), trust_env=False) as browser:
            assert site.address in browser.get(url).text
            assert "Secure" in browser.get(f"{url}/sign-in").headers["set-cookie"]
    assert "is not the key" in refusal("serve", "--tls-cert", cert, "--tls-key", tmp_path / "ca.key", cwd=tmp_path)


def codes_of(site, token, calls):
    for _ in range(calls):
        try:
            yield site.call("WhoAmI", token) and "OK"
        except grpc.RpcError as error:
            yield error.code().name


@pytest.mark.long
def test_who_asks_too_often_or_guesses_tokens_is_refused_and_others_are_not(tmp_path):
    with Site(tmp_path, "--requests-a-minute", 5, "--failed-sign-ins-a-minute", 3) as site:
        site.add_ladder("main")
        ada, bob = site.add_user("ada"), site.add_user("bob")
        codes = list(codes_of(site, ada, 20))
        assert codes[:5] == ["OK"] * 5 and "RESOURCE_EXHAUSTED" in codes
        with Visitor(site.web) as visitor:
            form = {"csrf": visitor.csrf(), "token": "mdg_guess"}
            assert visitor.post("/sign-in", data=form).status_code == 401
            with RawBot(site, "mdg_guess", "main") as guesser:
                assert guesser.ending()[0] == grpc.StatusCode.UNAUTHENTICATED
            codes = list(codes_of(site, "mdg_guess", 10))
            assert codes[0] == "UNAUTHENTICATED" and "RESOURCE_EXHAUSTED" in codes
            assert list(codes_of(site, bob, 1)) == ["OK"]
            assert 429 in {visitor.get("/").status_code for _ in range(20)}


@pytest.mark.long
@pytest.mark.parametrize("trusted", [True, False])
def test_only_a_trusted_proxy_can_name_its_callers(tmp_path, trusted):
    proxy = ["--trusted-proxy", "127.0.0.0/8"] * trusted
    with Site(tmp_path, "--requests-a-minute", 2, *proxy) as site, Visitor(site.web) as visitor:
        pages = {visitor.get("/", headers={"x-forwarded-for": f"192.0.2.{n}"}).status_code for n in range(10)}
        call = site.channel.unary_unary("/madang.v1.LadderService/ListLadders")
        calls = {call.future(b"", metadata=[("x-forwarded-for", f"192.0.2.{n}")]).code().name for n in range(10)}
        assert (429 in pages, "RESOURCE_EXHAUSTED" in calls) == (not trusted, not trusted)


@pytest.mark.long
def test_a_silent_stream_and_one_stream_too_many_are_refused(tmp_path):
    with Site(tmp_path) as site:
        site.add_ladder("main", bots_per_owner=100)
        token = site.add_user("ada")
        silent = RawBot(site, token, "main", hello=False)
        bots = [RawBot(site, token, "main", name=f"bot{number}") for number in range(64)]
        try:
            for bot in bots:
                bot.expect("welcome")
            with RawBot(site, token, "main") as extra:
                assert "64 bots connected" in extra.ending()[1]
            assert silent.ending() == (grpc.StatusCode.DEADLINE_EXCEEDED, "Send a Hello within 10 seconds.")
        finally:
            for bot in silent, *bots:
                bot.drop()


@pytest.mark.long
def test_metrics_count_what_happened_and_json_logs_hold_no_token(tmp_path):
    with Site(tmp_path, "--log-format", "json", "--log-level", "info", "--private") as site:
        site.add_ladder("main", house=["basic"], move_ms=60_000)
        token = site.add_user("ada")
        with RawBot(site, token, "main") as bot:
            bot.expect("welcome")
            site.start_round("main", 1).cancel()
            bot.move(bot.play_until("turn"), token)
            bot.play_until()

            def metrics():
                headers = {"authorization": f"Bearer {site.admin_token}"}
                text = httpx.get(f"{site.web}/metrics", headers=headers, trust_env=False).text
                found = {s.name: s.value for family in text_string_to_metric_families(text) for s in family.samples}
                return found.get("madang_arena_connected_bots") and found

            found = wait_for(metrics)
        (record,) = site.records("main")
        assert httpx.get(f"{site.web}/metrics", trust_env=False).status_code == 401
    counts = ("matches_total", "strikes_total", "void_matches_total", "queued_matches", "move_seconds_count")
    assert [found[f"madang_{name}"] for name in counts] == [1, 1, 0, 0, len(record["decisions"])]
    assert found["madang_arena_event_loop_lag_seconds_count"] and found["madang_ladder_event_loop_lag_seconds_count"]
    lines = [json.loads(line) for line in site.process.output().splitlines()]
    assert any(line.get("bot") == "ada/raw" for line in lines) and "mdg_" not in site.process.output()


def test_secrets_are_struck_out_of_a_log_line(tmp_path):
    script = write(
        tmp_path / "log.py",
        """
        import logging
        from madang_cli.serve.logs import LogSettings, start_logging
        start_logging(LogSettings("json", secrets=("the host token",)), "arena")
        logging.error("mdg_0123456789abcdef, redis://:hunter2@broker, /sign-in?link=abc and the host token")
        """,
    )
    line = json.loads(subprocess.run([sys.executable, script], capture_output=True, check=True).stderr)
    assert line["message"] == "mdg_***, redis://:***@broker, /sign-in?link=*** and ***"


async def test_old_logs_are_deleted_and_their_matches_stay(tmp_path, database):
    def kept():
        with stage.site.database.read() as db:
            return db.scalar(select(func.count()).select_from(diaries))

    async with Stage(tmp_path, database=database, keep_logs_days=30) as stage:
        stage.arena.quitters = {"house/random"}
        await stage.add_ladder(house=["basic", "random"])
        for matches in 3, 2:
            await stage.play(matches=matches)
            await stage.pass_time(20 * 86_400)
        assert kept() == 5
        await stage.stop()
        await stage.start()
        await until(lambda: kept() == 2)
        assert len(await stage.records()) == 5
