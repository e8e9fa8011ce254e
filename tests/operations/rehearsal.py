"""Runs the services of docker-compose.yml as plain processes, and plays through the proxy.

`test_deploy.py` starts it in a network of its own, where the services' names and fixed ports all mean loopback.
Commands, environments and health checks are the file's. Only the paths of volumes change, to scratch folders.
"""

import json
import os
import pwd
import re
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import httpx

from tests.support.commands import json_lines, madang, wait_for, write
from tests.support.hosted import python_bot
from tests.support.services import program
from tests.support.site import end

NOBODY = pwd.getpwnam("nobody")


class Service:
    def __init__(self, name, spec, scratch):
        self.spec, self.folder = spec, scratch / name
        self.paths = {"/tmp": self.folder, "/var/run/postgresql": self.folder}
        for volume in spec.get("volumes", ()):
            self.paths[volume["target"]] = scratch / volume["source"]  # A bind's source is absolute.
        for path in self.paths.values():
            if not path.exists():
                path.mkdir()
                os.chown(path, NOBODY.pw_uid, NOBODY.pw_gid)
        path = os.pathsep.join(
            [str(Path(sys.executable).parent), os.environ["PATH"], str(Path(program("initdb")).parent)]
        )
        self.env = {"PATH": path} | {key: self.moved(value) for key, value in spec["environment"].items()}
        # The checkout and its Python may lie where only root can read, so only the stock images drop their rights.
        self.account = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid} if "image" in spec else {}

    def moved(self, text):
        """`config` prints a dollar sign doubled, as the file has it."""
        return re.sub("|".join(self.paths), lambda found: str(self.paths[found[0]]), text.replace("$$", "$"))

    def run(self, *command, **options):
        return subprocess.run(command, env=self.env, cwd=self.folder, text=True, **self.account, **options)

    def start(self, stack):
        if "POSTGRES_USER" in self.env:
            self._set_up_postgres()
        log = stack.enter_context((self.folder / "log").open("w"))
        command = map(self.moved, self.spec["command"])
        self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log, **self.account)
        stack.callback(end, self.process)
        wait_for(lambda: self.process.poll() is not None or self.is_healthy(), self.output)
        assert self.process.poll() is None, self.output()

    def is_healthy(self):
        kind, *words = map(self.moved, self.spec["healthcheck"]["test"])
        return self.run(*(["sh", "-c"] * (kind == "CMD-SHELL")), *words, capture_output=True).returncode == 0

    def output(self):
        return (self.folder / "log").read_text()

    def _set_up_postgres(self):
        """What the image's entry point does on an empty volume."""
        user, password = self.env["POSTGRES_USER"], write(self.folder / "password", self.env["POSTGRES_PASSWORD"])
        sockets = f"unix_socket_directories = '{self.folder}'\n"
        self.run("initdb", "-U", user, "--pwfile", password, "-A", "scram-sha-256", "-E", "UTF8", check=True)
        self.run("postgres", "--single", "postgres", input=f"CREATE DATABASE {user}", check=True)
        with Path(self.env["PGDATA"], "postgresql.conf").open("a") as settings:
            settings.write(sockets)


def rehearse(specs, scratch, stack):
    services = {name: Service(name, spec, scratch) for name, spec in specs.items()}
    services["worker2"] = Service("worker2", specs["worker"], scratch)
    for name in TopologicalSorter(
        {name: one.spec.get("depends_on", ()) for name, one in services.items()}
    ).static_order():
        services[name].start(stack)

    def as_admin(*arguments):
        """As `docker compose exec ladder madang ...`."""
        return services["ladder"].run("madang", *arguments, check=True, stdout=subprocess.PIPE).stdout

    as_admin("ladder", "create", "main", "--game", "no-thanks", "--players", "2", "--house", "basic")
    ada, bob = (json.loads(as_admin("user", "add", name, "--json"))["token"] for name in ("ada", "bob"))

    (port,) = (port["target"] for port in specs["proxy"]["ports"] if port["published"] == "443")
    address, ca = f"https://localhost:{port}", scratch / "certificates/caddy/pki/authorities/local/root.crt"
    wait_for(lambda: list(scratch.glob("certificates/caddy/certificates/**/localhost.crt")))
    env = {"MADANG_SERVER": address, "MADANG_CA": str(ca)}
    bot = write(scratch / "bot.py", python_bot()["bot.py"])
    madang("submit", bot, "--token", ada, env=env)
    connect = [sys.executable, "-m", "madang_cli", "connect", bot, "--token", bob]
    stack.callback(end, subprocess.Popen(connect, env=os.environ | env))
    wait_for(lambda: "bob/bot" in as_admin("leaderboard", "main"))
    as_admin("ladder", "run", "main", "--matches", "12")

    records = json_lines(madang("matches", "main", "--json", env=env).stdout)
    assert len(records) == 12 and not any(seat["strikes"] for record in records for seat in record["seats"])
    assert {seat["bot"] for record in records for seat in record["seats"]} == {"ada/bot", "bob/bot", "house/basic"}
    with httpx.Client(verify=ssl.create_default_context(cafile=ca), trust_env=False) as browser:
        assert "ada/bot" in browser.get(f"{address}/ladders/main").text
        assert "--server https://localhost<" in browser.get(address).text
        assert "madang_hosted_slots 2.0" in browser.get(f"{address}/metrics").text
        assert browser.get("http://localhost:8080/play").headers["location"] == "https://localhost/play"
    assert "12 matches" in as_admin("backup", str(scratch / "data" / "site.zip"))
    for service in services.values():
        assert service.is_healthy() and "Traceback" not in service.output(), service.output()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="madang-compose-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        rehearse(json.load(sys.stdin)["services"], Path(folder), stack)
