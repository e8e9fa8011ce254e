"""Wording that the games, the commands and the pages share."""

from collections.abc import Sequence


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('ch') else 's'}"


def listed(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def first_few(names: Sequence[str], at_most: int = 20) -> str:
    """Such as "a, b and 7 more"."""
    return ", ".join(names[:at_most]) + (f" and {len(names) - at_most} more" if len(names) > at_most else "")
