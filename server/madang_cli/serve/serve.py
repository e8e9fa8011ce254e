"""madang serve"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped
from madang_cli.serve import site_flags
from madang_cli.serve.hosted_flags import PANEL, HostedFlags
from madang_cli.serve.oidc_flags import OidcFlags
from madang_cli.serve.site_flags import Half, Level, LogStyle, Port, WebPort

app = typer.Typer()


@app.command()
@grouped
def serve(
    data: Annotated[Path, Option(envvar="MADANG_DATA", help="Where everything is stored.")] = flags.DEFAULT_DATA,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Port = 50051,
    web_port: WebPort = 8000,
    config: Annotated[Path | None, Option(help="A TOML file that declares ladders.")] = None,
    private: Annotated[bool, Option("--private", help="Show results only to those signed in.")] = False,
    site_name: Annotated[str, Option(help="The name on the web pages.")] = "Madang",
    drain_seconds: site_flags.DrainSeconds = 20,
    database: site_flags.Database = None,
    broker: site_flags.Broker = None,
    worker_port: site_flags.WorkerPort = 50052,
    public_url: site_flags.PublicUrl = "",
    public_address: site_flags.PublicAddress = "",
    tls_cert: site_flags.TlsCert = None,
    tls_key: site_flags.TlsKey = None,
    ca: site_flags.Ca = None,
    trusted_proxy: site_flags.TrustedProxy = None,
    requests_a_minute: site_flags.RequestsAMinute = 3000,
    failed_sign_ins_a_minute: site_flags.FailedSignInsAMinute = 30,
    keep_logs_days: site_flags.KeepLogsDays = 90,
    log_format: site_flags.LogFormat = LogStyle.TEXT,
    log_level: site_flags.LogLevel = Level.WARNING,
    submissions_a_day: Annotated[int, Option(min=0, help="For each owner.", rich_help_panel=PANEL)] = 20,
    challenge_matches_a_day: Annotated[int, Option(min=0, help="For each owner.", rich_help_panel=PANEL)] = 200,
    only: site_flags.Only = None,
    ladder_address: site_flags.LadderAddress = "",
    host_token: site_flags.HostToken = "",
    *,
    oidc: OidcFlags,
    hosted: HostedFlags,
) -> None:
    """Run the arena, the ladder and the web site."""
    from madang_cli.serve.logs import LogSettings
    from madang_cli.serve.supervisor import run_supervised

    if only != Half.LADDER:
        run_supervised(LogSettings(log_format.value, log_level.value))

    import secrets

    from madang.errors import UsageError
    from madang_arena.crash_note import NOTE
    from madang_arena.serving.server import ArenaSettings
    from madang_cli.serve.announce import announce
    from madang_cli.serve.public import Public, proxy_networks
    from madang_cli.serve.site import SitePlan, run_site
    from madang_cli.serve.tls import certificate

    if only or broker or host_token:
        site_flags.check_host_token(host_token)
    if (only == Half.ARENA) != bool(ladder_address):
        raise UsageError("--only arena and --ladder-address HOST:PORT go together.")
    host_token = host_token or secrets.token_urlsafe(32)
    tls, proxies = certificate(tls_cert, tls_key), proxy_networks(trusted_proxy or [])
    provider = oidc.settings()
    hosting = hosted.settings(data, config, tls_key)
    plan = SitePlan(
        data=data,
        arena=ArenaSettings(host=host, port=port or NOTE.handover.port, tls=tls, proxies=proxies, hosting=hosting),
        ladder={
            "web_port": web_port or NOTE.handover.web_port,
            "database": database,
            "broker": broker,
            "worker_port": worker_port if broker and not only else None,
            "config": config,
            "private": private,
            "oidc": provider,
            "site_name": site_name,
            "upload_limits": hosting.archive_limits,
            "submissions_a_day": submissions_a_day,
            "challenge_matches_a_day": challenge_matches_a_day,
            "requests_a_minute": requests_a_minute,
            "failed_sign_ins_a_minute": failed_sign_ins_a_minute,
            "keep_logs_days": keep_logs_days,
        },
        public=Public(public_url, public_address),
        only=only,
        ladder_address=ladder_address,
        host_token=host_token,
        ca=str(ca.resolve()) if ca else "",
        logs=LogSettings(
            log_format.value, log_level.value, secrets=(host_token, provider.client_secret if provider else "")
        ),
        drain_seconds=drain_seconds,
    )

    run_site(plan, lambda site: announce(plan, site))
