"""Writes a command's report as one HTML file, which needs no server and asks for nothing."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from madang import files
from madang.errors import UsageError
from madang.words import count
from madang_ladder.web.assets import STATIC


def check_path(out: Path) -> None:
    """Call it before the work, so that a wrong name does not come to light after an hour of play."""
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name a file for the report, such as {out / 'report.html'}.")
    if out.exists() and out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} exists, and is not an HTML file. Choose another name for the report.")
    existed = out.exists()
    out.open("ab").close()
    if not existed:
        out.unlink()


def write(out: Path, template: Path, title: str, values: Mapping[str, object], private: bool = False) -> None:
    """`template` extends report.html, and may include the files beside it. Only its owner can read a `private` file."""
    loader = FileSystemLoader([template.parent, Path(__file__).parent, STATIC])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters["count"] = count
    page = templates.get_template(template.name).render(values, title=title)
    with files.replacing(out, private=private) as file:
        file.write(page.encode(errors="replace"))
