"""The arena as a server: bots on one side, the ladder on the other."""
