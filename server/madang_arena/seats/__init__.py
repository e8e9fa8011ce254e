"""The kinds of seat: the only thing that differs between a local match, a ladder and a worker."""
