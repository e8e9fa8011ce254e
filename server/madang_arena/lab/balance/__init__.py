"""Measures a game and its variants: fairness, length, choices, the lead, and how much skill counts."""
