"""Reads the manual, for tests that follow it word for word."""

import re
import shlex

from tests.support.commands import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def section(text, title):
    """All under a heading, up to the next of its level or a higher one."""
    found = re.search(rf"^(##+) {re.escape(title)}\n", text, re.MULTILINE)
    return re.split(rf"^#{{2,{len(found[1])}}} ", text[found.end() :], flags=re.MULTILINE)[0]


def walk_through(name):
    """A guide's first section."""
    return re.split(r"^## ", page(name), flags=re.MULTILINE)[1]


def blocks(text):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def blocks_in(language, text):
    return [block for kind, block in blocks(text) if kind == language]


def commands(block, given=None):
    """The words of each line. `given` has the values of placeholders such as TOKEN."""
    for placeholder, value in (given or {}).items():
        block = block.replace(placeholder, value)
    return [shlex.split(line, comments=True) for line in block.splitlines()]


def apply_diff(path, diff):
    """For a diff of one line."""
    before, after = (line[1:] for line in diff.splitlines())
    source = path.read_text(encoding="utf-8")
    assert before in source
    path.write_text(source.replace(before, after), encoding="utf-8")
