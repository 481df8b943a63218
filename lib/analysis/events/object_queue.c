#include "analysis/events/object_queue.h"

#include "base/pipeline.h"

#define SHEAF_EVENTS 512
#define SHEAF_BYTES (96 * EL_KIB)
#define MOST_THREADS 4 /* more would outrun the one that merges */
#define SHEAVES_PER_THREAD 2
#define EVENTS_PER_THREAD 2048

/* Events that one thread writes at a time. */
typedef struct sheaf {
    el_event_object events[SHEAF_EVENTS];
    size_t count;
    el_text bytes; /* each event's record, and then its last members */
    el_text lines;
} sheaf;

struct el_object_queue {
    el_pipeline *pipeline;
    el_event_objects *writers[MOST_THREADS];
    sheaf *filling;
    size_t sheaf_count;
    sheaf sheaves[];
};

static void write_sheaf(void *context, size_t slot, unsigned thread) {
    el_object_queue *queue = context;
    sheaf *work = &queue->sheaves[slot];
    const uint8_t *at = (const uint8_t *)work->bytes.data;
    /* A copy, so that no thread writes near what another one reads. */
    el_text lines = work->lines;
    for (size_t i = 0, count = work->count; i < count; i++) {
        el_event_object event = work->events[i];
        event.record.whole.data = at;
        at += event.record.whole.size;
        event.record.payload.data = at - event.record.payload.size;
        event.last_members.data = at;
        at += event.last_members.size;
        el_event_objects_add(queue->writers[thread], &event, &lines);
    }
    work->lines = lines;
}

el_object_queue *el_object_queue_new(const etwl_trace *trace, el_show show) {
    unsigned threads = EL_MIN(trace->host.jobs, MOST_THREADS);
    threads = (unsigned)EL_MIN(threads, 1 + trace->survey.events / EVENTS_PER_THREAD);
    size_t count = threads == 1 ? 1 : (size_t)threads * SHEAVES_PER_THREAD;
    el_object_queue *queue = calloc(1, sizeof *queue + count * sizeof(sheaf));
    if (!queue)
        return NULL;
    queue->sheaf_count = count;
    queue->filling = queue->sheaves;
    bool has_writers = true;
    for (unsigned i = 0; has_writers && i < threads; i++)
        has_writers = (queue->writers[i] = el_event_objects_new(trace, show)) != NULL;
    if (has_writers)
        queue->pipeline = el_pipeline_new(count, threads, write_sheaf, queue);
    if (queue->pipeline)
        return queue;
    el_object_queue_free(queue);
    return NULL;
}

void el_object_queue_free(el_object_queue *queue) {
    if (!queue)
        return;
    el_pipeline_free(queue->pipeline);
    for (size_t i = 0; i < MOST_THREADS; i++)
        el_event_objects_free(queue->writers[i]);
    for (size_t i = 0; i < queue->sheaf_count; i++) {
        el_text_free(&queue->sheaves[i].bytes);
        el_text_free(&queue->sheaves[i].lines);
    }
    free(queue);
}

static void deliver_oldest(el_object_queue *queue, el_rows *rows) {
    sheaf *done = &queue->sheaves[el_pipeline_take(queue->pipeline)];
    el_rows_swap_lines(rows, &done->lines, done->count);
    done->count = done->bytes.size = 0;
}

etwl_status el_object_queue_add(el_object_queue *queue, const el_event_object *event, el_rows *rows,
                                etwl_error *error) {
    sheaf *open = queue->filling;
    el_text_add_bytes(&open->bytes, event->record.whole.data, event->record.whole.size);
    if (event->last_members.size)
        el_text_add_bytes(&open->bytes, event->last_members.data, event->last_members.size);
    EL_TRY(el_text_status(&open->bytes, error));
    open->events[open->count++] = *event;
    if (open->count < SHEAF_EVENTS && open->bytes.size < SHEAF_BYTES)
        return ETWL_OK;
    if (el_pipeline_submit(queue->pipeline))
        deliver_oldest(queue, rows);
    queue->filling = &queue->sheaves[el_pipeline_next_slot(queue->pipeline)];
    return ETWL_OK;
}

bool el_object_queue_drain(el_object_queue *queue, el_rows *rows) {
    if (queue->filling && queue->filling->count)
        el_pipeline_submit(queue->pipeline);
    queue->filling = NULL;
    if (!el_pipeline_pending(queue->pipeline))
        return false;
    deliver_oldest(queue, rows);
    return true;
}
