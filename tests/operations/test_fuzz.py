"""Whatever is damaged is taken, or refused in words. Any other exception fails the test."""

import io
import json
import shutil
import sys
import tomllib
import zipfile
from collections import Counter
from contextlib import contextmanager

import grpc
import openpyxl
import pytest

from madang import archive, manifest
from madang.errors import MadangError
from madang.v1 import ladder_pb2, submissions_pb2
from madang.v1.arena_pb2 import PlayRequest
from madang_arena.programs import detect, repair
from madang_cli.common.record_files import read_records
from madang_games.replay import verify
from madang_ladder.contests.config_file import parse_config
from madang_ladder.people.roster import read_roster
from madang_ladder.web.offline import render
from tests.support.commands import ROOT, json_lines, madang, write
from tests.support.mutation import damaged, reshaped, tries
from tests.support.site import Site
from tests.web.visitor import Visitor

pytestmark = pytest.mark.long

CONFIG = """
timezone = "Asia/Seoul"
[ladders.main]
game = "astro-race"
preset = "quick"
players = "3-4"
house = ["basic", "random"]
cron = "0 2 * * *"
options = { jokers = 2 }
move_ms = 500
"""
MANIFEST = 'build = [["make", "all"]]\nrun = "./bot --depth 6"\nkeep = ["node_modules"]\n'


class Tally(Counter):
    @contextmanager
    def trying(self):
        try:
            yield
        except MadangError as error:
            assert str(error).strip() and len(str(error)) < 2000
            self["refused"] += 1
        else:
            self["taken"] += 1


@pytest.fixture
def tally():
    yield (tally := Tally())
    assert tally["taken"] and tally["refused"], "The damage is too slight or too great to find anything"


def toml_of(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_of, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value)


def undated(zipped):
    """The zip without the time of day, which would change the damage that a seed does."""
    with zipfile.ZipFile(zipped) as old, zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
        for member in old.infolist():
            if member.filename != "docProps/core.xml":  # It says when a workbook was saved.
                member.date_time = (2026, 1, 1, 0, 0, 0)
                new.writestr(member, old.read(member))
    return saved.getvalue()


@pytest.mark.parametrize(("text", "parse"), [(CONFIG, parse_config), (MANIFEST, manifest.parse)], ids=["site", "bot"])
def test_config(tally, text, parse):
    for dice in tries(500, "config"):
        other = "\n".join(f"{key} = {toml_of(value)}" for key, value in reshaped(tomllib.loads(text), dice).items())
        for data in damaged(text.encode(), dice), other.encode():
            with tally.trying():
                parse(data)


def test_rosters(tally):
    rows, book, saved = [["name", "email", "id"], ["김민수", "kim@example.edu", 7]], openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    text = "\n".join(",".join(map(str, row)) for row in rows)
    workbook = undated(saved)
    assert read_roster(workbook) == read_roster(saved.getvalue())
    for dice in tries(100, "rosters"):
        for data in text.encode(dice.choice(("utf-8", "utf-16", "cp949"))), workbook:
            with tally.trying():
                read_roster(damaged(data, dice))


def test_records(tally, tmp_path):
    good = json_lines((ROOT / "tests/fixtures/release-1/records.jsonl").read_text())
    for dice in tries(300, "records"):
        record = dice.choice(good)
        for data in damaged(json.dumps(record).encode(), dice), json.dumps(reshaped(record, dice)).encode():
            (tmp_path / "record.json").write_bytes(data)
            with tally.trying():
                for _, read in read_records(tmp_path / "record.json"):
                    verify(read)
                    render(read)


def test_archives(tally, tmp_path):
    folder, upload, saved = tmp_path / "inner" / "bot", tmp_path / "upload.zip", io.BytesIO()
    with zipfile.ZipFile(saved, "w") as good:
        good.writestr("top/bot.py", "import sys\nsys.stdin.read()\n" * 9, zipfile.ZIP_DEFLATED)
        good.writestr("top/madang.toml", 'run = "python3 bot.py"')
        good.writestr(link := zipfile.ZipInfo("top/lib/link"), "../bot.py")
        link.external_attr = 0o120777 << 16
    zipped = undated(saved)
    for dice in tries(1000, "archives"):
        upload.write_bytes(damaged(zipped, dice))
        folder.mkdir(parents=True)
        with tally.trying():
            archive.inspect(upload)
            archive.unpack(upload, folder, archive.Limits(unpacked=1 << 20))
            repair(folder)
            detect(folder)
        shutil.rmtree(folder)
        assert {path.name for path in tmp_path.rglob("*")} == {"inner", "upload.zip"}


def test_a_bots_output_costs_only_its_own_seat(tmp_path):
    bot = write(
        tmp_path / "bot.py",
        f"""
        import json, sys
        sys.path.insert(0, {str(ROOT)!r})
        from tests.support.mutation import damaged, random, reshaped
        dice = random.Random(0)
        for line in sys.stdin:
            if turn := json.loads(line).get("turn"):
                move = {{"turn_id": turn["turn_id"], "action": turn["legal_actions"][0], "note": "why"}}
                good = json.dumps(move).encode()
                lines = [damaged(good, dice), json.dumps(reshaped(move, dice)).encode(), good, b""]
                sys.stdout.buffer.write(b"\\n".join(lines))
                sys.stdout.flush()
        """,
    )
    matches = len(list(tries(20, "output")))
    flags = ("-n", matches, "--jobs", 1, "--strikes", 1000, "--seed", "fuzz", "--json", "--logs", tmp_path / "logs")
    records = json_lines(madang("match", "no-thanks", f"{sys.executable} {bot}", "house:basic", *flags).stdout)
    for record in records:
        verify(record)
    struck = {seat["bot"] == "house/basic" for record in records for seat in record["seats"] if seat["strikes"]}
    assert len(records) == matches and struck == {False}


def test_frames_and_requests(tmp_path, database):
    hello = PlayRequest(hello={"bot": "fuzz", "ladders": ["main"], "max_concurrent_matches": 2}).SerializeToString()
    frame = PlayRequest(moves=[{"turn_id": 1, "action": "take", "note": "why"}], resign=["k3f9"]).SerializeToString()
    services = [
        service for file in (ladder_pb2, submissions_pb2) for service in file.DESCRIPTOR.services_by_name.values()
    ]
    methods = [method for service in services for method in service.methods if method.name != "IssueToken"]
    with Site(tmp_path, "--requests-a-minute", 0, *(["--database", database] if database else [])) as site:
        site.add_ladder("main", house=["basic", "random"], bots_per_owner=200)
        (record,) = site.play("main", 1)
        metadata, codes = [("authorization", f"Bearer {site.add_user('ada')}")], Counter()
        aim = {"bot": "ada/fuzz", "name": "ada", "ladder": "main", "id": record["id"], "version": 1, "season": "1"}

        def call(name, frames):
            try:
                list(site.channel.stream_stream(name)(iter(frames), metadata=metadata, timeout=60))
                codes["OK"] += 1
            except grpc.RpcError as error:
                codes[error.code().name] += 1
                assert error.code().name not in ("UNKNOWN", "INTERNAL", "DEADLINE_EXCEEDED"), (name, frames, error)

        for dice in tries(300, "frames"):
            first = dice.choice((hello, damaged(hello, dice)))
            call("/madang.v1.ArenaService/Play", [first, damaged(frame, dice), damaged(frame, dice)])
            method = dice.choice(methods)
            fields = {name: value for name, value in aim.items() if name in method.input_type.fields_by_name}
            request = method.input_type._concrete_class(**fields).SerializeToString()
            call(f"/{method.containing_service.full_name}/{method.name}", [damaged(request, dice)])
        assert codes["OK"] and codes["INVALID_ARGUMENT"]
        assert "Traceback" not in site.process.output() and site.call("GetLadder", ladder="main")


@pytest.mark.parametrize("flags", [(), ("--only", "ladder")], ids=["arena", "ladder"])
def test_a_request_that_does_not_decode_is_refused_in_words_on_either_port(tmp_path, flags):
    ours = ["LadderService/GetLadder", "LadderService/ListMatches", "SubmissionService/Submit"]
    names = [*(f"madang.v1.{name}" for name in ours), "grpc.health.v1.Health/Check", "grpc.health.v1.Health/Watch"]
    with Site(tmp_path, *flags, env={"MADANG_HOST_TOKEN": "one secret for all the parts"}) as site:
        metadata = [("authorization", f"Bearer {site.add_user('ada')}")]
        for name in names:
            with pytest.raises(grpc.RpcError) as refused:
                list(site.channel.stream_stream(f"/{name}")(iter([b"\xff"]), metadata=metadata, timeout=60))
            assert (refused.value.code().name, name) == ("INVALID_ARGUMENT", name)
            assert "does not decode" in refused.value.details()
        assert "Traceback" not in site.process.output()


def test_a_nul_is_refused_in_words_by_either_database(tmp_path, database):
    with Site(tmp_path, *(["--database", database] if database else [])) as site, Visitor(site.web) as visitor:
        site.add_ladder("main", house=["basic", "random"])
        for path in "/matches/a%00", "/matches/a%00.json", "/ladders/a%00", "/bots/a%00/b", "/ladders/main?season=%00":
            assert visitor.get(path).status_code in (400, 404), path
        for method, fields in ("GetMatch", {"id": "a\0"}), ("VoidMatch", {"id": "a\0", "reason": "\0"}):
            with pytest.raises(grpc.RpcError) as refused:
                site.call(method, **fields)
            assert refused.value.code().name in ("INVALID_ARGUMENT", "NOT_FOUND")
