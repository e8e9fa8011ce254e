"""What a bot may use, all its processes together, and the messages for when it uses more."""

from dataclasses import dataclass

MB = 1024 * 1024
MAX_FILES = 50_000
"""An empty file takes no room, but it does take the kernel's memory."""
MAX_OPEN_FILES = 512
"""For each process. It bounds the pipes and sockets, whose buffers belong to no process."""


@dataclass(frozen=True)
class Usage:
    memory: int = 0
    processes: int = 0
    disk: int = 0
    files: int = 0


@dataclass(frozen=True)
class ResourceLimits:
    memory_mb: int
    processes: int
    """Threads count too."""
    disk_mb: int

    @property
    def too_much_memory(self) -> str:
        return f"used more than {self.memory_mb} MB of memory"

    def broken_by(self, usage: Usage) -> str:
        """What the bot did, as in "The bot ...". Empty if it is within the limits."""
        if usage.memory > self.memory_mb * MB:
            return self.too_much_memory
        if usage.processes > self.processes:
            return f"ran more than {self.processes} processes and threads"
        if usage.disk > self.disk_mb * MB:
            return f"wrote more than {self.disk_mb} MB of files"
        if usage.files > MAX_FILES:
            return f"made more than {MAX_FILES} files"
        return ""

    # The kernel's own ceilings lie above the limits. They hold between two looks of the watchdog, and leave it an
    # excess to see and to name.

    @property
    def process_ceiling(self) -> int:
        return self.processes + 16

    @property
    def disk_ceiling(self) -> int:
        return (self.disk_mb + 1) * MB

    @property
    def data_ceiling(self) -> int:
        """For one process's writable mappings, touched or not. Each thread maps an 8 MB stack."""
        return (2 * self.memory_mb + 8 * self.process_ceiling) * MB

    def __str__(self) -> str:
        return f"{self.memory_mb} MB of memory, {self.processes} processes and threads, {self.disk_mb} MB of files"
