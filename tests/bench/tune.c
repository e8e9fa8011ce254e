/* No Thanks! at four seats with the standard options, between copies of the bot in tests/lab/tunable.py.
 * A match takes microseconds here. tests/lab/test_tuning.py holds it to the real game, score for score. */
#include <stdint.h>

enum { SEATS = 4, ROUNDS = 3, CARDS = 24, CHIPS = 11, PARAMS = 3 };

static int has(uint64_t hand, int card) { return hand >> card & 1; }

static void play_round(const uint8_t *deck, const double (*params)[PARAMS], int mover, int32_t *scores) {
  uint64_t hands[SEATS] = {0};
  int chips[SEATS] = {CHIPS, CHIPS, CHIPS, CHIPS};
  for (int turned = 0; turned < CARDS; turned++) {
    for (int card = deck[turned], pot = 0, taken = 0; !taken; mover = (mover + 1) % SEATS) {
      const double *p = params[mover];
      int added = (has(hands[mover], card - 1) ? 0 : card) - (has(hands[mover], card + 1) ? card + 1 : 0);
      double limit = p[0] + p[1] * (CARDS - 1 - turned) - p[2] * chips[mover];
      taken = !chips[mover] || added - pot <= limit;
      if (taken) {
        hands[mover] |= 1ULL << card;
        chips[mover] += pot;
        scores[mover] += added;
      } else {
        chips[mover]--;
        pot++;
      }
    }
  }
  for (int seat = 0; seat < SEATS; seat++) scores[seat] -= chips[seat];
}

/* Each array has a row for each match. The scores must start at 0. */
void play(int matches, const uint8_t (*decks)[ROUNDS][CARDS], const double (*params)[SEATS][PARAMS], int32_t (*scores)[SEATS]) {
  for (int match = 0; match < matches; match++)
    for (int round = 0; round < ROUNDS; round++)
      play_round(decks[match][round], params[match], round % SEATS, scores[match]);
}
