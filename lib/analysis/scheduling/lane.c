#include "analysis/scheduling/lane.h"

/* The position of the first damage that is not before an offset. */
static size_t find_damage(const el_survey *survey, uint32_t file, uint64_t offset) {
    size_t low = 0;
    for (size_t high = survey->damage.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const el_damage *damage = &survey->damage.items[middle];
        if (damage->file < file || (damage->file == file && damage->offset < offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* An unreadable buffer may have been any CPU's. */
static bool has_unreadable_buffer(const el_survey *survey, uint32_t file, uint64_t from,
                                  uint64_t to) {
    for (size_t i = find_damage(survey, file, from); i < survey->damage.count; i++) {
        const el_damage *damage = &survey->damage.items[i];
        if (damage->file != file || damage->offset >= to)
            break;
        if (damage->kind == EL_DAMAGE_BUFFER || damage->kind == EL_DAMAGE_COMPRESSION)
            return true;
    }
    return false;
}

static bool has_loss_between(const el_survey *survey, const el_buffer *before,
                             const el_buffer *after) {
    const el_session *session = survey->sessions.items[after->session];
    if (before->is_damaged || after->flags & (EL_BUFFER_EVENTS_LOST | EL_BUFFER_BUFFER_LOST))
        return true;
    if (before->session != after->session)
        return session->clock.anchor_ns > before->last_ns;
    if (before->offset < after->offset)
        return has_unreadable_buffer(survey, session->file, before->offset, after->offset);
    return has_unreadable_buffer(survey, session->file, before->offset, UINT64_MAX) ||
           has_unreadable_buffer(survey, session->file, 0, after->offset);
}

static const el_buffer *buffer_at(const el_lane *lane, const el_survey *survey, size_t position) {
    return position < lane->buffer_count ? &survey->buffers.items[lane->buffers[position]] : NULL;
}

static __attribute__((noinline)) etwl_status read_buffer(el_lane *lane, el_run_reader *reader,
                                                         etwl_error *error) {
    const el_survey *survey = reader->lister.survey;
    size_t position = lane->buffers_read++;
    const el_buffer *buffer = buffer_at(lane, survey, position);
    const el_buffer *following = buffer_at(lane, survey, position + 1);
    if (position)
        lane->has_lost |= has_loss_between(survey, buffer_at(lane, survey, position - 1), buffer);
    /* Otherwise one damaged timestamp would make all later switches seem to be in the past. */
    lane->latest_ns =
        following && following->session == buffer->session ? following->last_ns : survey->last_ns;
    if (!lane->run)
        lane->run = calloc(1, sizeof *lane->run);
    if (!lane->run)
        return el_fail_memory(error);
    return el_run_read(reader, lane->buffers[position], lane->run, error);
}

static __attribute__((noinline)) void start_batch(el_lane *lane, const el_run_entry *entry,
                                                  const el_survey *survey) {
    el_record record;
    el_run_record(lane->run, entry, survey, &record);
    lane->batch = el_switch_batch_of(record);
    lane->has_lost |= !el_reader_left(&lane->batch.entries);
}

/* ETWL_END after the last. */
static inline etwl_status read_switch(el_lane *lane, el_run_reader *reader, el_switch *read,
                                      etwl_error *error) {
    const el_survey *survey = reader->lister.survey;
    for (;;) {
        el_buffer_run *run = lane->run;
        if (el_reader_left(&lane->batch.entries)) {
            if (el_switch_batch_next(&lane->batch, read))
                return ETWL_OK;
            lane->has_lost = true;
        } else if (run && run->next < run->entries.count) {
            const el_run_entry *entry = &run->entries.items[run->next++];
            if (survey->types[entry->type].opcode == EL_OPCODE_SWITCH_BATCH) {
                start_batch(lane, entry, survey);
                continue;
            }
            el_record record;
            el_run_record(run, entry, survey, &record);
            if (el_switch_read(&record, read))
                return ETWL_OK;
            lane->has_lost = true;
        } else if (lane->buffers_read < lane->buffer_count) {
            EL_TRY(read_buffer(lane, reader, error));
        } else {
            return ETWL_END;
        }
    }
}

/* Files that overlap hold the same switches twice. */
static bool is_repeated(const el_switch *now, const el_switch *next) {
    return next->time_ns < now->time_ns ||
           (next->time_ns == now->time_ns && next->old_tid == now->old_tid);
}

/* `now` is NULL before the first. */
static void link_switches(el_switch *now, el_switch *next, bool has_lost) {
    if (now && now->is_compact && !has_lost) {
        now->new_tid = next->old_tid;
        now->new_priority = next->old_priority;
    }
    next->follows_gap = !now || has_lost || now->new_tid != next->old_tid;
}

/* The other lanes have had the cache since this buffer was read. */
static void prefetch_records(const el_buffer_run *run) {
    size_t end = EL_MIN(run->next + EL_LANE_QUEUED, run->entries.count);
    for (size_t i = run->next; i < end; i++)
        __builtin_prefetch(run->records.data + run->entries.items[i].offset + EL_PERFINFO_HEADER);
}

etwl_status el_lane_refill(el_lane *lane, el_run_reader *reader, etwl_error *error) {
    el_switch *first = &lane->queue[1];
    el_switch *last = lane->next ? lane->queue : NULL;
    if (last)
        *last = *lane->next;
    lane->now = last;
    if (lane->run)
        prefetch_records(lane->run);
    el_switch *read = first;
    while (read < lane->queue + EL_LANE_QUEUED) {
        etwl_status status = read_switch(lane, reader, read, error);
        if (status == ETWL_END)
            break;
        EL_TRY(status);
        if (read->time_ns > lane->latest_ns) {
            lane->has_lost = true;
        } else if (!last || !is_repeated(last, read)) {
            link_switches(last, read, lane->has_lost);
            lane->has_lost = false;
            last = read++;
        }
    }
    lane->next = read > first ? first : NULL;
    lane->last_queued = last;
    return ETWL_OK;
}

void el_lane_free(el_lane *lane) {
    el_buffer_run_free(lane->run);
}
