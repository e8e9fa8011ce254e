from typing import Annotated

import typer

from madang_cli.common import flags

app = typer.Typer()


@app.command()
def doctor(
    libraries: Annotated[
        str, typer.Option("--bot-libraries", metavar="NAMES", help="Python libraries for hosted bots, with commas.")
    ] = "numpy",
    as_json: flags.Json = False,
) -> None:
    """Say what this machine can build and sandbox, and how to fix the rest.

    Run it as the user that runs the server. It exits with 1 if uploaded bots cannot run here.
    """
    from dataclasses import asdict

    from madang_arena.hosting import HostingSettings
    from madang_arena.hosting.doctor import examine
    from madang_cli.common import terminal
    from madang_cli.enter.starter_kits import write_kit

    findings = examine(HostingSettings(libraries=tuple(libraries.replace(",", " ").split())), write_kit)
    if as_json:
        terminal.print_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            style = {"ok": None, "missing": "yellow", "failed": "red"}[finding.status]
            terminal.say(f"{finding.status:8}{finding.name:12}{finding.detail}", style)
            if finding.cure:
                terminal.say(f"{'':20}{finding.cure}")
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
