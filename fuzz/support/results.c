#include "support/results.h"

#include "synthetic/trace.h"

#include <stdio.h>

#define MAX_PARAMS 8
#define MAX_BATCHES 4

size_t fuzz_choose(uint64_t *choice, size_t bound) {
    return *choice ? (size_t)syn_random(choice, bound) : 0;
}

#define ANY_OF(choice, ...)                                                                        \
    el_bytes_of_text(                                                                              \
        FUZZ_PARAMS(__VA_ARGS__)[fuzz_choose(choice, EL_COUNT(FUZZ_PARAMS(__VA_ARGS__)) - 1)])

static el_bytes any_word(const char *words, uint64_t *choice) {
    while (strchr(words, '|') && fuzz_choose(choice, 2))
        words = strchr(words, '|') + 1;
    return el_bytes_of(words, strcspn(words, "|"));
}

static el_bytes any_text(const char *name, uint64_t *choice) {
    if (!strcmp(name, "from") || !strcmp(name, "to"))
        return ANY_OF(choice, "1us", "3ms", "20ms", "1s");
    if (!strcmp(name, "process"))
        return ANY_OF(choice, "100", "200", "app", "4");
    if (!strcmp(name, "where"))
        return ANY_OF(choice, "Size>=8", "Name~a", "ProcessId!=4");
    return strcmp(name, "weight") ? (el_bytes){0} : ANY_OF(choice, "Size", "Value", "Count");
}

/* Its `data` is NULL for a parameter that is left out. */
static el_bytes any_value(const etwl_parameter *parameter, uint64_t *choice) {
    switch (parameter->type) {
    case ETWL_PARAMETER_FLAG:
        return strcmp(parameter->name, "ms_symbols") ? el_bytes_of_text("true") : (el_bytes){0};
    case ETWL_PARAMETER_INTEGER:
        return ANY_OF(choice, "1", "2", "7", "101");
    case ETWL_PARAMETER_NUMBER:
        return ANY_OF(choice, "0", "1", "30");
    case ETWL_PARAMETER_DURATION:
        return ANY_OF(choice, "1us", "3ms", "1s");
    case ETWL_PARAMETER_CHOICE:
        return any_word(parameter->placeholder, choice);
    case ETWL_PARAMETER_TEXT:
        return any_text(parameter->name, choice);
    default:
        return (el_bytes){0};
    }
}

etwl_params fuzz_params(const etwl_topic *topic, uint64_t *choice) {
    static char texts[MAX_PARAMS][96];
    static const char *params[MAX_PARAMS + 1];
    size_t count = 0;
    const etwl_parameter *parameter;
    for (size_t i = 0; count < MAX_PARAMS && (parameter = etwl_topic_parameter(topic, i)); i++) {
        el_bytes value = fuzz_choose(choice, 8) == 1 ? any_value(parameter, choice) : (el_bytes){0};
        if (value.data) {
            snprintf(texts[count], sizeof texts[count], "%s=%.*s", parameter->name, (int)value.size,
                     (const char *)value.data);
            params[count] = texts[count];
            count++;
        }
    }
    params[count] = NULL;
    return params;
}

static const etwl_topic *any_topic(etwl_topic_kind kind, uint64_t *choice) {
    size_t count = 1;
    while (etwl_topic_at(kind, count))
        count++;
    return etwl_topic_at(kind, fuzz_choose(choice, count));
}

static void check_batch(const etwl_batch *batch) {
    const etwl_column *column;
    for (size_t i = 0; (column = etwl_batch_column(batch, i)); i++) {
        bool is_text = column->type == ETWL_COLUMN_TEXT || column->type == ETWL_COLUMN_JSON;
        for (size_t row = 0; is_text && row < etwl_batch_row_count(batch); row++)
            fuzz_text(etwl_batch_text(batch, row, i, NULL));
    }
}

void fuzz_table(etwl_table *table, uint64_t *choice) {
    if (fuzz_choose(choice, 2)) {
        const etwl_topic *format = any_topic(ETWL_TOPIC_TABLE_FORMAT, choice);
        etwl_sink *sink = fuzz_sink();
        fuzz_ok(
            etwl_table_write(table, format->name, fuzz_params(format, choice), sink, &fuzz_error));
        etwl_sink_close(sink);
    } else {
        const etwl_batch *batch;
        for (int i = 0; i < MAX_BATCHES && fuzz_ok(etwl_table_next(table, &batch, &fuzz_error));
             i++)
            check_batch(batch);
        if (etwl_table_overview(table))
            check_batch(etwl_table_overview(table));
        fuzz_text(etwl_table_notes(table));
    }
    etwl_table_close(table);
}

void fuzz_profile(etwl_profile *profile, uint64_t *choice) {
    const etwl_topic *view = any_topic(ETWL_TOPIC_VIEW, choice);
    etwl_table *table;
    if (fuzz_ok(
            etwl_profile_view(profile, view->name, fuzz_params(view, choice), &table, &fuzz_error)))
        fuzz_table(table, choice);
    const etwl_topic *format = any_topic(ETWL_TOPIC_PROFILE_FORMAT, choice);
    etwl_sink *sink = fuzz_sink();
    fuzz_ok(
        etwl_profile_write(profile, format->name, fuzz_params(format, choice), sink, &fuzz_error));
    etwl_sink_close(sink);
    etwl_profile_close(profile);
}
