"""Each promise of docs/sandbox.md, tried by a small bot on files and servers that the test has made."""

import asyncio
import errno
import os
import secrets
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
import pytest_asyncio

from madang.v1.host_pb2 import CHECK_STAGE_FAILED, CHECK_STAGE_PASSED
from madang_arena.seats.base import Seat
from tests.support.hosted import built_by, facts, hosting, marked, needs_linux, python_bot, until

pytestmark = [needs_linux, pytest.mark.asyncio(loop_scope="module")]

SMALL = {"memory_mb": 100, "processes": 20, "disk_mb": 4, "build_memory_mb": 100, "build_disk_mb": 4}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def host(tmp_path_factory):
    async with hosting(tmp_path_factory.mktemp("host"), build_processes=20, **SMALL) as host:
        assert not host.hosting.refused
        yield host


@pytest.fixture(params=["play", "build"])
def run(request, host):
    """Runs Python code as a bot or as its build, and returns what it told."""

    async def in_build(code):
        report = await host.check(built_by("python3 step.py") | {"step.py": python_bot(code)["bot.py"]}, games=())
        assert report.stage == CHECK_STAGE_PASSED, report
        return facts(report.log)

    return host.facts_of if request.param == "play" else in_build


class Thinker(Seat):
    """Keeps the match waiting, from its first turn after the hosted bot's, until it is let go."""

    def __init__(self):
        super().__init__()
        self.thinking, self._let_go = asyncio.Event(), False

    def ask(self, turn):
        turn.begin()
        if self._let_go or not self.state.referee.seats[0].log.size:
            asyncio.get_running_loop().call_soon(turn.answer, "pass" if "pass" in turn.legal else turn.legal[0])
        else:
            self.thinking.set()

    def let_go(self):
        self._let_go = True
        self.ask(self.state.turn)


def passing(bot):
    """So that the turn moves on to the other seats."""
    return {"bot.py": bot["bot.py"].replace('turn["legal_actions"][0]', '"pass"')}


async def test_the_network_is_out_of_reach(run):
    abstract = f"\0madang-test-{secrets.token_hex(4)}"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(abstract)
        unix.listen()
        told = await run(f"""
            import socket
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"hello", {udp.getsockname()})
            tell(
                tcp=error_of(socket.socket().connect, {tcp.getsockname()}),
                unix=error_of(socket.socket(socket.AF_UNIX).connect, {abstract!r}),
                other_family=error_of(socket.socket, socket.AF_PACKET, socket.SOCK_RAW),
            )
        """)
        assert select.select([tcp, udp, unix], [], [], 0)[0] == []
    assert told["tcp"] == told["unix"] == errno.ECONNREFUSED
    assert told["other_family"] == errno.EAFNOSUPPORT


async def test_the_servers_files_and_other_bots_are_out_of_sight(run, host, tmp_path):
    secret = tmp_path / "server.json"
    secret.write_text("token")
    await host.play(python_bot() | {"rival.txt": "plans"})
    rival = next(host.hosting._settings.cache.rglob("rival.txt"))
    paths = [str(path) for path in (secret, rival, Path(__file__))]
    told = await run(f"tell(errors=[error_of(open, path) for path in {paths}])")
    assert told["errors"] == [errno.ENOENT] * 3


async def test_the_servers_environment_and_open_files_are_out_of_sight(run, monkeypatch, tmp_path):
    monkeypatch.setenv("SERVER_SECRET", "hunter2")
    with (tmp_path / "database").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        told = await run("""
            import glob
            readable = [path for path in glob.glob("/proc/[0-9]*/environ") if not error_of(open, path)]
            files = [os.path.realpath(path) for path in glob.glob("/proc/self/fd/*")]
            tell(environments=[open(path).read() for path in readable], files=files)
        """)
    assert "HOME=/tmp" in str(told["environments"])
    assert "hunter2" not in str(told)
    assert "database" not in str(told["files"])


async def test_other_processes_are_out_of_sight(run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        told = await run(f"""
            names = [open(f"/proc/{{pid}}/comm").read().strip() for pid in os.listdir("/proc") if pid.isdigit()]
            tell(names=names, signal=error_of(os.kill, {other.pid}, 0))
        """)
    assert set(told["names"]) <= {"bwrap", "python3", "sh"}
    assert told["signal"] == errno.ESRCH


async def test_a_bot_has_no_privilege_and_cannot_get_any(run):
    told = await run("""
        import ctypes
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        tell(user=os.getuid(), rights=int(status["CapPrm"], 16), locked=int(status["NoNewPrivs"]))
        tell(namespace=ctypes.CDLL(None).unshare(0x10000000))
    """)
    assert (told["user"], told["rights"], told["locked"], told["namespace"]) == (65534, 0, 1, -1)


async def test_only_tmp_and_its_folder_are_writable_and_nothing_is_kept_between_matches(host):
    code = """
        import madang
        places = ["/tmp", "/dev/shm", "/bot", "/", "/dev", "/etc", os.path.dirname(madang.__file__), sys.prefix]
        tell(found=os.listdir("/tmp"), writable=[place for place in places if os.access(place, os.W_OK)])
        tell(own_folder=sorted(os.listdir()), learnt=open("data/learnt").read())
        for path in ("/tmp/memory", "memory", "data/new", "data/learnt"):
            print("I was here", file=open(path, "a"))
        assert open("data/learnt").read() == "0I was here\\n"
        os.remove("bot.py")
    """
    for _ in range(2):
        outcome = await host.play(python_bot(code) | {"data/learnt": "0"})
        assert not outcome.record["seats"][0]["forfeited"], outcome.logs[0]
        assert facts(outcome.logs[0]) == {
            "found": [],
            "writable": ["/tmp", "/dev/shm", "/bot"],
            "own_folder": ["bot.py", "data"],
            "learnt": "0",
        }


async def test_its_folder_is_not_copied_and_what_lies_under_it_is_out_of_reach(host):
    code = """
        import ctypes
        disk = os.statvfs("/tmp")
        tell(used_mb=(disk.f_blocks - disk.f_bfree) * disk.f_frsize >> 20, read_mb=len(open("big", "rb").read()) >> 20)
        tell(unmounted=ctypes.CDLL(None).umount2(b"/bot", 2) == 0)
        tell(layers=[place for place in ("/bot", "/tmp/..", "/proc/1/cwd") if os.path.exists(f"{place}/upper")])
    """
    outcome = await host.play(python_bot(code) | {"big": bytes(8 << 20)})
    assert facts(outcome.logs[0]) == {"used_mb": 0, "read_mb": 8, "unmounted": False, "layers": []}


async def test_where_no_overlay_mounts_bots_play_in_a_read_only_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("madang_arena.sandbox.fork_server.CAPABILITIES", ())
    async with hosting(tmp_path, libraries=()) as host:
        assert "read-only" in host.hosting.description["sandbox"]
        assert await host.facts_of("tell(error=error_of(open, 'memory', 'w'))") == {"error": errno.EROFS}


async def test_a_toolchain_under_the_servers_tmp_still_shows(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        go = Path(folder, "go")
        (go / "bin").mkdir(parents=True)
        (go / "bin/go").write_text(f"#!/bin/sh\necho go1.99; echo {go}\n")
        for path in (go, go / "bin", go / "bin/go"):
            path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{go}/bin:{os.environ['PATH']}")
        async with hosting(Path(folder), libraries=()) as host:
            assert await host.facts_of("tell(go=os.popen('go').read().split()[0])") == {"go": "go1.99"}


async def test_of_a_home_folder_only_the_toolchains_show(tmp_path_factory, monkeypatch):
    home = Path("/var/tmp", f"madang-test-{secrets.token_hex(4)}")  # Not under /tmp, of which a bot has its own.
    go = home / "sdk/go"
    (go / "bin").mkdir(parents=True)
    try:
        (go / "data").mkdir()
        (go / "data/server.json").write_text("token")
        (home / "sdk/diary").write_text("private")
        (go / "bin/go").write_text(f"#!/bin/sh\necho go1.99; echo {go}\n")
        for path in (go, go / "bin", go / "bin/go", go / "data"):
            path.chmod(0o755)
        home.chmod(0o700)
        monkeypatch.setenv("PATH", f"{go}/bin:{os.environ['PATH']}")
        async with hosting(tmp_path_factory.mktemp("home"), hidden=(go / "data",)) as host:
            told = await host.facts_of(f"""
                tell(go=os.popen("go").read().split()[0], sdk=os.listdir("{home}/sdk"), data=os.listdir("{go}/data"))
                tell(write=error_of(open, "{go}/bin/new", "w"))
            """)
    finally:
        shutil.rmtree(home)
    assert told == {"go": "go1.99", "sdk": ["go"], "data": [], "write": errno.EROFS}


async def test_python_bots_get_the_sdk_the_games_and_the_chosen_libraries_only(host, tmp_path):
    code = """
        import importlib.util, madang, madang_games
        names = ["numpy", "psutil", "pytest", "pip", "madang_arena", "madang_ladder"]
        found = [__import__(name).__name__ for name in names if importlib.util.find_spec(name)]
        tell(found=found, games=[madang_games.find_game(name).id for name in madang_games.game_ids()])
    """
    told = await host.facts_of(code)
    assert told["found"] == ["numpy"]
    assert {"no-thanks", "astro-race"} <= set(told["games"])
    async with hosting(tmp_path, libraries=("psutil",)) as other:
        assert (await other.facts_of(code))["found"] == ["psutil"]


# Each stays within a few times the limit, and then waits to be caught.
EXCESSES = {
    "memory": ("kept = b'x' * (150 << 20)", "used more than 100 MB of memory"),
    "memory in several processes": (
        "for _ in range(3):\n    if not os.fork(): break\nkept = b'x' * (40 << 20)",
        "used more than 100 MB of memory",
    ),
    "memory in processes that hide from debuggers": (
        "import ctypes\nctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\nos.fork()\nkept = b'x' * (60 << 20)",
        "used more than 100 MB of memory",
    ),
    "memory after the first thread has ended": (
        "import ctypes, threading\n"
        "def hog(): time.sleep(0.1); kept = b'x' * (150 << 20); time.sleep(20)\n"
        "threading.Thread(target=hog).start()\nctypes.CDLL(None).pthread_exit(0)",
        "used more than 100 MB of memory",
    ),
    "processes": ("for _ in range(25):\n    if not os.fork(): break", "ran more than 20 processes and threads"),
    "threads": (
        "import threading\nfor _ in range(25): threading.Thread(target=time.sleep, args=[20], daemon=True).start()",
        "ran more than 20 processes and threads",
    ),
    "disk": (
        "for n in range(8): error_of(open(f'/tmp/{n}', 'wb', 0).write, bytes(1 << 20))",
        "wrote more than 4 MB of files",
    ),
    "disk, half of it in its folder": (
        "for n in range(6): error_of(open(f'{[\"/tmp\", \".\"][n % 2]}/{n}', 'wb', 0).write, bytes(1 << 20))",
        "wrote more than 4 MB of files",
    ),
    "files": ("for n in range(51_000): open(f'/tmp/{n}', 'w').close()", "made more than 50000 files"),
}


@pytest.mark.parametrize("excess", EXCESSES)
async def test_a_broken_limit_forfeits_and_is_named(host, excess):
    code, words = EXCESSES[excess]
    outcome = await host.play(python_bot(f"{code}\ntime.sleep(20)\nos._exit(0)"))
    assert outcome.record["seats"][0]["forfeited"]
    assert words in outcome.logs[0]


@pytest.mark.parametrize("excess", ["memory", "processes", "disk"])
async def test_a_build_has_limits_too(host, excess):
    code, words = EXCESSES[excess]
    report = await host.check(
        built_by("python3 step.py") | {"step.py": python_bot(f"{code}\ntime.sleep(20)")["bot.py"]}
    )
    assert (report.stage, report.reason) == (CHECK_STAGE_FAILED, f"The build {words}.")


async def test_pages_that_forked_processes_share_count_once(host):
    code = """
        kept = b"x" * (40 << 20)
        for _ in range(3):
            if not os.fork():
                time.sleep(20)
                os._exit(0)
        time.sleep(0.2)
        tell(alive=True)
    """
    assert await host.facts_of(code) == {"alive": True}


async def test_the_kernels_ceilings_hold_without_the_watchdog(host, monkeypatch):
    monkeypatch.setattr("madang_arena.sandbox.box.Sandbox.broken_limit", lambda self: "")
    told = await host.facts_of("""
        import ctypes, mmap
        def memfd_create():  # Some builds of Python lack os.memfd_create.
            if ctypes.CDLL(None, use_errno=True).memfd_create(b"x", 0) < 0:
                raise OSError(ctypes.get_errno(), "")
        def sleeper():
            if not os.fork():
                time.sleep(20)
                os._exit(0)
        tell(forks=[error_of(sleeper) for _ in range(45)].count(None))
        with open("/tmp/big", "wb", 0) as file:
            tell(written=file.write(bytes(8 << 20)))
        tell(in_folder=error_of(open("big", "wb", 0).write, b"x"))
        tell(untouched=error_of(mmap.mmap, -1, 1 << 30, mmap.MAP_PRIVATE))
        zero = os.open("/dev/zero", os.O_RDWR)
        tell(unseen=[error_of(memfd_create), error_of(mmap.mmap, -1, 4096), error_of(mmap.mmap, zero, 4096)])
    """)
    assert 20 < told.pop("forks") <= 36
    assert told.pop("unseen") == [errno.ENOSYS, errno.EPERM, errno.ENODEV]
    assert told == {"written": 5 << 20, "in_folder": errno.ENOSPC, "untouched": errno.ENOMEM}


async def test_the_usual_ways_to_work_in_parallel_still_work(host):
    told = await host.facts_of("""
        import asyncio, multiprocessing, subprocess
        with multiprocessing.get_context("fork").Pool(2) as pool:
            tell(pool=pool.map(abs, [-1, -2]), shared=multiprocessing.Value("i", 3).value)
        # Python 3.14 starts workers from a server process unless it is told otherwise.
        usual = "import multiprocessing as m; exit(m.get_context('forkserver').Pool(1).apply(abs, [-5]))"
        tell(forkserver=subprocess.call(["python3", "-c", usual]))
        tell(thread=asyncio.run(asyncio.to_thread(abs, -4)), child=subprocess.call(["timeout", "20", "true"]))
    """)
    assert told == {"pool": [1, 2], "shared": 3, "forkserver": 5, "thread": 4, "child": 0}


async def test_a_flood_of_output_is_cut_and_the_bot_plays_on(host):
    outcome = await host.play(python_bot("open('/dev/stderr', 'w').write('spam\\n' * 1_000_000)"))
    assert not outcome.record["seats"][0]["forfeited"]
    assert len(outcome.logs[0]) < 70_000
    assert "bytes were cut here" in outcome.logs[0]


async def test_a_bot_has_no_way_to_wake_itself_or_to_take_another_core(host):
    told = await host.facts_of("""
        import ctypes, fcntl, signal, threading
        libc = ctypes.CDLL(None, use_errno=True)
        timer = ctypes.c_void_p()
        def signal_by_handle():  # pidfd_open and pidfd_send_signal, which some builds of Python lack.
            if libc.syscall(424, libc.syscall(434, os.getpid(), 0), signal.SIGCONT, None, 0) < 0:
                raise OSError(ctypes.get_errno(), "")
        group = os.getpgrp()
        os.setsid(), os.setpgid(0, 0), os.sched_setaffinity(0, range(64))
        tell(
            same_group=os.getpgrp() == group,
            cores=len(os.sched_getaffinity(0)),
            kill=error_of(os.kill, os.getpid(), signal.SIGCONT),
            thread=error_of(signal.pthread_kill, threading.get_ident(), signal.SIGCONT),
            handle=error_of(signal_by_handle),
            on_input=error_of(fcntl.fcntl, 0, fcntl.F_SETSIG, signal.SIGCONT),
            queued=libc.sigqueue(os.getpid(), signal.SIGCONT, 0),
            on_parents_death=libc.prctl(1, signal.SIGCONT),
            timer=libc.timer_create(0, None, ctypes.byref(timer)),
            other_signals=error_of(os.kill, os.getpid(), signal.SIGWINCH),
        )
    """)
    assert told == {
        "same_group": True,
        "cores": 1,
        **dict.fromkeys(["kill", "thread", "handle", "on_input"], errno.EPERM),
        **dict.fromkeys(["queued", "on_parents_death", "timer"], -1),
        "other_signals": None,
    }


def burner(mark):
    """A bot whose child leaves its session and burns CPU, for 20 seconds at most."""
    burn = "import time; print(flush=True); end = time.time() + 20\\nwhile time.time() < end: pass"
    return passing(
        python_bot(f"""
            import subprocess
            child = subprocess.Popen([sys.executable, "-c", "{burn}", "{mark}"], stdout=-1, start_new_session=True)
            child.stdout.readline()
            tell(burning=True)
        """)
    )


async def test_a_bot_and_its_children_stand_still_between_turns_and_end_with_the_match(host):
    mark, thinker = secrets.token_hex(8), Thinker()
    match = asyncio.create_task(host.play(burner(mark), thinker))
    await thinker.thinking.wait()
    (child,) = marked(mark)
    await until(lambda: child.status() == psutil.STATUS_STOPPED)
    assert child.uids().real != 0
    used = child.cpu_times()
    await asyncio.sleep(0.2)  # Time in which it could have run.
    assert child.cpu_times() == used
    thinker.let_go()
    await match
    await until(lambda: not marked(mark), seconds=10)


async def test_bots_die_with_the_server(tmp_path):
    mark = secrets.token_hex(8)
    server = f"""if True:
        import asyncio, pathlib
        from tests.arena.test_sandbox import Thinker, burner, hosting
        async def main():
            async with hosting(pathlib.Path({str(tmp_path)!r})) as host:
                thinker = Thinker()
                match = asyncio.create_task(host.play(burner(input()), thinker))
                await thinker.thinking.wait()
                print(flush=True)
                await match
        asyncio.run(main())
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", server], cwd=Path(__file__).parents[2], **pipes) as process:
        try:
            process.stdin.write(f"{mark}\n".encode())
            process.stdin.flush()
            process.stdout.readline()
            assert marked(mark)
            family = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()

    def is_gone(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await until(lambda: all(map(is_gone, family)), seconds=10)


async def test_what_a_build_leaves_cannot_trick_the_server(host, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("token")
    secret.chmod(0o600)
    script = f"ln -s {secret} link; ln -s {tmp_path} folder; mkfifo pipe; echo x >shut; chmod 4000 shut; chmod 0 ."
    bot = python_bot("tell(link=error_of(open, 'link'), pipe=os.path.exists('pipe'), mode=os.stat('shut').st_mode)")
    outcome = await host.play(built_by(script, bot))
    assert facts(outcome.logs[0]) == {"link": errno.ENOENT, "pipe": False, "mode": 0o100644}
    assert secret.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("script", "words"),
    [("truncate -s 50M holes", "left more than 5 MB"), (f"mkdir -p {'a/' * 150}", "more than 100 deep")],
    ids=["holes", "depth"],
)
async def test_a_build_cannot_leave_more_than_it_may_write(host, script, words):
    report = await host.check(built_by(script))
    assert report.stage == CHECK_STAGE_FAILED
    assert words in report.reason
