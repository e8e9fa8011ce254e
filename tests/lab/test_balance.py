"""`madang balance`, on games whose true figures are known."""

import json
import random
import signal
import subprocess
import sys

import pytest

from madang.errors import UsageError
from madang_arena.lab.balance.figures import Figures
from madang_arena.lab.balance.leads import Leads
from madang_arena.lab.balance.variants import variants_of
from madang_cli.play.balance import _values_by_option
from madang_games import find_game
from madang_games.chance import commitment, seed_from_text
from madang_games.match import Match
from tests.lab import chance_games
from tests.support import kinds
from tests.support.commands import MADANG, is_gone, madang, refusal, wait_for, write
from tests.support.searching import offer

REPEATABLE = ("--seed", "test", "--move-ms", 60_000)


@pytest.fixture(scope="module")
def coins(tmp_path_factory):
    return chance_games.install_in(tmp_path_factory.mktemp("coins"))


def balance(*arguments, **options):
    return json.loads(madang("balance", *arguments, *REPEATABLE, "--json", **options).stdout)


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


def variants(presets=(), say=print, **values):
    return variants_of(find_game("astro-race"), 2, presets, values, say)


def test_variants_are_named_by_what_differs():
    found = variants(["quick", "sprint"], length=["6", "14"], jokers=["1"])
    assert [each.name for each in found] == ["quick length=6", "quick length=14", "sprint length=6", "sprint length=14"]
    assert [(each.options["pieces"], each.options["jokers"]) for each in found] == [("3", "1")] * 2 + [("2", "1")] * 2


def test_refused_and_repeated_variants_are_left_out_with_the_reason():
    said = []
    assert len(variants(say=said.append, penalty=["remove", "return", "REMOVE"])) == 1
    assert "penalty=return: With penalty=return" in said[0] and "same options as penalty=remove" in said[1]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"pieces": ["3", "99"]}, "from 1 to 20"),
        ({"piece": ["3"]}, "Did you mean 'pieces'"),
        ({"pieces": list("123456"), "jokers": list("123456")}, "36 variants, and the limit is 32"),
        ({"penalty": ["return"], "pieces": ["1", "2"]}, "No variant can be played.*all would tie"),
    ],
)
def test_wrong_variants_are_refused(values, words):
    with pytest.raises(UsageError, match=words):
        variants(**values)


def test_values_as_people_type_them():
    typed = ["a=1, 2,", "a=3", r"b=x\,y,go(size=5,komi=1)", "c="]
    assert _values_by_option(typed) == {"a": ["1", "2", "3"], "b": ["x,y", "go(size=5,komi=1)"], "c": [""]}


def test_a_level_table_is_no_change_of_lead_and_has_no_early_leader():
    leads = Leads("score")
    leads.add([(0, None), (1, 0), (4, None), (5, 0), (7, 1), (9, 1)], {0: 0, 1: 1})
    leads.add([(0, None), (1, 0), (2, None), (9, 0)], {0: 1, 1: 0})
    assert (leads.changes.mean, leads.early_wins.count, leads.early_wins.mean) == (0.5, 1, 0)


def random_match(options, seed):
    match, dice = Match(chance_games.COINS, 2, options, seed), random.Random(seed)
    while match.choices:
        match.play([{"seat": seat, "action": dice.choice(actions)} for seat, actions in match.choices.items()])
    seats = [{"score": score, "rank": rank} for score, rank in zip(match.state.scores(), match.ranks(), strict=True)]
    played = {"seed": seed.hex(), "commitment": commitment(seed), "seats": seats, "decisions": match.decisions}
    return {"game": "coins", "rules_version": 1, "options": options, **played}


@pytest.mark.long
def test_the_figures_of_played_matches_hold_the_truth_at_their_stated_rate():
    # Of the 16 ways that four coins fall, 6 tie and 1 changes the lead. A right first call is worth 11/16.
    truths, runs, held = (1 / 2, 5 / 16, 6 / 16, 1 / 16, 11 / 16), 300, []
    with offer(chance_games.COINS) as game:
        [variant] = variants_of(game, 2, [], {}, print)
        for run in range(runs):
            figures = Figures(variant, can_sample=True)
            for number in range(100):
                figures.add(random_match(variant.options, seed_from_text(str(run), number)))
            first, leads = (figures.shares[0], figures.wins[0], figures.ties), figures.leads
            found = (*(tally.as_share() for tally in first), leads.changes.as_mean(), leads.early_wins.as_share())
            held.append([interval.holds(truth) for interval, truth in zip(found, truths, strict=True)])
    rates = [sum(column) / runs for column in zip(*held, strict=True)]
    assert all(0.91 <= rate <= 0.985 for rate in rates), rates


@pytest.mark.long
def test_the_first_seat_has_an_edge_in_tic_tac_toe():
    pytest.importorskip("pyspiel")
    flags = ("--players", 2, "--bot", "house:random", "-n", 2000, "--skill-matches", 40, "--seconds", 600)
    [found] = balance("openspiel:tic_tac_toe", *flags, timeout=200)
    first = found["seats"][0]
    assert holds(first["wins"], 0.585) and holds(found["ties"], 0.127) and holds(first, 0.585 + 0.127 / 2)
    assert first["low"] > 0.6 and found["seats_differ"] and found["skill"]["low"] > 0
    assert found["lead_by"] == "chances" and found["early_leader_wins"]["low"] > 0.5


@pytest.mark.long
def test_skill_counts_only_when_the_coin_is_bent(coins, tmp_path):
    flags = ("--players", 2, "-o", "bias=1,9", "-n", 400, "--playouts", 4, "--skill-matches", 150)
    fair, bent = balance("coins", *flags, "--html", tmp_path / "report.html", env=coins)
    assert (fair["options"]["bias"], bent["options"]["bias"]) == ("1", "9")
    assert holds(fair["skill"], 0) and fair["skill"]["high"] < 50 < bent["skill"]["gain"] and bent["skill"]["low"] > 0
    assert not fair["seats_differ"] and all(holds(seat, 0.5) for seat in fair["seats"])
    assert (fair["length"]["mean"], fair["choices"]["mean"], fair["lead_by"]) == (4, 2, "score")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<figure") == 8 and "bias=9" in page and f"{100 * fair['ties']['low']:.1f} to" in page


@pytest.mark.long
def test_teams_have_one_row_and_a_cooperative_game_goes_by_score(coins, tmp_path):
    flags = ("-n", 200, "--playouts", 4, "--jobs", 1, "--html", tmp_path / "report.html")
    table = madang(
        "balance", "pairs", "--players", 4, "-o", "rounds=1,2", "--skill-matches", 2, *flags, env=coins
    ).stdout
    assert table.splitlines()[2].split() == ["rounds=1", "rounds=2"]
    assert "Seats 0+2, share" in table and "Elo for each doubling" in table
    [found] = balance("fewest", "--players", 2, "-o", "bias=99", "--skill-matches", 20, *flags, env=coins)
    assert holds(found["score"], 1) and found["lead_changes"] is None
    assert found["skill"]["unit"] == "score" and found["skill"]["low"] > 0


@pytest.mark.long
def test_a_game_without_redeal_says_what_is_not_known(tmp_path):
    bot = write(tmp_path / "bot.py", "import madang\nmadang.run(lambda turn: 'Hello')")
    flags = ("--players", 2, "--bot", bot, "-n", 20, "--jobs", 1, "--html", tmp_path / "report.html")
    done = madang("balance", "say", *flags, env=kinds.install_in(tmp_path))
    assert "Ties for first" in done.stdout and "Choices" not in done.stdout and "Elo" not in done.stdout
    assert all(words in done.stderr for words in ("Skill is not known", "lead is not known", "went the same way"))


@pytest.mark.long
def test_a_failing_bot_stops_it_and_shows_its_log(tmp_path):
    bot = write(tmp_path / "bot.py", "import madang\nmadang.run(lambda turn: print('line\\n' * 50) or 1 / 0)")
    done = madang("balance", "no-thanks", "--bot", bot, "--jobs", 1, "--json", status=1)
    assert done.stdout == "" and "ZeroDivisionError" in done.stderr and "raised an error" in done.stderr
    assert "more lines" in done.stderr and "--logs" not in done.stderr
    assert "4, 8, 16" in refusal("balance", "no-thanks", "--playouts", 100)
    assert "is a folder" in refusal("balance", "no-thanks", "--html", tmp_path)


@pytest.mark.long
def test_a_game_that_fails_in_a_play_out_is_named_without_a_traceback(coins):
    done = madang("balance", "broken", "--players", 2, "-n", 2, "--playouts", 0, "--jobs", 1, env=coins, status=1)
    assert "The game failed in chance_games.py" in done.stderr and "in redeal: KeyError" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.long
def test_it_keeps_to_its_time():
    [found] = balance("astro-race", "--seconds", 1, "--playouts", 4, "--preset", "sprint", "--jobs", 1)
    assert 0 < found["matches"] < 4000 and 0 < found["skill"]["matches"] < 200


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_ctrl_c_gives_the_figures_so_far(tmp_path):
    source = f"""
        import os, madang

        def play(turn):
            if turn.turn_id == 400:  # By then it has played more matches than the workers can be ahead.
                open(os.path.join({str(tmp_path)!r}, f"{{os.getpid()}}.busy"), "w")
            return "take"

        madang.run(play)
    """
    flags = ["--bot", write(tmp_path / "bot.py", source), "-o", "rounds=1", "-n", "1000000", "--jobs", "2", "--json"]
    command = [*MADANG, "balance", "no-thanks", *flags, "--html", tmp_path / "report.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            busy = wait_for(lambda: list(tmp_path.glob("*.busy")))
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    [found] = json.loads(output)
    assert (process.returncode, found["interrupted"], found["skill"]) == (0, True, None)
    assert found["matches"] > 0 and "Traceback" not in errors
    assert "You stopped it" in (tmp_path / "report.html").read_text(encoding="utf-8")
    wait_for(lambda: is_gone(int(busy[0].stem)))


@pytest.mark.long
def test_match_reads_copies_of_one_bot_as_noise():
    flags = ("-n", 60, "-o", "rounds=1", *REPEATABLE)
    table = madang("match", "no-thanks", *["house:basic"] * 3, *flags).stdout
    assert "95% interval" in table and "may be only chance" in table
    found = json.loads(
        madang("match", "no-thanks", "house:random", "house:basic", *flags, "--json", "--summary").stdout
    )
    weak, strong = found["bots"]
    assert (found["matches"], found["wins_differ"], weak["bot"]) == (60, True, "house/random")
    assert weak["wins"]["high"] < 0.5 < strong["wins"]["low"] and strong["score"]["high"] < weak["score"]["low"]
