"""The house bots of Astro Race."""
