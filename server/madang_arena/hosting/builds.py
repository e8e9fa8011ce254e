"""From an archive's hash to a bot that is ready to run, built once."""

import asyncio
import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias
from weakref import WeakValueDictionary

from madang.errors import MadangError, quoted
from madang_arena.hosting import prepare, standard_library
from madang_arena.hosting.cache import BOT, Build, Cache
from madang_arena.hosting.export import ExportError, export
from madang_arena.hosting.machine import Machine
from madang_arena.hosting.runner import Runner
from madang_arena.hosting.settings import HostingSettings
from madang_arena.languages import LANGUAGES, OFFLINE_ENV
from madang_arena.log import Log
from madang_arena.programs import Recipe
from madang_arena.sandbox import Job, Trusting
from madang_arena.sandbox.limits import MB

Fetch: TypeAlias = Callable[[str], AsyncIterator[bytes]]
_Gather: TypeAlias = Callable[[Path, Log], Awaitable[tuple[Recipe, int]]]
"""Puts the files to build in a draft's `SOURCE`, and returns their recipe and size."""

_SECONDS_FOR_A_CHUNK = 60
_LONGEST_SCRIPT = 100_000
"""Linux takes no argument over 128 KiB."""
# Some installers write no bytecode and a bot cannot, so each match would compile the SDK and the libraries anew.
_WRITE_BYTECODE = """
import compileall, sys
for name in sys.argv[1:]:
    module = __import__(name)
    if name.startswith("madang"):
        compileall.compile_dir(module.__path__[0], quiet=2)
"""


class BuildError(MadangError):
    """The upload is at fault."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


class Builds:
    def __init__(self, settings: HostingSettings, machine: Machine, runner: Runner, fetch: Fetch) -> None:
        self._settings, self._machine, self._runner, self._fetch = settings, machine, runner, fetch
        self._cache = Cache(settings.cache, settings.cache_mb * MB)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._bytecode_written = False

    async def get(self, archive: str) -> Build:
        """Raises `BuildError` if the upload is at fault. Any other error is the server's."""
        if not re.fullmatch("[0-9a-f]{64}", archive):
            raise MadangError(f"{quoted(archive)} is not an archive's SHA-256.")
        return await self._once(archive, partial(self._from_archive, archive))

    async def _once(self, name: str, gather: _Gather) -> Build:
        key = f"{name}-{self._machine.fingerprint}"
        async with self._locks.setdefault(key, asyncio.Lock()):
            if build := await self._runner.in_thread(self._cache.find, key):
                return build
            return await self._runner.spawn(self._make(key, gather))

    async def _make(self, key: str, gather: _Gather) -> Build:
        runner, log = self._runner, Log()
        draft = await runner.in_thread(self._cache.draft)
        try:
            recipe, size = await gather(draft, log)
            entry = draft / "entry"
            entry.mkdir(mode=0o700)
            size = await self._build(recipe, draft / prepare.SOURCE, size, entry / BOT, log)
            return await runner.in_thread(self._cache.keep, key, entry, recipe, log.text(), size)
        except ExportError as error:
            raise BuildError(f"The build {error}.", log.text()) from None
        finally:
            await runner.in_thread(self._cache.discard, draft)

    async def _from_archive(self, archive: str, draft: Path, log: Log) -> tuple[Recipe, int]:
        await self._download(archive, draft / prepare.UPLOAD)
        limits = json.dumps(asdict(self._settings.archive_limits))
        if problem := await self._run_own_python(draft, "-m", prepare.__name__, limits):
            raise MadangError(f"Unpacking the upload {problem}")
        prepared = json.loads(await self._runner.in_thread((draft / prepare.RESULT).read_bytes))
        if "refused" in prepared:
            raise BuildError(prepared["refused"])
        recipe = Recipe.from_json(prepared["recipe"])
        self._check_runnable(recipe)
        for remark in prepared["remarks"]:
            log.remark(remark)
        if recipe.build:
            log.remark(f"Building: {_script(recipe)[:1000]}")
        else:
            log.remark(f"Nothing to build. The bot runs as: {shlex.join(recipe.run)[:1000]}")
        if recipe.language == "python" and not self._bytecode_written:
            self._bytecode_written = True
            await self._run_own_python(draft, "-c", _WRITE_BYTECODE, *self._machine.modules)
        size = prepared["size"]
        for language in LANGUAGES:
            if (library := language.standard_library) and re.search(library.used_by, _script(recipe)):
                with suppress(BuildError):  # The bot's own build will say what is wrong with the toolchain.
                    compiled = await self._once(language.name, partial(standard_library.gather, library))
                    source = draft / prepare.SOURCE
                    recipe = await self._runner.on_a_core(standard_library.copy_into, source, library, compiled, recipe)
                    size += compiled.size
        return recipe, size

    async def _download(self, archive: str, path: Path) -> None:
        digest, most = hashlib.sha256(), self._settings.archive_limits.size
        with path.open("wb") as file:

            def store(chunk: bytes) -> None:
                digest.update(chunk)
                file.write(chunk)

            chunks = aiter(self._fetch(archive))
            while (chunk := await asyncio.wait_for(anext(chunks, None), _SECONDS_FOR_A_CHUNK)) is not None:
                if file.tell() + len(chunk) > most:
                    raise BuildError(f"The upload is over this arena's limit of {most:,} bytes.")
                await self._runner.in_thread(store, chunk)
        if digest.hexdigest() != archive:
            raise MadangError(f"The archive {archive} came with another hash: it is damaged in store or on the way.")

    async def _run_own_python(self, folder: Path, *arguments: str) -> str:
        """Returns what went wrong, if anything."""
        env = {"PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path)}
        job, log = Job([sys.executable, "-P", *arguments], folder, self._settings.build_limits, env), Log()
        async with self._runner.started(job, log, Trusting().start) as process:
            problem = await self._runner.finish(process, max(self._settings.build_seconds, 60))
        return problem and f"{problem}: {log.last_line()}"

    async def _build(self, recipe: Recipe, source: Path, size: int, target: Path, log: Log) -> int:
        """Returns the size of the result."""
        runner, limits = self._runner, self._settings.build_limits
        limits = replace(limits, disk_mb=limits.disk_mb + size // MB)
        if not recipe.build:
            return await runner.on_a_core(export, source, target, limits.disk_ceiling)
        command = ("/bin/sh", "-c", f"exec </dev/null >&2; {_script(recipe)}")
        job = Job(command, source, limits, {**recipe.env, **OFFLINE_ENV}, writable=True)
        async with runner.started(job, log) as process:
            if problem := await runner.finish(process, self._settings.build_seconds):
                raise BuildError(f"The build {problem}.", log.text())
            return await runner.on_a_core(export, process.box.folder, target, limits.disk_ceiling)

    def _check_runnable(self, recipe: Recipe) -> None:
        script = shlex.join([_script(recipe), *recipe.run, *recipe.env.values()])
        if len(os.fsencode(script)) > _LONGEST_SCRIPT or "\0" in script:
            raise BuildError("The bot's commands are too long, or hold a NUL. Put them in a script.")
        for tool in recipe.tools:
            if tool not in ("python", "python3") and not shutil.which(tool, path=self._runner.launcher.path):
                raise BuildError(
                    f"This server has no {quoted(tool)}. See what it has with madang limits, or submit a Linux binary."
                )


def _script(recipe: Recipe) -> str:
    return " && ".join(shlex.join(step) for step in recipe.build)
