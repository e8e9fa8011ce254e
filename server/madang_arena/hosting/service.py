"""What the arena's link to the ladder calls."""

import asyncio
import logging
import platform
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from madang.errors import MadangError
from madang.v1 import host_pb2
from madang_arena.clock import ArenaTime
from madang_arena.dependencies import cure_for
from madang_arena.hosting.builds import BuildError, Builds, Fetch
from madang_arena.hosting.cache import make_folder
from madang_arena.hosting.cores import reserved_cores
from madang_arena.hosting.fork_servers import ForkServers
from madang_arena.hosting.machine import Machine, survey
from madang_arena.hosting.runner import Runner
from madang_arena.hosting.seat import HostedSeat
from madang_arena.hosting.settings import HostingSettings
from madang_arena.hosting.trial import TrialSeat, play_trial
from madang_arena.languages import too_old_toolchain
from madang_arena.log import KEPT_BYTES

_log = logging.getLogger(__name__)

TRUST_HINT = "If you trust every author with this machine, --trust-uploads runs their bots without a sandbox."


class Hosting:
    def __init__(self, settings: HostingSettings, fetch: Fetch, time: ArenaTime) -> None:
        """`fetch` yields the bytes of the archive that has a given SHA-256."""
        self.slots = 0
        """How many matches with a hosted seat, and checks, may run at once. Set even if uploads are refused."""
        self.refused = "Hosting has not started."
        """Why uploads cannot run here, and the cure. Empty if they can."""
        self.description: dict[str, str] = {}
        self._settings, self._fetch, self._time = settings, fetch, time
        self._working: tuple[Runner, ForkServers, Builds] | None = None
        self._cores = ExitStack()

    async def start(self) -> None:
        """Raises `UsageError` for wrong settings. A machine without a sandbox only sets `refused`."""
        with suppress(OSError):  # Each build tries again, and says what is wrong.
            make_folder(self._settings.cache)  # The sandbox can hide only what is there.
        machine = await asyncio.to_thread(survey, self._settings)
        self.description = describe(self._settings, machine)
        self.slots = self._settings.slots or len(machine.cores)
        if not machine.launcher:
            self.refused = machine.no_sandbox if sys.platform == "win32" else f"{machine.no_sandbox} {TRUST_HINT}"
            return
        cores = reserved_cores(len(machine.cores), self._settings.cache.with_name("cores"))
        runner = Runner(machine.launcher, self._cores.enter_context(cores))
        fork_servers = ForkServers(self._settings, machine, runner)
        self._working = runner, fork_servers, Builds(self._settings, machine, runner, self._fetch)
        self.refused = ""

    async def seat(self, archive: str) -> HostedSeat:
        """A seat for one match. Any error is the server's: the bot was built once already, for its check."""
        runner, fork_servers, builds = self._parts()
        return HostedSeat(runner, fork_servers, await builds.get(archive), self._settings.play_limits)

    async def check(self, check: host_pb2.Check, report: Callable[[host_pb2.CheckReport], None]) -> None:
        """The last report is PASSED, FAILED or BROKEN, unless the call is cancelled."""

        def say(stage: host_pb2.CheckStage.ValueType, log: str = "", reason: str = "") -> None:
            report(host_pb2.CheckReport(check_id=check.check_id, stage=stage, log=_text(log), reason=_text(reason)))

        try:
            runner, fork_servers, builds = self._parts()
            say(host_pb2.CHECK_STAGE_BUILDING)
            build = await builds.get(check.archive)
            say(host_pb2.CHECK_STAGE_BUILDING, build.log)
            for trial in check.trials:
                say(host_pb2.CHECK_STAGE_PLAYING, f"[madang] Playing {trial.game} against house:random.\n")
                seat = TrialSeat(runner, fork_servers, await builds.get(check.archive), self._settings.play_limits)
                if failure := await play_trial(trial, seat, self._time):
                    raise BuildError(failure, seat.log.text())
                say(host_pb2.CHECK_STAGE_PLAYING, seat.log.text())
        except BuildError as error:
            say(
                host_pb2.CHECK_STAGE_FAILED,
                error.log,
                f"{error} {self._too_old(error.log) or cure_for(error.log)}".strip(),
            )
        except Exception as error:
            expected = isinstance(error, MadangError | OSError)
            _log.warning("The check %s broke: %r", check.check_id, error, exc_info=not expected)
            say(host_pb2.CHECK_STAGE_BROKEN, reason=str(error) or repr(error))
        else:
            say(host_pb2.CHECK_STAGE_PASSED)

    async def close(self) -> None:
        """Ends every bot and build. Matches that still have a hosted seat are void."""
        working, self._working = self._working, None
        self.refused = "The server is stopping."
        if working:
            await working[0].close()
        self._cores.close()

    def _too_old(self, log: str) -> str:
        """The cause and the cure, if the log of a failed check shows a toolchain that is too old."""
        if not (language := too_old_toolchain(log)) or not (version := self.description.get(language.name)):
            return ""
        return (
            f"This server's {language.title} ({version}) is too old for the bot."
            " Write the bot for that version, or ask the operator for a newer one."
        )

    def _parts(self) -> tuple[Runner, ForkServers, Builds]:
        if not self._working:
            raise MadangError(self.refused)
        return self._working


def describe(settings: HostingSettings, machine: Machine) -> dict[str, str]:
    """The toolchains, libraries and limits, for authors to read."""
    if not machine.launcher:
        return {}
    libraries = ", ".join(f"{name} {version}" for name, version in machine.libraries.items())
    output = f"the first and last {KEPT_BYTES // 1024} KB of each log are kept"
    description = {
        **machine.toolchains,
        "libraries": libraries or "none",
        "machine": " ".join([platform.system(), platform.machine(), *platform.libc_ver()]).strip(),
        "sandbox": machine.launcher.description,
        "output": output,
    }
    if not machine.launcher.confines:
        return description | {"build": f"{settings.build_seconds} seconds"}
    return description | {
        "play": f"one core during its own turns, {settings.play_limits}, no network",
        "build": f"{settings.build_seconds} seconds on one core, {settings.build_limits}, no network",
    }


def _text(text: str) -> str:
    """A file's name may hold bytes that are no character, which protobuf refuses."""
    return text.encode(errors="replace").decode()
