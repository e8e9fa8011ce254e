"""Everything that commands print. Text from users is shown as text: no markup, and no control characters."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import TextIOWrapper

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"([-+±]?[\d,.]+( ?%| to -?[\d,.]+)?|-?)")
_PIPED_WIDTH = 200

for _stream in (sys.stdout, sys.stderr):
    if isinstance(_stream, TextIOWrapper):
        _stream.reconfigure(errors="backslashreplace")  # A Windows code page lacks most of the world's names.


def _console(stderr: bool) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=_PIPED_WIDTH if piped else None)


_out, _err = _console(stderr=False), _console(stderr=True)


def plain(text: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text).replace("\r\n", "\n"))


def typed(word: str) -> str:
    """The word as it must be typed in a command, with quotes if it needs them."""
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


def say(text: str = "", style: str | None = None) -> None:
    """A result, on standard output."""
    _out.print(plain(text), style=style, soft_wrap=True)


def note(text: str, style: str | None = None) -> None:
    """A remark beside the result, on standard error."""
    _err.print(plain(text), style=style, soft_wrap=True)


def complain(text: str) -> None:
    note(f"madang: {text}", "red")


def print_json(value: object) -> None:
    print(json.dumps(value, separators=(",", ":")), flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Columns that hold only numbers are set to the right."""
    cells = [[plain(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, header in enumerate(headers):
        numeric = all(_NUMBER.fullmatch(row[index]) for row in cells)
        table.add_column(Text(plain(header)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title, "bold")
    _out.print(table)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yields a function `(done, status="")`. A terminal gets a bar, and a log gets a line every few seconds."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        console=_err,
        transient=True,
        redirect_stdout=False,
        disable=not _err.is_terminal,
    )
    task = bar.add_task(label, total=total)
    logged = bar.get_time()

    def show(done: int, status: str = "") -> None:
        nonlocal logged
        bar.update(task, completed=done, description=plain(f"{label} {status}".strip()))
        if bar.disable and bar.get_time() - logged > 5:
            logged = bar.get_time()
            note(f"{label}: {done}{f' of {total}' if total else ''} {status}".strip())

    if bar.disable:
        yield show
    else:
        with bar:
            yield show


@dataclass
class Work:
    show: Callable[..., None]
    """The function that `progress` yields."""
    interrupted: bool = False


@contextmanager
def stoppable(label: str, total: int | None) -> Iterator[Work]:
    """As `progress`, but Ctrl-C only ends the block, so that the command can go on to print what it knows."""
    with progress(label, total) as show:
        work = Work(show)
        try:
            yield work
        except KeyboardInterrupt:
            work.interrupted = True
