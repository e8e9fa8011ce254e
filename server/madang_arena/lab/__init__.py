"""The tools of an author: comparing two bots, running a match past a bot again, and data for training."""
