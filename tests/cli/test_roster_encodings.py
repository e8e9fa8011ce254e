"""What `roster import` says about a file's encoding, and how the organiser overrides it."""

import sys

import pytest
import typer

from madang.errors import UsageError
from madang_cli.organise import roster_file
from tests.support.commands import refusal
from tests.support.site import Site


@pytest.mark.long
def test_the_import_says_which_encoding_it_read_and_can_be_told_another(tmp_path):
    roster = tmp_path / "class.csv"
    with Site(tmp_path) as site:
        roster.write_bytes("name\nJiří Novák\n".encode("cp1250"))
        assert "Read class.csv as cp1250: Jiří Novák." in site.run("roster", "import", roster).stderr
        roster.write_bytes("name\nJiøí Novák\n".encode("cp1252"))  # The same bytes.
        assert "as windows-1252." in site.run("roster", "import", roster, "--encoding", "windows-1252").stderr
        assert {"Jiří-Novák", "Jiøí-Novák"} <= {user.name for user in site.call("ListUsers").users}
        assert "line 2: this is not utf-8" in refusal("roster", "import", roster, "--encoding", "utf-8")


@pytest.mark.parametrize("encoding", ["czech", "base64", "a\0"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "class.csv").write_text("name\nAda\n")
    with pytest.raises(UsageError, match="Unknown encoding"):
        roster_file.load(tmp_path / "class.csv", encoding, may_ask=False)


def test_at_a_terminal_only_a_guess_is_put_to_the_organiser(tmp_path, monkeypatch):
    for stream in sys.stdin, sys.stderr:
        monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: False)
    roster = tmp_path / "class.csv"
    for name, saved, given in ("Ada", "ascii", None), ("Peña", "utf-16", None), ("Peña", "cp1252", "cp1252"):
        roster.write_bytes(f"name\n{name}\n".encode(saved))
        assert roster_file.load(roster, given, may_ask=True).people[0].name == name
    with pytest.raises(UsageError, match=r"Nothing was imported.*--encoding"):
        roster_file.load(roster, None, may_ask=True)
