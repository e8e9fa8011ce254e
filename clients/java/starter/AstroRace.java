import java.util.List;

/**
 * The table of Astro Race as this seat sees it.
 *
 * @param phase claim, call or join
 * @param claim in call and join, like claimFrom
 * @param callers in join
 * @param shown since the last shuffle
 * @param card null but for the mover
 * @param decksLeft only with deck=personal
 */
record AstroRace(
        int round,
        String phase,
        int mover,
        int claim,
        int claimFrom,
        List<Integer> callers,
        List<Card> shown,
        Card card,
        int cardsLeft,
        List<Player> players,
        int finish,
        List<Integer> decksLeft) {

    /** Only the kind "number" has a mark and a move. */
    record Card(String kind, int mark, int move) {
        static Card from(Json json) {
            return new Card(json.get("kind").text(), json.get("mark").integer(), json.get("move").integer());
        }
    }

    /** Pieces that move as one. */
    record Group(int cell, int size) {}

    /** @param position of the leading piece, or -1 for a player who is out */
    record Player(int position, List<Group> groups, int reserve, int arrived, int removed, int score) {
        static Player from(Json json) {
            return new Player(
                    json.get("position").integer(),
                    json.get("groups").list(it -> new Group(it.get("cell").integer(), it.get("size").integer())),
                    json.get("reserve").integer(),
                    json.get("arrived").integer(),
                    json.get("removed").integer(),
                    json.get("score").integer());
        }
    }

    static AstroRace from(Json json) {
        return new AstroRace(
                json.get("round").integer(),
                json.get("phase").text(),
                json.get("mover").integer(),
                json.get("claim").integer(),
                json.get("claim_from").integer(),
                json.get("callers").list(Json::integer),
                json.get("shown").list(Card::from),
                json.get("card").orNull(Card::from),
                json.get("cards_left").integer(),
                json.get("players").list(Player::from),
                json.get("finish").integer(),
                json.get("decks_left").list(Json::integer));
    }
}
