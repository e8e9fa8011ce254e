"""Commands that play on this machine."""

HEADING = "Play on this machine"
COMMAND_MODULES = ("balance", "compare", "demo", "games", "match", "new_game", "rerun", "tournament", "tune")
