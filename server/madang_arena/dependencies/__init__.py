"""Fetches, on the author's machine, the libraries that a bot needs and the machine that will run it lacks.

A server builds with no network. Each module here reads one language's project files and runs that language's own tool.
"""

import re

from madang_arena.dependencies import cargo, go, java, npm, python
from madang_arena.dependencies.base import Fetcher, Workshop
from madang_arena.dependencies.target import Target

__all__ = ["FETCHERS", "Fetcher", "Target", "Workshop", "cure_for"]

FETCHERS: tuple[Fetcher, ...] = (
    *(python.Wheels(), npm.Compiler(), npm.NpmPackages(), go.Modules(), cargo.Crates()),
    *(java.Maven(), java.Gradle()),
)


def cure_for(log: str) -> str:
    """The cure, if the log of a failed build or match shows that a library is missing."""
    for fetcher in FETCHERS:
        if fetcher.missing_pattern and (found := re.search(fetcher.missing_pattern, log)):
            return (
                f"The server has no {found[found.lastindex or 0]!r}. If it is a library, list it in"
                f" {fetcher.listed_in} and upload with madang submit, which fetches it. {fetcher.other_cure}"
                " If it is a file of yours, upload the whole folder."
            )
    return ""
