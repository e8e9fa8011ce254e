import java.util.List;
import java.util.stream.Stream;

final class Bot {
    /** The method to edit. Whatever you print goes to the bot's log. */
    Move play(Turn turn) {
        if (turn.noThanks() != null) {
            return noThanks(turn, turn.noThanks());
        }
        AstroRace race = turn.astroRace();
        if (race != null) {
            return race.phase().equals("claim") ? claim(turn, race) : call(race);
        }
        return new Move(turn.legalActions().get(0));
    }

    /** Takes a card that is cheap, and is less choosy as the chips run out. */
    private Move noThanks(Turn turn, NoThanks table) {
        List<Integer> mine = table.players().get(turn.seat()).cards();
        int cost = -table.chipsOnCard();
        if (!mine.contains(table.card() - 1)) { // A run counts as its lowest card.
            cost += table.card();
        }
        if (mine.contains(table.card() + 1)) {
            cost -= table.card() + 1;
        }
        return new Move(cost <= 16 - table.myChips() / 2 ? "take" : "pass", "costs " + cost);
    }

    /** Tells the truth about a number card. Any other card forces a lie, and is used if nobody calls. */
    private Move claim(Turn turn, AstroRace race) {
        boolean honest = race.card().kind().equals("number");
        int move = honest ? race.card().move() : 2 + race.cardsLeft() % 3;
        String reveal = honest ? "" : " reveal";
        // With several pieces on the track, a claim also names the group that moves.
        return new Move(Stream.of("", " from " + race.players().get(turn.seat()).position())
                .map(group -> "move " + move + group + reveal)
                .filter(turn.legalActions()::contains)
                .findFirst()
                .orElse(turn.legalActions().get(0)));
    }

    /** Doubts a claim that would score, or one whose cards have mostly been seen. */
    private Move call(AstroRace race) {
        long seen = race.shown().stream()
                .filter(card -> card.kind().equals("number") && card.move() == race.claim())
                .count();
        return new Move(race.claimFrom() + race.claim() >= race.finish() || seen >= 3 ? "bang" : "pass");
    }
}
