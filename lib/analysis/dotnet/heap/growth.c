/* The table "heap_diff": how each type changed from one snapshot to another. */
#include "analysis/dotnet/heap/census.h"

enum { BEFORE, AFTER, SIDES };

typedef struct change {
    const char *type;
    el_type_census sides[SIDES];
} change;

typedef struct comparison {
    el_heap_census census;
    el_snapshot *sides[SIDES];
    el_map changes;
} comparison;

static el_snapshot *last_with_predecessor(const el_run *run, const el_snapshot *baseline) {
    const el_snapshots *snapshots = run->state;
    for (size_t i = snapshots->list.count; i-- > 0;) {
        el_snapshot *each = &snapshots->list.items[i];
        bool suits = !baseline || (each != baseline && each->owner.pid == baseline->owner.pid &&
                                   each->owner.process == baseline->owner.process);
        if (suits && (baseline || each->previous) && el_snapshot_is_in_scope(run, each))
            return each;
    }
    return NULL;
}

static etwl_status begin(el_run *run, etwl_error *error) {
    comparison *self = run->state;
    el_snapshot **sides = self->sides;
    self->changes = EL_MAP(change, type);
    EL_TRY(el_snapshots_begin(run, el_heap_census_take, error));
    EL_TRY(el_snapshot_named(run, "baseline", &sides[BEFORE], error));
    EL_TRY(el_snapshot_named(run, "snapshot", &sides[AFTER], error));
    if (!sides[AFTER])
        sides[AFTER] = last_with_predecessor(run, sides[BEFORE]);
    if (!sides[BEFORE] && sides[AFTER] && sides[AFTER]->previous)
        sides[BEFORE] = &self->census.snapshots.list.items[sides[AFTER]->previous - 1];
    if (sides[BEFORE] && sides[AFTER] && el_snapshot_is_in_scope(run, sides[AFTER]))
        sides[BEFORE]->is_wanted = sides[AFTER]->is_wanted = true;
    else
        el_text_add(run->notes, "There are no two snapshots of one process to compare.\n");
    return ETWL_OK;
}

static int64_t growth_of(const change *type) {
    return type->sides[AFTER].bytes - type->sides[BEFORE].bytes;
}

static int by_growth(const void *a, const void *b) {
    const change *left = a;
    const change *right = b;
    return growth_of(left) != growth_of(right) ? EL_COMPARE(growth_of(right), growth_of(left))
                                               : strcmp(left->type, right->type);
}

static void add_figure(el_rows *rows, int64_t before, int64_t after) {
    el_rows_int(rows, before);
    el_rows_int(rows, after);
    el_rows_int(rows, before == EL_CLR_UNKNOWN || after == EL_CLR_UNKNOWN ? EL_CLR_UNKNOWN
                                                                          : after - before);
}

static int64_t retained_in(const comparison *self, const change *type, size_t side) {
    return self->sides[side]->is_complete ? type->sides[side].retained_bytes : EL_CLR_UNKNOWN;
}

static void add_row(el_run *run, const change *type) {
    const comparison *self = run->state;
    el_rows *rows = run->rows;
    el_rows_int(rows, self->sides[BEFORE]->number);
    el_rows_int(rows, self->sides[AFTER]->number);
    add_figure(rows, type->sides[BEFORE].objects, type->sides[AFTER].objects);
    add_figure(rows, type->sides[BEFORE].bytes, type->sides[AFTER].bytes);
    add_figure(rows, retained_in(self, type, BEFORE), retained_in(self, type, AFTER));
    el_rows_int(rows, self->sides[BEFORE]->is_complete && self->sides[AFTER]->is_complete);
    el_rows_text(rows, type->type);
}

static etwl_status end(el_run *run, etwl_error *error) {
    comparison *self = run->state;
    EL_TRY(el_snapshots_end(run, error));
    for (size_t i = 0; i < self->census.types.count; i++) {
        const el_type_census *count = &self->census.types.items[i];
        change *type = el_map_insert(&self->changes, (const void *)&count->type, NULL);
        if (!type)
            return el_fail_memory(error);
        for (size_t side = 0; side < SIDES; side++)
            if (count->snapshot == self->sides[side])
                type->sides[side] = *count;
    }
    el_map_sort(&self->changes, by_growth);
    for (size_t i = 0; i < self->changes.count; i++)
        add_row(run, el_map_at(&self->changes, i));
    return ETWL_OK;
}

static void release(el_run *run) {
    el_map_free(&((comparison *)run->state)->changes);
    el_heap_census_release(run);
}

static const el_analysis ANALYSIS = {.needs = EL_NEED_MODEL,
                                     .state_size = sizeof(comparison),
                                     .subscriptions = EL_SNAPSHOT_SUBSCRIPTIONS,
                                     .is_recorded = el_snapshots_are_recorded,
                                     .begin = begin,
                                     .end = end,
                                     .release = release};

static const etwl_parameter SIDE_PARAMETERS[] = {
    EL_SNAPSHOT_PARAMETER("The later snapshot; by default the last"),
    {"baseline", ETWL_PARAMETER_INTEGER, 0, "N", NULL,
     "The snapshot to compare it with; by default its process's one before"},
    {0},
};

/* clang-format off */
#define FIGURE_COLUMNS(name, unit, what, flags)                                                    \
    {"before_" name, ETWL_COLUMN_INTEGER, unit, what " in the baseline", ETWL_COLUMN_IS_DETAIL},      \
    {"after_" name, ETWL_COLUMN_INTEGER, unit, what " in the snapshot", flags},                    \
    {"delta_" name, ETWL_COLUMN_INTEGER, unit, "The difference"}
/* clang-format on */

static const etwl_column COLUMNS[] = {
    {"baseline", ETWL_COLUMN_INTEGER, ETWL_UNIT_NONE, "The snapshot that it is compared with"},
    EL_SNAPSHOT_COLUMN,
    FIGURE_COLUMNS("objects", ETWL_UNIT_COUNT, "Objects", 0),
    FIGURE_COLUMNS("bytes", ETWL_UNIT_BYTES, "Their own size", 0),
    FIGURE_COLUMNS("retained_bytes", ETWL_UNIT_BYTES, "Retained size", ETWL_COLUMN_IS_DETAIL),
    EL_CLR_FLAG_COLUMN("complete", "Whether both have all their chunks", ETWL_COLUMN_IS_DETAIL),
    EL_HEAP_TYPE_COLUMN,
    {0},
};

const el_table_spec el_table_heap_diff = {
    .topic = {{"heap_diff", "Two .NET heap snapshots compared by type", EL_HEAP_RECORDING},
              {EL_SCOPE_PARAMETERS, SIDE_PARAMETERS},
              COLUMNS},
    .analysis = &ANALYSIS,
    .style = {.is_ranked = true},
};
