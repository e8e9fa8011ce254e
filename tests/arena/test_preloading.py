"""What is loaded ahead of a match: fork servers for the operator's libraries, and snapshots for an upload's own."""

import asyncio
import errno
import os
import secrets
import textwrap

import psutil
import pytest
import pytest_asyncio

from madang_arena.hosting import fork_servers
from madang_arena.referee import VoidMatchError
from madang_games.record import ClockRules
from tests.arena.test_sandbox import Thinker, passing
from tests.support.hosted import facts, hosting, marked, needs_linux, python_bot, until

pytestmark = [needs_linux, pytest.mark.asyncio(loop_scope="module")]

SLOW = "import os, time\nLOAD = os.urandom(8).hex()\ntime.sleep(0.25)\n"
"""The start of a library that is worth a snapshot. `LOAD` is the same in two matches only if it was loaded once."""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def host(tmp_path_factory):
    async with hosting(tmp_path_factory.mktemp("host"), memory_mb=200) as host:
        yield host


def with_library(library="", start="", each_turn=""):
    """A bot whose first import is a slow package of its own."""
    bot = python_bot(f"tell(load=packed.LOAD)\n{textwrap.dedent(start)}", each_turn)
    return {"bot.py": "import packed" + bot["bot.py"], "packed/__init__.py": SLOW + textwrap.dedent(library)}


async def told_twice(host, bot):
    outcomes = [await host.play(bot) for _ in range(2)]
    assert not any(move["fallback"] for each in outcomes for move in each.record["decisions"]), outcomes[0].logs[0]
    return [facts(outcome.logs[0]) for outcome in outcomes]


def installed(folder, monkeypatch, source):
    """Installs a library of the operator's, and returns the settings that give it to bots."""
    (folder / "site/slow-1.dist-info").mkdir(parents=True)
    (folder / "site/slow-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: slow\nVersion: 1\n")
    (folder / "site/slow-1.dist-info/RECORD").write_text("slow.py,,\n")
    (folder / "site/slow.py").write_text(f"import os\nLOAD = os.urandom(8).hex()\n{source}")
    monkeypatch.syspath_prepend(folder / "site")
    return {"libraries": ("slow",)}


KEEPER = """
    import builtins, ctypes, signal, socket, subprocess, resource
    import madang, numpy
    libc = ctypes.CDLL(None, use_errno=True)
    places = ["/tmp/kept", "/dev/shm/kept", "kept", "packed/kept"]
    modules = [builtins, json, madang, numpy, packed]
    limit = resource.RLIMIT_MSGQUEUE
    tell(kept={
        "globals": [module.__name__ for module in modules if hasattr(module, "kept")],
        "library": packed.seen + [packed.table[0]],
        "environment": os.environ.get("KEPT"),
        "files": [place for place in places if os.path.exists(place)],
        "own source": "kept" in open("packed/__init__.py").read(),
        "System V": [libc.shmget(7, 4096, 0o1666), libc.msgget(7, 0o1666), libc.semget(7, 1, 0o1666)],
        "processes": sorted(name for name in os.listdir("/proc") if name.isdigit()),
        "sockets": len(open("/proc/net/tcp").readlines()[1:]),
        "settings": [os.umask(0o77) == 0o77, resource.getrlimit(limit) == (7, 7), sorted(signal.sigpending())],
    })
    for module in modules:
        module.kept = True
    packed.seen.append("a card")
    packed.table[0] = 1
    os.environ["KEPT"] = "yes"
    for place in (*places, "packed/__init__.py"):
        print("kept = True", file=open(place, "a"))
    server = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(server.getsockname())
    server.accept()[0].close()
    resource.setrlimit(limit, (7, 7))
    resource.prlimit(1, limit, (7, 7))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.kill(0, signal.SIGUSR1)
    subprocess.Popen(["sh", "-c", "sleep 20; :", MARK], start_new_session=True)
"""


@pytest.mark.parametrize(
    "way", ["snapshot", "fork server", pytest.param("nothing loaded ahead", marks=pytest.mark.long)]
)
async def test_nothing_a_bot_keeps_in_memory_or_in_files_reaches_its_next_match(host, tmp_path, way):
    mark = secrets.token_hex(8)
    library = "import madang, numpy\nseen, table = [], numpy.zeros(1 << 20)"
    bot = with_library(library, KEEPER.replace("MARK", repr(mark)))
    if way == "fork server":
        bot["bot.py"] = f"first = 'not an import'\n{bot['bot.py']}"
    if way == "nothing loaded ahead":
        async with hosting(tmp_path, preload_mb=0) as other:
            first, second = await told_twice(other, bot)
    else:
        first, second = await told_twice(host, bot)
    assert (first["load"] == second["load"]) == (way == "snapshot")
    assert first["kept"] == second["kept"]
    assert second["kept"] == {
        "globals": [],
        "library": [0],
        "environment": None,
        "files": [],
        "own source": False,
        "System V": [-1, -1, -1],
        "processes": ["1", "2"],
        "sockets": 0,
        "settings": [False, False, []],
    }
    await until(lambda: not marked(mark))


async def test_each_match_gets_fresh_random_state(host):
    library = """
        import random, uuid, numpy.random as numpy
        own, modern = random.Random(), numpy.default_rng()
        legacy, mixed = numpy.RandomState(), numpy.RandomState(numpy.PCG64())
        hooked = [0]
        os.register_at_fork(after_in_child=lambda: hooked.append(os.urandom(8).hex()))
        def draw():
            numbers = [each.random() for each in (random, own, numpy, modern, legacy, mixed, modern.spawn(1)[0])]
            return [*numbers, str(uuid.uuid4()), hooked[-1]]
    """
    first, second = await told_twice(host, with_library(library, "tell(draws=packed.draw())"))
    assert first["load"] == second["load"]
    plain = python_bot("import numpy, random\ntell(draws=[random.random(), numpy.random.random()])")
    draws = [draw for told in (first, second, *await told_twice(host, plain)) for draw in told["draws"]]
    assert len(set(draws)) == len(draws) == 22


@pytest.mark.long
async def test_a_restored_bot_has_its_libraries_whole_and_can_grow_fork_and_start_threads(host):
    library = """
        import decimal, sqlite3, zlib, numpy.linalg
        print("Loading the weights.")
        weights, text = numpy.arange(1 << 21), bytearray(b"ab" * (1 << 20))
        rows = [{"n": str(n)} for n in range(100_000)]
        database = sqlite3.connect(":memory:")
        database.execute("create table t as select 42")
    """
    start = """
        import gc, multiprocessing, numpy, concurrent.futures
        packed.text *= 8
        total = sum(int(row["n"]) for row in packed.rows)
        del packed.rows
        gc.collect()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            forked = pool.apply(abs, [-1])
        threaded = concurrent.futures.ThreadPoolExecutor().submit(numpy.linalg.det, numpy.eye(200)).result()
        stored = packed.database.execute("select * from t").fetchone()[0]
        sizes = [int(packed.weights.sum()), packed.text.count(b"ab"), int(numpy.zeros(1 << 22).sum())]
        tell(results=[*sizes, total, forked, threaded, stored, __name__, sys.argv])
    """
    bot = with_library(library, start)
    first, second = await told_twice(host, bot)
    assert first == second
    assert second["results"] == [
        sum(range(1 << 21)),
        8 << 20,
        0,
        sum(range(100_000)),
        1,
        1,
        42,
        "__main__",
        ["./bot.py"],
    ]
    assert (await host.play(bot)).logs[0].startswith("Loading the weights.\n")


@pytest.mark.long
async def test_a_library_in_a_folder_that_the_bot_adds_to_its_path_is_loaded_once(host):
    start = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\nimport packed"
    bot = python_bot("tell(load=packed.LOAD, is_main=sys.modules['__mp_main__'].tell is tell)")
    files = {"bot.py": start + bot["bot.py"], "lib/packed.py": SLOW + "import multiprocessing"}
    first, second = await told_twice(host, files)
    assert first == second
    assert second["is_main"]


@pytest.mark.long
async def test_process_1_follows_its_bot_from_core_to_core(host):
    seat, thinker = await host.hosting.seat(host.upload(passing(python_bot("tell()")))), Thinker()
    match = asyncio.create_task(host.play(seat, thinker))
    await thinker.thinking.wait()
    box = seat._process.box
    for core in os.sched_getaffinity(0):
        box.move_to(core)
        assert os.sched_getaffinity(psutil.Process(box.process.pid).ppid()) == {core}
    thinker.let_go()
    await match


RIGHTS = """
    import errno, os
    def rights():
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        errors = set()
        for name in ("mem", "environ", "root/bot", "cwd/bot", "exe"):
            try:
                open(f"/proc/1/{name}")
            except OSError as error:
                errors.add(errno.errorcode[error.errno])
            else:
                errors.add("none")
        return {
            "capabilities": sum(int(status[f"Cap{name}"], 16) for name in ("Inh", "Prm", "Eff", "Amb")),
            "locked": [int(status["NoNewPrivs"]), int(status["Seccomp"])],
            "handles": len(os.listdir("/proc/self/fd")) - 1,
            "folder": sorted(os.listdir("/bot")),
            "process 1": sorted(errors),
            "cores": len(os.sched_getaffinity(0)),
        }
    at_import = rights()
"""


async def test_an_uploads_library_loads_and_plays_with_no_more_rights_than_any_bot(host):
    first, second = await told_twice(host, with_library(RIGHTS, "tell(loading=packed.at_import, play=packed.rights())"))
    assert first == second
    assert second["play"] == {
        "capabilities": 0,
        "locked": [1, 2],
        "handles": 3,
        "folder": ["bot.py", "packed"],
        "process 1": ["EACCES"],
        "cores": 1,
    }
    assert second["loading"] == second["play"] | {"handles": 4}  # The pipe that takes the snapshot.


@pytest.mark.long
async def test_two_matches_of_one_version_share_no_namespace_and_no_process_of_it_waits_after_them(host):
    start = 'tell(spaces=[os.readlink(f"/proc/self/ns/{kind}") for kind in ("user", "pid", "mnt", "net", "ipc")])'
    bot, thinkers = passing(with_library(start=start)) | {"packed/__init__.py": SLOW}, [Thinker(), Thinker()]
    matches = [asyncio.create_task(host.play(bot, thinker)) for thinker in thinkers]
    for thinker in thinkers:
        await thinker.thinking.wait()
    for thinker in thinkers:
        thinker.let_go()
    first, second = [facts((await match).logs[0]) for match in matches]
    assert first["load"] == second["load"]
    assert len({*first["spaces"], *second["spaces"]}) == 10
    inits = [psutil.Process(server.box.process.pid).children()[0] for server in host.fork_servers()]
    await until(lambda: all(len(init.children(recursive=True)) == 1 for init in inits))


@pytest.mark.long
async def test_a_snapshot_cannot_be_changed_through_the_handle_that_a_seat_gets(host):
    await host.play(with_library())
    snapshot = host.snapshots()[-1]
    for change in (lambda path: os.open(path, os.O_WRONLY), lambda path: os.chmod(path, 0o600), os.utime):  # noqa: PTH101
        with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
            change(f"/proc/self/fd/{snapshot.handle}")


NOT_SAVED = {
    "a thread": "import threading\nthreading.Thread(target=time.sleep, args=[20], daemon=True).start()",
    "a process": "os.system('sleep 20 &')",
    "an open file": "file = open(__file__)",
    "a new file": "open('/tmp/cache', 'w').close()",
    "a signal handler": "import signal\nsignal.signal(signal.SIGALRM, print)",
    "another working folder": "os.chdir('/tmp')",
    "a number that it drew": "import random\nstyle = random.random()",
    "a number that NumPy drew": "import numpy\ndice = numpy.random.default_rng()\nstyle = dice.random()",
    "a seed": "import random\ndice = random.Random(7)",
    "a seed of NumPy's": "import numpy\ndice = numpy.random.default_rng(7)",
    "input that it has read": "import sys\nsys.stdin.readline()",
}


@pytest.mark.parametrize("left", NOT_SAVED)
@pytest.mark.long
async def test_a_library_that_leaves_what_a_snapshot_cannot_hold_is_loaded_in_each_match(host, left):
    first, second = await told_twice(host, with_library(NOT_SAVED[left]))
    assert first["load"] != second["load"]


@pytest.mark.long
async def test_a_library_that_spoils_its_snapshot_is_loaded_in_each_match(host):
    library = """
        import stat
        if os.path.exists("/proc/self/fd/3") and stat.S_ISFIFO(os.fstat(3).st_mode):
            os.write(3, b"not a snapshot")
    """
    first, second = await told_twice(host, with_library(library))
    assert first["load"] != second["load"]


@pytest.mark.parametrize(
    ("library", "start"),
    [
        ("a = b'x' * (250 << 20)\ntime.sleep(20)", ""),
        ("a = b'x' * (120 << 20)", "b = b'x' * (100 << 20)\ntime.sleep(20)"),
    ],
    ids=["alone", "with the bot's"],
)
@pytest.mark.long
async def test_what_a_library_holds_counts_against_the_bots_memory(host, library, start):
    outcome = await host.play(with_library(library, start))
    assert outcome.record["seats"][0]["forfeited"]
    assert "used more than 200 MB of memory" in outcome.logs[0]


@pytest.mark.long
async def test_the_first_turn_pays_for_what_was_loaded_ahead(host):
    bot = with_library("time.sleep(0.25)", each_turn='tell(**{str(turn["turn_id"]): turn["time_left_ms"]})')
    clock = ClockRules(move_ms=30_000, bank_ms=0, startup_ms=0)
    told = facts((await host.play(bot, clock=clock)).logs[0])
    assert told["1"] <= 29_500
    assert told["2"] == 30_000
    hurried = await host.play(bot, clock=ClockRules(move_ms=400, bank_ms=0, startup_ms=0))
    assert next(move for move in hurried.record["decisions"] if move["seat"] == 0)["fallback"]


@pytest.mark.long
async def test_a_file_of_the_bots_still_hides_a_library_of_the_same_name(host):
    bot = python_bot("import numpy\ntell(own=numpy.OWN)") | {"numpy.py": "OWN = True"}
    assert await told_twice(host, bot) == [{"own": True}] * 2


@pytest.mark.parametrize(
    "source",
    [
        "",
        "open('/tmp/__KMP_REGISTERED_LIB_2_0', 'w').close()",
        "import mmap\nshared = mmap.mmap(-1, 4096) if 'Seccomp:\\t0' in open('/proc/self/status').read() else None",
    ],
    ids=["plain", "with OpenMP's marker", "with shared memory"],
)
@pytest.mark.long
async def test_the_operators_library_is_loaded_once_unless_matches_would_share_something(tmp_path, monkeypatch, source):
    async with hosting(tmp_path, **installed(tmp_path, monkeypatch, source)) as host:
        first, second = await told_twice(host, python_bot("import slow\ntell(load=slow.LOAD)"))
    assert (first == second) == ("shared" not in source)


@pytest.mark.long
async def test_a_fork_server_that_dies_voids_its_match_and_is_replaced(host):
    bot, thinker = passing(with_library()) | {"packed/__init__.py": SLOW}, Thinker()
    match = asyncio.create_task(host.play(bot, thinker))
    await thinker.thinking.wait()
    for server in host.fork_servers():
        server.box.kill()
    with pytest.raises(VoidMatchError, match="fork server has ended"):
        await match
    await until(lambda: not host.fork_servers() and not host.snapshots())
    first, second = await told_twice(host, with_library())
    assert first == second


@pytest.mark.long
async def test_a_bot_that_ends_its_own_process_1_forfeits_and_voids_nothing(host):
    start = """
        import resource
        resource.prlimit(1, resource.RLIMIT_CPU, (0, 0))
        for _ in range(2000):
            os.system("true &")
    """
    outcome = await host.play(python_bot(textwrap.dedent(start) + "os._exit(1)"))
    assert outcome.record["seats"][0]["forfeited"]


@pytest.mark.long
async def test_what_is_kept_stays_within_its_budget_and_goes_when_it_is_idle(tmp_path, monkeypatch):
    async with hosting(tmp_path, libraries=(), preload_mb=40) as host:
        small, large = with_library(), with_library("kept = b'x' * (40 << 20)")
        loads = [{told["load"] for told in await told_twice(host, bot)} for bot in (large, small)]
        assert list(map(len, loads)) == [2, 1]
    monkeypatch.setattr(fork_servers, "IDLE_SECONDS", 0.05)
    async with hosting(tmp_path, libraries=()) as host:
        await host.play(small)
        await until(lambda: not host.fork_servers() and not host.snapshots())
        assert not list(tmp_path.glob("cache/draft-*"))
