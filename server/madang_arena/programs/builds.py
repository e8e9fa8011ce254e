"""Builds on the author's machine: in a copy, kept in the user's cache under a hash of its content."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil
from filelock import FileLock

from madang.errors import MadangError
from madang_arena.languages import LANGUAGES, too_old_toolchain
from madang_arena.languages.recipe import OUTPUT, Argv, Recipe
from madang_arena.programs.commands import find, path_with_python, resolve
from madang_arena.programs.sources import repair

Say = Callable[[str], None]

_BUILD_SECONDS = 900
_SELF_CONTAINED = {language.name for language in LANGUAGES if language.builds_one_binary}
"""These build one binary, which runs in the author's own folder."""
_SHOWN_BYTES = 8000
_KEPT_ENTRIES = 50
_KEPT_SECONDS = 7 * 24 * 3600


def cache() -> Path:
    """MADANG_CACHE, or the user's cache folder, or a temporary one where the home folder is read-only."""
    folder = Path(os.environ.get("MADANG_CACHE") or platformdirs.user_cache_dir("madang", appauthor=False)) / "bots"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute() if os.access(folder, os.W_OK) else Path(tempfile.mkdtemp(prefix="madang-"))


def fingerprint(files: Mapping[str, Path], *facts: object) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for name in sorted(files):
        with files[name].open("rb") as file:
            digest.update(os.fsencode(name) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]


def cached(key: str, fill: Callable[[Path], object]) -> Path:
    """The folder that `fill` makes, made once. It appears whole or not at all."""
    root = cache()
    done = root / key
    with FileLock(root / f"{key}.lock"):
        if not done.is_dir():
            _prune(root)
            with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as scratch:
                draft = Path(scratch, "bot")
                draft.mkdir()
                fill(draft)
                draft.rename(done)
        os.utime(done)
    return done


def _prune(root: Path) -> None:
    """Deletes cache entries that are both old and beyond the number to keep.

    A connected bot may run from here for days.
    """
    with suppress(OSError):
        folders = sorted(((path.stat().st_mtime, path) for path in root.iterdir() if path.is_dir()), reverse=True)
        for used, path in folders[_KEPT_ENTRIES:]:
            if time.time() - used > _KEPT_SECONDS:
                shutil.rmtree(path, ignore_errors=True)
                path.with_suffix(".lock").unlink(missing_ok=True)


def built_copy(name: str, origin: Path, files: Mapping[str, Path], recipe: Recipe, say: Say, remark: str = "") -> Path:
    """A repaired and built copy of these files. `remark` is said if the build fails."""

    def fill(draft: Path) -> None:
        for relative, path in files.items():
            (draft / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, draft / relative)
        repair(draft)
        if not recipe.build:
            return
        (draft / OUTPUT).mkdir(exist_ok=True)
        say(f"Building {name}...")
        started = time.monotonic()
        with _compiler_cache(recipe, origin) as extra:
            for step in recipe.build:
                problem, output = _run(resolve(step, draft), draft, {**recipe.env, **path_with_python(), **extra})
                if output:
                    say(output)
                if problem:
                    old = too_old_toolchain(output)
                    cause = f"This machine's {old.title} is too old for it. Install a newer one. " if old else ""
                    raise MadangError(f"{name} does not build: {step[0]} {problem}. {cause}{remark}".strip())
        if recipe.language in _SELF_CONTAINED:  # Otherwise each edit would keep another copy of the bot's weights.
            for relative in files:
                (draft / relative).unlink(missing_ok=True)
        say(f"Built {name} in {time.monotonic() - started:.1f} s.")

    tools = [Path(found).resolve() for tool in recipe.tools if (found := find(tool))]
    return cached(fingerprint(files, recipe.to_json(), origin, [(t, t.stat().st_mtime) for t in tools]), fill)


@contextmanager
def _compiler_cache(recipe: Recipe, origin: Path) -> Iterator[dict[str, str]]:
    """The variables that let a toolchain keep its compiled dependencies from one edit to the next."""
    env = {}
    with ExitStack() as stack:
        for language in LANGUAGES:
            if language.build_cache_variable and language.tools.keys() & recipe.tools:
                shared = cached(fingerprint({}, language.name, origin), lambda _: None)
                stack.enter_context(FileLock(shared / "in-use"))
                env[language.build_cache_variable] = str(shared)
        yield env


def _run(argv: Argv, folder: Path, env: Mapping[str, str]) -> tuple[str, str]:
    """Returns what went wrong and what the compiler printed. Both are empty if it worked."""
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                argv, cwd=folder, env={**os.environ, **env}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            return f"cannot be started ({error.strerror})", ""
        try:
            if process.wait(_BUILD_SECONDS) == 0:
                return "", ""
            problem = f"failed with status {process.returncode}"
        except subprocess.TimeoutExpired:
            problem = f"took more than {_BUILD_SECONDS // 60} minutes"
        finally:
            _end(process)
        size = log.seek(0, os.SEEK_END)
        log.seek(0)
        output = log.read(_SHOWN_BYTES)
        if size > _SHOWN_BYTES:
            log.seek(max(_SHOWN_BYTES, size - _SHOWN_BYTES))
            output += b"\n[...]\n" * (size > 2 * _SHOWN_BYTES) + log.read()
    return problem, output.decode(errors="replace").strip()


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
        process.wait()
