"""Builds and matches on workers, through a real broker."""

import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.support.commands import refusal, wait_for, write
from tests.support.hosted import python_bot
from tests.support.raw_bot import RawBot
from tests.support.recount import audit
from tests.support.services import Redis, free_port
from tests.support.site import Site, supervised
from tests.support.toolchains import require

SECRET = {"MADANG_HOST_TOKEN": "one secret for all the parts"}
STUCK = """
    import json, subprocess, sys
    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            if turn["options"]["rounds"] == "2":
                subprocess.run(["sleep", "600"])
            print(json.dumps({"turn_id": turn["turn_id"], "action": "take"}), flush=True)
"""


class SiteWithWorkers(Site):
    def __init__(self, folder, redis):
        self.redis, self.worker_port = redis, free_port()
        super().__init__(folder, "--broker", redis.url, "--worker-port", self.worker_port, env=SECRET)

    def worker(self, name="worker", *flags):
        ladder = ["--ladder-address", f"127.0.0.1:{self.worker_port}", "--broker", self.redis.url]
        process = self.spawn("worker", *ladder, "--data", self.folder / name, "--hosted-slots", 1, *flags)
        return process.expect("is linked")

    def waiting(self):
        return "".join(round_.waiting for round_ in self.call("GetLadder", ladder="main").ladder.rounds)


@pytest.fixture
def site(tmp_path):
    require("bwrap")
    with Redis() as redis, SiteWithWorkers(tmp_path, redis) as site:
        site.add_ladder("main", house=["basic"], options={"rounds": "1"}, move_ms=600_000)
        yield site


def submit(site, source):
    site.run("submit", write(site.folder / "bot.py", source), token=site.add_user("ada"))


def is_stuck(worker):
    """Whether `STUCK` is in a turn there. A sandbox is no sign of a match: fork servers stay between matches."""
    with suppress(psutil.NoSuchProcess):
        return any(child.name() == "sleep" for child in supervised(worker).children(recursive=True))
    return False


@pytest.mark.long
def test_workers_build_and_play_and_the_broker_sees_only_ids(site):
    watch = f"import redis\nwith redis.from_url({site.redis.url!r}).monitor() as m:\n  for c in m.listen(): print(c)"
    monitor = site.spawn(watch, command=[sys.executable, "-u", "-c"])
    workers = [site.worker("one"), site.worker("two")]
    submit(site, python_bot()["bot.py"])
    site.play("main", 12)
    records = audit(site, "main", 12)

    built = {name: len(list((site.folder / name / "cache").iterdir())) for name in ("one", "two", "data")}
    assert built == {"one": 1, "two": 1, "data": 0}
    wait_for(lambda: all(record["id"] in monitor.output() for record in records), monitor.output)
    assert not any(record[secret] in monitor.output() for record in records for secret in ("seed", "commitment"))
    assert "512 MB" in site.run("limits").stdout

    with RawBot(site, site.add_user("bob"), "main") as bot:
        bot.expect("welcome")
        bot.play_in_background()
        tables = [{seat["bot"] for seat in record["seats"]} for record in site.play("main", 20)]
    assert {"ada/bot", "bob/raw"} in tables

    for worker in workers:
        worker.terminate()
        assert worker.wait(30) == 0 and "Traceback" not in worker.output()


@pytest.mark.long
def test_play_waits_for_a_worker_and_for_the_broker_and_says_so(site):
    worker = site.worker()
    submit(site, python_bot()["bot.py"])
    worker.terminate()
    worker.wait()
    site.redis.kill()
    progress = site.start_round("main", 3)
    wait_for(lambda: "madang worker" in site.waiting(), site.waiting)
    site.worker()
    wait_for(lambda: "The broker at" in site.waiting(), site.waiting)
    site.redis.start()
    list(progress)
    site.redis.kill()
    site.redis.start()
    site.play("main", 3)
    audit(site, "main", 6)


@pytest.mark.long
def test_the_broker_is_not_blamed_once_nothing_waits_for_it(site):
    def waiting():
        return site.call("GetLadder", ladder="main").ladder.waiting

    site.worker()
    submit(site, python_bot()["bot.py"])
    site.redis.kill()
    site.start_round("main", 1).cancel()
    wait_for(lambda: "The broker at" in waiting(), waiting)
    site.run("ladder", "stop", "main")
    wait_for(lambda: not waiting(), waiting)


@pytest.mark.long
def test_a_worker_that_was_busy_when_the_broker_died_takes_tasks_again(site):
    worker = site.worker()
    submit(site, STUCK)
    site.run("ladder", "edit", "main", "-o", "rounds=2")
    site.start_round("main", 1).cancel()
    wait_for(lambda: is_stuck(worker))
    site.redis.kill()
    site.run("ladder", "stop", "main")
    worker.expect("Connection to broker lost")
    site.redis.start()
    site.run("ladder", "edit", "main", "-o", "rounds=1")
    assert len(site.play("main", 2)) == 2 and "Traceback" not in worker.output()


@pytest.mark.long
def test_a_match_that_loses_its_worker_three_times_is_set_aside_but_an_orderly_stop_does_not_count(site):
    worker = site.worker("worker", "--drain-seconds", 1)
    submit(site, STUCK)
    site.run("ladder", "edit", "main", "-o", "rounds=2")
    site.start_round("main", 1).cancel()
    for end in "terminate", "kill", "kill", "kill":
        wait_for(lambda worker=worker: is_stuck(worker) and site.call("GetLadder", ladder="main").ladder.rounds)
        assert not site.call("ListSetAside").matches
        getattr(worker, end)()
        worker.wait()
        worker = site.worker()
    assert "was lost" in site.run("admin", "broken").stdout
    assert "madang_void_matches_total 4.0" in httpx.get(f"{site.web}/metrics", trust_env=False).text

    site.run("ladder", "edit", "main", "-o", "rounds=1")
    site.run("admin", "broken", "--retry")
    wait_for(lambda: site.records("main"))
    audit(site, "main", 1)


@pytest.mark.long
def test_a_worker_that_is_set_up_wrongly_says_how(tmp_path):
    require("bwrap")
    broker = ("--broker", f"redis://127.0.0.1:{free_port()}", "--data", tmp_path)
    assert "--ladder-address" in refusal("worker", *broker)
    assert "MADANG_HOST_TOKEN" in refusal("worker", *broker, "--ladder-address", "127.0.0.1:1")
    assert "redis://" in refusal("worker", "--broker", "amqp://x", "--ladder-address", "127.0.0.1:1", env=SECRET)
    with Site(tmp_path, "--only", "ladder", env=SECRET) as site:
        worker = ("worker", *broker, "--ladder-address", site.address)
        assert "no --broker" in site.run(*worker, status=1).stderr
        assert "host token" in site.run(*worker, "--host-token", "another secret altogether", status=1).stderr
