#include "analysis/scheduling/lane.h"

#define PREFETCHED 3 /* records ahead */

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

static etwl_status read_buffer(el_lane *lane, el_run_reader *reader, etwl_error *error) {
    const el_survey *survey = reader->survey;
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

static inline __attribute__((always_inline)) void
take_record(el_buffer_run *run, const el_survey *survey, el_record *record) {
    const el_run_entry *entry = &run->entries.items[run->next++];
    /* The other lanes have had the cache since this buffer was read. */
    if (run->next + PREFETCHED < run->entries.count)
        __builtin_prefetch(run->records.data + entry[PREFETCHED].offset);
    el_run_record(run, entry, survey, record);
}

/* Reads into `next`. ETWL_END after the last. */
static __attribute__((noinline)) etwl_status read_any_switch(el_lane *lane, el_run_reader *reader,
                                                             etwl_error *error) {
    for (;;) {
        if (el_reader_left(&lane->batch.entries)) {
            if (el_switch_batch_next(&lane->batch, &lane->next))
                return ETWL_OK;
            lane->has_lost = true;
        } else if (lane->run && lane->run->next < lane->run->entries.count) {
            el_record record;
            take_record(lane->run, reader->survey, &record);
            if (record.type->opcode == EL_OPCODE_SWITCH_BATCH)
                lane->batch = el_switch_batch_of(record);
            else if (el_switch_read(&record, &lane->next))
                return ETWL_OK;
            lane->has_lost |= !el_reader_left(&lane->batch.entries);
        } else if (lane->buffers_read < lane->buffer_count) {
            EL_TRY(read_buffer(lane, reader, error));
        } else {
            return ETWL_END;
        }
    }
}

/* The same, with a short way for a full record in the buffer at hand. */
static inline etwl_status read_switch(el_lane *lane, el_run_reader *reader, etwl_error *error) {
    el_buffer_run *run = lane->run;
    if (run && run->next < run->entries.count && !el_reader_left(&lane->batch.entries)) {
        el_record record;
        take_record(run, reader->survey, &record);
        if (record.type->opcode != EL_OPCODE_SWITCH_BATCH && el_switch_read(&record, &lane->next))
            return ETWL_OK;
        run->next--;
    }
    return read_any_switch(lane, reader, error);
}

/* Files that overlap hold the same switches twice. */
static bool is_repeated(const el_switch *now, const el_switch *next) {
    return next->time_ns < now->time_ns ||
           (next->time_ns == now->time_ns && next->old_tid == now->old_tid);
}

static void link_switches(el_lane *lane) {
    el_switch *now = &lane->now;
    el_switch *next = &lane->next;
    if (lane->has_now && now->is_compact && !lane->has_lost) {
        now->new_tid = next->old_tid;
        now->new_priority = next->old_priority;
    }
    next->follows_gap = !lane->has_now || lane->has_lost || now->new_tid != next->old_tid;
}

etwl_status el_lane_advance(el_lane *lane, el_run_reader *reader, etwl_error *error) {
    lane->now = lane->next;
    lane->has_now = lane->has_next;
    lane->has_next = lane->has_lost = false;
    while (!lane->has_next) {
        etwl_status status = read_switch(lane, reader, error);
        if (status != ETWL_OK)
            return status == ETWL_END ? ETWL_OK : status;
        if (lane->next.time_ns > lane->latest_ns)
            lane->has_lost = true;
        else
            lane->has_next = !lane->has_now || !is_repeated(&lane->now, &lane->next);
    }
    link_switches(lane);
    return ETWL_OK;
}

void el_lane_free(el_lane *lane) {
    el_buffer_run_free(lane->run);
}
