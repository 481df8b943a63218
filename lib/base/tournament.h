/* The earliest of some changing times. Unlike a heap's, its path depends on no comparison, so the
 * processor has nothing to guess. */
#ifndef EL_BASE_TOURNAMENT_H
#define EL_BASE_TOURNAMENT_H

#include "base/saturate.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct el_contender {
    uint64_t order; /* what settles a tie, above the seat */
    uint64_t time;  /* counted from INT64_MIN */
} el_contender;

/* A zeroed one has no seats. Free `nodes` to release it. */
typedef struct el_tournament {
    el_contender *nodes; /* the root is the second, and the seats are the last half */
    size_t seats;
} el_tournament;

#define EL_VACANT ((el_contender){UINT64_MAX, UINT64_MAX})
#define EL_TIME_BIAS (UINT64_C(1) << 63)

static inline el_uint128 el_contender_key(el_contender contender) {
    return (el_uint128)contender.time << 64 | contender.order;
}

/* Makes at least so many seats; new ones are vacant. False when out of memory. */
bool el_tournament_reserve(el_tournament *tournament, size_t seats);

static inline void el_tournament_replay(el_tournament *tournament, uint32_t seat,
                                        el_contender winner) {
    el_contender *nodes = tournament->nodes;
    size_t at = tournament->seats + seat;
    for (; at > 1; at /= 2) {
        el_contender other = nodes[at ^ 1];
        nodes[at] = winner;
        uint64_t loses = -(uint64_t)(el_contender_key(other) < el_contender_key(winner));
        winner.time ^= (winner.time ^ other.time) & loses;
        winner.order ^= (winner.order ^ other.order) & loses;
    }
    nodes[at] = winner;
}

/* Of equal times, the lowest `rank` wins. */
static inline void el_tournament_enter(el_tournament *tournament, uint32_t seat, int64_t time_ns,
                                       uint32_t rank) {
    el_tournament_replay(
        tournament, seat,
        (el_contender){(uint64_t)rank << 32 | seat, (uint64_t)time_ns ^ EL_TIME_BIAS});
}

static inline void el_tournament_leave(el_tournament *tournament, uint32_t seat) {
    el_tournament_replay(tournament, seat, EL_VACANT);
}

static inline bool el_tournament_is_empty(const el_tournament *tournament) {
    return !tournament->seats || tournament->nodes[1].order == UINT64_MAX;
}

/* These are of the winner. */
static inline int64_t el_tournament_time(const el_tournament *tournament) {
    return (int64_t)(tournament->nodes[1].time ^ EL_TIME_BIAS);
}

static inline uint32_t el_tournament_seat(const el_tournament *tournament) {
    return (uint32_t)tournament->nodes[1].order;
}

#endif
