"""Uploaded bots, beside another install: python -m tests.bench.uploaded --reference OTHER/.venv/bin/python

For each kind of bot, both installs serve a ladder of four uploads, and take turns to play rounds of No Thanks! on it. A
round is timed from asking for it until its last match is stored and rated, after a first round that is not timed.
Memory is the proportional set size of all sandboxed processes, those that wait included, at its highest in that first
round, for each seat that the server can have in play.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.site import Site

STARTERS = Path(__file__).parents[2] / "clients"
SEATS = 4


def slow_library(seconds):
    return f"import time\n\n_end = time.process_time() + {seconds}\nwhile time.process_time() < _end:\n    pass\n"


def starter(language):
    return {path.name: path.read_text() for path in (STARTERS / language / "starter").iterdir() if path.is_file()}


def importing(module):
    return {"bot.py": starter("python")["bot.py"].replace("import madang", f"import {module}\nimport madang")}


def bot_files(kind, library):
    if kind == "packed":
        return importing("slow_packed") | {"slow_packed/__init__.py": library}
    return starter(kind) if kind in ("go", "java") else importing("slow_library" if kind == "operator" else kind)


# The matches in a round of this checkout and of the reference, so that each round takes a few seconds.
KINDS = {"numpy": (60, 12), "operator": (60, 2), "packed": (60, 2), "go": (80, 40), "java": (24, 12)}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def serve(folder, python, library):
    about = "Metadata-Version: 2.1\nName: slow-library\nVersion: 1\n"
    files = {"slow_library.py": library, "slow_library-1.dist-info/METADATA": about}
    installed = write(folder / "installed", files | {"slow_library-1.dist-info/RECORD": "slow_library.py,,\n"})
    site = Site(folder, "--bot-libraries", "numpy,slow-library", env={"PYTHONPATH": str(installed)})
    site.command = [python, "-P", "-m", "madang_cli"]
    return site


def enter(site, kind, library):
    """Four versions, each of an owner of its own."""
    site.add_ladder(kind, "no-thanks", SEATS)
    submits = []
    for number in range(SEATS):
        folder = write(site.folder / f"{kind}{number}", bot_files(kind, library) | {"number.txt": str(number)})
        token = site.add_user(f"{kind}{number}")
        submits.append(site.spawn("submit", folder, "--ladder", kind, token=token, command=site.command))
    for submit in submits:
        assert submit.wait() == 0, submit.output()


def sandboxed_megabytes(site):
    total, sandboxed = 0, set()
    for process in psutil.Process(site.process.pid).children(recursive=True):  # Parents come before their children.
        with suppress(psutil.Error):
            if process.name() == "bwrap" or process.ppid() in sandboxed:
                sandboxed.add(process.pid)
                total += process.memory_full_info().pss
    return total / 2**20


def first_round(site, kind, matches):
    """Returns the most megabytes that the sandboxes held."""
    most = 0
    playing = threading.Thread(target=site.play, args=(kind, matches))
    playing.start()
    while playing.is_alive():
        most = max(most, sandboxed_megabytes(site))
        playing.join(0.05)
    return most


def rate(site, kind, matches):
    began = time.perf_counter()
    list(site.start_round(kind, matches))
    seconds = time.perf_counter() - began
    records = site.records(kind)[-matches:]
    assert len(records) == matches and not any(d["fallback"] for record in records for d in record["decisions"])
    return sum(len(record["decisions"]) for record in records) / seconds


def measure(kind, pythons, pairs, sizes, library):
    """For each install, the median decisions a second, and the megabytes for a seat."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        Path(scratch).chmod(0o755)
        sites = [running.enter_context(serve(Path(scratch, str(n)), each, library)) for n, each in enumerate(pythons)]
        memory = []
        for site, matches in zip(sites, sizes, strict=False):
            enter(site, kind, library)
            memory.append(first_round(site, kind, max(2, matches // 4)) / (SEATS * slots()))
        rates = [[rate(site, kind, matches) for site, matches in zip(sites, sizes, strict=False)] for _ in range(pairs)]
    return [statistics.median(column) for column in zip(*rates, strict=True)], memory


def slots():
    cores = len(psutil.Process().cpu_affinity())
    return cores - (cores > 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--reference", required=True, help="the Python of the install to compare with")
    parser.add_argument("--pairs", type=int, default=2, help="timed rounds for each install")
    parser.add_argument("--matches", type=int, help="in each round, for a quick trial")
    parser.add_argument("--import-seconds", type=float, default=2, help="the processor time of the slow library")
    arguments = parser.parse_args()
    pythons, library = [sys.executable, arguments.reference], slow_library(arguments.import_seconds)
    print("bots      decisions a second  reference  times  MB a seat  reference")
    for kind in arguments.kinds:
        sizes = [arguments.matches or size for size in KINDS[kind]]
        (ours, theirs), (our_mb, their_mb) = measure(kind, pythons, arguments.pairs, sizes, library)
        print(f"{kind:10}{ours:18,.0f}{theirs:11,.0f}{ours / theirs:7.1f}{our_mb:11.1f}{their_mb:11.1f}", flush=True)


if __name__ == "__main__":
    main()
