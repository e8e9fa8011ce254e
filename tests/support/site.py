"""A real server for tests: `with Site(tmp_path) as site: site.run("user", "add", "ada")`."""

import json
import os
import subprocess
from contextlib import suppress

import psutil

from madang.endpoint import Endpoint
from madang_cli.common.ladder_client import Remote, cups_pb, pb, submissions_pb
from tests.support.commands import MADANG, is_gone, madang, wait_for
from tests.support.services import free_port


class LoggedProcess(subprocess.Popen):
    def __init__(self, argv, env, log):
        self._log = log
        with log.open("wb") as file:
            super().__init__(argv, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=env)

    def output(self):
        """All that it has printed so far. While it runs, a line may lag behind the event it reports: use `expect`."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def expect(self, *texts):
        """Waits until it has printed them all. Fails at once if it ends without them."""
        wait_for(lambda: self.poll() is not None or all(text in self.output() for text in texts), self.output)
        for text in texts:
            assert text in self.output(), self.output()
        return self


class Site:
    def __init__(self, folder, *flags, env=None):
        self.folder = folder
        self.data = folder / "data"
        self.flags = [str(flag) for flag in flags]
        self.env = {**os.environ, **(env or {})}
        self.port = free_port()
        self.command, self.saved_in = MADANG, lambda: self.data
        self._spawned = []
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        for process in reversed(self._spawned):
            end(process)
        if hasattr(self, "channel"):
            self.channel.close()

    def arguments(self):
        return ["serve", "--data", self.data, "--port", self.port, "--web-port", 0, "--drain-seconds", 0, *self.flags]

    def start(self):
        """Again after `kill` or `stop`, on the same port."""
        self.process = self.spawn(*self.arguments(), command=self.command)
        self.process.expect("is serving")
        saved = json.loads((self.saved_in() / "server.json").read_text())
        self.address, self.web, self.admin_token = saved["address"], saved["web"], saved["admin_token"]
        self.port = int(self.address.rpartition(":")[2])
        self.ca = saved["ca"]
        self.channel = Endpoint(self.address, ca=self.ca).channel()
        return self

    def arena(self):
        return supervised(self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.process.output()

    def as_user(self, token=None):
        """The environment of a command. Without a token, it is the admin's."""
        return {**self.env, "MADANG_SERVER": self.address, "MADANG_TOKEN": token or self.admin_token}

    def run(self, *arguments, token=None, **options):
        return madang(*arguments, env=self.as_user(token), **options)

    def spawn(self, *arguments, token=None, command=MADANG):
        """A command in the background, until the site closes."""
        env = self.env if arguments[:1] in (("serve",), ("worker",)) else self.as_user(token)
        log = self.folder / f"process-{len(self._spawned)}.log"
        process = LoggedProcess([*command, *map(str, arguments)], env, log)
        self._spawned.append(process)
        return process

    def connect(self, bot, token, *flags):
        return self.spawn("connect", bot, *flags, token=token).expect("Connected as")

    def remote(self, token=None):
        return Remote(self.channel, Endpoint(self.address, token or self.admin_token).metadata)

    def call(self, method, token=None, **fields):
        """Any call of the ladder's services. Quicker than a command."""
        name = f"{method}Request"
        request = next(getattr(module, name) for module in (pb, submissions_pb, cups_pb) if hasattr(module, name))
        return getattr(self.remote(token), method)(request(**fields))

    def add_user(self, name):
        return self.call("AddUser", name=name).token

    def add_ladder(self, name, game="no-thanks", players=2, house=(), **settings):
        self.call(
            "CreateLadder",
            name=name,
            settings={"game": game, "min_players": players, "house": {"bots": house}, **settings},
        )

    def start_round(self, ladder, matches):
        """Returns once it has begun. Exhaust the result to wait for its end."""
        updates = self.call("RunLadder", ladder=ladder, matches=matches)
        next(updates)
        return updates

    def play(self, ladder, matches):
        list(self.start_round(ladder, matches))
        return self.records(ladder)

    def records(self, ladder):
        return [json.loads(record) for page in self.call("ListMatches", ladder=ladder) for record in page.records]


def supervised(process):
    """The process that does the work of `madang serve` or `madang worker`."""
    (child,) = psutil.Process(process.pid).children()
    return child


def end(process):
    """Ends a process that a test started, and all that it started."""
    family = []
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(15)
        process.kill()
        process.wait()
    for member in family:
        if not is_gone(member):
            with suppress(psutil.NoSuchProcess):
                member.kill()
