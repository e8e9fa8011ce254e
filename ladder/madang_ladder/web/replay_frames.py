"""Turns a match into the frames that the viewer shows. The viewer holds no rules: all it knows comes from here.

A frame is one step of the state, forced moves too: its events, and how the scene of the table changed.
"""

import logging
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from madang_games import Game, Options, View
from madang_games.chance import SEED_BYTES
from madang_games.game import forced_action
from madang_games.kind import Kind, game_kind
from madang_games.layout.building import LayoutError, all_open, lay_out
from madang_games.match import Match
from madang_games.record import Decision, Record
from madang_games.replay import replay
from madang_games.story import story_of
from madang_games.verdict import goal, ranking, verdict
from madang_ladder.web.assets import markdown_html

log = logging.getLogger(__name__)

OPEN: Final = "open"

Audience: TypeAlias = int | Literal["open"] | None
"""A seat, None for a spectator, or OPEN for a finished match, whose frames hold every view at once."""

Frame: TypeAlias = dict[str, Any]


class ReplayFrames:
    """Follows a match from its seed and decisions.

    Unless the audience is OPEN, frames are built from that audience's observations and events and nothing else:
    not even from the decisions, whose words and times may give a card away.
    """

    def __init__(self, game: Game, players: int, options: Options, seed: bytes, audience: Audience) -> None:
        self._game = game
        self._story = story_of(game)
        self._state = game.start(players, options, seed)
        self._open = audience == OPEN
        self._seat = audience if isinstance(audience, int) else None
        self._names = _name_places(players)
        self._scene: View = {}
        self._told = 0
        self._layout_failed = False
        self._waiting: list[Decision] = []
        self._played = 0
        self.frames: list[Frame] = []
        self._add_step([])
        self.play([])

    def play(self, decisions: Sequence[Decision]) -> None:
        """Takes the next decisions, any number of them, and adds a frame for each step that they complete."""
        state = self._state
        self._waiting += decisions
        while seats := state.to_act():
            forced = {seat: action for seat in seats if (action := forced_action(state, seat))}
            needed = len(seats) - len(forced)
            if len(self._waiting) < needed:
                return
            step = self._waiting[:needed]
            del self._waiting[:needed]
            state.apply(forced | {decision["seat"]: decision["action"] for decision in step})
            self._add_step([{**decision, "index": index} for index, decision in enumerate(step, self._played)])
            self._played += needed

    def _add_step(self, moves: list[View]) -> None:
        history = self._state.history
        told = [(event, only) for event, only in history[self._told :] if self._open or only in (None, self._seat)]
        self._told = len(history)
        scene = self._describe_scene()
        if self._scene and (interlude := self._story.interlude(self._scene, scene, [e for e, _ in told])):
            count, between = interlude
            self._add(between, told[:count], moves)
            told, moves = told[count:], []
        # An empty frame would tell its audience that someone had acted in secret.
        if self._open or told or scene != self._scene:
            self._add(scene, told, moves)

    def _describe_scene(self) -> View:
        state, story = self._state, self._story
        table = state.observe(self._seat)
        scene: View = {
            "seat": self._seat,
            "table": table,
            "scores": story.scores(table),
            "to_act": list(state.to_act()) if self._open or story.public_turns else [],
        }
        if self._open:
            scene["secrets"] = secrets = story.secrets(state)
            scene["open_scores"] = story.open_scores(state, table, secrets)
            scene["seats"] = story.own_views(state, table, secrets)
        if self._game.layout and not self._game.view_script:
            scene |= self._describe_layouts(table)
        return scene

    def _describe_layouts(self, table: View) -> View:
        """The audience's layout. With all cards open, also what turns that into the layout of each other view."""
        layout = self._lay_out(table, self._seat)
        if not self._open:
            return {"layout": layout}
        own = {seat: self._lay_out(self._state.observe(seat), seat) for seat in range(len(self._names))}
        faults = [view for view in (layout, *own.values()) if "fault" in view]
        views = {OPEN: faults[0] if faults else all_open(layout, own)} | {str(seat): own[seat] for seat in own}
        return {"layout": layout, "layout_patches": {name: patch(layout, view) for name, view in views.items()}}

    def _lay_out(self, observation: View, seat: int | None) -> View:
        assert self._game.layout
        try:
            return lay_out(self._game.layout, observation, seat, self._names)
        except LayoutError as error:
            if not self._layout_failed:
                log.warning("%s: %s", self._game.id, error)
            self._layout_failed = True
            return {"fault": str(error)}

    def _add(self, scene: View, told: Sequence[tuple[View, int | None]], moves: list[View]) -> None:
        events = [
            {
                "event": event,
                "only": only,
                "text": self._game.describe(event, self._names),
                "marks": self._story.marks(event),
                **({"rule": rule} if (rule := self._story.explain(event, self._state.options)) else {}),
            }
            for event, only in told
        ]
        self.frames.append({"patch": patch(self._scene, scene), "events": events, "moves": moves if self._open else []})
        self._scene = scene


def _name_places(players: int) -> list[str]:
    """The viewer puts each seat's shape and name where it finds these."""
    return [f"\ue000{seat}\ue001" for seat in range(players)]


def patch(old: Any, new: Any) -> Any:
    """What turns `old` into `new`: `[new]`, or patches by key or index, where None removes. See frames.js."""
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {key: patch(old.get(key), value) for key, value in new.items() if key not in old or old[key] != value}
        return changed | {key: None for key in old if key not in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return {str(at): patch(was, now) for at, (was, now) in enumerate(zip(old, new, strict=True)) if was != now}
    return [new]


def heading(game: Game, options: Mapping[str, str], bots: Sequence[str]) -> View:
    """What the viewer needs besides frames. All of it is public from the start."""
    kind = game_kind(game, len(bots), options)
    return {
        "game": game.id,
        "title": game.title,
        "options": dict(options),
        "bots": list(bots),
        "score_title": story_of(game).score_title,
        "lowest_wins": game.good_score == "low" if game.good_score else _ranks_low_first(game, options, len(bots)),
        "ranking": ranking(game, kind, options),
        "guide": _guide(game, kind, options),
        "teams": list(kind.teams),
        "roles": list(kind.roles),
    }


def _guide(game: Game, kind: Kind, options: Options) -> View:
    defaults = game.with_defaults(len(kind.teams), {})
    return {
        "goal": goal(game, kind, options),
        "summary": game.summary,
        "rules_html": str(markdown_html(story_of(game).rules(options) or game.rules)),
        "options": [
            {"name": one.name, "value": options[one.name], "help": one.help, "usual": defaults[one.name]}
            for one in game.options
            if one.name in options
        ],
    }


def _ranks_low_first(game: Game, options: Mapping[str, str], players: int) -> bool:
    """For a game with no `good_score`, whose ranks may follow its scores only in part, as when the highest loses."""
    try:
        first, second = game.start(players, options, bytes(SEED_BYTES)).rank([0, 1])
    except Exception:  # Its `rank` needs a finished match.
        return False
    return first < second


class Followed(NamedTuple):
    match: Match
    frames: list[Frame]
    steps: dict[int, int]
    """By the number of decisions played, the frame that shows the table after them."""


def follow(record: Record, seat: int | None = None) -> Followed:
    """The frames of a finished match in every view, or with a seat in that seat's alone, with strikes and forfeits."""
    replay_frames, steps, own_moves = None, {}, count()
    for match, step in replay(record):
        state, played = match.state, len(match.decisions)
        replay_frames = replay_frames or ReplayFrames(
            match.game, state.players, state.options, bytes.fromhex(record["seed"]), OPEN if seat is None else seat
        )
        frames = replay_frames.frames
        steps[played] = len(frames) - 1
        replay_frames.play(step)
        frame = frames[min(steps[played] + 1, len(frames) - 1)]
        # A seat's moves are numbered among its own: an index in the record would count the others' secret moves.
        frame["moves"] += [{**decision, "index": next(own_moves)} for decision in step if decision["seat"] == seat]
        for number, entry in enumerate(record["seats"]):
            at = len(record["decisions"]) if entry["forfeited_at"] is None else entry["forfeited_at"]
            if entry["forfeited"] and at == played and seat in (None, number):
                frame.setdefault("forfeits", []).append(number)
    return Followed(match, frames, steps)


def whole_replay(record: Record, seat: int | None = None) -> View:
    """A finished match in every view, or only what one seat saw. Raises `MadangError` if the record does not play."""
    match, frames, _ = follow(record, seat)
    state, seats = match.state, record["seats"]
    forfeited = [number for number, entry in enumerate(seats) if entry["forfeited"]]
    return {
        **heading(match.game, state.options, [entry["bot"] for entry in seats]),
        "only_seat": seat,
        "frames": frames,
        "result": [
            {"score": round(score, 3), "rank": rank, "strikes": entry["strikes"], "forfeited": entry["forfeited"]}
            for entry, score, rank in zip(seats, state.scores(), match.ranks(forfeited), strict=True)
        ],
        "verdict": verdict(match.game, state, forfeited, _name_places(state.players)),
    }


def changed_options(game: Game, players: int, options: Mapping[str, str]) -> list[str]:
    """The options in few words: a preset's name if they are one, else those that are not the defaults."""
    defaults = game.with_defaults(players, {})
    changed = {name: value for name, value in options.items() if defaults.get(name) != value}
    for name, preset in game.presets.items():
        if changed and changed == {key: value for key, value in preset.items() if defaults.get(key) != value}:
            return [name]
    return [f"{name}={value}" for name, value in changed.items()]
