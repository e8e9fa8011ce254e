"""Runs code that nobody has vouched for. docs/sandbox.md lists the promises, and what they leave out."""

from madang_arena.sandbox.box import Box
from madang_arena.sandbox.bubblewrap import Bubblewrap
from madang_arena.sandbox.launcher import Launcher, SandboxError, Trusting
from madang_arena.sandbox.limits import Limits

__all__ = ["Box", "Bubblewrap", "Launcher", "Limits", "SandboxError", "Trusting"]
