/** The answer to a turn: one of its legal actions, and a note that only you will see in the replay. */
record Move(String action, String note) {
    Move(String action) {
        this(action, "");
    }

    String toJson(int turnId) {
        return "{\"turn_id\":" + turnId + ",\"action\":" + Json.quote(action) + ",\"note\":" + Json.quote(note) + "}";
    }
}
