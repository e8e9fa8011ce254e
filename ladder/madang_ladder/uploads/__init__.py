"""Uploaded bots: taking them in, having them checked, and what their owners do with them. All of it blocks."""
