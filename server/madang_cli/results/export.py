"""madang export"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common.flag_groups import grouped
from madang_cli.common.flags import ServerFlags

app = typer.Typer()


@app.command()
@grouped
def export(
    source: Annotated[str, typer.Argument(metavar="LADDER_OR_FILE", help="A ladder's name, or a file of records.")],
    out: Annotated[Path | None, typer.Option(help="Write to this file.", show_default="standard output")] = None,
    bot: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Only this bot's turns.")] = None,
    season: Annotated[str | None, typer.Option(help="Only this season of the ladder.")] = None,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, help="Only the newest so many matches.")] = None,
    json: Annotated[bool, typer.Option("--json", help="The output is JSON lines in any case.")] = False,
    *,
    where: ServerFlags,
) -> None:
    """Write matches as JSON lines of observation, action and outcome, for training."""
    from madang_cli.results.exporting import from_file, from_ladder, is_file, write_rows

    if is_file(source):
        exports = from_file(Path(source), bot, season, last)
    else:
        exports = from_ladder(where, source, bot, season, last)
    write_rows(exports, out)
