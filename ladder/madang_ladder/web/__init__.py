"""The web site and the replay viewer. This file imports nothing, so that `offline` stays quick to load."""
