"""What this machine can offer hosted bots."""

import hashlib
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from madang import __version__
from madang_arena.hosting.cores import choose_cores
from madang_arena.hosting.settings import HostingSettings
from madang_arena.languages import LANGUAGES
from madang_arena.languages.base import Language
from madang_arena.languages.toolchain import Toolchain
from madang_arena.sandbox import Bubblewrap, Launcher, SandboxError, Trusting
from madang_arena.sandbox.python import find_packages

_BUILD_FORMAT = 2
"""Raise it when a build gets something new, so that those in the cache are made again."""


@dataclass(frozen=True)
class Machine:
    launcher: Launcher | None
    no_sandbox: str
    """Why there is no sandbox, and the cure. Empty if there is one."""
    cores: list[int]
    toolchains: dict[str, str]
    """Versions, by language."""
    libraries: dict[str, str]
    """The libraries' versions, by name."""
    modules: list[str]
    """What Python bots are likely to import."""
    packages: frozenset[str]
    """Every installed module that they can import, the libraries' own dependencies too."""

    @property
    def fingerprint(self) -> str:
        """Changes when earlier builds may no longer run, or were made without a sandbox."""
        facts = (__version__, _BUILD_FORMAT, platform.machine(), self.toolchains, bool(self.no_sandbox))
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]


def survey(settings: HostingSettings) -> Machine:
    """Blocks while it tries the sandbox. Raises `UsageError` if a chosen library is not installed."""
    packages, toolchains = find_packages(settings.libraries), _find_toolchains()
    launcher: Launcher | None
    try:
        launcher = Bubblewrap(toolchains.values(), packages.entries, settings.hidden, settings.cache)
        no_sandbox = ""
    except SandboxError as error:
        launcher = Trusting() if settings.trust_uploads and sys.platform != "win32" else None
        no_sandbox = str(error)
    versions = {"python": platform.python_version()} | {name: found.version for name, found in toolchains.items()}
    modules = ["madang", "madang_games", *packages.modules]
    installed = frozenset(name.removesuffix(".py") for name in packages.entries)
    return Machine(launcher, no_sandbox, choose_cores(settings.cores), versions, packages.versions, modules, installed)


def _find_toolchains() -> dict[str, Toolchain]:
    """The toolchains that are installed, by language."""

    def find(language: Language) -> Toolchain | None:
        try:
            return language.find_toolchain()
        except (OSError, subprocess.SubprocessError, ValueError, IndexError):
            return None

    with ThreadPoolExecutor(len(LANGUAGES)) as pool:
        return {each.name: found for each, found in zip(LANGUAGES, pool.map(find, LANGUAGES), strict=True) if found}
