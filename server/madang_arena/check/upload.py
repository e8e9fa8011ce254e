"""Runs a bot as a server would: packed, and then in a sandbox with that server's libraries and limits."""

import importlib.metadata
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from madang import archive
from madang.params import Params
from madang_arena import programs
from madang_arena.check.report import Finding
from madang_arena.clock import ArenaTime
from madang_arena.entrants import Entrant, ProgramEntrant
from madang_arena.hosting import Hosting, HostingSettings
from madang_arena.languages import STARTERS
from madang_arena.programs import Target
from madang_arena.programs.builds import Say, cache
from madang_arena.sandbox.python import find_packages
from madang_arena.seats.base import Seat
from madang_arena.seats.python_startup.sitecustomize import LIBRARIES_VARIABLE

_CACHE_MB = 1024
_LONGEST_SOURCE = archive.MB
_LIMITS = re.compile(r"(\d+) MB of memory, (\d+) processes and threads, (\d+) MB of files")
_DEFINES_END = re.compile(rb"(?s)\bBot\):.*?\bdef end\(")


@dataclass(frozen=True)
class Server:
    """What a server gives uploads. The defaults are those of `madang serve`."""

    words: Mapping[str, str] = field(default_factory=dict)
    """The server's toolchains and limits, as `madang limits` shows them."""
    archive_limits: archive.Limits = archive.DEFAULT_LIMITS

    @property
    def libraries(self) -> list[str]:
        return list(Target.of_server(self.words).libraries if "libraries" in self.words else HostingSettings.libraries)

    def installed_here(self) -> dict[str, str]:
        """This machine's versions of the server's libraries."""
        versions = {}
        for name in self.libraries:
            with suppress(importlib.metadata.PackageNotFoundError):
                versions[name] = importlib.metadata.version(name)
        return versions

    def settings(self) -> HostingSettings:
        given: dict[str, Any] = {}
        for use, prefix in (("play", ""), ("build", "build_")):
            if found := _LIMITS.search(self.words.get(use, "")):
                names = (f"{prefix}{name}" for name in ("memory_mb", "processes", "disk_mb"))
                given |= zip(names, map(int, found.groups()), strict=True)
        if seconds := re.match(r"\d+", self.words.get("build", "")):
            given["build_seconds"] = int(seconds[0])
        return HostingSettings(
            cache=cache().parent / "checked" / "builds",
            cache_mb=_CACHE_MB,
            cores=1,
            libraries=tuple(self.installed_here()),
            archive_limits=self.archive_limits,
            **given,
        )


@dataclass(frozen=True)
class PackedBot:
    server: Server
    zipped: Path
    sha256: str
    folder: Path
    """The zip, unpacked. It is thrown away with whatever the bot writes there."""


def pack_for(server: Server, source: Path, scratch: Path, say: Say) -> PackedBot:
    """Packs the bot as `madang submit` does.

    If that zip cannot run on this machine, it is made again with libraries that can.
    """
    zipped, folder = scratch / "bot.zip", scratch / "bot"
    here = Target.this_machine(server.installed_here())
    target = Target.of_server(server.words) if "python" in server.words else here
    packed = programs.pack(source, zipped, target, server.archive_limits, say)
    if not target.runs_here or target.libraries.keys() != here.libraries.keys():
        packed = programs.pack(source, zipped, here, server.archive_limits, lambda text: None)
    archive.unpack(zipped, folder, server.archive_limits)
    programs.repair(folder)
    return PackedBot(server, zipped, packed.sha256, folder)


def problems_of(upload: PackedBot) -> list[Finding]:
    """What this machine can run, and the server cannot."""
    words = upload.server.words
    if "python" not in words:  # The server has not said what it has.
        return []
    language = STARTERS.get(programs.detect(upload.folder).language)
    if language and language.name not in words:
        return [
            Finding("upload", f"The server has no {language.title}.", "Ask its operator, or submit a Linux binary.")
        ]
    return []


def warnings_of(upload: PackedBot) -> list[Finding]:
    warnings = []
    if missing := sorted(set(upload.server.libraries) - set(upload.server.installed_here())):
        what = f"The server has {', '.join(missing)}, which this machine lacks."
        warnings.append(Finding("upload", what, "If the bot imports that, list it in requirements.txt."))
    for path in sorted(upload.folder.rglob("*")):
        name = path.relative_to(upload.folder).as_posix()
        is_own = name.endswith((".py", ".ipynb", ".py.txt")) and not name.startswith("vendor/") and path.is_file()
        if is_own and path.stat().st_size <= _LONGEST_SOURCE and _DEFINES_END.search(path.read_bytes()):
            what = f"{name} has end(), which a server never calls. An upload keeps nothing between matches."
            cure = "Train with madang match or madang connect, where end() runs, and submit what the bot has saved."
            return [*warnings, Finding("end", what, cure)]
    return warnings


class _SandboxedEntrant(Entrant):
    def __init__(self, hosting: Hosting, sha256: str, params: Params) -> None:
        self._hosting, self._sha256, self._params = hosting, sha256, params

    async def seat(self) -> Seat:
        seat = await self._hosting.seat(self._sha256)
        seat.params = {**seat.params, **self._params}
        return seat


@asynccontextmanager
async def running(upload: PackedBot, params: Params, say: Say) -> AsyncIterator[Entrant]:
    """The bot, built. Raises `BuildError` if it does not build in the sandbox."""

    async def fetch(sha256: str) -> AsyncIterator[bytes]:
        with upload.zipped.open("rb") as file:
            while chunk := file.read(archive.MB):
                yield chunk

    settings = upload.server.settings()
    hosting = Hosting(settings, fetch, ArenaTime())
    try:
        await hosting.start()
        if hosting.refused:
            say("This machine has no sandbox (see madang doctor), so the limits on memory and files are not checked.")
            yield _without_sandbox(upload, settings, params, say)
        else:
            say(f"Building in a sandbox. In play the bot has {settings.play_limits}.")
            entrant = _SandboxedEntrant(hosting, upload.sha256, params)
            (await entrant.seat()).discard()
            yield entrant
    finally:
        await hosting.close()


def _without_sandbox(upload: PackedBot, settings: HostingSettings, params: Params, say: Say) -> Entrant:
    program = programs.load(str(upload.folder), say, fetch=False)
    modules = ",".join(name.partition(".")[0] for name in find_packages(settings.libraries).entries)
    env = {"PYTHONPATH": "", **program.env, LIBRARIES_VARIABLE: modules}
    return ProgramEntrant(replace(program, env=env, given_params=params))
