"""Tries the sandbox and builds each starter kit in it, for `madang doctor`."""

import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from madang_arena.hosting.machine import Machine, survey
from madang_arena.hosting.service import TRUST_HINT
from madang_arena.hosting.settings import HostingSettings
from madang_arena.languages import OFFLINE_ENV, STARTERS, too_old_toolchain
from madang_arena.languages.base import Language
from madang_arena.programs import OUTPUT, detect
from madang_arena.sandbox import Job

_READABLE = "Let every user read and run its files (chmod -R o+rX), or install it from the system's packages."
_DELEGATE = "For a hard ceiling on memory too, run the server as a systemd service with Delegate=yes."


@dataclass(frozen=True)
class MachineFinding:
    name: str
    status: Literal["ok", "missing", "failed"]
    """`missing` only keeps out the bots that need it."""
    detail: str
    cure: str = ""


def examine(settings: HostingSettings, write_kit: Callable[[Language, Path], None]) -> list[MachineFinding]:
    """`write_kit` puts a language's starter kit in a folder."""
    machine = survey(settings)
    if machine.launcher:
        description = machine.launcher.description
        findings = [MachineFinding("sandbox", "ok", description, "" if "cgroups" in description else _DELEGATE)]
    else:
        findings = [MachineFinding("sandbox", "failed", machine.no_sandbox, TRUST_HINT)]
    try:
        findings += [_examine_language(language, machine, settings, write_kit) for language in STARTERS.values()]
    finally:
        if machine.launcher:
            machine.launcher.close()
    return [*findings, MachineFinding("cores", "ok", f"{len(machine.cores)} for hosted bots")]


def _examine_language(
    language: Language, machine: Machine, settings: HostingSettings, write_kit: Callable[[Language, Path], None]
) -> MachineFinding:
    if not (version := machine.toolchains.get(language.name)):
        return MachineFinding(language.name, "missing", "not installed", language.server_cure)
    with tempfile.TemporaryDirectory() as folder:
        write_kit(language, Path(folder))
        recipe = detect(Path(folder))
        steps = [("mkdir", OUTPUT), *recipe.build, recipe.run]  # The bot ends at once, since its input is empty.
        if language.name == "python":
            version += "".join(f", {name} {number}" for name, number in machine.libraries.items())
            steps.append(("python3", "-c", f"import {', '.join(machine.modules)}"))
        script = f"exec 2>&1 </dev/null; {' && '.join(map(shlex.join, steps))}"
        command = ("timeout", str(settings.build_seconds), "sh", "-c", script)
        job = Job(command, Path(folder), settings.build_limits, {**recipe.env, **OFFLINE_ENV}, writable=True)
        complaint = _try(machine, job)
    if not complaint:
        return MachineFinding(language.name, "ok", version)
    if too_old_toolchain(complaint):
        cure = f"Install a newer {language.title}, and put it first on the server's PATH."
        return MachineFinding(language.name, "failed", f"{version} is too old for the starter kit", cure)
    return MachineFinding(
        language.name, "failed", f"{version} fails in the sandbox: {complaint.splitlines()[-1]}", _READABLE
    )


def _try(machine: Machine, job: Job) -> str:
    """What a job printed, if it failed."""
    if not machine.launcher:
        return ""
    core = machine.cores[-1]
    box = machine.launcher.start(job, core)
    try:
        box.resume(core)
        assert box.process.stdout
        output = box.process.stdout.read().decode(errors="replace").strip()
        return (output or "it gave no reason") if box.wait() else ""
    finally:
        box.close()
