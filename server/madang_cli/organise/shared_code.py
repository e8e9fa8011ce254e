"""What `madang similar` reads, and the report that it writes."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from madang.errors import MadangError, UsageError
from madang.words import count
from madang_arena.lab import similarity
from madang_arena.lab.similarity import SimilarPair, SourceFile
from madang_cli.common import reports
from madang_cli.common.flags import ServerFlags
from madang_cli.common.ladder_client import calling, courses_pb
from madang_cli.common.terminal import note, progress
from madang_cli.organise.final_versions import save_all
from madang_games.registry import load_games
from madang_kits.starters import KITS, starter

CAUTION = (
    "A score is evidence for a person to read, not a verdict. Short bots, and one idea from class, can look alike."
)
_CONTEXT_LINES = 2

Line = tuple[int, str, bool]
"""Its number, its text, and whether the other bot has it too."""


@dataclass(frozen=True)
class SharedCode:
    bots: dict[str, dict[str, SourceFile]]
    own: dict[str, set[int]]
    """Each bot's fingerprints, without those of the starters."""
    pairs: list[SimilarPair]

    def excerpts(self, bot: str, other: str) -> Iterator[tuple[str, list[Line]]]:
        """Each file of `bot` that shares code with `other`, cut to those lines and their neighbours."""
        both = self.own[bot] & self.own[other]
        for name, source in self.bots[bot].items():
            if shared := source.lines_with(both):
                near = {line + step for line in shared for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
                lines = enumerate(source.text.split("\n"))
                yield name, [(number + 1, text, number in shared) for number, text in lines if number in near]


def compare(source: str, season: str, handed_out: Sequence[Path], where: ServerFlags) -> SharedCode:
    is_folder = Path(source).is_dir()
    if is_folder:
        inside = sorted(Path(source).iterdir())
        bots = _read({path.name: path for path in inside if path.is_dir() and not path.name.startswith((".", "__"))})
    elif "/" in source or "\\" in source or Path(source).exists():
        raise UsageError(f"{source} is not a folder. Name a ladder, or a folder that holds a folder for each bot.")
    else:
        with tempfile.TemporaryDirectory() as scratch, calling(where) as remote:
            request = courses_pb.DownloadFinalVersionsRequest(ladder=source, season=season)
            folders = [path.with_suffix("") for path in save_all(remote.DownloadFinalVersions(request), Path(scratch))]
            bots = _read({"/".join(path.name.split("+")[:2]): path for path in folders if path.is_dir()})
    if len(bots) < 2:
        cure = " Put each bot in a folder of its own inside it, and unpack any zips." if is_folder else ""
        raise UsageError(f"{source} has {count(len(bots), 'bot')} with source code, and it takes two to compare.{cure}")
    given = {*_starters(), *(file for path in handed_out for file in similarity.read_bot(path)[0].values())}
    starters = [set(file.fingerprints) for file in given]
    own = {name: similarity.own_fingerprints(sources.values(), starters) for name, sources in bots.items()}
    # An owner's bots may share what they like. A folder's name has no slash, so each counts as its own owner.
    pairs = [pair for pair in similarity.similar_pairs(own) if pair.a.split("/")[0] != pair.b.split("/")[0]]
    return SharedCode(bots, own, pairs)


def _read(folders: Mapping[str, Path]) -> dict[str, dict[str, SourceFile]]:
    if len(folders) > similarity.MAX_BOTS:
        raise UsageError(f"At most {similarity.MAX_BOTS:,} bots can be compared at once, not {len(folders):,}.")
    bots = {}
    with progress("Reading", len(folders)) as show:
        for done, (name, folder) in enumerate(folders.items(), 1):
            try:
                sources, remarks = similarity.read_bot(folder)
            except MadangError as error:
                sources, remarks = {}, [str(error)]
            if sources:
                bots[name] = sources
            else:
                remarks.append("It has no source code to compare.")
            for remark in remarks:
                note(f"{name}: {remark}", "yellow")
            show(done)
    return bots


def _starters() -> Iterator[SourceFile]:
    for game in (None, *load_games()[0]):
        for language in KITS:
            for name, content in starter(language, game).items():
                if not name.endswith(".md"):
                    yield similarity.read_source(content.decode(), Path(name).suffix)


def write_report(found: SharedCode, title: str, top: int, out: Path) -> None:
    template = Path(__file__).with_suffix(".html")
    values = {"found": found, "pairs": found.pairs[:top], "caution": CAUTION}
    reports.write(out, template, f"Shared code in {title}", values, private=True)
