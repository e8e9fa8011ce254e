"""The arena turns the spec of a match into its record. It has no database and knows no game by name."""
