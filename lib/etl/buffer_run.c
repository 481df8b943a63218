#include "etl/buffer_run.h"

#include "etl/excerpt.h"
#include "etl/sample.h"
#include "etl/walk.h"

/* Marks beside a type's number. */
#define UNWANTED (UINT32_C(1) << 31)
#define UNLESS_IDLE (UINT32_C(1) << 30)
#define IN_ROWS (UINT32_C(1) << 29) /* its records mostly follow one another */
#define NUMBER_MASK (IN_ROWS - 1)

static bool is_sparse(const el_survey *survey, const el_selection *selection) {
    uint64_t all = 0;
    uint64_t wanted = 0;
    for (size_t i = 0; i < survey->type_count; i++) {
        bool is_wanted = !selection->wanted || selection->wanted[i];
        is_wanted &= !(selection->skips_idle_samples && el_is_cpu_sample(&survey->types[i]));
        all += survey->tallies[i].bytes;
        wanted += is_wanted ? survey->tallies[i].bytes : 0;
    }
    return wanted < all / 4;
}

bool el_selection_is_excerpted(const el_survey *survey, const el_selection *selection) {
    for (size_t i = 0; i < survey->type_count; i++) {
        const el_type *type = &survey->types[i];
        if ((!selection->wanted || selection->wanted[i]) &&
            (el_is_cpu_sample(type) ? !selection->skips_idle_samples : !el_type_is_excerpted(type)))
            return false;
    }
    return true;
}

void el_run_reader_init(el_run_reader *reader, const el_survey *survey,
                        const el_selection *selection) {
    memset(reader, 0, sizeof *reader);
    el_classifier_init(&reader->classifier);
    reader->survey = survey;
    reader->selection = selection;
    reader->is_sparse = is_sparse(survey, selection);
    reader->takes_excerpts = el_selection_is_excerpted(survey, selection);
}

void el_run_reader_free(el_run_reader *reader) {
    el_classifier_free(&reader->classifier);
    free(reader->types.items);
    free(reader->entries.items);
    el_text_free(&reader->stored);
    el_text_free(&reader->plain);
}

static etwl_status fail_changed(const el_survey *survey, const el_buffer *buffer,
                                etwl_error *error) {
    el_source *file = survey->files.items[survey->sessions.items[buffer->session]->file];
    return el_fail_at(error, ETWL_ERROR_IO, buffer->offset, "%s: changed while it was being read",
                      el_source_name(file));
}

static __attribute__((noinline)) etwl_status
add_type(el_run_reader *reader, const el_buffer *buffer, uint32_t number, etwl_error *error) {
    const bool *wanted = reader->selection->wanted;
    while (reader->types.count <= number) {
        uint32_t type = el_survey_find_type(reader->survey,
                                            reader->classifier.types.items[reader->types.count]);
        if (type == EL_NOT_FOUND)
            return fail_changed(reader->survey, buffer, error);
        uint32_t marks = wanted && !wanted[type] ? UNWANTED : 0;
        if (el_is_cpu_sample(&reader->survey->types[type]))
            marks |= IN_ROWS | (reader->selection->skips_idle_samples ? UNLESS_IDLE : 0);
        if (reader->survey->tallies[type].count > reader->survey->events / 4 * 3)
            marks |= IN_ROWS;
        if (!EL_PUSH(&reader->types, type | marks))
            return el_fail_memory(error);
    }
    return ETWL_OK;
}

static int compare_entries(const void *a, const void *b) {
    const el_run_entry *left = a;
    const el_run_entry *right = b;
    return left->time_ns != right->time_ns ? EL_COMPARE(left->time_ns, right->time_ns)
                                           : EL_COMPARE(left->offset, right->offset);
}

/* The records to read, of a buffer or of its excerpt. */
typedef struct listing {
    const el_buffer *buffer;
    el_bytes records;
    uint32_t events; /* a file that is still being written may have gained more since the survey */
    int64_t buffer_stamp;
    el_run_entry *entries; /* with room for all */
    size_t count;
    bool is_unsorted;
} listing;

typedef struct cursor {
    const uint8_t *start, *at;
    int64_t stamp;
    el_run_entry *entry; /* its time is a raw stamp as yet */
} cursor;

static inline void take_record(cursor *place, el_step step, size_t length, uint32_t type,
                               bool is_wanted) {
    place->stamp = el_step_stamp(step, place->at, place->stamp);
    /* With no branch, as wanted records and others may come in any order. */
    *place->entry =
        (el_run_entry){place->stamp, (uint32_t)(place->at - place->start), type & NUMBER_MASK};
    place->entry += is_wanted;
    place->at += length;
}

static inline void take_row(cursor *place, el_step step, size_t length, uint32_t count,
                            uint32_t type, size_t pointer_size) {
    if ((type & UNWANTED) && el_step_stamp(step, place->at + (count - 1) * length, 0)) {
        place->at += (count - 1) * length;
        count = 1;
    }
    for (; count; count--)
        take_record(place, step, length, type,
                    !(type & UNWANTED) &&
                        (!(type & UNLESS_IDLE) ||
                         el_is_busy_sample(el_step_payload(step, place->at), pointer_size)));
}

static etwl_status list_entries(el_run_reader *reader, listing *list, etwl_error *error) {
    const el_survey *survey = reader->survey;
    const el_clock clock = survey->sessions.items[list->buffer->session]->clock;
    const uint8_t *end = list->records.data + list->records.size;
    cursor place = {list->records.data, list->records.data,
                    el_opening_stamp(list->records, &clock, list->buffer_stamp), list->entries};
    for (uint32_t events = list->events; events;) {
        size_t left = (size_t)(end - place.at);
        el_step step = el_step_over(&reader->classifier, place.at, left);
        if (step.end != EL_WALK_ON)
            return step.end == EL_WALK_FAILED ? el_classifier_failure(&reader->classifier, error)
                                              : fail_changed(survey, list->buffer, error);
        if (step.type >= reader->types.count)
            EL_TRY(add_type(reader, list->buffer, step.type, error));
        uint32_t type = reader->types.items[step.type];
        size_t length = el_step_length(step, left);
        __builtin_prefetch(place.at + EL_WALK_AHEAD);
        if (type & IN_ROWS) {
            uint32_t count = el_step_count_repeats(step, place.at, length, left, events);
            take_row(&place, step, length, count, type,
                     survey->types[type & NUMBER_MASK].pointer_size);
            events -= count;
        } else {
            take_record(&place, step, length, type, !(type & UNWANTED));
            events--;
        }
    }
    list->count = (size_t)(place.entry - list->entries);
    int64_t previous_ns = INT64_MIN;
    for (el_run_entry *entry = list->entries; entry < place.entry; entry++) {
        entry->time_ns = el_clock_time(&clock, entry->time_ns);
        list->is_unsorted |= entry->time_ns < previous_ns;
        previous_ns = entry->time_ns;
    }
    return ETWL_OK;
}

/* Returns how many are left. */
static size_t keep_time_range(const el_selection *selection, const el_buffer *buffer,
                              el_run_entry *entries, size_t count) {
    int64_t last_ns = selection->to_ns == INT64_MAX ? INT64_MAX : selection->to_ns - 1;
    if (buffer->first_ns >= selection->from_ns && buffer->last_ns <= last_ns)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i].time_ns >= selection->from_ns && entries[i].time_ns <= last_ns)
            entries[kept++] = entries[i];
    return kept;
}

static etwl_status copy_entries(const el_run_entry *entries, el_buffer_run *run,
                                etwl_error *error) {
    if (!EL_RESERVE(&run->entries, run->entries.count))
        return el_fail_memory(error);
    run->stored.size = 0;
    size_t from = 0; /* a row of neighbours that is yet to be copied */
    size_t to = 0;
    for (size_t i = 0; i < run->entries.count; i++) {
        el_run_entry entry = entries[i];
        if (entry.offset != ((to + 7) & ~(size_t)7)) {
            el_text_add_bytes(&run->stored, run->records.data + from, to - from);
            from = entry.offset;
        }
        to =
            entry.offset +
            el_shape_again(run->records.data + entry.offset, run->records.size - entry.offset).size;
        entry.offset = (uint32_t)(run->stored.size + entry.offset - from);
        run->entries.items[i] = entry;
    }
    el_text_add_bytes(&run->stored, run->records.data + from, to - from);
    run->records = el_text_bytes(&run->stored);
    return el_text_status(&run->stored, error);
}

static etwl_status list_in_order(el_run_reader *reader, listing *list, el_buffer_run *run,
                                 etwl_error *error) {
    EL_TRY(list_entries(reader, list, error));
    run->records = list->records;
    run->entries.count =
        keep_time_range(reader->selection, list->buffer, list->entries, list->count);
    if (list->is_unsorted)
        qsort(list->entries, run->entries.count, sizeof *list->entries, compare_entries);
    return ETWL_OK;
}

static etwl_status read_excerpt(el_run_reader *reader, const el_buffer *buffer, el_buffer_run *run,
                                etwl_error *error) {
    const el_buffer_excerpt *excerpt = buffer->excerpt;
    if (!EL_RESERVE(&run->entries, excerpt->events))
        return el_fail_memory(error);
    listing list = {buffer, el_bytes_of(excerpt->records, excerpt->size), excerpt->events,
                    .entries = run->entries.items};
    return excerpt->events ? list_in_order(reader, &list, run, error) : ETWL_OK;
}

etwl_status el_run_read(el_run_reader *reader, uint32_t index, el_buffer_run *run,
                        etwl_error *error) {
    const el_survey *survey = reader->survey;
    const el_buffer *buffer = &survey->buffers.items[index];
    el_text *stored = reader->is_sparse ? &reader->stored : &run->stored;
    el_text *plain = reader->is_sparse ? &reader->plain : &run->plain;
    run->buffer = index;
    run->cpu = buffer->cpu;
    run->session = survey->sessions.items[buffer->session];
    run->next = run->entries.count = stored->size = 0;
    if (reader->takes_excerpts && buffer->excerpt)
        return read_excerpt(reader, buffer, run, error);
    if (!(reader->is_sparse ? EL_RESERVE(&reader->entries, buffer->events)
                            : EL_RESERVE(&run->entries, buffer->events)))
        return el_fail_memory(error);
    EL_TRY(el_read_range(survey->files.items[run->session->file], buffer->offset,
                         el_buffer_extent(buffer), stored, NULL, error));
    const uint8_t *header = (const uint8_t *)stored->data;
    listing list = {buffer, .events = buffer->events, .buffer_stamp = el_buffer_stamp(header),
                    .entries = reader->is_sparse ? reader->entries.items : run->entries.items};
    etwl_status status = el_buffer_unpack(buffer, header, plain, &list.records, error);
    if (status == ETWL_ERROR_FORMAT)
        return fail_changed(survey, buffer, error);
    EL_TRY(status);
    EL_TRY(list_in_order(reader, &list, run, error));
    return reader->is_sparse ? copy_entries(list.entries, run, error) : ETWL_OK;
}

void el_buffer_run_free(el_buffer_run *run) {
    if (!run)
        return;
    free(run->entries.items);
    el_text_free(&run->stored);
    el_text_free(&run->plain);
    free(run);
}
