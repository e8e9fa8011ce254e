"""The wheel on each Python that users have, put there by each usual installer. These download all of it."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.commands import write
from tests.support.projects import write_wheel
from tests.support.proxies import CampusProxy
from tests.support.site import Site
from tests.support.toolchains import require
from tests.support.wheels import CONSTRAINTS, wheel

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

BOT = """
    import madang, numpy
    madang.run(lambda turn: turn.legal_actions[int(numpy.zeros(1)[0])])
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def find_python(source, folder):
    if source == "debian":
        require("/usr/bin/python3")
        return "/usr/bin/python3"
    require("micromamba")
    run("micromamba", "create", "-y", "-q", "-p", folder / "conda", "-c", "conda-forge", source, "pip")
    return folder / "conda/bin/python"


def install(installer, python, package, folder):
    """Returns the madang command. The tools get the tested versions, and pip the newest, as a user's would."""
    env = os.environ | {"UV_CONSTRAINT": str(CONSTRAINTS), "PIP_CONSTRAINT": str(CONSTRAINTS)}
    env |= {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    env |= {"PIPX_HOME": str(folder / "tools"), "PIPX_BIN_DIR": str(folder / "bin"), "PIPX_MAN_DIR": str(folder)}
    if installer == "pip":
        run(python, "-m", "pip", "install", "-q", package)
        return python.with_name("madang")
    tool = ["uv", "tool"] if installer == "uv" else ["pipx"]
    run(sys.executable, "-m", *tool, "install", "--python", python, package, env=env)
    return folder / "bin/madang"


def with_a_library(folder, source):
    """A bot for which `submit` must fetch a wheel, though pipx and uv install no pip."""
    write_wheel(folder, "plain", "1.0")
    (folder / "bot").mkdir()
    write(folder / "bot/requirements.txt", f"--no-index\n--find-links {folder.as_uri()}\nplain\n")
    return write(folder / "bot/bot.py", f"    import plain{source}").parent


@pytest.fixture
def refusing_proxy():
    with CampusProxy() as proxy:
        yield proxy


@pytest.mark.parametrize(
    ("source", "installer"),
    [("debian", "pipx"), ("python=3.12", "uv"), ("python=3.13", "uv"), ("python=3.14", "uv"), ("python", "pip")],
)
def test_the_demo_a_connected_bot_and_an_uploaded_one_play_behind_a_proxy_that_refuses_all(
    source, installer, refusing_proxy, tmp_path, tmp_path_factory
):
    require("bwrap")
    madang = install(installer, find_python(source, tmp_path), wheel(tmp_path_factory), tmp_path)

    shown = run(madang, "demo", "--exit", "--matches=4", cwd=tmp_path, env=os.environ | refusing_proxy.env)
    assert {"basic", "random"} <= set(re.findall(r"house/(\w+)", shown))

    bot = write(tmp_path / "bot.py", BOT)
    site = Site(tmp_path, env=refusing_proxy.env)
    site.command = [madang]
    with site:
        site.add_ladder("main")
        run(madang, "submit", with_a_library(tmp_path, BOT), cwd=tmp_path, env=site.as_user(site.add_user("uploader")))
        site.spawn("connect", bot, token=site.add_user("connector"), command=[madang])
        run(madang, "ladder", "run", "main", "-n", 2, "--patience", 60, cwd=tmp_path, env=site.as_user())
        seats = [seat for record in site.records("main") for seat in record["seats"]]
        standings = site.call("GetLeaderboard", ladder="main").standings
    assert {(row.bot, row.matches) for row in standings} == {("uploader/bot", 2), ("connector/bot", 2)}
    assert len(seats) == 4 and not any(seat["strikes"] or seat["forfeited"] for seat in seats)
    assert refusing_proxy.asked == []
