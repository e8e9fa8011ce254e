"""madang verify, madang replay"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common.flag_groups import grouped
from madang_cli.common.flags import ServerFlags

app = typer.Typer()


@app.command()
def verify(file: Annotated[Path, typer.Argument(help="A file of records, or - for standard input.")]) -> None:
    """Play records again from seed and decisions, and fail on any difference."""
    from madang.errors import MadangError
    from madang_cli.common.record_files import read_records
    from madang_cli.common.terminal import complain, progress, say
    from madang_games import replay, watchdog

    watchdog.start()
    total = wrong = 0
    with progress("Verifying", None) as show:
        for where, record in read_records(file):
            total += 1
            try:
                replay.verify(record)
            except MadangError as error:
                wrong += 1
                complain(f"{where}: {error}")
            show(total)
    if wrong:
        raise MadangError(f"{wrong:,} of {total:,} records differ from their matches played again.")
    say(f"{total:,} {'record plays' if total == 1 else 'records play'} again exactly.")


@app.command()
@grouped
def replay(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_ID", help="A file of records, or a ladder match's id.")],
    seat: Annotated[int | None, typer.Option(help="Show only what this seat saw. Seats count from 0.")] = None,
    match: Annotated[str | None, typer.Option(help="Which of a file's matches: its id, or its place from 1.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write the viewer as one file that works offline.")] = None,
    notes: Annotated[bool, typer.Option(help="Show the bots' notes from your own local matches.")] = True,
    chances: Annotated[bool, typer.Option(help="With --html, chart the winning chances. It takes up to 8 s.")] = True,
    *,
    where: ServerFlags,
) -> None:
    """Show a match, move by move."""
    from madang import files
    from madang.errors import UsageError
    from madang_cli.common.find_record import find_record
    from madang_cli.common.notes_file import read_notes
    from madang_cli.common.summary import print_result
    from madang_cli.common.terminal import say
    from madang_cli.results.replaying import offline_page, story
    from madang_games import watchdog
    from madang_games.narration import check_seat, seat_names

    record = find_record(source, match, where)
    server = None if source == "-" or Path(source).exists() else where
    watchdog.start()
    check_seat(record, seat)
    own_notes = read_notes(Path(source), record, seat) if notes and Path(source).is_file() else {}
    if html is None:
        for line in story(record, seat, server, own_notes):
            say(*line)
        say()
        print_result(record, seat_names(record))
        return
    if html.resolve() == Path(source).resolve():
        raise UsageError(f"--html would write over {source}. Choose another name.")
    page = offline_page(record, seat, server, own_notes, chances)
    with files.naming(html):
        html.write_text(page, encoding="utf-8")
    say(f"Wrote {html}. Open it in a browser.")
    if seat is not None:
        say(f"It holds only what seat {seat} saw.")
    if own_notes:
        say("It holds the bots' notes. For a file to share, add --no-notes.")
