"""A gRPC client that a test drives by hand."""

import queue
import threading
from collections import deque

import grpc

from madang.endpoint import Endpoint
from madang.v1.arena_pb2 import PlayRequest
from madang.v1.arena_pb2_grpc import ArenaServiceStub


class RawBot:
    def __init__(self, site, token, ladder, name="raw", slots=1, hello=True):
        endpoint = Endpoint(site.address, token)
        self._channel = endpoint.channel()
        self._frames = queue.SimpleQueue()
        self._call = ArenaServiceStub(self._channel).Play(
            iter(self._frames.get, None), metadata=endpoint.metadata, timeout=100
        )
        self._inbox = deque()
        self.heard, self.frame_sizes = [], []
        if hello:
            self.send(hello={"bot": name, "ladders": [ladder], "max_concurrent_matches": slots})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()

    def drop(self):
        self._call.cancel()
        self._frames.put(None)
        self._channel.close()

    def send(self, **frame):
        self._frames.put(PlayRequest(**frame))

    def move(self, turn, action=None):
        self.send(moves=[{"turn_id": turn.turn_id, "action": action or turn.legal_actions[0]}])

    def next(self):
        while not self._inbox:
            messages = next(self._call).messages
            self.frame_sizes.append(len(messages))
            self._inbox.extend(messages)
        message = self._inbox.popleft()
        kind = message.WhichOneof("kind")
        self.heard.append((kind, getattr(message, kind)))
        return self.heard[-1]

    def expect(self, wanted):
        kind, body = self.next()
        assert kind == wanted, body
        return body

    def play_until(self, wanted="match_end"):
        while (message := self.next())[0] != wanted:
            if message[0] == "turn":
                self.move(message[1])
        return message[1]

    def play_in_background(self):
        thread = threading.Thread(target=self.ending, daemon=True)
        thread.start()
        return thread

    def ending(self):
        """Plays until the stream ends, and gives its status and details."""
        try:
            self.play_until(None)
        except (grpc.RpcError, StopIteration):
            return self._call.code(), self._call.details()

    def all(self, wanted):
        return [body for kind, body in list(self.heard) if kind == wanted]
