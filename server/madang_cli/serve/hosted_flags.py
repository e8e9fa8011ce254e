"""The flags for hosted bots, which `serve` and `worker` share."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from madang_arena.hosting import HostingSettings

PANEL = "Hosted bots"

_option = functools.partial(Option, rich_help_panel=PANEL)


@dataclass(frozen=True, kw_only=True)
class HostedFlags:
    upload_mb: Annotated[int, _option(min=1, max=800, help="An upload's size. Unpacked, five times that.")] = 100
    trust_uploads: Annotated[
        bool, _option("--trust-uploads", help="Where no sandbox can start, run uploads without one.")
    ] = False
    bot_libraries: Annotated[str, _option(help="Python packages that bots may import, with commas.")] = "numpy"
    bot_memory_mb: Annotated[int, _option(help="For a bot as a whole.")] = 512
    bot_processes: Annotated[int, _option(help="Processes and threads of a bot.")] = 128
    bot_disk_mb: Annotated[int, _option(help="A bot's scratch space.")] = 64
    bot_cores: Annotated[int, _option(help="Bots that run at once. 0 goes by the cores.")] = 0
    hosted_slots: Annotated[int, _option(help="Matches at once. 0 is one for each bot core.")] = 0
    preload_mb: Annotated[int, _option(help="Memory for keeping bots' Python libraries loaded. 0 keeps none.")] = 2048
    build_memory_mb: Annotated[int, _option(help="For a build as a whole.")] = 2048
    build_seconds: Annotated[int, _option(help="How long a build may take.")] = 300
    build_cache_mb: Annotated[int, _option(help="Disk for built bots.")] = 4096

    def settings(self, data: Path, *hidden: Path | None) -> "HostingSettings":
        """`hidden` names what bots must not see, beside the data folder."""
        from madang import archive
        from madang_arena.hosting import HostingSettings

        return HostingSettings(
            archive_limits=archive.Limits(size=self.upload_mb * archive.MB, unpacked=5 * self.upload_mb * archive.MB),
            cache=data.resolve() / "cache",
            hidden=tuple(path.resolve() for path in (data, *hidden) if path),
            trust_uploads=self.trust_uploads,
            libraries=tuple(self.bot_libraries.replace(",", " ").split()),
            memory_mb=self.bot_memory_mb,
            processes=self.bot_processes,
            disk_mb=self.bot_disk_mb,
            cores=self.bot_cores,
            slots=self.hosted_slots,
            preload_mb=self.preload_mb,
            build_memory_mb=self.build_memory_mb,
            build_seconds=self.build_seconds,
            cache_mb=self.build_cache_mb,
        )
