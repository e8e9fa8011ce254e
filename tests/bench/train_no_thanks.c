// Trains house:strong's No Thanks! network by actor-critic, in a simulator of its own. train_no_thanks.py runs it.
// `describe` and `note` must stay the same as in madang_house/no_thanks/features.py; `trace` lets a test check that.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEATS = 12, IN = 88, H1 = 96, H2 = 32, BATCH = 2048, MAX_STEPS = 16384 };
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static uint64_t dice;
static uint32_t roll(void) { return (dice = dice * 6364136223846793005u + 1442695040888963407u) >> 32; }
static int between(int low, int high) { return low + roll() % (high - low + 1); }
static float chance(void) { return (roll() >> 8) / 16777216.f; }

// ---- The table, and what a seat makes of it

typedef struct { int limit, dearest_take, cheapest_pass, takes; } Habits;
typedef struct {
    int n, same, rounds_left, card, pot, left, chips[SEATS], points[SEATS], total[SEATS];
    uint64_t unseen, hand[SEATS];
    Habits habits[SEATS];
} Table;

static int has(uint64_t cards, int card) { return cards >> card & 1; }
static int added(int card, uint64_t hand) { return card * !has(hand, card - 1) - (card + 1) * has(hand, card + 1); }
static int score(const Table *t, int s) { return t->total[s] + t->points[s] - t->chips[s]; }
static float squash(float x) { return x / (1 + fabsf(x) / 3); }

static int sum(uint64_t cards) {
    int total = 0;
    for (; cards; cards &= cards - 1) total += __builtin_ctzll(cards);
    return total;
}

static int savings(uint64_t hand, uint64_t unseen) { return sum(unseen & hand << 1) + sum(unseen << 1 & hand); }

static void note(Habits *h, int cost, int took) {
    if (took) {
        if (cost > h->limit) h->limit = (h->limit + cost + 1) / 2;
        h->dearest_take = MAX(h->dearest_take, cost), h->takes++;
    } else {
        if (cost <= h->limit) h->limit = MAX(h->limit + MAX(cost, 0) - 1, 0) / 2;
        h->cheapest_pass = MIN(h->cheapest_pass, MAX(cost, -10));
    }
}

static void describe(const Table *t, int me, float *x) {
    int n = t->n, card = t->card, pot = t->pot, chips = t->chips[me], unseen = __builtin_popcountll(t->unseen);
    int laps[SEATS], first = 0, second = 0, poorest = 1, leader = 1, their_chips = 0, their_scores = 0, broke = 0;
    uint64_t hand = t->hand[me], theirs = 0, bit = 1ull << card;
    float live = (float)t->left / MAX(unseen, 1), expected = 0;
    for (int d = 1; d < n; d++) {
        int s = (me + d) % n, wanting = added(card, t->hand[s]) - t->habits[s].limit - pot - d;
        laps[d] = MIN((MAX(wanting, 0) + n - 1) / n, t->chips[s]);
        if (!first || laps[d] < laps[first]) second = first, first = d;
        else if (!second || laps[d] < laps[second]) second = d;
        if (t->chips[s] < t->chips[(me + poorest) % n]) poorest = d;
        if (score(t, s) < score(t, (me + leader) % n)) leader = d;
        their_chips += t->chips[s], their_scores += score(t, s), broke += !t->chips[s];
        theirs |= t->hand[s], expected += t->habits[s].limit;
    }
    int adds = added(card, hand), cost = adds - pot, saved = savings(hand, t->unseen);
    *x++ = squash(cost / 10.f), *x++ = card / 15.f - 1, *x++ = squash(pot / 10.f), *x++ = adds / 15.f;
    *x++ = adds <= 0, *x++ = squash(chips / 8.f) - 1, *x++ = 2.f / (1 + chips), *x++ = 4.f / (2 + chips + pot);
    *x++ = chips == 1, *x++ = t->left / 12.f - 1, *x++ = 2.f / (2 + t->left), *x++ = live;
    *x++ = squash(t->left / (3.f * n)), *x++ = squash(chips / (2.f + 2 * t->left)), *x++ = live * saved / 80;
    *x++ = live * (savings(hand | bit, t->unseen) - saved) / 25;
    *x++ = has(t->unseen, card - 1) + has(t->unseen, card + 1);
    *x++ = has(t->unseen, card - 1) * has(hand, card - 2) + has(t->unseen, card + 1) * has(hand, card + 2);
    *x++ = has(theirs, card - 1) + has(theirs, card + 1), *x++ = unseen ? (sum(t->unseen) / (float)unseen - 19) / 6 : 0;
    *x++ = 4.f / n - 1, *x++ = n / 6.f - 1, *x++ = t->same, *x++ = t->rounds_left == 0;
    *x++ = squash(their_chips / (8.f * (n - 1))) - 1, *x++ = (float)broke / (n - 1);
    *x++ = squash((their_scores / (n - 1.f) - score(t, me)) / 50), *x++ = expected / (6 * (n - 1)) - 1.5f;
    *x++ = laps[first] == 0, *x++ = chips > laps[first], *x++ = squash((chips - laps[first]) / 4.f);
    *x++ = squash((cost - laps[first] * n) / 10.f);
    int slots[] = {first, second ? second : first, poorest, leader};
    EACH(slot, 4) {
        int d = slots[slot], s = (me + d) % n, its = added(card, t->hand[s]);
        const Habits *h = t->habits + s;
        *x++ = (float)d / n, *x++ = squash(t->chips[s] / 8.f) - 1, *x++ = 1.f / (1 + t->chips[s]);
        *x++ = squash((its - pot - d) / 10.f), *x++ = its <= 0, *x++ = 1.f / (1 + laps[d]);
        *x++ = squash((its - pot - d - h->limit) / 5.f), *x++ = h->limit / 6.f - 1.5f;
        *x++ = h->dearest_take / 10.f - 1, *x++ = h->cheapest_pass / 10.f, *x++ = 2.f / (2 + h->takes);
        *x++ = squash((score(t, s) - score(t, me)) / 50.f), *x++ = live * savings(t->hand[s], t->unseen) / 80;
        *x++ = t->chips[s] < chips;
    }
}

// A seat's lead over a soft minimum of the others' scores: all of them count, and the nearest rival most.
static float lead(const Table *t, int me) {
    float weight = 0;
    EACH(s, t->n) if (s != me) weight += expf(MAX(MIN((score(t, me) - score(t, s)) / 50.f, 40), -40));
    return -50 * logf(weight / (t->n - 1));
}

// ---- The network: two layers, then the log-odds of `take` and the lead still to be gained in this round

typedef struct { float w1[IN][H1], b1[H1], w2[H1][H2], b2[H2], take[H2], value[H2], bias[2]; } Net;
typedef struct { float x[IN], h1[H1], h2[H2], logit, value, lead; int seat, took; } Step;
enum { WEIGHTS = sizeof(Net) / sizeof(float) };
static _Alignas(64) Net net, slope, mean, square;
static Step steps[MAX_STEPS];
static const float POINTS = 20, LAMBDA = .8f, START = -3;  // START: at first, the dearer a card, the less it takes it.

static void think(Step *s) {
    float a[H1], b[H2];
    memcpy(a, net.b1, sizeof a), memcpy(b, net.b2, sizeof b);
    EACH(i, IN) EACH(j, H1) a[j] += s->x[i] * net.w1[i][j];
    EACH(j, H1) s->h1[j] = MAX(a[j], 0);
    EACH(i, H1) EACH(j, H2) b[j] += s->h1[i] * net.w2[i][j];
    float logit = net.bias[0] + START * s->x[0], value = net.bias[1];
    EACH(j, H2) s->h2[j] = MAX(b[j], 0), logit += s->h2[j] * net.take[j], value += s->h2[j] * net.value[j];
    s->logit = MAX(MIN(logit, 20), -20), s->value = value;
}

static void learn(const Step *s, float advantage, float entropy) {
    float p = 1 / (1 + expf(-s->logit)), d2[H2], d1[H1], to_value = .5f * advantage;
    float to_take = 2 * (advantage * (s->took - p) - entropy * s->logit * p * (1 - p));
    slope.bias[0] += to_take, slope.bias[1] += to_value;
    EACH(j, H2) {
        slope.take[j] += to_take * s->h2[j], slope.value[j] += to_value * s->h2[j];
        slope.b2[j] += d2[j] = s->h2[j] > 0 ? to_take * net.take[j] + to_value * net.value[j] : 0;
    }
    EACH(i, H1) {
        float back = 0, h = s->h1[i];
        if (h > 0) EACH(j, H2) back += d2[j] * net.w2[i][j], slope.w2[i][j] += h * d2[j];
        slope.b1[i] += d1[i] = back;
    }
    EACH(i, IN) EACH(j, H1) slope.w1[i][j] += s->x[i] * d1[j];
}

static void learn_round(const Table *t, int count, float entropy) {
    float next_lead[SEATS], next_value[SEATS] = {0}, advantage[SEATS] = {0};
    EACH(s, t->n) next_lead[s] = lead(t, s);
    for (Step *step = steps + count; step-- > steps;) {
        int s = step->seat;
        advantage[s] = (next_lead[s] - step->lead) / POINTS + next_value[s] - step->value + LAMBDA * advantage[s];
        next_lead[s] = step->lead, next_value[s] = step->value;
        learn(step, advantage[s], entropy);
    }
}

static void adam(float rate) {
    float *w = (float *)&net, *g = (float *)&slope, *m = (float *)&mean, *v = (float *)&square;
    EACH(i, WEIGHTS) {
        m[i] += .1f * (g[i] - m[i]), v[i] += .005f * (g[i] * g[i] - v[i]);
        w[i] += rate * m[i] / (sqrtf(v[i]) + 1e-2f), g[i] = 0;
    }
}

// ---- Opponents and matches

typedef struct { enum { NETWORK, LIMIT, CHIP_AWARE, COIN } kind; float limit, need, late, noise; int milks; } Player;

static Player any_player(void) {
    int kind = between(0, 19);
    if (kind < 5) return (Player){NETWORK};
    if (kind < 9) return (Player){LIMIT, between(0, 22)};
    if (kind < 19) return (Player){CHIP_AWARE, between(-2, 10), between(5, 45), chance(), 3 * chance(), roll() & 1};
    return (Player){COIN, .05f + .45f * chance()};
}

static int takes(const Table *t, int me, const Player *p) {
    int adds = added(t->card, t->hand[me]), cost = adds - t->pot, safe = p->milks && adds <= 2;
    if (p->kind != CHIP_AWARE) return p->kind == LIMIT ? cost <= p->limit : chance() < p->limit;
    EACH(s, t->n) if (s != me) safe &= t->chips[s] && added(t->card, t->hand[s]) - t->pot - t->n > p->limit + 4;
    float limit = (p->limit + p->need / (1 + t->chips[me])) * (1 - p->late + p->late * t->left / 14);
    return !safe && cost <= limit + p->noise * (2 * chance() - 1);
}

// Learns if `entropy` is above 0, and returns from how many decisions. With `trace`, prints the match.
static int play(Table *t, const Player *players, int rounds, int chips, int removed, float entropy, int trace) {
    int learnt = 0;
    EACH(s, t->n) t->total[s] = 0, t->habits[s] = (Habits){10, 0, 20, 0};
    EACH(round, rounds) {
        int deck[33], count = 0, me = round % t->n;
        EACH(i, 33) { int j = between(0, i); deck[i] = i + 3, deck[i] = deck[j], deck[j] = i + 3; }
        EACH(s, t->n) t->chips[s] = chips, t->hand[s] = t->points[s] = 0;
        t->unseen = (1ull << 36) - 8, t->rounds_left = rounds - 1 - round;
        for (t->left = 32 - removed; t->left >= 0; t->left--) {
            t->card = deck[t->left], t->pot = 0, t->unseen ^= 1ull << t->card;
            for (;; t->chips[me]--, t->pot++, me = (me + 1) % t->n) {
                int took = 1;
                Step *s = steps + count;
                if (t->chips[me] && players[me].kind == NETWORK) {
                    describe(t, me, s->x), think(s), s->seat = me, s->lead = lead(t, me), count++;
                    took = s->took = entropy ? chance() * (1 + expf(-s->logit)) < 1 : s->logit > 0;
                } else if (t->chips[me]) took = takes(t, me, players + me);
                if (trace) {
                    printf("%d %d", t->card, took);
                    if (s < steps + count) EACH(i, IN) printf(" %f", s->x[i]);
                    puts("");
                }
                if (t->chips[me]) note(t->habits + me, added(t->card, t->hand[me]) - t->pot, took);
                if (took) break;
            }
            t->points[me] += added(t->card, t->hand[me]), t->hand[me] |= 1ull << t->card, t->chips[me] += t->pot;
            if (!t->same) me = (me + 1) % t->n;
        }
        if (entropy) learn_round(t, count, entropy), learnt += count;
        EACH(s, t->n) t->total[s] = score(t, s);
    }
    return learnt;
}

static int practise(float entropy) {
    static const int seats[] = {2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 5, 5, 6, 7};
    Table t = {.n = between(0, 11) ? seats[between(0, 15)] : between(6, 12), .same = between(0, 9) < 3};
    Player players[SEATS];
    int company = between(0, 19), chips = MIN(11, 55 / t.n);
    EACH(s, t.n) players[s] = company < 2 ? (Player){LIMIT, 10} : company < 6 ? (Player){LIMIT, between(4, 20)}
                            : company < 10 ? (Player){NETWORK} : any_player();
    players[between(0, t.n - 1)] = (Player){NETWORK};
    if (!between(0, 7)) chips = between(1, between(5, 55));
    return play(&t, players, between(0, 4) ? 3 : 1, chips, between(0, 7) ? 9 : between(0, 30), entropy, 0);
}

static float share_of_wins(int low, int high) {
    int wins = 0;
    EACH(match, 1000) {
        Table t = {.n = 4};
        Player players[4];
        int me = match % 4, won = 1;
        EACH(s, 4) players[s] = s == me ? (Player){NETWORK} : (Player){LIMIT, between(low, high)};
        play(&t, players, 3, 11, 9, 0, 0);
        EACH(s, 4) won &= s == me || t.total[me] < t.total[s];
        wins += won;
    }
    return wins / 10.f;
}

// `train UPDATES` writes the weights to standard output. `trace PLAYERS` prints a match of the untrained network.
int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int number = atoi(argv[2]);
    dice = 1;
    if (!strcmp(argv[1], "trace")) {
        Player players[SEATS] = {{NETWORK}};
        for (int s = 1; s < number; s++) players[s] = (Player){CHIP_AWARE, 2 * s, 20, .5f, 2, s & 1};
        return play(&(Table){.n = number}, players, 3, MIN(11, 55 / number), 9, 0, 1);
    }
    EACH(i, IN) EACH(j, H1) net.w1[i][j] = (2 * chance() - 1) * sqrtf(4.f / IN);
    EACH(i, H1) EACH(j, H2) net.w2[i][j] = (2 * chance() - 1) * sqrtf(4.f / H1);
    net.bias[0] = 2;
    for (int update = 1; update <= number; update++) {
        float to_go = 1 - (float)update / number;
        for (int decisions = 0; decisions < BATCH;) decisions += practise(.001f + .012f * to_go * to_go);
        adam(1e-3f * MIN(update / 200.f, to_go + .01f));
        if (update % MAX(number / 10, 1) == 0)
            fprintf(stderr, "%d updates: wins %.1f%% against limit 10, %.1f%% against limits 6 to 18\n", update,
                    share_of_wins(10, 10), share_of_wins(6, 18));
    }
    return fwrite(&net, sizeof net, 1, stdout) != 1;
}
