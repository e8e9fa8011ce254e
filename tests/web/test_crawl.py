"""Every page that can be reached on a site with a past."""

import csv
import html
import io
import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from sqlalchemy import select

from madang_ladder.store import schema
from tests.web.two_seasons import LADDER, crawl, links_in, two_seasons
from tests.web.visitor import Visitor, words_of

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

STAGES = {(1, False): ["--season", "2026", "--before-final"], (1, True): ["--season", "2026"], (2, False): []}
NEWEST = (2, False)
CUPS = {"winter": (1, True), "spring": NEWEST}


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    with two_seasons(tmp_path_factory.mktemp("data"), with_cups=True) as past:
        yield past


@pytest.fixture(scope="module")
def answers(past):
    # Most matches share a record, so a few of their files stand for all.
    def wanted(link):
        return not re.search(r"^/matches/\w+[^0]\.(json|html)$", link)

    with Visitor(past.web) as visitor:
        return crawl(visitor.sign_in(past.admin_token), wanted)


@pytest.fixture(scope="module")
def stage_of(past):
    """The season's number and whether it is the final, for a page of the ladder. Else None."""
    stage = select(schema.seasons.c.number, schema.seasons.c.final)
    with past.site.database.read() as db:
        rounds = {
            str(row[2]): row[:2] for row in db.execute(stage.add_columns(schema.rounds.c.number).join(schema.rounds))
        }
        matches = {row[2]: row[:2] for row in db.execute(stage.add_columns(schema.matches.c.id).join(schema.matches))}

    def find(address):
        parts = urlsplit(address)
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        match parts.path.split("/")[1:]:
            case ["matches", match_id]:
                return matches.get(match_id)
            case ["cups", name, *_]:
                return CUPS[name]
            case ["ladders", _, "rounds", number]:
                return rounds[number]
            case ["ladders", "term"] | ["ladders", "term", "rounds" | "standings.csv"] | ["bots", _, _]:
                return (1, query.get("stage") != "ladder") if query.get("season") == "1" else NEWEST
        return None

    return find


@pytest.fixture(scope="module")
def printed(past):
    """By stage and bot, the rows of `madang leaderboard`."""
    boards = {stage: past.run("leaderboard", LADDER, *flags, "--json").stdout for stage, flags in STAGES.items()}
    return {stage: {row["bot"]: row for row in json.loads(text)} for stage, text in boards.items()}


def main_of(answer):
    return answer.text.partition("<main")[2]


def table_in(answer, section):
    """By bot, the words of its row."""
    table = re.search(rf'id="{section}".*?<tbody>(.*?)</tbody>', answer.text, re.S)[1]
    rows = re.findall(r'<tr.*?href="/bots/([^?"]*).*?</tr>', table, re.S)
    texts = (re.sub(r"<[^>]*>", " ", row) for row in re.findall("<tr.*?</tr>", table, re.S))
    return {unquote(bot): html.unescape(text).split() for bot, text in zip(rows, texts, strict=True)}


def test_no_link_is_dead(answers):
    assert {address: answer.status_code for address, answer in answers.items() if answer.status_code != 200} == {}
    expected = ["/ladders/term?season=1&stage=ladder", "/ladders/term/rounds/1", "/ladders/empty", "/courses/ai/people"]
    expected += ["/ladders/term/cups", "/cups/spring", "/cups/winter/rounds/2/tables/1", "/cups/winter/present?step=7"]
    assert set(expected) <= set(answers)


def test_only_the_tabs_of_seasons_change_the_season(answers, stage_of):
    checked = set()
    for address, answer in answers.items():
        if stage := stage_of(address):
            text = re.sub(
                r'<nav class="tabs" aria-label="(Ladders and s|S)easons">.*?</nav>', "", main_of(answer), flags=re.S
            )
            elsewhere = {link for link in links_in(text) if stage_of(link) not in (None, stage)}
            # A season and its final list the same cups.
            assert elsewhere <= {f"/cups/{name}" for name in CUPS if CUPS[name][0] == stage[0]}, address
            checked.add((address.split("/")[1], stage))
    assert checked == {(kind, stage) for kind in ("ladders", "bots", "matches") for stage in STAGES} | {
        ("cups", stage) for stage in CUPS.values()
    }


def test_each_page_has_the_ratings_of_the_command(answers, stage_of, printed):
    checked = set()
    for address, answer in answers.items():
        path, rows = unquote(urlsplit(address).path), printed.get(stage_of(address), printed[NEWEST])
        if path == "/ladders/term":
            shown = table_in(answer, "standings")
            assert list(shown) == list(rows), address
            for bot, row in rows.items():
                figures = f"{row['elo']:.0f} {row['low']:.0f} to {row['high']:.0f}"
                assert figures in " ".join(shown[bot]), address
                assert (shown[bot][0], shown[bot][-1]) == (str(row["rank"]), str(row["matches"])), address
        elif path == "/ladders/term/standings.csv":
            file = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
            assert [(one["bot"], float(one["elo"])) for one in file] == [
                (b, round(r["elo"], 1)) for b, r in rows.items()
            ]
        elif path in ("/", "/ladders/term/rounds/3", "/ladders/term/rounds/4"):  # Nothing was played after these.
            for bot, words in table_in(answer, "ladders" if path == "/" else "ranks").items():
                assert f"{rows[bot]['elo']:.0f}" in words, address
        elif row := rows.get(path.removeprefix("/bots/")):
            figures = f"{row['elo']:.0f} 95% interval {row['low']:.0f} to {row['high']:.0f} Matches {row['matches']} "
            assert f"Rank {row['rank']} of {len(rows)}" in words_of(answer) and figures in words_of(answer), address
        else:
            continue
        checked.add((path, stage_of(address)))
    assert len(checked) == 2 * len(STAGES) + 3 + sum(map(len, printed.values()))


def test_a_bot_has_its_state_wherever_it_is_named(past, answers, stage_of):
    states = {(1, False): {past.disqualified: "disqualified", past.withdrawn: "withdrawn"}}
    states |= {(1, True): {past.disqualified: "disqualified"}, NEWEST: {past.withdrawn: "withdrawn"}}
    named = r'<a class="bot" href="(/bots/([^?"]*)[^"]*)">.*?</a>(?: <span class="tag \w+">(disqualified|withdrawn))?'
    marked = 0
    for address in filter(stage_of, answers):
        for _, bot, tag in re.findall(named, answers[address].text):
            assert tag == states[stage_of(address)].get(unquote(bot), ""), (address, bot)
            marked += bool(tag)
    assert marked > 50
    printed = past.run("leaderboard", LADDER, *STAGES[1, False]).stdout
    assert f"Disqualified: {past.disqualified}" in printed and f"Withdrawn: {past.withdrawn}" in printed
    assert "(disqualified)" in past.run("history", LADDER, past.disqualified, *STAGES[1, False]).stdout
