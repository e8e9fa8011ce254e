"""The machine that a bot's libraries are fetched for."""

import importlib.metadata
import platform
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from packaging.utils import canonicalize_name


class _Installed(Mapping[str, str]):
    """Reading every distribution takes a moment, and most bots list none."""

    @cached_property
    def _versions(self) -> dict[str, str]:
        found = reversed([one.metadata for one in importlib.metadata.distributions()])  # The first on the path counts.
        return {canonicalize_name(about["Name"]): about["Version"] for about in found if "Name" in about}

    def __getitem__(self, name: str) -> str:
        return self._versions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._versions)

    def __len__(self) -> int:
        return len(self._versions)


@dataclass(frozen=True)
class Target:
    python: str
    libraries: Mapping[str, str]
    """The versions of the Python distributions that it has, by their canonical names."""
    processor: str = ""
    """A Linux server's processor, as `uname -m` names it. Empty means this machine."""
    glibc: tuple[int, ...] = ()
    """The version of a server's C library. Empty if it has another, which is musl."""
    in_place: bool = False
    """Whether the bot is run from its own folder and built with a network, and not packed."""

    @classmethod
    def this_machine(cls, libraries: Mapping[str, str] | None = None) -> Self:
        """Without `libraries`, it has all that is installed beside Madang."""
        if libraries is None:
            return cls(platform.python_version(), _Installed())
        return cls(platform.python_version(), {canonicalize_name(name): libraries[name] for name in libraries})

    @classmethod
    def of_server(cls, limits: Mapping[str, str]) -> Self:
        """Reads the answer to `madang limits`.

        While the server has no machine up, that answer is short and a usual machine is assumed.
        """
        machine = limits.get("machine") or "Linux x86_64 glibc 2.28"
        glibc = re.search(r"\bglibc (\d+)\.(\d+)", machine)
        libraries = re.findall(r"([\w.-]+) ([\w.!+-]+)", limits.get("libraries", ""))
        return cls(
            limits.get("python") or platform.python_version(),
            {canonicalize_name(name): version for name, version in libraries},
            [*machine.split(), "x86_64"][1].replace("arm64", "aarch64"),
            tuple(map(int, glibc.groups())) if glibc else (),
        )

    @property
    def is_server(self) -> bool:
        return bool(self.processor)

    @property
    def runs_here(self) -> bool:
        """Whether what is fetched for it also runs on this machine."""
        if not self.is_server:
            return True
        machine = " ".join([platform.system(), platform.machine(), *platform.libc_ver()])
        here = self.of_server({"machine": machine})
        same_python = self.python.split(".")[:2] == here.python.split(".")[:2]
        same_system = machine.startswith("Linux") and here.processor == self.processor
        return same_python and same_system and bool(here.glibc) == bool(self.glibc) and here.glibc >= self.glibc

    def __str__(self) -> str:
        return f"the server (Linux {self.processor})" if self.is_server else "this machine"
