#include "analysis/events/field_columns.h"

#define MAX_COLUMNS 1500

static bool is_same_event(const etwl_trace *trace, size_t a, size_t b) {
    const el_type *types = trace->survey.types;
    const char *a_name = el_schema_event_name(trace->schemas[a]);
    const char *b_name = el_schema_event_name(trace->schemas[b]);
    if (!el_guid_equal(&types[a].provider, &types[b].provider))
        return false;
    if (a_name && b_name && strcmp(a_name, b_name) == 0)
        return true;
    return !types[a].metadata.size && !types[b].metadata.size &&
           el_type_number(&types[a]) == el_type_number(&types[b]);
}

bool el_types_are_one_event(const etwl_trace *trace, const bool *chosen) {
    size_t first = SIZE_MAX;
    bool has_layout = false;
    for (size_t i = 0; i < trace->survey.type_count; i++) {
        if (!chosen[i])
            continue;
        first = EL_MIN(first, i);
        if (i != first && !is_same_event(trace, first, i))
            return false;
        has_layout |= !trace->schemas[i]->has_no_layout;
    }
    return has_layout;
}

static etwl_column_type column_type_of(const el_field *field, el_show show) {
    if (el_field_is_array(field))
        return ETWL_COLUMN_JSON;
    if (field->map && show == EL_SHOW_NAMES)
        return ETWL_COLUMN_TEXT;
    switch (el_field_kind(field)) {
    case EL_KIND_INTEGER:
        return ETWL_COLUMN_INTEGER;
    case EL_KIND_UNSIGNED:
        /* Signed columns are safer to subtract in, where they can hold every value. */
        return el_in_type_size(field->in_type, 8) < 8 ? ETWL_COLUMN_INTEGER : ETWL_COLUMN_UNSIGNED;
    case EL_KIND_HEX:
        return ETWL_COLUMN_HEX;
    case EL_KIND_BOOLEAN:
        return ETWL_COLUMN_BOOLEAN;
    case EL_KIND_FLOAT:
        return ETWL_COLUMN_FLOAT;
    case EL_KIND_TIME:
        return ETWL_COLUMN_TIME;
    case EL_KIND_STRUCT:
        return ETWL_COLUMN_JSON;
    default:
        return ETWL_COLUMN_TEXT;
    }
}

/* Whether the field's name is a column's, or could be taken for one that was renamed. SQL ignores
 * case, and would answer with the header's value. */
static bool needs_prefix(const char *name, const etwl_column *taken) {
    for (; taken->name; taken++)
        if (el_equal_folded(name, taken->name))
            return true;
    /* The rest of the header, so that giving it columns would rename no field. */
    return el_equal_folded(name, "task") || el_equal_folded(name, "channel") ||
           el_starts_with_folded(name, "fields.");
}

static etwl_status add_field(el_field_columns *columns, const char *name, etwl_column_type type,
                             const etwl_column *taken, etwl_error *error) {
    uint32_t number = el_intern(&columns->fields, el_bytes_of_text(name));
    if (number == EL_NOT_FOUND)
        return el_fail_memory(error);
    if (number < columns->columns.count) {
        if (columns->columns.items[number].type != type)
            columns->columns.items[number].type = ETWL_COLUMN_TEXT;
        return ETWL_OK;
    }
    if (number >= MAX_COLUMNS)
        return el_fail(error, ETWL_ERROR_LIMIT,
                       "these events have more than 1,500 fields: choose fewer to expand");
    el_text title = {0};
    el_text_format(&title, "%s%s", needs_prefix(name, taken) ? "fields." : "", name);
    etwl_column column = {title.failed ? NULL
                                       : el_arena_text(&columns->arena, el_text_string(&title)),
                          type, ETWL_UNIT_NONE, "A field of the payload", 0};
    el_text_free(&title);
    return column.name && EL_PUSH(&columns->columns, column) ? ETWL_OK : el_fail_memory(error);
}

static el_field_handle *handles_of(el_field_columns *columns, const el_schema *schema) {
    size_t count = columns->columns.count;
    el_field_handle *handles = el_arena_alloc(&columns->arena, count, sizeof *handles);
    for (uint32_t i = 0; handles && i < count; i++)
        handles[i] = el_schema_field(schema, el_interned_text(&columns->fields, i));
    return handles;
}

etwl_status el_field_columns_init(el_field_columns *columns, const etwl_trace *trace,
                                  const bool *chosen, const etwl_column *taken, el_show show,
                                  etwl_error *error) {
    size_t type_count = trace->survey.type_count;
    columns->show = show;
    for (size_t i = 0; i < type_count; i++) {
        const el_schema *schema = trace->schemas[i];
        const el_field *fields = el_schema_fields(schema);
        for (size_t at = 0; chosen[i] && at < schema->field_count; at += 1u + fields[at].nested)
            EL_TRY(add_field(columns, el_provider_string(schema->provider, fields[at].name),
                             column_type_of(&fields[at], show), taken, error));
    }
    columns->handles = el_arena_alloc(&columns->arena, type_count, sizeof *columns->handles);
    if (!columns->handles)
        return el_fail_memory(error);
    for (size_t i = 0; i < type_count; i++) {
        columns->handles[i] = chosen[i] ? handles_of(columns, trace->schemas[i]) : NULL;
        if (chosen[i] && !columns->handles[i])
            return el_fail_memory(error);
    }
    return ETWL_OK;
}

void el_field_columns_free(el_field_columns *columns) {
    free(columns->columns.items);
    el_interner_free(&columns->fields);
    el_arena_free(&columns->arena);
}

static void add_cell(el_decoder *decoder, const el_value *value, uint32_t type, el_show show,
                     el_rows *rows) {
    if (!value || el_value_is_null(value)) {
        el_rows_null(rows);
    } else if (type == ETWL_COLUMN_TEXT || type == ETWL_COLUMN_JSON) {
        el_value_add_text(decoder, value, show, el_rows_begin_text(rows));
        el_rows_end_text(rows);
    } else if (type == ETWL_COLUMN_FLOAT) {
        el_rows_float(rows, el_value_float(value));
    } else if (type == ETWL_COLUMN_TIME) {
        el_rows_int(rows, el_value_time(value));
    } else {
        el_rows_uint(rows, el_value_number(value, el_field_kind(value->field)));
    }
}

void el_field_columns_add_cells(const el_field_columns *columns, el_decoder *decoder,
                                uint32_t type_index, el_rows *rows) {
    for (size_t i = 0; i < columns->columns.count; i++)
        add_cell(decoder, el_decoder_value(decoder, columns->handles[type_index][i]),
                 columns->columns.items[i].type, columns->show, rows);
}
