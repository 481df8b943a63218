/* Events by type and stretch of time. The stretches widen when there are too many, so that memory
 * is bounded. */
#ifndef EL_ETL_RATES_H
#define EL_ETL_RATES_H

#include "etl/survey.h"

/* One type's. Buffers come roughly in time order, so nearly all additions are near its end. */
typedef struct el_rate_list {
    EL_ARRAY(el_rate) cells;
    bool is_untidy; /* out of order, or with a slot more than once */
} el_rate_list;

typedef struct el_rates {
    EL_ARRAY(el_rate_list) types;
    size_t cell_count, next_tidying;
    int64_t slot_ns;
} el_rates;

void el_rates_init(el_rates *rates);
void el_rates_free(el_rates *rates);

/* Rounds down. */
static inline int64_t el_rates_slot(const el_rates *rates, int64_t time_ns) {
    return time_ns / rates->slot_ns - (time_ns % rates->slot_ns < 0);
}

/* These are false when out of memory. */
bool el_rates_add(el_rates *rates, uint32_t type, int64_t time_ns, uint64_t count, uint64_t bytes);

/* Moves in all of `other`, whose types `renumbered` maps to ours. The result does not depend on how
 * the events were shared out. */
bool el_rates_absorb(el_rates *rates, el_rates *other, const uint32_t *renumbered);

/* Sets each tally's rates, count and bytes. */
bool el_rates_publish(el_rates *rates, el_tally *tallies, el_arena *arena);

#endif
