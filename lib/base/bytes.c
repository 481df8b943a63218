#include "base/bytes.h"

#include "base/lanes.h"

static el_bytes take_terminated(el_reader *reader, size_t size, size_t unit) {
    el_bytes text = el_read_bytes(reader, size);
    reader->offset += EL_MIN(unit, el_reader_left(reader));
    return text;
}

el_bytes el_read_string(el_reader *reader) {
    size_t left = el_reader_left(reader);
    size_t size = left ? strnlen((const char *)reader->data + reader->offset, left) : 0;
    return take_terminated(reader, size, 1);
}

el_bytes el_read_utf16(el_reader *reader) {
    size_t left = el_reader_left(reader);
    size_t size = 0;
    for (; size + 2 * EL_LANES <= left; size += 2 * EL_LANES) {
        unsigned zeros = el_zero_units(reader->data + reader->offset + size);
        if (zeros)
            return take_terminated(reader, size + 2 * (size_t)__builtin_ctz(zeros), 2);
    }
    while (size + 2 <= left && el_load_u16(reader->data + reader->offset + size) != 0)
        size += 2;
    return take_terminated(reader, size, 2);
}
