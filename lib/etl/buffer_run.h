/* A run: the wanted records of one buffer, in time order, ready to be merged. */
#ifndef EL_ETL_BUFFER_RUN_H
#define EL_ETL_BUFFER_RUN_H

#include "etl/classifier.h"
#include "etl/survey.h"

/* Which records a pass wants. */
typedef struct el_selection {
    const bool *wanted;     /* one a type; NULL for all */
    int64_t from_ns, to_ns; /* `to_ns` is exclusive, unless it is INT64_MAX */
    bool skips_idle_samples;
} el_selection;

/* Whether a buffer's excerpt holds all that is wanted of it. */
bool el_selection_is_excerpted(const el_survey *survey, const el_selection *selection);

typedef struct el_run_entry {
    int64_t time_ns;
    uint32_t offset; /* in `records` */
    uint32_t type;
} el_run_entry;

typedef struct el_buffer_run {
    uint32_t buffer; /* its position in the survey */
    uint32_t cpu;
    const el_session *session;
    el_bytes records;
    EL_ARRAY(el_run_entry) entries;
    size_t next;
    el_text stored, plain; /* where `records` lie */
    struct el_buffer_run *next_spare;
} el_buffer_run;

/* The record of one of the run's entries. It points into the run. */
static inline __attribute__((always_inline)) void el_run_record(const el_buffer_run *run,
                                                                const el_run_entry *entry,
                                                                const el_survey *survey,
                                                                el_record *record) {
    const uint8_t *bytes = run->records.data + entry->offset;
    el_shape shape = el_shape_again(bytes, run->records.size - entry->offset);
    el_shape_fill(bytes, &shape, record);
    record->time_ns = entry->time_ns;
    record->type = &survey->types[entry->type];
    record->type_index = entry->type;
    record->session = run->session;
    record->cpu = run->cpu;
}

/* For one thread. */
typedef struct el_run_reader {
    const el_survey *survey;
    const el_selection *selection;
    bool takes_excerpts;
    bool is_sparse;                 /* few records are wanted, so runs get copies of those alone */
    el_text stored, plain;          /* the buffer that they are copied from */
    EL_ARRAY(el_run_entry) entries; /* of that buffer */
    el_classifier classifier;
    EL_ARRAY(uint32_t) types; /* the survey's number for each of the classifier's, with marks */
} el_run_reader;

void el_run_reader_init(el_run_reader *reader, const el_survey *survey,
                        const el_selection *selection);
void el_run_reader_free(el_run_reader *reader);

/* Reuses the memory of `run`, which is zeroed at first. */
etwl_status el_run_read(el_run_reader *reader, uint32_t index, el_buffer_run *run,
                        etwl_error *error);

/* Frees a run that came from calloc. */
void el_buffer_run_free(el_buffer_run *run);

#endif
