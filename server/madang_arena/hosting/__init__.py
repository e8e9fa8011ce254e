"""Uploaded bots in the arena: their builds, their checks and their seats."""

from madang_arena.hosting.service import Hosting
from madang_arena.hosting.settings import HostingSettings

__all__ = ["Hosting", "HostingSettings"]
