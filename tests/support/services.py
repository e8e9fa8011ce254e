"""Private PostgreSQL and Redis servers on loopback: `with Postgres() as postgres, Redis() as redis`.

Each has `url`, `kill()` as by kill -9, and `start()`, which brings it back on the same port with the same files.
"""

import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.commands import is_gone, wait_for

# Each of pytest's workers goes through ports of its own, since a port may be bound long after it was chosen.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = range(20_000 + _WORKER, 30_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
_NEXT_PORTS = itertools.cycle(random.sample(_PORTS, len(_PORTS)))


def free_port():
    """One below the range that the system hands out, so that no client takes it while its server is down."""
    for port in itertools.islice(_NEXT_PORTS, len(_PORTS)):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    pytest.fail("No port from 20000 to 29999 is free.")


def kill_family(process):
    """kill -9 for a process that a test started, and for all that it started."""
    family = []
    with suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            parent = psutil.Process(process.pid)
            parent.suspend()  # So that it starts no child between the look and the kill.
            family = parent.children(recursive=True)
    process.kill()
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
    wait_for(lambda: all(map(is_gone, family)), "killed processes to go")


def program(*names):
    """Skips the test where it is missing, except in CI. Debian keeps PostgreSQL's programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, debian)])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")


class _Service:
    stop_signal = "SIGTERM"

    def __enter__(self):
        self.port, self.process = free_port(), None
        self._account = {}
        self.folder = Path(tempfile.mkdtemp(prefix="madang-service-"))  # Only its owner can reach into pytest's.
        try:
            if hasattr(os, "geteuid") and os.geteuid() == 0:
                import pwd

                nobody = pwd.getpwnam("nobody")
                self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
                os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._set_up()
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            self.process.send_signal(getattr(signal, self.stop_signal, signal.SIGTERM))
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(15)
            self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, wait=True):
        self.process = self._run(self._command())
        if wait:
            wait_for(lambda: self.process.poll() is not None or self.answers(), self.output)
            assert self.process.poll() is None, self.output()
        return self

    def kill(self):
        kill_family(self.process)

    def output(self):
        return (self.folder / "log").read_text(errors="replace")

    def _set_up(self):
        pass

    def _run(self, command):
        with (self.folder / "log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen(list(map(str, command)), cwd=self.folder, **streams, **self._account)


class Postgres(_Service):
    """`url` names a database that starts empty, and `new_database()` makes another."""

    stop_signal = "SIGQUIT"  # At once, and unlike SIGKILL it gives its shared memory back.
    _numbers = itertools.count(1)

    @property
    def url(self):
        return f"postgresql://madang@127.0.0.1:{self.port}/postgres"

    def new_database(self):
        name = f"site{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")
        return False

    def _set_up(self):
        flags = ["--username=madang", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        assert self._run([program("initdb"), "--pgdata=data", *flags]).wait() == 0, self.output()

    def _command(self):
        # What is written outlives a killed process without fsync, which is only for the machine's own death.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "shared_buffers=32MB"]
        settings.append("dynamic_shared_memory_type=mmap")
        return [program("postgres"), "-D", "data", "-p", self.port, *(f"--{setting}" for setting in settings)]


class Redis(_Service):
    """It saves nothing, so a kill loses all that it holds."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
        return False

    def _command(self):
        return [program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
