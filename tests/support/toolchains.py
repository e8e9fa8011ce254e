"""Tests that need a language's toolchain."""

import os
import shutil

import pytest

TOOLS = {
    "python": (),
    "go": ("go",),
    "rust": ("cargo", "rustc"),
    "java": ("javac", "java"),
    "javascript": ("node",),
    "cpp": ("g++",),
    "c": ("gcc",),
    "script": ("bash",),
}


def require(*needs):
    """Takes languages or programs. Skips the test where one is missing, except in CI, which must have them all."""
    for tool in (tool for need in needs for tool in TOOLS.get(need, (need,))):
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{tool} is not installed")
