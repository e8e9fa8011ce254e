"""Rated decisions a second of comprl (github.com/martius-lab/comprl), at a game that does nothing.

    PEER/bin/python tests/bench/comprl_peer.py STEPS MATCHES_AT_ONCE MATCHES

It runs in an environment that has comprl, and imports nothing of Madang. The shape is that of `throughput.py`: a server
that stores and rates in SQLite, and a process for each of four users. A comprl connection carries one match at a time,
so each process opens many. The matchmaker runs every 50 ms in place of every second, and nothing is logged.
"""

import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

USERS = 4
HOST = "127.0.0.1"
MAX_SECONDS = 180
GAME = """
from comprl.server.interfaces import IGame

class Nothing(IGame):
    def __init__(self, players):
        super().__init__(players)
        self.step = 0

    def _update(self, actions):
        self.step += 1
        return self.step == {steps}

    def _get_observation(self, id):
        return [float(self.step)]

    def _validate_action(self, action):
        return True

    def _player_won(self, id):
        return False

    def _player_stats(self, id):
        return []
"""
CONFIG = """
[comprl]
port = {port}
timeout = 60
log_level = "ERROR"
server_update_interval = 0.05
game_path = "nothing.py"
game_class = "Nothing"
database_path = "comprl.db"
data_dir = "."
[comprl.matchmaking]
match_quality_threshold = 0.0
percentage_min_players_waiting = 0.0
max_parallel_games = {at_once}
"""


def serve():
    from comprl.server.__main__ import main
    from twisted.internet import reactor

    reactor.listenTCP = partial(reactor.listenTCP, interface=HOST)  # comprl has no setting for its address.
    sys.argv[1:] = ["--config", "config.toml"]
    main()


def play(port, token, connections):
    from comprl.client.interfaces import IAgent
    from comprl.client.networking import ClientProtocol
    from twisted.internet import reactor
    from twisted.internet.endpoints import TCP4ClientEndpoint, connectProtocol

    class Constant(IAgent):
        def get_step(self, obv):
            return [0.0]

    for _ in range(int(connections)):
        (agent := Constant()).run(token)
        connectProtocol(TCP4ClientEndpoint(reactor, HOST, int(port)), ClientProtocol(agent))
    reactor.run()


def prepare(folder, steps, at_once):
    """Returns the server's port."""
    from comprl.server.data import UserData, init_engine
    from comprl.server.data.models import create_database_tables

    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    (folder / "nothing.py").write_text(GAME.format(steps=steps))
    (folder / "config.toml").write_text(CONFIG.format(port=port, at_once=at_once))
    create_database_tables(folder / "comprl.db")
    init_engine(folder / "comprl.db")
    for number in range(USERS):
        UserData.add(f"user{number}", "unused", f"token{number}")
    return port


def wait_for(condition):
    end = time.monotonic() + MAX_SECONDS
    while not (found := condition()):
        assert time.monotonic() < end, "comprl has stopped playing"
        time.sleep(0.05)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def rate(steps, at_once, matches):
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        port = prepare(folder := Path(name), steps, at_once)
        db = stack.enter_context(closing(sqlite3.connect(folder / "comprl.db", timeout=60)))

        def start(*arguments):
            command = [sys.executable, Path(__file__).resolve(), *map(str, arguments)]
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=sys.stderr)).kill)

        def time_of(stored):
            wait_for(lambda: db.execute("SELECT count(*) FROM games").fetchall()[0][0] >= stored)
            return time.perf_counter()

        start("serve")
        wait_for(lambda: is_listening(port))
        for number in range(USERS):
            start("play", port, f"token{number}", 2 * at_once // USERS)
        began = time_of(at_once)
        seconds = time_of(at_once + matches) - began
        [(endings,)] = db.execute("SELECT count(DISTINCT end_state) FROM games").fetchall()
        assert endings == 1, "Some matches were cut short"
        return 2 * steps * matches / seconds


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            serve()
        case ["play", *arguments]:
            play(*arguments)
        case numbers:
            print(rate(*map(int, numbers)))
