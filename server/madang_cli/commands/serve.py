"""madang serve, madang demo"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from madang_cli import flags
from madang_cli.commands import OPERATE, PLAY

app = typer.Typer()

_HOSTED = "Hosted bots"
_PUBLIC = "Serving other machines"
_APART = "Running the halves apart"
_SHORTEST_HOST_TOKEN = 16

Port = Annotated[int, Option(min=0, max=65535, help="For bots and commands. 0 picks a free one.")]
WebPort = Annotated[int, Option(min=0, max=65535, help="For browsers. 0 picks a free one.")]


class Half(StrEnum):
    ARENA = "arena"
    LADDER = "ladder"


@app.command(rich_help_panel=OPERATE)
def serve(
    data: Annotated[Path, Option(envvar="MADANG_DATA", help="Where everything is stored.")] = flags.DEFAULT_DATA,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Port = 50051,
    web_port: WebPort = 8000,
    config: Annotated[Path | None, Option(help="A TOML file that declares ladders.")] = None,
    private: Annotated[bool, Option("--private", help="Show results only to those signed in.")] = False,
    site_name: Annotated[str, Option(help="The name on the web pages.")] = "Madang",
    drain_seconds: Annotated[float, Option(min=0, help="How long matches may play on once told to stop.")] = 20,
    database: Annotated[
        str | None,
        Option(envvar="MADANG_DATABASE", metavar="URL", help="A PostgreSQL database.", show_default="SQLite in --data"),
    ] = None,
    broker: Annotated[
        str | None,
        Option(envvar="MADANG_BROKER", metavar="URL", help="Valkey or Redis, to give hosted matches to workers."),
    ] = None,
    public_url: Annotated[
        str,
        Option(
            envvar="MADANG_PUBLIC_URL", metavar="URL", help="The web site, as users reach it.", rich_help_panel=_PUBLIC
        ),
    ] = "",
    public_address: Annotated[
        str,
        Option(
            envvar="MADANG_PUBLIC_ADDRESS",
            metavar="ADDRESS",
            help="What users give as --server.",
            show_default="by --public-url",
            rich_help_panel=_PUBLIC,
        ),
    ] = "",
    upload_mb: Annotated[
        int, Option(min=1, max=800, help="An upload's size. Unpacked, five times that.", rich_help_panel=_HOSTED)
    ] = 100,
    submissions_a_day: Annotated[int, Option(min=0, help="For each owner.", rich_help_panel=_HOSTED)] = 20,
    challenge_matches_a_day: Annotated[int, Option(min=0, help="For each owner.", rich_help_panel=_HOSTED)] = 200,
    trust_uploads: Annotated[
        bool,
        Option("--trust-uploads", help="Where no sandbox can start, run uploads without one.", rich_help_panel=_HOSTED),
    ] = False,
    bot_libraries: Annotated[
        str, Option(help="Python packages that bots may import, with commas.", rich_help_panel=_HOSTED)
    ] = "numpy",
    bot_memory_mb: Annotated[int, Option(help="For a bot as a whole.", rich_help_panel=_HOSTED)] = 512,
    bot_processes: Annotated[int, Option(help="Processes and threads of a bot.", rich_help_panel=_HOSTED)] = 128,
    bot_disk_mb: Annotated[int, Option(help="A bot's scratch space.", rich_help_panel=_HOSTED)] = 64,
    bot_cores: Annotated[int, Option(help="Bots that run at once. 0 goes by the cores.", rich_help_panel=_HOSTED)] = 0,
    hosted_slots: Annotated[
        int, Option(help="Matches at once. 0 is one for each bot core.", rich_help_panel=_HOSTED)
    ] = 0,
    build_memory_mb: Annotated[int, Option(help="For a build as a whole.", rich_help_panel=_HOSTED)] = 2048,
    build_seconds: Annotated[int, Option(help="How long a build may take.", rich_help_panel=_HOSTED)] = 300,
    build_cache_mb: Annotated[int, Option(help="Disk for built bots.", rich_help_panel=_HOSTED)] = 4096,
    only: Annotated[Half | None, Option(help="Run one half.", rich_help_panel=_APART)] = None,
    ladder_address: Annotated[
        str, Option(metavar="HOST:PORT", help="Where the arena finds the ladder.", rich_help_panel=_APART)
    ] = "",
    host_token: Annotated[
        str, Option(envvar="MADANG_HOST_TOKEN", help="A secret that the halves share.", rich_help_panel=_APART)
    ] = "",
) -> None:
    """Run the arena, the ladder and the web site."""
    import asyncio
    import secrets

    from madang import archive
    from madang.errors import UsageError
    from madang_arena.hosting import HostingSettings
    from madang_arena.serving.server import Settings
    from madang_cli.site.public import Public
    from madang_cli.site.site import Plan, Site, run_site
    from madang_cli.terminal import say

    if (only or host_token) and len(host_token) < _SHORTEST_HOST_TOKEN:
        raise UsageError(f"Set MADANG_HOST_TOKEN to one secret of {_SHORTEST_HOST_TOKEN} or more characters for all.")
    if (only == Half.ARENA) != bool(ladder_address):
        raise UsageError("--only arena and --ladder-address HOST:PORT go together.")
    upload_limits = archive.Limits(size=upload_mb * archive.MB, unpacked=5 * upload_mb * archive.MB)
    hosting = HostingSettings(
        archive_limits=upload_limits,
        cache=data.resolve() / "cache",
        hidden=tuple(path.resolve() for path in (data, config) if path),
        trust_uploads=trust_uploads,
        libraries=tuple(bot_libraries.replace(",", " ").split()),
        memory_mb=bot_memory_mb,
        processes=bot_processes,
        disk_mb=bot_disk_mb,
        cores=bot_cores,
        slots=hosted_slots,
        build_memory_mb=build_memory_mb,
        build_seconds=build_seconds,
        cache_mb=build_cache_mb,
    )
    plan = Plan(
        data=data,
        arena=Settings(host=host, port=port, hosting=hosting),
        ladder={
            "web_port": web_port,
            "database": database,
            "broker": broker,
            "config": config,
            "private": private,
            "site_name": site_name,
            "upload_limits": upload_limits,
            "submissions_a_day": submissions_a_day,
            "challenge_matches_a_day": challenge_matches_a_day,
        },
        public=Public(public_url, public_address),
        only=only,
        ladder_address=ladder_address,
        host_token=host_token or secrets.token_urlsafe(32),
        drain_seconds=drain_seconds,
    )

    async def announce(site: Site) -> None:
        say(f"Madang{f' ({only})' if only else ''} is serving at {site.address}. Ctrl-C stops it.", "bold")
        if public_url or public_address:
            say(f"For bots:    --server {site.public_address}")
        if site.web:
            say(f"Web site:    {site.web}")
        if site.admin_token:
            say(f"Admin token: in {data / 'server.json'}, where commands on this machine find it")
        await asyncio.Event().wait()

    run_site(plan, announce)


@app.command(rich_help_panel=PLAY)
def demo(
    matches: Annotated[int, Option(min=1, max=100_000, help="Rated matches for each game.")] = 30,
    exit_: Annotated[bool, Option("--exit", help="Stop after the standings.")] = False,
    port: Port = 0,
    web_port: WebPort = 0,
) -> None:
    """See it work: a throwaway server, with house bots on a ladder of each game."""
    import tempfile

    from madang_arena.hosting import HostingSettings
    from madang_arena.serving.server import Settings
    from madang_cli.site.demo import play_demo
    from madang_cli.site.site import Plan, run_site

    with tempfile.TemporaryDirectory(prefix="madang-demo-", ignore_cleanup_errors=True) as data:
        hosting = HostingSettings(cache=Path(data, "cache"), hidden=(Path(data),))
        plan = Plan(data=Path(data), arena=Settings(port=port, hosting=hosting), ladder={"web_port": web_port})
        run_site(plan, lambda site: play_demo(site, matches, stay=not exit_))
