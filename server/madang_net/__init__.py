"""What the arena and the ladder both need in order to be servers. Bots never import it."""
