/* The earliest of some changing times. Unlike a heap's, its path depends on no comparison, so the
 * processor has nothing to guess. */
#ifndef EL_BASE_TOURNAMENT_H
#define EL_BASE_TOURNAMENT_H

#include "base/saturate.h"

#include <stdbool.h>
#include <stddef.h>

/* From the top: 64 bits of time, counted from INT64_MIN; 32 of rank; and 32 of seat. */
typedef el_uint128 el_contender;

/* A zeroed one has no seats. Free `nodes` to release it. */
typedef struct el_tournament {
    el_contender *nodes; /* the root is the second, and the seats are the last half */
    size_t seats;
} el_tournament;

#define EL_VACANT (~(el_contender)0)
#define EL_TIME_BIAS (UINT64_C(1) << 63)

/* Makes at least so many seats; new ones are vacant. False when out of memory. */
bool el_tournament_reserve(el_tournament *tournament, size_t seats);

static inline void el_tournament_replay(el_tournament *tournament, uint32_t seat,
                                        el_contender winner) {
    el_contender *nodes = tournament->nodes;
    size_t at = tournament->seats + seat;
    for (; at > 1; at /= 2) {
        el_contender other = nodes[at ^ 1];
        nodes[at] = winner;
        winner = other < winner ? other : winner;
    }
    nodes[at] = winner;
}

/* Of equal times, the lowest `rank` wins. */
static inline void el_tournament_enter(el_tournament *tournament, uint32_t seat, int64_t time_ns,
                                       uint32_t rank) {
    el_contender time = (uint64_t)time_ns ^ EL_TIME_BIAS;
    el_tournament_replay(tournament, seat, time << 64 | ((uint64_t)rank << 32 | seat));
}

static inline void el_tournament_leave(el_tournament *tournament, uint32_t seat) {
    el_tournament_replay(tournament, seat, EL_VACANT);
}

static inline bool el_tournament_is_empty(const el_tournament *tournament) {
    return !tournament->seats || (uint64_t)tournament->nodes[1] == UINT64_MAX;
}

/* These are of the winner. */
static inline int64_t el_tournament_time(const el_tournament *tournament) {
    return (int64_t)((uint64_t)(tournament->nodes[1] >> 64) ^ EL_TIME_BIAS);
}

static inline uint32_t el_tournament_seat(const el_tournament *tournament) {
    return (uint32_t)tournament->nodes[1];
}

#endif
