"""The `madang` command: the only code that sees both the arena and the ladder."""
