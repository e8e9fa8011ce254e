"""Starts a command in bubblewrap."""

import json
import os
import platform
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from madang_arena.languages.toolchain import Toolchain
from madang_arena.sandbox import cgroups, diagnosis, fork_server, python, seccomp
from madang_arena.sandbox.box import Box, Sandbox, wait_readable
from madang_arena.sandbox.fork_server import ForkServer
from madang_arena.sandbox.launcher import SECONDS_TO_START, Job, Launcher, SandboxError, popen
from madang_arena.sandbox.limits import MAX_OPEN_FILES, ResourceLimits
from madang_arena.sandbox.mounts import BOT_FOLDER, BOT_ID, SYSTEM_PATH, mount_arguments, small_files

_NAMESPACES = "--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try"
_TO_DROP_ROOT = ("CAP_SETUID", "CAP_SETGID")
_DROP_ROOT = f"setpriv --reuid={BOT_ID} --regid={BOT_ID} --clear-groups --inh-caps=-all"
_KEEP_SYS_ADMIN = ",+sys_admin --ambient-caps=-all,+sys_admin"
_TRIAL_LIMITS = ResourceLimits(memory_mb=256, processes=16, disk_mb=1)

_SET_LIMITS = "ulimit -c 0 && ulimit -S -s 8192 && ulimit -n {files} && ulimit -d {data_kb}"
_LIMIT_PROCESSES = "{{ ulimit -u {processes} 2>/dev/null || ulimit -p {processes}; }}"  # Shells differ on the letter.
_HANDSHAKE = "echo && read -r _"
"""Says that the sandbox stands, and holds the job back until the server has it under watch.

Whatever fails before is the server's fault, and whatever fails after is the bot's.
"""


class Bubblewrap(Launcher):
    def __init__(
        self, toolchains: Iterable[Toolchain], packages: Mapping[str, Path], hidden: Iterable[Path], builds: Path
    ) -> None:
        """Blocks while it tries a sandbox. Raises `SandboxError`, with the cure, if this machine cannot have one.

        `builds` is the folder in which bots are kept. It is hidden too.
        """
        toolchains, hidden = list(toolchains), [*hidden, builds]
        self._program = diagnosis.find_bubblewrap()
        self._mounts = mount_arguments(toolchains, packages, hidden)
        self.can_fork = True
        """Whether `start_fork_server` works here."""
        folders = (f"{python.PREFIX}/bin", *(str(toolchain.programs) for toolchain in toolchains), *SYSTEM_PATH)
        self.path = ":".join(sorted(dict.fromkeys(folders), key=SYSTEM_PATH.__contains__))
        # The kernel limits no process of root's, and lets it read what others may not.
        self._drops_root = os.geteuid() == 0 and any(BOT_ID in ids for ids in _ids("uid_map"))
        # bubblewrap dies with the thread that started it, so one lasting thread starts them all.
        self._parent = ThreadPoolExecutor(1, "sandbox-parent")
        folder = cgroups.delegated()
        self._cgroup = cgroups.take_over(folder) if folder else None
        self.description = f"bubblewrap, limited by {'cgroups and ' if self._cgroup else ''}a watchdog"
        try:
            self._try_fork_server(builds)
        except (SandboxError, OSError):
            self.can_fork = False
            self.description += "; no overlay mounts here, so a bot's folder is read-only and each match starts slowly"
            try:
                self._try_alone()
            except SandboxError:
                self.close()
                raise

    def start(self, job: Job, core: int) -> Box:
        """Unless the job is `writable`, its folder is read-only: it takes a fork server to mount an overlay."""
        disk = _tmpfs(job.limits)
        own = [*disk, BOT_FOLDER] if job.writable else ["--ro-bind", str(job.folder.absolute()), BOT_FOLDER]
        return self._start(job, core, [*own, "--chdir", BOT_FOLDER])

    def start_fork_server(self, job: Job, core: int) -> ForkServer:
        """Blocks. The job's command is the modules to load, and its folder holds the bots. It begins suspended."""
        builds = job.folder.absolute()
        with ExitStack() as on_failure:
            control, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
            on_failure.enter_context(control)
            with far:
                command = ["python3", "-m", fork_server.PACKAGE.name, str(far.fileno()), *job.command]
                files = ["--ro-bind", str(fork_server.PACKAGE), f"{python.SITE}/{fork_server.PACKAGE.name}"]
                files += ["--ro-bind", str(builds), BOT_FOLDER, "--chdir", "/"]
                box = self._start(
                    replace(job, command=command, env={**job.env, **fork_server.ENV}), core, files, far.fileno()
                )
            box.on_close(on_failure.pop_all().close)
        return ForkServer(box, control, builds, self.hand_over, self._admit)

    def hand_over(self, folder: Path) -> None:
        """A bot may change only the files that it owns. The folder goes last, so that it tells whether this is done."""
        owner = (BOT_ID, BOT_ID) if self._drops_root else (os.geteuid(), os.getegid())
        facts = folder.stat()
        if (facts.st_uid, facts.st_gid) != owner:
            for parent, folders, files in os.walk(folder):
                for name in (*folders, *files):
                    os.lchown(Path(parent, name), *owner)
            os.chown(folder, *owner)

    def close(self) -> None:
        self._parent.shutdown()

    def _start(self, job: Job, core: int, files: Sequence[str], control: int | None = None) -> Sandbox:
        """Only a fork server has a `control` socket."""
        with ExitStack() as on_failure:
            cleanup = on_failure.enter_context(ExitStack())
            try:
                process, first = self._launch(job, core, files, control, cleanup, on_failure)
                box = Sandbox(process, cleanup, job.limits, first)
                box.folder, box.core = box.watch_disk(BOT_FOLDER) if job.writable else job.folder, core
                if job.writable:
                    shutil.copytree(job.folder, box.folder, symlinks=True, dirs_exist_ok=True)
                    self.hand_over(box.folder)
                if control is None:
                    self._admit(box)
                else:  # Its seats would share its cgroup, and each gets one of its own.
                    self._hold(box)
            except OSError as error:
                raise SandboxError(f"The sandbox did not start: {error}.") from error
            on_failure.pop_all()
        return box

    def _try_fork_server(self, builds: Path) -> None:
        core = min(os.sched_getaffinity(0))
        # Within the builds, since not every file system can lie under an overlay.
        within = builds if os.access(builds, os.W_OK) else None
        with tempfile.TemporaryDirectory(dir=within) as folder, ExitStack() as boxes:
            server = self.start_fork_server(Job([], Path(folder), _TRIAL_LIMITS), core)
            boxes.callback(server.box.close)
            server.box.resume(core)
            if not (wait_readable(server.control.fileno(), SECONDS_TO_START) and server.seconds_to_load()):
                raise SandboxError("The fork server did not start.")
            box = server.start(Job(["touch", "file"], Path(folder), _TRIAL_LIMITS), core)
            boxes.callback(box.close)
            box.resume(core)
            if box.wait() != 0:
                raise SandboxError("The overlay cannot be written to.")

    def _try_alone(self) -> None:
        core = min(os.sched_getaffinity(0))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            box = self.start(Job(["python3", "-S", "-c", ""], Path(folder), _TRIAL_LIMITS), core)
            try:
                box.resume(core)
                if box.wait() != 0:
                    raise SandboxError(diagnosis.python_fails(_complaint(box.process)))
            finally:
                box.close()

    def _launch(
        self, job: Job, core: int, files: Sequence[str], control: int | None, cleanup: ExitStack, on_failure: ExitStack
    ) -> tuple[subprocess.Popen[bytes], int]:
        """Returns bubblewrap, waiting at the handshake, and the id of the sandbox's process 1."""
        with ExitStack() as ours, ExitStack() as theirs:
            passed = [] if control is None else [control]

            def pipe(*, to_sandbox: bool) -> tuple[int, str]:
                """The server's end, and the other as an argument."""
                near, far = reversed(os.pipe()) if to_sandbox else os.pipe()
                ours.callback(os.close, near)
                theirs.callback(os.close, far)
                passed.append(far)
                return near, str(far)

            def holding(data: bytes) -> str:
                """A pipe from which bubblewrap reads this data. It must fit the smallest pipe, which is 4 KiB."""
                far, near = os.pipe()
                theirs.callback(os.close, far)
                passed.append(far)
                with os.fdopen(near, "wb") as file:
                    file.write(data)
                return str(far)

            info, info_argument = pipe(to_sandbox=False)
            words = [self._program, *_NAMESPACES.split(), "--die-with-parent", "--hostname", "bot"]
            words += ["--info-fd", info_argument]
            if control is None:  # A fork server loads the filter into each bot.
                words += ["--seccomp", holding(seccomp.program(platform.machine()))]
            capabilities = [] if control is None else [*fork_server.CAPABILITIES]
            if self._drops_root:
                mapped, mapped_argument = pipe(to_sandbox=True)
                words += ["--userns-block-fd", mapped_argument]
                capabilities += _TO_DROP_ROOT
            else:
                words += ["--uid", str(BOT_ID), "--gid", str(BOT_ID)]
            words += ["--cap-drop", "ALL", *(word for name in capabilities for word in ("--cap-add", name))]
            words += [*_tmpfs(job.limits), "/tmp", *self._mounts, *files, "--proc", "/proc", "--remount-ro", "/proc"]
            for path, text in small_files().items():
                words += ["--perms", "0644", "--file", holding(text.encode()), path]
            words += ["--remount-ro", "/"]
            for name, value in {"HOME": "/tmp", "TMPDIR": "/tmp", "PATH": self.path}.items():
                words += ["--setenv", name, value]
            words += ["--", *self._command(job, is_fork_server=control is not None)]

            def spawn() -> subprocess.Popen[bytes]:
                os.sched_setaffinity(0, (core,))  # This thread's only. The sandbox inherits it.
                return popen(words, cleanup, env={}, cwd="/", pass_fds=passed, start_new_session=True)

            process = self._parent.submit(spawn).result()
            on_failure.callback(Box(process, ExitStack()).close)
            theirs.close()
            first = json.loads(_read(info, process, until=b"}"))["child-pid"]
            if self._drops_root:
                _map_ids(first)
                os.write(mapped, b"\n")
            assert process.stdout
            _read(process.stdout.fileno(), process, until=b"\n")
            return process, first

    def _command(self, job: Job, is_fork_server: bool) -> list[str]:
        """Nothing of the job's, not even its environment, takes effect before the handshake."""
        steps = [_SET_LIMITS.format(files=MAX_OPEN_FILES, data_kb=job.limits.data_ceiling // 1024)]
        if not is_fork_server:  # Its limit would be on all its seats together.
            steps.append(_LIMIT_PROCESSES.format(processes=job.limits.process_ceiling))
        drop_root = _DROP_ROOT + (_KEEP_SYS_ADMIN if is_fork_server else "") if self._drops_root else ""
        return [*drop_root.split(), "/bin/sh", "-c", " && ".join([*steps, _HANDSHAKE, job.script()]), "bot"]

    def _admit(self, box: Sandbox) -> None:
        """Readies a bot or build that waits at the handshake."""
        (bot,) = box.members()
        with suppress(OSError):  # If the machine runs out of memory, the kernel takes a bot and not the server.
            Path(f"/proc/{bot}/oom_score_adj").write_text("1000")
        if self._cgroup:
            box.cgroup = self._cgroup.child(box.limits)
            box.on_close(box.cgroup.remove)
            box.cgroup.add(bot)
        if self._drops_root:  # Or the bot could not open /dev/stdin and /dev/stderr.
            for stream in (box.process.stdin, box.process.stdout, box.process.stderr):
                assert stream
                os.fchown(stream.fileno(), BOT_ID, BOT_ID)
        self._hold(box)

    def _hold(self, box: Sandbox) -> None:
        """Answers the handshake, so that the job begins when the box is first resumed."""
        box.watch_disk("/tmp")
        box.suspend()
        assert box.process.stdin
        box.process.stdin.write(b"\n")


def _tmpfs(limits: ResourceLimits) -> list[str]:
    return ["--perms", "1777", "--size", str(limits.disk_ceiling), "--tmpfs"]


def _ids(file: str) -> list[range]:
    """The user or group ids that exist where the server runs, which in a container may be few."""
    rows = re.findall(r"(\d+) +\d+ +(\d+)", Path("/proc/self", file).read_text())
    return [range(int(first), int(first) + int(count)) for first, count in rows]


def _map_ids(pid: int) -> None:
    """Every id keeps its meaning: bubblewrap mounts as root, even from a closed home, and the bot is truly nobody."""
    for file in ("uid_map", "gid_map"):
        Path(f"/proc/{pid}/{file}").write_text("".join(f"{ids.start} {ids.start} {len(ids)}\n" for ids in _ids(file)))


def _read(handle: int, process: subprocess.Popen[bytes], until: bytes) -> bytes:
    data = b""
    while until not in data:
        if not wait_readable(handle, SECONDS_TO_START):
            raise SandboxError(f"The sandbox did not start in {SECONDS_TO_START} seconds. Is the machine overloaded?")
        if not (more := os.read(handle, 4096)):
            raise SandboxError(diagnosis.explain(_complaint(process)))
        data += more
    return data


def _complaint(process: subprocess.Popen[bytes]) -> str:
    assert process.stderr
    said = process.stderr.read(4096) if wait_readable(process.stderr.fileno(), 1) else b""
    return " ".join(said.decode(errors="replace").split())
