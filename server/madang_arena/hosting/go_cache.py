"""Go ships its standard library as source. The server compiles the usual part once, and each build gets a copy.

No build's own cache is ever kept: what one author compiled must not end up in another's bot.
"""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from madang_arena.hosting.cache import Build
from madang_arena.hosting.prepare import SOURCE
from madang_arena.log import Log
from madang_arena.programs import OUTPUT, Recipe

_FOLDER = f"{OUTPUT}/go-cache"
_USUAL = ("bufio", "encoding/json", "fmt", "log", "math/rand", "os", "sort", "strings", "time")


def _with_cache(steps: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    """GOCACHE must be absolute, and only the shell knows where the folder will be."""
    return tuple(("sh", "-c", f'GOCACHE="$PWD/{_FOLDER}" {shlex.join(step)}') for step in steps)


async def gather(draft: Path, log: Log) -> tuple[Recipe, int]:
    (draft / SOURCE).mkdir()
    return Recipe("go", (), _with_cache((("go", "build", "-trimpath", *_USUAL),))), 0


def lend(standard: Build, source: Path, recipe: Recipe) -> Recipe:
    """Blocks. Returns the recipe that uses the copy and then removes it."""
    shutil.copytree(standard.folder / _FOLDER, source / _FOLDER, dirs_exist_ok=True)
    return replace(recipe, build=(*_with_cache(recipe.build), ("rm", "-rf", _FOLDER)))
