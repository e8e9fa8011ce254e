"""The fork server: a program that runs inside bubblewrap, loads libraries once, and forks a new sandbox for each seat.

It imports nothing else of Madang's, since the sandbox does not have the server's code. `sandbox/fork_server.py` is the
other side. It also does without `pathlib` and the like, since a small process forks faster.
"""
