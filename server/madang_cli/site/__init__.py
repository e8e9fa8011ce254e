"""Runs a site: the arena in this process, and the ladder in a child, so that neither slows the other."""
