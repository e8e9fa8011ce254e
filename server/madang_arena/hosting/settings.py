"""What an operator may choose about hosted bots."""

from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from madang import archive
from madang.errors import UsageError
from madang_arena.sandbox import ResourceLimits

_MAX_VALUE = 1 << 20
_MIN_VALUES = {
    **dict.fromkeys(("memory_mb", "build_memory_mb"), 64),
    **dict.fromkeys(("processes", "build_processes"), 8),
    **dict.fromkeys(("cores", "slots", "preload_mb"), 0),
}


@dataclass(frozen=True, kw_only=True)
class HostingSettings:
    cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("madang", appauthor=False) / "hosted")
    """Where built bots are kept. It may be deleted whenever the server is stopped."""
    cache_mb: int = 4096
    hidden: tuple[Path, ...] = ()
    """Files and folders to keep from bots even if they lie within what bots see, such as /usr."""
    trust_uploads: bool = False
    """Where no sandbox can start, run uploads without one."""
    libraries: tuple[str, ...] = ("numpy",)
    """Installed Python distributions that bots may import."""
    preload_mb: int = 2048
    """For all fork servers that have Python libraries loaded, and all snapshots. With 0, each match loads its own."""
    cores: int = 0
    """How many bots may run at once. 0 is every core, less one for the server if there are more than two."""
    slots: int = 0
    """How many matches and checks may be under way at once. 0 is one for each of `cores`."""
    memory_mb: int = 512
    processes: int = 128
    disk_mb: int = 64
    build_memory_mb: int = 2048
    build_processes: int = 256
    build_disk_mb: int = 1024
    """On top of the upload's own files."""
    build_seconds: int = 300
    archive_limits: archive.Limits = archive.DEFAULT_LIMITS

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is int and not (least := _MIN_VALUES.get(name, 1)) <= value <= _MAX_VALUE:
                flag = name.replace("_", "-")
                raise UsageError(f"For hosted bots, {flag} must be {least} to {_MAX_VALUE}, not {value}.")

    @property
    def play_limits(self) -> ResourceLimits:
        return ResourceLimits(self.memory_mb, self.processes, self.disk_mb)

    @property
    def build_limits(self) -> ResourceLimits:
        return ResourceLimits(self.build_memory_mb, self.build_processes, self.build_disk_mb)
