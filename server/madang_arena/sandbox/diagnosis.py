"""Why a machine cannot start a sandbox, and how to fix it."""

import platform
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from madang_arena.sandbox import python, seccomp
from madang_arena.sandbox.launcher import SandboxError

_OLDEST_LINUX = (5, 14)
"""Before it, a limit on processes counted all those of the user, and not those of one sandbox."""
_INSTALL = "Install version 0.7 or later: apt install bubblewrap, or conda install -c conda-forge bubblewrap."

# A kernel setting, the value at which it stands in the way, and the cure.
_SETTINGS = (
    ("user/max_user_namespaces", "0", "User namespaces are off. Run: sysctl user.max_user_namespaces=10000"),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are off. Run: sysctl kernel.unprivileged_userns_clone=1",
    ),
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor keeps user namespaces from bwrap. Use apt's /usr/bin/bwrap, with a profile as in docs/sandbox.md.",
    ),
)


def find_bubblewrap() -> str:
    if platform.system() != "Linux":
        raise SandboxError("The sandbox needs Linux. Run the server in a Linux virtual machine, or in WSL 2.")
    if platform.machine() not in seccomp.MACHINES:
        raise SandboxError(f"The sandbox needs an {' or '.join(seccomp.MACHINES)} machine, not {platform.machine()}.")
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < _OLDEST_LINUX:
        raise SandboxError(f"The sandbox needs Linux 5.14 or later, not {platform.release()}. Update the kernel.")
    if program := shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.executable).parent):
        return program
    raise SandboxError(f"The sandbox needs bubblewrap, and there is no bwrap on the PATH. {_INSTALL}")


def explain(complaint: str, settings: Path = Path("/proc/sys")) -> str:
    """What bubblewrap said, and the likeliest cure."""
    return f"The sandbox did not start ({complaint or 'bubblewrap gave no reason'}). {_cure(complaint, settings)}"


def _cure(complaint: str, settings: Path) -> str:
    if "Unknown option" in complaint:
        return f"This bubblewrap is too old. {_INSTALL}"
    if "setpriv" in complaint:
        return "Install setpriv (apt install util-linux), or run the server as an ordinary user."
    if "ulimit" in complaint:
        return "The server's own limits are below the bots'. Raise them (ulimit -H -a), or lower those of the bots."
    if "source path" in complaint:
        return "The server's user must be able to read that path. Restart the server if it has moved."
    for name, value, cure in _SETTINGS:
        with suppress(OSError):
            if (settings / name).read_text().strip() == value:
                return cure
    return (
        "It needs to make user namespaces and to mount /proc. For a container, that takes the security options "
        "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
    )


def python_fails(complaint: str) -> str:
    return (
        f"Python does not run in the sandbox ({complaint}). "
        f"Let every user read and run {python.interpreter()} and its standard library (chmod -R o+rX)."
    )
