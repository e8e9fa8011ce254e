"""Games as installed packages, and environments to install them in."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

from uv import find_uv_bin

from tests.support.commands import register_games


def place_game(folder, game_id, source):
    """Returns the environment of a command that has the game."""
    module = game_id.replace("-", "_")
    register_games(folder, game_id, {game_id: f"{module}:GAME"}, "1.0")
    (folder / f"{module}.py").write_text(source, encoding="utf-8")
    return {"PYTHONPATH": str(folder)}


class Python:
    """A new environment that has this Madang, and whose own packages the tests' environment never sees."""

    def __init__(self, folder, with_pip=True):
        venv.create(folder, symlinks=True)
        self.executable = folder / "bin" / "python"
        self.madang = [self.executable, "-P", "-m", "madang_cli"]
        self.packages = next(folder.glob("lib/*/site-packages"))
        (borrowed := folder / "borrowed").mkdir()
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if with_pip or path.name.partition("-")[0] != "pip":
                (borrowed / path.name).symlink_to(path)
        (self.packages / "borrowed.pth").write_text(f"import site; site.addsitedir({str(borrowed)!r})\n")

    def install(self, *arguments, cwd=None):
        offline = ["--offline", "--no-deps", "--no-build-isolation", "--python", self.executable]
        subprocess.run([find_uv_bin(), "pip", "install", "-q", *offline, *arguments], check=True, cwd=cwd)

    def run(self, *arguments, status=0, env=None, input="", cwd=None):
        command, env = [*self.madang, *map(str, arguments)], os.environ | (env or {})
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=env, input=input, cwd=cwd, timeout=200
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done
