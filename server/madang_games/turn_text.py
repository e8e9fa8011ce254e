"""A seat's turns as plain text, for a language model or a person."""

import json
from collections.abc import Mapping
from typing import Any

from madang.plain import plain
from madang_games.actions import in_brief
from madang_games.messages import StartMessage, TurnMessage, read_start, read_turn

MAX_EVENTS = 60
"""A turn's text tells this many of the latest events, unless more are new."""
MAX_ACTIONS = 1000


class TurnText:
    """One seat's match. It is made only from that seat's messages, so it holds nothing that is hidden from the seat."""

    def __init__(self, match: StartMessage) -> None:
        self._game, players, options, seat = read_start(match)
        self._names = [f"Seat {number}" for number in range(players)]
        self._events: list[str] = []
        start, game = match if isinstance(match, Mapping) else plain(match), self._game
        seats = [f"You are Seat {seat}. The seats are numbered from 0 to {players - 1}."]
        if teams := start.get("teams"):
            partners = [name for name, team in zip(self._names, teams, strict=True) if team == teams[seat]]
            seats.append(f"Your team: {', '.join(partners)}.")
        seats += [
            f"{name} has the role {role}." for name, role in zip(self._names, start.get("roles", ()), strict=False)
        ]
        options = game.with_defaults(players, options)
        self.rules = _sections(
            {
                game.title: [game.summary],
                "Rules": [game.rules.strip()],
                "Options": [f"- {option.name}={options[option.name]}: {option.help}" for option in game.options],
                "Seats": seats,
            }
        )
        """The game, its options and the seats. This stays the same for the whole match."""

    def of(self, turn: TurnMessage) -> str:
        """What happened, the table and the actions. Call it once for each turn, in order."""
        events, table = read_turn(self._game, turn)
        # A bot's talk may have several lines. None of them must pass for an event or a heading.
        self._events += ["- " + " ".join(self._game.describe(event, self._names).split()) for event in events]
        shown = self._events[-max(MAX_EVENTS, len(events)) :]
        if left_out := len(self._events) - len(shown):
            shown.insert(0, f"({left_out:,} earlier events are left out.)")
        return _sections(
            {
                "What happened": shown,
                "The table, as you see it": [_entry(name, value) for name, value in table.items()],
                "Your actions": _actions(turn if isinstance(turn, Mapping) else plain(turn)),
            }
        )


def _sections(lines_by_title: Mapping[str, list[str]]) -> str:
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in lines_by_title.items() if any(lines))


def _entry(name: str, value: object) -> str:
    """Text with several lines, such as a board, keeps its shape."""
    if isinstance(value, str) and "\n" in value:
        return "\n    ".join([f"- {name}:", *value.splitlines()])
    return f"- {name}: {json.dumps(value, ensure_ascii=False)}"


def _actions(turn: Mapping[str, Any]) -> list[str]:
    legal = turn["legal_actions"]
    if hint := turn.get("action_hint"):
        return [hint, f"For example: {in_brief(legal)}"]
    more = [f"(and {len(legal) - MAX_ACTIONS:,} more)"] * (len(legal) > MAX_ACTIONS)
    return [f"- {action}" for action in legal[:MAX_ACTIONS]] + more
