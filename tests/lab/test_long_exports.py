"""An export that is spread over processes gives the rows, and the errors, that one process would."""

import json

import pytest

from madang.errors import MadangError
from madang_arena import system
from madang_cli.common import parallel
from madang_cli.results.exporting import from_file
from madang_games.export import rows
from tests.support.commands import json_lines, madang

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def records():
    bots = ["house:random", "house:basic", "house:random"]
    return json_lines(madang("match", "astro-race", *bots, "-n", 20, "--jobs", 1, "--json").stdout)


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(system, "cores", lambda: 2)
    monkeypatch.setattr(system, "settle_memory", lambda: None)

    def export(lines):
        (path := tmp_path / "records.jsonl").write_text("\n".join(lines))
        return from_file(path, None, None, None)

    return export


def test_the_rows_come_in_order_and_a_match_of_other_rules_is_skipped(records, export):
    changed = records[0] | {"rules_version": 999}
    *exported, last = export(map(json.dumps, [*records, changed]))
    assert [json_lines(match.lines) for match in exported] == json.loads(json.dumps([list(rows(r)) for r in records]))
    assert last.skipped and not last.lines


@pytest.mark.parametrize("damage", ["score", "syntax"])
def test_a_damaged_record_stops_it_after_the_matches_before(records, export, damage):
    lines = [json.dumps(record) for record in records]
    seats = [seat | {"score": 12345} for seat in records[14]["seats"]]
    lines[14] = json.dumps(records[14] | {"seats": seats}) if damage == "score" else "{"
    done = []
    with pytest.raises(MadangError, match="line 15"):
        done.extend(export(lines))
    assert len(done) == 14
