"""Finds code that bots share. docs/grades.md gives the method, and how well it does.

A bot is a set of fingerprints, one for each short run of tokens. A fingerprint keeps only the shape of the code, so
new names, constants, comments and spacing do not hide a copy.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Name, Number, String
from scipy.sparse import csr_array

from madang.contents import list_folder
from madang.errors import MadangError
from madang_arena.languages import language_of

MAX_BOTS = 2000
MAX_FILE_CHARACTERS = 200_000
MAX_BOT_CHARACTERS = 1_000_000
_MAX_FILES = 100_000
_VENDORED = {"vendor", "vendored", "third_party", "third-party", "node_modules", "site-packages"}
_RUN_TOKENS = 12
_MIN_PART_OF_STARTER = 0.2
_MIN_FINGERPRINTS = 20
"""A bot with less code of its own than this cannot score 1, since a few lines are often alike by chance."""


@dataclass(frozen=True, eq=False)
class SourceFile:
    text: str
    fingerprints: Sequence[int]
    lines: Sequence[tuple[int, int]]
    """The first and last line, from 0, of each fingerprint."""

    def lines_with(self, fingerprints: set[int]) -> set[int]:
        spans = (span for one, span in zip(self.fingerprints, self.lines, strict=True) if one in fingerprints)
        return {line for first, last in spans for line in range(first, last + 1)}


class SimilarPair(NamedTuple):
    a: str
    b: str
    score: float


def read_bot(folder: Path) -> tuple[dict[str, SourceFile], list[str]]:
    """The author's own source files by name, and a remark on each that could not be compared."""
    sources, remarks, room = {}, [], MAX_BOT_CHARACTERS
    files = list_folder(folder, _MAX_FILES).files if folder.is_dir() else {folder.name: folder}
    for name, path in files.items():
        if not (language := language_of(name)) or _VENDORED.intersection(name.split("/")) or not _lexer(path.suffix):
            continue
        try:
            text = language.source(path)
        except MadangError as error:
            remarks.append(str(error))
            continue
        if len(text) > min(room, MAX_FILE_CHARACTERS) or (not text and path.stat().st_size > MAX_FILE_CHARACTERS):
            remarks.append(f"{name} was left out: there is too much code to compare.")
        else:
            room -= len(text)
            sources[name] = read_source(text, path.suffix)
    return sources, remarks


@cache
def _lexer(suffix: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(f"a{suffix.lower()}".replace(".ipynb", ".py").replace(".txt", ".py"))
    except ValueError:
        return None


@cache  # Most bots hold the same files of a starter.
def read_source(text: str, suffix: str) -> SourceFile:
    text = "\n".join(text.splitlines())
    shapes: list[str] = []
    lines, line = [], 0
    lexer = _lexer(suffix)
    for _, kind, word in lexer.get_tokens_unprocessed(f"{text}\n") if lexer else ():
        shape = _shape_of(kind)
        continues_string = shape == "text" and shapes[-1:] == ["text"]  # A lexer gives a string in pieces.
        if word.strip() and shape != "comment" and not continues_string:
            shapes.append(shape or word)
            lines.append(line)
        line += word.count("\n")
    runs = zip(*(shapes[start:] for start in range(_RUN_TOKENS)), strict=False)
    return SourceFile(text, list(map(hash, runs)), list(zip(lines, lines[_RUN_TOKENS - 1 :], strict=False)))


@cache
def _shape_of(kind: tuple[str, ...]) -> str:
    """Empty for a keyword or a sign, which stands for itself."""
    shapes = {Comment: "comment", String.Doc: "comment", Name: "name", String: "text", Number: "number"}
    return next((shape for group, shape in shapes.items() if kind[: len(group)] == group), "")


def own_fingerprints(sources: Iterable[SourceFile], starters: Iterable[set[int]]) -> set[int]:
    """Without those of each starter file that the bot was made from. A few runs are in any two programs."""
    found = {one for source in sources for one in source.fingerprints}
    return found.difference(*(file for file in starters if len(file & found) >= _MIN_PART_OF_STARTER * len(file)))


def similar_pairs(bots: Mapping[str, set[int]]) -> list[SimilarPair]:
    """Every pair of bots that shares a fingerprint, the most alike first."""
    names, sizes = list(bots), [len(own) for own in bots.values()]
    found = np.fromiter((one for own in bots.values() for one in own), np.int64)
    _, columns, holders = np.unique(found, return_inverse=True, return_counts=True)
    # What only one pair has counts in full, and what everybody has counts for next to nothing.
    weights = np.log(len(names) / np.maximum(holders - 1, 1)) / np.log(len(names))
    rows = np.repeat(np.arange(len(names)), sizes)
    has = csr_array((np.sqrt(weights)[columns], (rows, columns)), shape=(len(names), len(holders)))
    shared = (has @ has.T).toarray()
    own = np.maximum(shared.diagonal(), _MIN_FINGERPRINTS)
    scores = np.round(shared / np.minimum.outer(own, own), 4)
    pairs = [SimilarPair(names[a], names[b], float(scores[a, b])) for a, b in np.argwhere(np.triu(scores, 1))]
    return sorted(pairs, key=lambda pair: -pair.score)
