#include "etl/merge.h"

#include "base/tournament.h"
#include "etl/prefetch.h"

/* Enough for 512 CPUs with buffers of 1 MiB. Past it, order is given up rather than events. */
#define MOST_BYTES_HELD (640 * EL_MIB)

#define ENTRIES_AHEAD 12
#define RECORDS_AHEAD 3

struct el_merge {
    const el_survey *survey;
    const el_host *host;
    const char *stage;
    el_selection selection;
    bool *wanted;
    EL_ARRAY(uint32_t) order; /* the buffers to read, oldest first */
    size_t joined;
    int64_t next_join_ns;
    el_prefetch *prefetch;
    el_tournament contest;            /* of the next record of each run */
    EL_ARRAY(el_buffer_run *) seated; /* NULL in a vacant seat */
    EL_ARRAY(uint32_t) vacant;
    bool is_top_used; /* the caller still has the top run's record */
    size_t bytes_held;
    bool has_warned;
};

static int compare_buffers(const void *a, const void *b, void *buffers) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    int order =
        EL_COMPARE(((el_buffer *)buffers)[left].first_ns, ((el_buffer *)buffers)[right].first_ns);
    return order ? order : EL_COMPARE(left, right);
}

static bool list_buffers(el_merge *merge) {
    const el_survey *survey = merge->survey;
    const el_selection *selection = &merge->selection;
    uint64_t contents = 0;
    for (size_t i = 0; i < survey->type_count; i++)
        if (!selection->wanted || selection->wanted[i])
            contents |= el_type_bit(&survey->types[i]);
    for (uint32_t i = 0; i < survey->buffers.count; i++) {
        const el_buffer *buffer = &survey->buffers.items[i];
        if ((buffer->contents & contents) && buffer->last_ns >= selection->from_ns &&
            buffer->first_ns <= selection->to_ns && selection->from_ns < selection->to_ns &&
            !EL_PUSH(&merge->order, i))
            return false;
    }
    if (merge->order.count > 1)
        qsort_r(merge->order.items, merge->order.count, sizeof *merge->order.items, compare_buffers,
                survey->buffers.items);
    return true;
}

static bool prepare(el_merge *merge) {
    if (merge->selection.wanted) {
        merge->wanted = malloc(merge->survey->type_count + 1);
        if (!merge->wanted)
            return false;
        merge->selection.wanted =
            memcpy(merge->wanted, merge->selection.wanted, merge->survey->type_count);
    }
    if (list_buffers(merge))
        merge->prefetch = el_prefetch_new(merge->survey, &merge->selection, merge->order.items,
                                          merge->order.count, merge->host->jobs);
    return merge->prefetch;
}

etwl_status el_merge_open(const el_survey *survey, const el_host *host,
                          const el_selection *selection, const char *stage, el_merge **merge,
                          etwl_error *error) {
    el_merge *opened = malloc(sizeof *opened);
    if (!opened)
        return el_fail_memory(error);
    *opened = (el_merge){.survey = survey,
                         .host = host,
                         .stage = stage,
                         .selection = *selection,
                         .next_join_ns = INT64_MIN};
    if (!prepare(opened)) {
        el_merge_close(opened);
        return el_fail_memory(error);
    }
    *merge = opened;
    return ETWL_OK;
}

static size_t memory_of(const el_buffer_run *run) {
    return run->stored.capacity + run->plain.capacity +
           run->entries.capacity * sizeof *run->entries.items;
}

static void advance_top(el_merge *merge) {
    uint32_t seat = el_tournament_seat(&merge->contest);
    el_buffer_run *run = merge->seated.items[seat];
    if (++run->next < run->entries.count) {
        el_tournament_enter(&merge->contest, seat, run->entries.items[run->next].time_ns,
                            run->buffer);
        return;
    }
    merge->bytes_held -= memory_of(run);
    el_prefetch_return(merge->prefetch, run);
    el_tournament_leave(&merge->contest, seat);
    merge->seated.items[seat] = NULL;
    merge->vacant.items[merge->vacant.count++] = seat;
}

/* False when out of memory. */
static bool make_vacancy(el_merge *merge) {
    size_t seats = merge->seated.count;
    if (merge->vacant.count)
        return true;
    if (!el_tournament_reserve(&merge->contest, seats + 1) ||
        !EL_RESERVE(&merge->vacant, seats + 1) || !EL_PUSH(&merge->seated, NULL))
        return false;
    merge->vacant.items[merge->vacant.count++] = (uint32_t)seats;
    return true;
}

static etwl_status join_next(el_merge *merge, etwl_error *error) {
    if (merge->stage)
        EL_TRY(el_progress(merge->host, merge->stage, merge->joined, merge->order.count, error));
    if (!make_vacancy(merge))
        return el_fail_memory(error);
    el_buffer_run *run;
    EL_TRY(el_prefetch_take(merge->prefetch, &run, error));
    merge->joined++;
    if (!run->entries.count) {
        el_prefetch_return(merge->prefetch, run);
        return ETWL_OK;
    }
    merge->bytes_held += memory_of(run);
    uint32_t seat = merge->vacant.items[--merge->vacant.count];
    merge->seated.items[seat] = run;
    el_tournament_enter(&merge->contest, seat, run->entries.items[0].time_ns, run->buffer);
    return ETWL_OK;
}

static __attribute__((noinline)) etwl_status join_due_buffers(el_merge *merge, etwl_error *error) {
    while (merge->joined < merge->order.count) {
        merge->next_join_ns =
            merge->survey->buffers.items[merge->order.items[merge->joined]].first_ns;
        if (!el_tournament_is_empty(&merge->contest) &&
            merge->next_join_ns > el_tournament_time(&merge->contest))
            return ETWL_OK;
        if (merge->bytes_held > MOST_BYTES_HELD) {
            if (!merge->has_warned)
                el_warn(merge->host,
                        "%s: more than %zu MiB of buffers overlap in time, so some events are "
                        "out of order",
                        el_source_name(merge->survey->files.items[0]), MOST_BYTES_HELD / EL_MIB);
            merge->has_warned = true;
            return ETWL_OK;
        }
        EL_TRY(join_next(merge, error));
    }
    merge->next_join_ns = INT64_MAX;
    return el_tournament_is_empty(&merge->contest) ? ETWL_END : ETWL_OK;
}

etwl_status el_merge_next(el_merge *merge, el_record *record, etwl_error *error) {
    if (merge->is_top_used)
        advance_top(merge);
    merge->is_top_used = false;
    if (el_tournament_is_empty(&merge->contest) ||
        el_tournament_time(&merge->contest) >= merge->next_join_ns)
        EL_TRY(join_due_buffers(merge, error));
    merge->is_top_used = true;
    const el_buffer_run *run = merge->seated.items[el_tournament_seat(&merge->contest)];
    const el_run_entry *entry = &run->entries.items[run->next];
    /* The run was read a while ago, or by another core. */
    if (run->next + ENTRIES_AHEAD < run->entries.count) {
        __builtin_prefetch(&entry[ENTRIES_AHEAD]);
        __builtin_prefetch(run->records.data + entry[RECORDS_AHEAD].offset);
    }
    el_run_record(run, entry, merge->survey, record);
    return ETWL_OK;
}

void el_merge_close(el_merge *merge) {
    if (!merge)
        return;
    el_prefetch_free(merge->prefetch);
    for (size_t i = 0; i < merge->seated.count; i++)
        el_buffer_run_free(merge->seated.items[i]);
    free(merge->seated.items);
    free(merge->vacant.items);
    free(merge->contest.nodes);
    free(merge->order.items);
    free(merge->wanted);
    free(merge);
}
