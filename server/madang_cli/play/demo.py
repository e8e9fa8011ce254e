"""madang demo"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from madang_cli.serve.site_flags import Port, WebPort

app = typer.Typer()


@app.command()
def demo(
    matches: Annotated[int, Option(min=1, max=100_000, help="Rated matches for each game.")] = 30,
    exit_: Annotated[bool, Option("--exit", help="Stop after the standings and the cup.")] = False,
    port: Port = 0,
    web_port: WebPort = 0,
) -> None:
    """See it work: a throwaway server, with a dozen bots on two ladders, a live match and a cup."""
    import tempfile

    from madang_arena.hosting import HostingSettings
    from madang_arena.serving.server import ArenaSettings
    from madang_cli.play.demo_ladders import play_demo
    from madang_cli.serve.site import SitePlan, run_site

    with tempfile.TemporaryDirectory(prefix="madang-demo-", ignore_cleanup_errors=True) as data:
        hosting = HostingSettings(cache=Path(data, "cache"), hidden=(Path(data),))
        plan = SitePlan(data=Path(data), arena=ArenaSettings(port=port, hosting=hosting), ladder={"web_port": web_port})
        run_site(plan, lambda site: play_demo(site, matches, stay=not exit_))
