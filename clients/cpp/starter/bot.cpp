// A Madang bot. Edit play. Whatever you print to std::cerr goes to the bot's log.
#include <algorithm>
#include <string>

#include "protocol.hpp"

namespace {

template <typename T>
bool contains(const std::vector<T>& items, const T& item) {
    return std::find(items.begin(), items.end(), item) != items.end();
}

// Takes a card that is cheap, and is less choosy as the chips run out.
Move no_thanks(const Turn& turn, const NoThanks& table) {
    const auto& mine = table.players[turn.seat].cards;
    int cost = -table.chips_on_card;
    if (!contains(mine, table.card - 1)) cost += table.card;  // A run counts as its lowest card.
    if (contains(mine, table.card + 1)) cost -= table.card + 1;
    return {cost <= 16 - table.my_chips / 2 ? "take" : "pass", "costs " + std::to_string(cost)};
}

// Tells the truth about a number card. Any other card forces a lie, and is used if nobody calls.
Move claim(const Turn& turn, const AstroRace& race) {
    const bool honest = race.card->kind == "number";
    const int move = honest ? race.card->move : 2 + race.cards_left % 3;
    // With several pieces on the track, a claim also names the group that moves.
    for (const auto& group : {std::string(), " from " + std::to_string(race.players[turn.seat].position)}) {
        const auto action = "move " + std::to_string(move) + group + (honest ? "" : " reveal");
        if (contains(turn.legal_actions, action)) return {action};
    }
    return {turn.legal_actions.front()};
}

// Doubts a claim that would score, or one whose cards have mostly been seen.
Move call(const AstroRace& race) {
    const auto seen = std::count_if(race.shown.begin(), race.shown.end(), [&](const AstroRace::Card& card) {
        return card.kind == "number" && card.move == race.claim;
    });
    return {race.claim_from + race.claim >= race.finish || seen >= 3 ? "bang" : "pass"};
}

}  // namespace

Move play(const Turn& turn) {
    if (turn.no_thanks) return no_thanks(turn, *turn.no_thanks);
    if (turn.astro_race && turn.astro_race->phase == "claim") return claim(turn, *turn.astro_race);
    if (turn.astro_race) return call(*turn.astro_race);
    return {turn.legal_actions.front()};
}

int main() { answer_turns(play); }
