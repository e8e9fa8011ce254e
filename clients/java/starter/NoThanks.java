import java.util.List;

/** The table of No Thanks! as this seat sees it. */
record NoThanks(int round, int card, int chipsOnCard, int cardsLeft, int myChips, List<Player> players) {

    /**
     * @param total of the finished rounds
     * @param chips null without the option open_chips
     */
    record Player(List<Integer> cards, int total, Integer chips) {
        static Player from(Json json) {
            return new Player(
                    json.get("cards").list(Json::integer),
                    json.get("total").integer(),
                    json.get("chips").orNull(Json::integer));
        }
    }

    static NoThanks from(Json json) {
        return new NoThanks(
                json.get("round").integer(),
                json.get("card").integer(),
                json.get("chips_on_card").integer(),
                json.get("cards_left").integer(),
                json.get("my_chips").integer(),
                json.get("players").list(Player::from));
    }
}
