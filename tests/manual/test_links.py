"""The manual hangs together: every link leads somewhere, and every page can be found."""

import re
from functools import cache

from markdown_it import MarkdownIt

from tests.support.commands import ROOT

README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("docs/reference/*.md")])
SOURCES = {".py", ".proto", ".html", ".jinja", ".js", ".md"}


@cache
def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def links(path):
    """Each file that the page links to, and the anchor in it."""
    for child in (child for token in tokens(path) for child in token.children or ()):
        address = child.attrs.get("href") or child.attrs.get("src")
        if address and "://" not in address:
            file, _, anchor = address.partition("#")
            yield (path.parent / file).resolve() if file else path, anchor


def anchors(path):
    """As GitHub makes them from the headings."""
    titles = [tokens(path)[at + 1].content for at, token in enumerate(tokens(path)) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{path.name}: {target.name}#{anchor}"
        for path in (README, *PAGES)
        for target, anchor in links(path)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == set()


def test_the_pages_that_code_names_exist():
    sources = [ROOT / "docker-compose.yml", *ROOT.glob("server/deploy/*")]
    for folder in "clients/python", "clients/house", "docs/examples", "ladder", "proto", "server", "tests":
        sources += (path for path in (ROOT / folder).rglob("*") if path.suffix in SOURCES)
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text(encoding="utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
