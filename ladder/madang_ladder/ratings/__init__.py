"""Ratings, as pure functions of results. This file imports nothing, so that `running` loads without NumPy."""
