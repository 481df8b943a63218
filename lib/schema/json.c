#include "schema/json.h"

#include "base/escape.h"
#include "base/unicode.h"

#include <math.h>

typedef struct json_writer {
    el_decoder *decoder;
    el_text *text;
    size_t limit; /* of the text's size */
    el_show show;
} json_writer;

/* Copies units from `at` on up to the first that is marked. There are at least EL_LANES in all, and
 * `out` has room for that many more. Gives how many it copied. */
static inline size_t put_plain_units(char *out, const uint8_t *at, const uint8_t *end) {
    const uint8_t *last = end - 2 * EL_LANES;
    size_t count = 0;
    for (; at < last; at += 2 * EL_LANES, count += EL_LANES) {
        el_narrowed narrowed = el_narrow_units(at);
        el_store_u64(out + count, narrowed.bytes);
        if (narrowed.marks)
            return count + (size_t)__builtin_ctz(narrowed.marks);
    }
    size_t overlap = (size_t)(at - last) / 2;
    el_narrowed narrowed = el_narrow_units(last);
    el_store_u64(out + count, narrowed.bytes >> 8 * overlap);
    return count + (size_t)__builtin_ctz((narrowed.marks | 1u << EL_LANES) >> overlap);
}

/* Writes ASCII in one pass, and gives what is left from the first other character on. */
static el_bytes add_printable_ascii(el_text *text, el_bytes utf16) {
    char *room = el_text_room(text, utf16.size + EL_LANES);
    if (!room || !utf16.size)
        return utf16;
    char *out = room;
    size_t whole = utf16.size / 2 * 2;
    size_t at = 0;
    for (; at < whole; at += 2) {
        if (whole >= 2 * EL_LANES) {
            size_t count = put_plain_units(out, utf16.data + at, utf16.data + whole);
            out += count;
            at += 2 * count;
            if (at == whole)
                break;
        }
        uint16_t unit = el_load_u16(utf16.data + at);
        if (unit < ' ' || unit > '~')
            break;
        *out = '\\';
        out += unit == '"' || unit == '\\';
        *out++ = (char)unit;
    }
    text->size += (size_t)(out - room);
    return el_bytes_of(utf16.data + at, utf16.size - at);
}

static void add_json_utf16(el_text *text, el_bytes utf16) {
    el_text_add_char(text, '"');
    el_bytes rest = add_printable_ascii(text, utf16);
    if (!rest.size) {
        el_text_add_char(text, '"');
        return;
    }
    size_t start = text->size;
    el_text_add_utf16(text, rest);
    el_text_end_json(text, start);
}

static bool add_json_name(const json_writer *writer, const el_value *value) {
    el_text *text = writer->text;
    size_t quote = text->size;
    el_text_add_char(text, '"');
    if (el_value_add_name(writer->decoder, value, text)) {
        el_text_end_json(text, quote + 1);
        return true;
    }
    text->size = quote;
    return false;
}

static void add_json_scalar(const json_writer *writer, const el_value *value, el_kind kind) {
    el_text *text = writer->text;
    if (value->field->map && writer->show == EL_SHOW_NAMES && add_json_name(writer, value))
        return;
    if (el_value_is_null(value)) {
        el_text_add(text, "null");
    } else if (kind == EL_KIND_UNSIGNED || kind == EL_KIND_INTEGER || kind == EL_KIND_BOOLEAN ||
               (kind == EL_KIND_FLOAT && isfinite(el_value_float(value)))) {
        el_value_add_scalar(value, kind, text);
    } else {
        el_text_add_char(text, '"');
        size_t start = text->size;
        el_value_add_scalar(value, kind, text);
        el_text_end_json(text, kind == EL_KIND_TEXT ? start : text->size);
    }
}

static bool has_room(const json_writer *writer) {
    if (writer->text->size > writer->limit)
        writer->decoder->is_abridged = true;
    return writer->text->size <= writer->limit;
}

static void add_json_key(const json_writer *writer, const el_field *field) {
    el_text_add_json(writer->text, el_field_name(writer->decoder, field));
    el_text_add_char(writer->text, ':');
}

static void add_json_numbers(el_text *text, const el_value *array, el_kind kind) {
    char *room = el_text_room(text, (size_t)array->count * EL_JSON_NUMBER_ROOM);
    if (!room)
        return;
    el_bytes bytes = array->bytes;
    size_t size = (uint32_t)bytes.size / array->count;
    char *out = room;
    for (size_t offset = 0; offset < bytes.size; offset += size) {
        out = el_put_json_number(out, bytes, offset, size, kind);
        *out++ = ',';
    }
    text->size += (size_t)(out - room) - 1;
}

// NOLINTNEXTLINE(misc-no-recursion): EL_MAX_NESTING bounds it
static void add_json(const json_writer *writer, const el_value *value) {
    if (value->field->in_type == EL_IN_UTF16 && !value->is_array) {
        add_json_utf16(writer->text, value->bytes);
        return;
    }
    el_kind kind = el_field_kind(value->field);
    if (!el_value_has_children(value)) {
        add_json_scalar(writer, value, kind);
        return;
    }
    el_text_add_char(writer->text, value->is_array ? '[' : '{');
    if (value->count && el_is_plain_number(value->field, kind, writer->show)) {
        add_json_numbers(writer->text, value, kind);
    } else {
        el_children children = el_children_of(writer->decoder, value);
        el_value child;
        for (size_t i = 0; has_room(writer) && el_children_next(&children, &child); i++) {
            if (i)
                el_text_add_char(writer->text, ',');
            if (!value->is_array)
                add_json_key(writer, child.field);
            add_json(writer, &child);
        }
    }
    el_text_add_char(writer->text, value->is_array ? ']' : '}');
}

void el_value_add_json(el_decoder *decoder, const el_value *value, el_show show, el_text *text) {
    add_json(&(json_writer){decoder, text, text->size + EL_MAX_EVENT_TEXT, show}, value);
}

void el_decoder_add_json(el_decoder *decoder, el_show show, el_text *text) {
    json_writer writer = {decoder, text, text->size + EL_MAX_EVENT_TEXT, show};
    el_decoder_finish(decoder);
    el_text_add_char(text, '{');
    for (unsigned i = 0; i < decoder->next && has_room(&writer);
         i += 1u + decoder->fields[i].nested) {
        if (i)
            el_text_add_char(text, ',');
        add_json_key(&writer, &decoder->fields[i]);
        add_json(&writer, &decoder->values[i]);
    }
    el_text_add_char(text, '}');
}
