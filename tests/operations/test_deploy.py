"""docker-compose.yml and the systemd unit, as far as they can be tried without Docker and without systemd."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.certificates import make_certificates
from tests.support.commands import ROOT, madang, write
from tests.support.hosted import python_bot
from tests.support.services import free_port
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = pytest.mark.long

SECRETS = ("POSTGRES_PASSWORD", "BROKER_PASSWORD", "MADANG_HOST_TOKEN")


def compose_config(without=None):
    plugin = (
        shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    require("docker" if plugin else "docker-compose")
    env = {name: secrets.token_hex(16) for name in SECRETS if name != without} | {"MADANG_DOMAIN": "localhost"}
    command = [*(["docker", "compose"] if plugin else ["docker-compose"]), "--env-file", os.devnull]
    options = {"cwd": ROOT, "env": os.environ | env, "capture_output": True, "text": True}
    return subprocess.run([*command, "config", "--format", "json"], **options)


def test_compose_has_no_default_secret_no_root_and_no_right_to_spare():
    for name in SECRETS:
        assert (refused := compose_config(without=name)).returncode and name in refused.stderr
    services = json.loads(compose_config().stdout)["services"]
    assert services.keys() == {"postgres", "broker", "ladder", "arena", "worker", "proxy"}
    for name, service in services.items():
        assert service["user"].split(":")[0] not in ("0", "root") and service["healthcheck"]["test"]
        assert service["cap_drop"] == ["ALL"] and not {"cap_add", "privileged"} & service.keys()
        assert ("ports" in service) == (name == "proxy")
        assert ("seccomp=unconfined" in service["security_opt"]) == (name in ("arena", "worker"))
        assert ("MADANG_DATABASE" in service["environment"]) == (name == "ladder")


@pytest.mark.timeout(300)
def test_the_services_of_compose_play_through_the_proxy(tmp_path):
    require("bwrap", "caddy", "curl", "redis-server")
    if os.geteuid():
        pytest.skip("Only root can run the services as different users in a network of their own")
    config = compose_config().stdout
    hosts = write(tmp_path / "hosts", f"127.0.0.1 localhost {' '.join(json.loads(config)['services'])}\n")
    apart = ["bwrap", "--die-with-parent", "--unshare-net", "--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts"]
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    rehearsal = [sys.executable, "-m", "tests.operations.rehearsal"]
    subprocess.run([*apart, *rehearsal], input=config, text=True, cwd=ROOT, env=env, check=True)


def test_the_unit_is_valid_and_with_the_guides_settings_takes_a_submit_over_tls(tmp_path):
    require("bwrap", "systemd-analyze")
    unit = (
        (ROOT / "server/deploy/madang.service").read_text().replace("/opt/madang/bin", str(Path(sys.executable).parent))
    )
    verdict = subprocess.run(
        ["systemd-analyze", "verify", write(tmp_path / "madang.service", unit)], capture_output=True
    )
    assert verdict.returncode == 0 and b"madang.service" not in verdict.stderr, verdict.stderr

    ca, cert, key = make_certificates(tmp_path)
    guide = re.search(r"tee /etc/madang/env.*?\n(.*?)\nEND", (ROOT / "docs/operator.md").read_text(), re.S)[1]
    for theirs, ours in {"/etc/madang": tmp_path, "madang.example.org": "localhost", "8443": free_port()}.items():
        guide = guide.replace(theirs, str(ours))
    env = dict(line.split("=", 1) for line in guide.splitlines()) | {"MADANG_CA": str(ca)}
    assert (env["MADANG_TLS_CERT"], env["MADANG_TLS_KEY"]) == (str(cert), str(key))
    start = re.search(r"ExecStart=\S+ serve (.*)", unit)[1].replace("$MADANG_FLAGS", env.pop("MADANG_FLAGS"))
    with Site(tmp_path, *shlex.split(start.replace("0.0.0.0", "127.0.0.1")), env=env) as site:
        site.add_ladder("main", house=["basic"])
        author = {"MADANG_CONFIG_DIR": str(tmp_path / "config")}
        madang("login", site.address, "--ca", ca, input=site.add_user("ada"), env=author)
        madang("submit", write(tmp_path / "bot.py", python_bot()["bot.py"]), env=author)
        assert site.web == env["MADANG_PUBLIC_URL"] and len(site.play("main", 1)) == 1
