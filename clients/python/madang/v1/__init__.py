"""Stubs generated from proto/madang/v1 by proto/generate.py."""
