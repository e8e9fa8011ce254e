"""Astro Race, a bluffing race by DigulDigul for Galgimuri's Asrus cards."""

from pathlib import Path

from madang.errors import UsageError
from madang_games.astro_race.cards import STEPS, USUAL_NUMBERS, USUAL_SPECIALS, all_cards
from madang_games.astro_race.comets import COMETS
from madang_games.astro_race.decks import DEALS, PERSONAL_NUMBERS
from madang_games.astro_race.effects import BLACK_HOLES, CAUGHT_JOKERS, CLOSES, DOUBLES
from madang_games.astro_race.landing import LANDINGS
from madang_games.astro_race.mix import Copies, NumberCopies
from madang_games.astro_race.restore import restore
from madang_games.astro_race.rules import AstroRace
from madang_games.astro_race.scoring import SCORINGS
from madang_games.astro_race.track import EXTRA_CELLS, SUN_TO_MOON
from madang_games.astro_race.words import describe
from madang_games.game import Game
from madang_games.options import Choice, Number, Options

_FOLDER = Path(__file__).parent
_MAX_PERSONAL_DECKS = 4
_MIN_NUMBERS = 7


def _default_pieces(players: int, options: Options) -> int:
    return {2: 10, 3: 7}.get(players, 5) if options["scoring"] == "arrival-order" else 10


def _default_jokers(players: int, options: Options) -> int:
    return 0 if options["deck"] == "personal" else 3


def _check(players: int, options: Options) -> None:
    personal, tails = options["deck"] == "personal", options["comets"] == "tails"
    race, returns = SCORINGS[options["scoring"]].is_race, options["penalty"] == "return"
    numbers = sum(card.mark > 0 for card in all_cards(options))
    needed = PERSONAL_NUMBERS * players if personal else _MIN_NUMBERS
    for refused, why in (
        (
            personal and players > _MAX_PERSONAL_DECKS,
            f"deck=personal has cards for 2 to 4 players, not {players}. Seat fewer, or use deck=shared.",
        ),
        (
            personal and options["jokers"] != "0",
            "deck=personal is dealt without jokers. Use jokers=0, or deck=shared.",
        ),
        (
            numbers < needed,
            f"numbers={options['numbers']} gives {numbers} number cards, and deck={options['deck']} needs at least "
            f"{needed} for {players} players. Give more copies.",
        ),
        (
            returns and not race,
            "With penalty=return every piece arrives in the end, so all would tie. "
            "Add scoring=arrival-order or scoring=first-home, or use penalty=remove.",
        ),
        (
            race and not returns,
            f"scoring={options['scoring']} is a race in which no piece leaves the game. "
            "Add penalty=return, or use scoring=count or scoring=removed-plus-one.",
        ),
        (
            tails and options["landing"] != "share",
            f"A tail lies on several cells, so comets=tails needs landing=share. "
            f"For landing={options['landing']}, use comets=one or comets=stacks.",
        ),
        (
            tails and options["double"] == "twin",
            "double=twin makes stacks, which comets=tails does not allow. "
            "Use double=draw or double=draw-twice, or comets=one or comets=stacks.",
        ),
    ):
        if refused:
            raise UsageError(why)


GAME = Game(
    id="astro-race",
    title="Astro Race",
    summary="Bluff your pieces from the Sun to the Moon. By DigulDigul, for Galgimuri's Asrus cards.",
    players=range(2, 13),
    state=AstroRace,
    options=(
        Number("pieces", 1, 20, _default_pieces, "Pieces each. Under arrival-order: 7 for 3 players, 5 for more."),
        Number("jokers", 0, 8, _default_jokers, "Jokers in the deck. Under deck=personal: none."),
        Number("max_rounds", 1, 1000, 200, "Rounds after which the match ends as it stands."),
        Choice("ending", ("credit", "play-out"), "The last player left in is credited, or plays on alone."),
        Choice("challenge", ("sealed", "join"), "join: after a call, those who passed are asked once more."),
        Choice("step", tuple(STEPS), "How a card's move follows from its mark."),
        Choice("track", tuple(EXTRA_CELLS), "long: one more cell before the Sun, and one after the Moon."),
        Choice("deck", tuple(DEALS), "One deck for all, or one each (2 to 4 players)."),
        Choice("penalty", ("remove", "return"), "A lost piece leaves the game, or goes back to the reserve."),
        Choice("scoring", tuple(SCORINGS), "What an arrival scores. arrival-order and first-home need penalty=return."),
        Choice("landing", tuple(LANDINGS), "What happens when a claimed move ends on another player."),
        Choice("comets", tuple(COMETS), "One group on the track at a time, or several."),
        Choice("close", tuple(CLOSES), "Callers of close move up to the leader, or to just behind."),
        Choice("double", tuple(DOUBLES), "Callers of double advance by a new card, by twice that, or grow a stack."),
        Choice("black_hole", tuple(BLACK_HOLES), "Where the black hole takes pieces from."),
        Choice("caught_joker", tuple(CAUGHT_JOKERS), "Whether those who catch a joker get a piece back."),
        Number("length", 4, 30, SUN_TO_MOON, "Cells from the Sun to the Moon."),
        NumberCopies("numbers", USUAL_NUMBERS["shared"], "Copies of the marks 2 to 8. deck=personal has more."),
        Copies("specials", USUAL_SPECIALS, "Copies of close, black-hole, double, majority and retrograde."),
    ),
    added_options=("length", "numbers", "specials"),
    presets={
        "standard": {},
        "quick": {"pieces": "3"},
        "original": {
            "deck": "personal",
            "step": "mark",
            "double": "draw-twice",
            "black_hole": "reserve",
            "challenge": "join",
            "ending": "play-out",
        },
        "ciao": {"scoring": "arrival-order", "penalty": "return"},
        "yut": {
            "comets": "stacks",
            "landing": "bigger-wins",
            "double": "twin",
            "penalty": "return",
            "scoring": "first-home",
            "pieces": "4",
        },
        "tails": {"comets": "tails"},
        "sprint": {"pieces": "2", "length": "8", "scoring": "first-home", "penalty": "return"},
    },
    check=_check,
    worst_score=0,
    describe=describe,
    restore=restore,
    proto_field="astro_race",
    view_script=_FOLDER / "view.js",
    view_style=_FOLDER / "view.css",
    picture=_FOLDER / "picture.svg",
    rules=(_FOLDER / "rules.md").read_text(encoding="utf-8"),
    story=f"{__name__}.story:AstroRaceStory",
    encoding=f"{__name__}.encoding:AstroRaceEncoding",
)
