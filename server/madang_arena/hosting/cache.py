"""Built bots on disk, up to a size. An entry appears whole, and stays for as long as any process holds it."""

import json
import os
import shutil
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path

from madang.files import rename, sync
from madang_arena.programs import Recipe

if sys.platform != "win32":
    import fcntl

BOT = "bot"
"""The folder within a draft or an entry that holds the bot."""
DRAFT = "draft-"
"""Starts the name of a folder that is no entry. One that is left behind is deleted a day later."""
_FACTS = "build.json"
_ABANDONED_SECONDS = 24 * 3600


def make_folder(cache: Path) -> None:
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)


class Build:
    """An entry, held until `release` or until it is garbage."""

    def __init__(self, entry: Path) -> None:
        handle = os.open(entry / _FACTS, os.O_RDONLY)
        self.release = weakref.finalize(self, os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_SH)
        os.utime(entry / _FACTS)  # By its path, which fails if the entry was evicted before it was locked.
        facts = json.loads((entry / _FACTS).read_bytes())
        self.folder = entry / BOT
        self.id = entry.stat().st_ino, entry.stat().st_mtime_ns
        """Tells it from another build of the same upload, whose files may differ."""
        self.recipe = Recipe.from_json(facts["recipe"])
        self.log: str = facts["log"]
        self.size: int = facts["size"]


class Cache:
    """Every method blocks."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder = folder.absolute()
        self._most_bytes = most_bytes

    def find(self, key: str) -> Build | None:
        try:
            return Build(self._folder / key)
        except FileNotFoundError:
            return None

    def draft(self) -> Path:
        """An empty folder, to `keep` or to `discard`."""
        make_folder(self._folder)
        return Path(tempfile.mkdtemp(prefix=DRAFT, dir=self._folder))

    def discard(self, draft: Path) -> None:
        shutil.rmtree(draft, ignore_errors=True)

    def keep(self, key: str, entry: Path, recipe: Recipe, log: str, size: int) -> Build:
        """Moves a folder that holds `BOT` into the cache."""
        with (entry / _FACTS).open("w") as file:
            json.dump({"recipe": recipe.to_json(), "log": log, "size": size}, file)
            sync(file)
        build = Build(entry)
        try:
            rename(entry, self._folder / key)
        except OSError:
            if not (theirs := self.find(key)):  # Another process may have built the same.
                raise
            return theirs
        build.folder = self._folder / key / BOT
        self._prune()
        return build

    def _prune(self) -> None:
        entries = []
        for entry in self._folder.iterdir():
            with suppress(OSError, ValueError, KeyError):
                if not entry.name.startswith(DRAFT):
                    facts = entry / _FACTS
                    entries.append((facts.stat().st_mtime, json.loads(facts.read_bytes())["size"], entry))
                elif time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                    self.discard(entry)
        total = sum(size for _, size, _ in entries)
        for _, size, entry in sorted(entries):
            if total <= self._most_bytes:
                break
            with suppress(OSError), (entry / _FACTS).open() as facts_file:
                fcntl.flock(facts_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self.discard(entry.rename(self._folder / f"{DRAFT}{entry.name}-{os.getpid()}"))
                total -= size
