#include "model/sampling_span.h"

#include "etl/merge.h"
#include "etl/providers.h"

/* Derived from the name "etwlens", as TraceLogging providers' GUIDs are. */
static const el_guid PROVIDER = EL_GUID(0x5e915cd9, 0x8d72, 0x5e52, 0x9ea1, 0x0c8a5d2711a9);

/* Each starts with its own size. Type 9 is a 64-bit integer; both count from the note's time. */
#define TRAITS "\12\0etwlens\0"
#define SCHEMA "\36\0\0SamplingSpan\0FromNs\0\11ToNs\0\11"

enum { KIND_EVENT_64 = 0x13, MARKER = 0xC0, HAS_ITEMS = 0x01, IS_64_BIT = 0x40, CHANNEL = 11 };

typedef struct item_header {
    uint16_t size, type, has_more, data_size;
} item_header;

typedef struct note {
    uint16_t size;
    uint8_t kind, marker;
    uint16_t flags, property;
    uint32_t tid, pid;
    int64_t stamp;
    el_guid provider;
    uint16_t id;
    uint8_t version, channel;
    uint8_t unused[36];
    item_header traits_header;
    char traits[16];
    item_header schema_header;
    char schema[32];
    el_sampling_span span;
} note;

_Static_assert(offsetof(note, traits_header) == 80, "an EVENT_HEADER comes first");
_Static_assert(sizeof TRAITS - 1 == 012 && sizeof SCHEMA - 1 == 036, "the sizes that they state");

void el_add_sampling_note(el_text *record, el_sampling_span span, int64_t stamp) {
    note written = {
        .size = sizeof written,
        .kind = KIND_EVENT_64,
        .marker = MARKER,
        .flags = HAS_ITEMS | IS_64_BIT,
        .stamp = stamp,
        .provider = PROVIDER,
        .channel = CHANNEL,
        .traits_header = {sizeof(item_header) + sizeof written.traits, EL_ITEM_TRAITS, true,
                          sizeof TRAITS - 1},
        .traits = TRAITS,
        .schema_header = {sizeof(item_header) + sizeof written.schema, EL_ITEM_TRACELOGGING, false,
                          sizeof SCHEMA - 1},
        .schema = SCHEMA,
        .span = span,
    };
    el_text_add_bytes(record, &written, sizeof written);
}

bool el_is_sampling_note(const el_type *type) {
    return el_type_is(type, &PROVIDER, 0);
}

static void widen(el_sampling_span *span, int64_t from_ns, int64_t to_ns) {
    span->from_ns = EL_MIN(span->from_ns, from_ns);
    span->to_ns = EL_MAX(span->to_ns, to_ns);
}

static etwl_status read_notes(const etwl_trace *trace, const bool *wanted, el_sampling_span *span,
                              etwl_error *error) {
    el_merge *merge;
    el_record_selection selection = {wanted, INT64_MIN, INT64_MAX};
    EL_TRY(el_merge_open(&trace->survey, &trace->host, &selection, NULL, &merge, error));
    etwl_status status;
    for (el_record record; (status = el_merge_next(merge, &record, error)) == ETWL_OK;) {
        el_reader reader = el_reader_of(record.payload);
        int64_t from_ns = el_add(record.time_ns, (int64_t)el_read_u64(&reader));
        int64_t to_ns = el_add(record.time_ns, (int64_t)el_read_u64(&reader));
        if (!reader.failed)
            widen(span, from_ns, to_ns);
    }
    el_merge_close(merge);
    return status == ETWL_END ? ETWL_OK : status;
}

static etwl_status find_noted(const etwl_trace *trace, el_sampling_span *span, etwl_error *error) {
    if (!el_trace_count(trace, &PROVIDER, 0))
        return ETWL_OK;
    bool *wanted = calloc(trace->survey.type_count, sizeof *wanted);
    if (!wanted)
        return el_fail_memory(error);
    for (size_t i = 0; i < trace->survey.type_count; i++)
        wanted[i] = el_is_sampling_note(&trace->survey.types[i]);
    etwl_status status = read_notes(trace, wanted, span, error);
    free(wanted);
    return status;
}

etwl_status el_sampling_span_of(const etwl_trace *trace, el_sampling_span *span,
                                etwl_error *error) {
    el_sampling_span noted = {INT64_MAX, INT64_MIN};
    EL_TRY(find_noted(trace, &noted, error));
    *span = noted;
    for (size_t i = 0; i < trace->survey.type_count; i++) {
        const el_tally *tally = &trace->survey.tallies[i];
        if (!el_type_is(&trace->survey.types[i], EL_CLASS(PERF), EL_OPCODE_SAMPLE))
            continue;
        int64_t interval_ns = el_sample_interval_at(trace->model, tally->last_ns);
        int64_t end_ns = el_add(tally->last_ns, interval_ns ? interval_ns : EL_DEFAULT_INTERVAL_NS);
        widen(span, tally->first_ns, tally->last_ns < noted.to_ns ? noted.to_ns : end_ns);
    }
    if (span->from_ns > span->to_ns)
        *span = (el_sampling_span){ETWL_NO_TIME, ETWL_NO_TIME};
    return ETWL_OK;
}
