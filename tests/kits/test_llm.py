"""The starter that asks a language model, against a mock of an OpenAI-compatible service."""

import json
import re
import runpy
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from madang import Turn, archive
from madang.errors import UsageError
from madang_arena import programs
from madang_games import find_game
from madang_kits.folders import write_folder
from madang_kits.starters import llm_starter
from tests.support.commands import json_lines, madang

KEY = "sk-secret-0123456789"
SHORT = ("-o", "rounds=1", "-o", "removed=27")


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    write_folder(llm_starter(find_game("no-thanks")), folder := tmp_path_factory.mktemp("llm"))
    return folder


@contextmanager
def service(answer):
    """`answer(messages)` gives the model's text, a status, bytes for the whole body, or None to hang."""
    requests, closing = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            requests.append({"path": self.path, "key": self.headers["authorization"], **body})
            reply, status = answer(body["messages"]), 200
            if reply is None:
                closing.wait()
                return
            if isinstance(reply, int):
                reply, status = f"Wrong key: {KEY}".encode(), reply
            elif isinstance(reply, str):
                reply = json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1/", "OPENAI_API_KEY": KEY}, requests
        closing.set()
        server.shutdown()


def logs(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def play(bot, answer, folder, *flags, game="no-thanks"):
    """The bot's decisions, the requests, and all that the match printed or wrote."""
    folder.mkdir(exist_ok=True)
    with service(answer) as (env, requests):
        out = folder / "matches.jsonl"
        done = madang(
            "match", game, bot, "house:random", "--out", out, "--logs", folder, "--seed", "1", *flags, env=env
        )
    [record] = json_lines(out.read_text())
    written = done.stdout + done.stderr + logs(folder)
    assert record["seats"][0]["strikes"] == 0
    assert KEY not in written
    return [decision["action"] for decision in record["decisions"] if decision["seat"] == 0], requests, written


@pytest.mark.long
def test_the_model_is_asked_once_more_after_an_illegal_answer_and_its_reasoning_is_the_note(tmp_path):
    def answer(messages):
        return "ACTION: fold" if len(messages) == 2 else f"Chips are worth it, says {KEY}.\n**Action:** `Take`."

    bot = tmp_path / "bot"
    assert "--move-ms" in madang("new", bot, "--language", "LLM").stdout
    actions, requests, written = play(f"{bot}@model=tiny", answer, tmp_path / "out", *SHORT, "--move-ms", "30000")
    assert set(actions) == {"take"} and len(requests) == 2 * len(actions)
    assert {(each["path"], each["key"], each["model"]) for each in requests} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "tiny")
    }
    assert "ACTION: take\nACTION: pass" in requests[1]["messages"][-1]["content"]
    assert "Chips are worth it, says [key]." in written
    assert "A random action" not in written


@pytest.mark.long
def test_the_model_plays_astro_race_from_the_text_alone(bot, tmp_path):
    def answer(messages):
        return "ACTION: " + re.findall("^- (.*)", messages[1]["content"], re.MULTILINE)[-1]

    actions, _, written = play(bot, answer, tmp_path, "--preset", "quick", "--move-ms", "30000", game="astro-race")
    assert actions and "A random action" not in written


@pytest.mark.long
@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("I would rather not.", "twice gave no legal action"),
        (401, "status 401. Check OPENAI_API_KEY"),
        (b"<html>", "not a chat completion"),
        (None, "Give it more time with --move-ms"),
    ],
)
def test_a_legal_action_is_played_in_time_whatever_the_service_does(bot, tmp_path, reply, why):
    clock = ("--move-ms", "3000", "--bank-ms", "0", "--startup-ms", "5000")
    actions, _, _ = play(bot, lambda _: reply, tmp_path, *SHORT, "-o", "chips=1", *clock)
    assert len(re.findall(rf"decision \d+\] A random action.*{why}", logs(tmp_path))) == len(actions) > 0


@pytest.mark.parametrize(
    ("answer", "hint", "action"),
    [
        ("I could pass.\nACTION: take", "", "take"),
        ("action: pass\nOn second thought:\n**ACTION:** Move  3.", "", "move 3"),
        ("ACTION:\n- pass", "", "pass"),
        ('"Take"', "", "take"),
        ("ACTION: -1", "", "-1"),
        ("Do not take", "", ""),
        ("", "", ""),
        ("ACTION: Offer 3 Hats.", "Say anything.", "Offer 3 Hats."),
        ("Let me think.", "Say anything.", ""),
    ],
)
def test_an_answer_counts_only_if_it_names_an_action(bot, answer, hint, action):
    turn = Turn(legal_actions=["take", "pass", "move 3", "-1", "1"], action_hint=hint)
    assert runpy.run_path(str(bot / "bot.py"))["action_in"](answer, turn) == action


def test_it_is_not_packed_for_a_server(bot, tmp_path):
    with pytest.raises(UsageError, match=r"needs a network.*long clock: madang match, or madang connect"):
        programs.pack(bot, tmp_path / "bot.zip", programs.Target.this_machine({}), archive.DEFAULT_LIMITS, print)
    assert not (tmp_path / "bot.zip").exists()
