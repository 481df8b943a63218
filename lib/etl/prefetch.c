#include "etl/prefetch.h"

#include "base/thread.h"

#define MOST_AHEAD 256
#define BYTES_AHEAD EL_MIB
/* Reading empties the processor's cache. Small runs come in long bursts, so that whoever takes
 * them keeps its tables there in between. */
#define SPARSE_BYTES_AHEAD (4 * EL_MIB)
#define MOST_THREADS 4 /* more would outrun the one that merges */
#define BYTES_PER_THREAD EL_MIB

struct el_prefetch {
    const uint32_t *buffers;
    size_t count;
    size_t ahead;           /* how many may be claimed and not yet taken */
    el_run_reader *readers; /* the first is the calling thread's */
    unsigned reader_count;
    el_workers workers;

    el_mutex lock; /* guards the rest */
    el_condition has_room, has_run;
    unsigned readers_in_use;
    size_t claimed, taken;
    el_buffer_run *ready[MOST_AHEAD]; /* by position, modulo the size */
    el_buffer_run *spares;
    bool is_closing;
    etwl_status status;
    etwl_error error;
};

static bool can_claim(const el_prefetch *prefetch) {
    return prefetch->claimed < prefetch->count &&
           prefetch->claimed - prefetch->taken < prefetch->ahead && prefetch->status == ETWL_OK;
}

/* Entered and left with the lock held. */
static void read_next(el_prefetch *prefetch, el_run_reader *reader) {
    size_t position = prefetch->claimed++;
    el_buffer_run *run = prefetch->spares;
    if (run)
        prefetch->spares = run->next_spare;
    el_unlock(&prefetch->lock);
    if (!run)
        run = calloc(1, sizeof *run);
    etwl_error error;
    etwl_status status = run ? el_run_read(reader, prefetch->buffers[position], run, &error)
                             : el_fail_memory(&error);
    el_lock(&prefetch->lock);
    if (status == ETWL_OK) {
        prefetch->ready[position % MOST_AHEAD] = run;
    } else {
        el_buffer_run_free(run);
        prefetch->status = status;
        prefetch->error = error;
    }
    el_wake_all(&prefetch->has_run);
}

static void *read_ahead(void *context) {
    el_prefetch *prefetch = context;
    el_lock(&prefetch->lock);
    el_run_reader *reader = &prefetch->readers[prefetch->readers_in_use++];
    while (!prefetch->is_closing && prefetch->claimed < prefetch->count) {
        if (can_claim(prefetch))
            read_next(prefetch, reader);
        else
            el_wait(&prefetch->has_room, &prefetch->lock);
    }
    el_unlock(&prefetch->lock);
    return NULL;
}

/* The bytes that will be read from the files. */
static uint64_t count_bytes(const el_run_reader *reader, const uint32_t *buffers, size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const el_buffer *buffer = &reader->lister.survey->buffers.items[buffers[i]];
        bytes += reader->takes_excerpts && buffer->excerpt ? 0 : buffer->filled;
    }
    return bytes;
}

el_prefetch *el_prefetch_new(const el_survey *survey, const el_record_selection *selection,
                             const uint32_t *buffers, size_t count, unsigned jobs) {
    unsigned most_threads = EL_MIN(jobs, MOST_THREADS);
    el_prefetch *prefetch = malloc(sizeof *prefetch);
    el_run_reader *readers = malloc(most_threads * sizeof *readers);
    if (!prefetch || !readers) {
        free(prefetch);
        free(readers);
        return NULL;
    }
    el_run_reader_init(&readers[0], survey, selection);
    uint64_t bytes = count_bytes(&readers[0], buffers, count);
    unsigned threads = (unsigned)EL_MIN(most_threads, 1 + bytes / BYTES_PER_THREAD);
    for (unsigned i = 1; i < threads; i++)
        el_run_reader_init(&readers[i], survey, selection);
    *prefetch = (el_prefetch){.buffers = buffers,
                              .count = count,
                              .readers = readers,
                              .reader_count = threads,
                              .lock = EL_MUTEX,
                              .has_room = EL_CONDITION,
                              .has_run = EL_CONDITION,
                              .readers_in_use = 1};
    size_t bytes_ahead = readers[0].is_sparse ? SPARSE_BYTES_AHEAD : BYTES_AHEAD;
    size_t ahead = EL_MAX(bytes_ahead * count / (bytes + 1), (size_t)threads);
    prefetch->ahead = EL_MIN(ahead, MOST_AHEAD);
    el_workers_start(&prefetch->workers, threads - 1, read_ahead, prefetch);
    return prefetch;
}

etwl_status el_prefetch_take(el_prefetch *prefetch, el_buffer_run **run, etwl_error *error) {
    el_lock(&prefetch->lock);
    el_buffer_run **slot = &prefetch->ready[prefetch->taken % MOST_AHEAD];
    bool is_burst = !*slot && prefetch->readers[0].is_sparse;
    for (size_t left = prefetch->ahead / 2; is_burst && left && can_claim(prefetch); left--)
        read_next(prefetch, &prefetch->readers[0]);
    while (!*slot && prefetch->status == ETWL_OK) {
        if (can_claim(prefetch))
            read_next(prefetch, &prefetch->readers[0]);
        else
            el_wait(&prefetch->has_run, &prefetch->lock);
    }
    etwl_status status = *slot ? ETWL_OK : prefetch->status;
    if (status == ETWL_OK) {
        *run = *slot;
        *slot = NULL;
        /* Waking a thread costs more than reading a small buffer, so wait until it has several. */
        if (prefetch->claimed - ++prefetch->taken <= prefetch->ahead / 2)
            el_wake_all(&prefetch->has_room);
    } else if (error) {
        *error = prefetch->error;
    }
    el_unlock(&prefetch->lock);
    return status;
}

void el_prefetch_return(el_prefetch *prefetch, el_buffer_run *run) {
    el_lock(&prefetch->lock);
    run->next_spare = prefetch->spares;
    prefetch->spares = run;
    el_unlock(&prefetch->lock);
}

void el_prefetch_free(el_prefetch *prefetch) {
    if (!prefetch)
        return;
    el_lock(&prefetch->lock);
    prefetch->is_closing = true;
    el_wake_all(&prefetch->has_room);
    el_unlock(&prefetch->lock);
    el_workers_join(&prefetch->workers);
    for (size_t i = 0; i < MOST_AHEAD; i++)
        el_buffer_run_free(prefetch->ready[i]);
    while (prefetch->spares) {
        el_buffer_run *run = prefetch->spares;
        prefetch->spares = run->next_spare;
        el_buffer_run_free(run);
    }
    for (unsigned i = 0; i < prefetch->reader_count; i++)
        el_run_reader_free(&prefetch->readers[i]);
    free(prefetch->readers);
    free(prefetch);
}
