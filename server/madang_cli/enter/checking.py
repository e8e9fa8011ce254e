"""Takes a bot through `madang check`: packs it, builds it and plays each part of the plan."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from madang import archive
from madang.errors import MadangError
from madang.params import Params, split_params
from madang_arena import programs, system
from madang_arena.check import Finding, Report, examine
from madang_arena.check.upload import PackedBot, Server, pack_for, problems_of, running, warnings_of
from madang_arena.dependencies import cure_for
from madang_arena.entrants import Entrant, ProgramEntrant, house_name, house_program
from madang_arena.hosting.builds import BuildError
from madang_arena.programs.detection import folder_meant_by
from madang_arena.programs.loader import existing_path
from madang_cli.common.terminal import note, progress
from madang_cli.enter.check_plan import PlanPart


@dataclass
class CheckResult:
    bot: str
    games: list[Report] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    """These keep it from being uploaded or built."""
    warnings: list[Finding] = field(default_factory=list)


def check_bot(bot: str, server: Server, parts: Sequence[PlanPart], show: Callable[[Report], None]) -> CheckResult:
    """`show` gets each report as soon as it is ready."""
    result = CheckResult(bot)

    async def play(entrant: Entrant) -> None:
        for part in parts:
            note(f"Checking {result.bot} at {part.game.id}{part.ladder and f', as in {part.ladder}'}...")
            with progress("Checking", len(part.tables)) as count:
                result.games.append(await examine(entrant, part.game, part.tables, part.clock, count))
            show(result.games[-1])

    async def play_upload(upload: PackedBot, params: Params) -> None:
        try:
            async with running(upload, params, note) as entrant:
                await play(entrant)
        except BuildError as error:
            cure = cure_for(error.log) or "Fix that, and check again. A server builds with no network."
            result.problems.append(Finding("upload", str(error), cure, log=error.log))

    text, params = (bot, {}) if existing_path(bot) else split_params(bot)
    if not (house := house_name(bot)) and (source := existing_path(text)):
        result.bot = folder.name if (folder := folder_meant_by(source)) else archive.plain_name(source)
        with tempfile.TemporaryDirectory(prefix="madang-", ignore_cleanup_errors=True) as scratch:
            try:
                upload = pack_for(server, source, Path(scratch), note)
            except MadangError as error:
                result.problems.append(Finding("upload", "It cannot be submitted.", str(error)))
            else:
                result.problems, result.warnings = problems_of(upload), warnings_of(upload)
                system.run(play_upload(upload, params))
                return result
    # A command or a house bot has nothing to upload. A bot that cannot be packed may still connect.
    program = house_program(house) if house else programs.load(bot, note)
    result.bot = program.name
    system.run(play(ProgramEntrant(program)))
    return result
