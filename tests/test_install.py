"""What a user gets from pip, outside the checkout. These download the dependencies."""

import re
import subprocess
import sys

import pytest

from tests.support.commands import ROOT, json_lines, madang, write

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


def install(folder, source):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/pip", "install", "-q", source], check=True, cwd=folder)
    return folder / "venv/bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_wheel_and_from_a_git_url(tmp_path, source):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
    programs = install(tmp_path, next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    shown = subprocess.check_output([programs / "madang", "demo", "--exit", "--matches=4"], cwd=tmp_path, text=True)
    assert len(set(re.findall(r"house/(\w+)", shown))) == 12 and "won by house/" in shown
    subprocess.run([programs / "madang", "new", "mybot", "--language", "go"], check=True, cwd=tmp_path)


def test_the_sdk_installs_alone_and_plays_the_readmes_bot(tmp_path):
    programs = install(tmp_path, ROOT / "clients/python")
    listed = subprocess.check_output([programs / "pip", "freeze"], text=True).lower().replace("_", "-")
    needed = {"madang-sdk", "chardet", "grpcio", "protobuf", "typing-extensions"}
    assert set(re.findall(r"^[\w-]+", listed, re.M)) <= needed
    bot = write(tmp_path / "bot.py", re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    (record,) = json_lines(
        madang("match", "no-thanks", f"{programs / 'python'} {bot}", "house:random", "--json").stdout
    )
    assert not any(decision["fallback"] for decision in record["decisions"])
