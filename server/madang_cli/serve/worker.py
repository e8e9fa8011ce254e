"""madang worker"""

from pathlib import Path
from typing import Annotated

import typer

from madang_cli.common import flags
from madang_cli.common.flag_groups import grouped
from madang_cli.serve import site_flags
from madang_cli.serve.hosted_flags import HostedFlags
from madang_cli.serve.site_flags import Level, LogStyle

app = typer.Typer()


@app.command()
@grouped
def worker(
    ladder_address: site_flags.LadderAddress = "",
    broker: site_flags.Broker = None,
    host_token: site_flags.HostToken = "",
    ca: site_flags.Ca = None,
    data: Annotated[Path, typer.Option(envvar="MADANG_DATA", help="Where built bots are cached.")] = flags.DEFAULT_DATA,
    drain_seconds: site_flags.DrainSeconds = 20,
    health_file: Annotated[Path | None, typer.Option(help="Touch it every 5 seconds while linked.")] = None,
    log_format: site_flags.LogFormat = LogStyle.TEXT,
    log_level: site_flags.LogLevel = Level.WARNING,
    *,
    hosted: HostedFlags,
) -> None:
    """Build and play uploaded bots for a server that has a --broker."""
    from madang_cli.serve.logs import LogSettings, start_logging
    from madang_cli.serve.supervisor import run_supervised

    run_supervised(LogSettings(log_format.value, log_level.value))

    from madang.endpoint import Endpoint
    from madang.errors import UsageError
    from madang_cli.serve.lifetime import run_until_signalled
    from madang_cli.serve.worker_loop import run_worker
    from madang_net.broker import Broker

    if not (ladder_address and broker):
        raise UsageError("A worker needs --ladder-address HOST:PORT, and the server's --broker URL.")
    site_flags.check_host_token(host_token)
    ladder = Endpoint(ladder_address, host_token, str(ca.resolve()) if ca else "")
    start_logging(LogSettings(log_format.value, log_level.value, secrets=(host_token,)), "worker")
    run_until_signalled(run_worker(hosted.settings(data), ladder, Broker(broker), drain_seconds, health_file))
