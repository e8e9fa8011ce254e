"""A bot made from the .proto files alone. Its test generates the stubs, and keeps the SDK out of its reach."""

import queue
import sys

import grpc

import madang
from madang.v1 import arena_pb2, arena_pb2_grpc

assert not hasattr(madang, "run"), "this is the SDK"
server, token, ladder = sys.argv[1:]
frames = queue.SimpleQueue()
frames.put(arena_pb2.PlayRequest(hello=arena_pb2.Hello(bot="plain", ladders=[ladder])))
arena = arena_pb2_grpc.ArenaServiceStub(grpc.insecure_channel(server))
for frame in arena.Play(iter(frames.get, None), metadata=[("authorization", f"Bearer {token}")]):
    for message in frame.messages:
        if message.HasField("welcome"):
            print("Connected as", message.welcome.bot, flush=True)
        if message.HasField("turn"):
            table = message.turn.no_thanks
            action = "take" if table.card - table.chips_on_card <= 10 else "pass"
            frames.put(arena_pb2.PlayRequest(moves=[arena_pb2.Move(turn_id=message.turn.turn_id, action=action)]))
