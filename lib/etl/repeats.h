/* Records that differ from the one before them only in their time and CPU, as idle samples do. */
#ifndef EL_ETL_REPEATS_H
#define EL_ETL_REPEATS_H

#include <stddef.h>
#include <stdint.h>

#define EL_MOST_REPEATS 64

typedef struct el_repeats {
    size_t count;
    int64_t times_ns[EL_MOST_REPEATS], stamps[EL_MOST_REPEATS], cpus[EL_MOST_REPEATS];
} el_repeats;

#endif
