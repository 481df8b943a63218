#include "binary/pdb/streams.h"

static const char MSF_MAGIC[EL_CONTAINER_MAGIC_SIZE] = "Microsoft C/C++ MSF 7.00\r\n\032DS";
static const char MSFZ_MAGIC[EL_CONTAINER_MAGIC_SIZE] = "Microsoft MSFZ Container\r\n\032ALD";
static const char OLD_MAGIC[] = "Microsoft C/C++ program database";

bool el_container_recognise(el_bytes start) {
    return el_bytes_start_with(start, MSF_MAGIC, sizeof MSF_MAGIC) ||
           el_bytes_start_with(start, MSFZ_MAGIC, sizeof MSFZ_MAGIC);
}

static etwl_status open_container(el_container *streams, el_bytes header, etwl_error *error) {
    if (el_bytes_start_with(header, MSF_MAGIC, sizeof MSF_MAGIC))
        return el_msf_open(streams, header, error);
    if (el_bytes_start_with(header, MSFZ_MAGIC, sizeof MSFZ_MAGIC))
        return el_msfz_open(streams, header, error);
    if (el_bytes_start_with(header, OLD_MAGIC, strlen(OLD_MAGIC)))
        return el_fail(error, ETWL_ERROR_FORMAT, "a PDB of Visual C++ 6 or older is not supported");
    return el_fail(error, ETWL_ERROR_FORMAT, "not a PDB");
}

etwl_status el_container_open(el_container *streams, el_source *source, etwl_error *error) {
    *streams = (el_container){.source = source};
    el_text header = {0};
    etwl_status status = el_part_load_start(source, EL_CONTAINER_HEADER_SIZE, &header, error);
    if (status == ETWL_OK)
        status = open_container(streams, el_text_bytes(&header), error);
    el_text_free(&header);
    return status;
}

void el_container_free(el_container *streams) {
    free(streams->list.items);
    free(streams->extents.items);
    el_msfz_chunks_free(streams->chunks);
    *streams = (el_container){0};
}

etwl_status el_container_begin(el_container *streams, etwl_error *error) {
    el_msf_stream stream = {.first_extent = streams->extents.count};
    return EL_PUSH(&streams->list, stream) ? ETWL_OK : el_fail_memory(error);
}

static bool continues(const el_msf_extent *last, uint32_t start, uint64_t location,
                      bool is_packed) {
    return last->is_packed == is_packed && last->location + (start - last->start) == location;
}

etwl_status el_container_extend(el_container *streams, uint32_t size, uint64_t location,
                                bool is_packed, etwl_error *error) {
    el_msf_stream *stream = &streams->list.items[streams->list.count - 1];
    if (size > UINT32_MAX - stream->size)
        return el_fail(error, ETWL_ERROR_LIMIT, "one of its streams is larger than 4 GiB");
    if (!stream->extent_count || !continues(&streams->extents.items[streams->extents.count - 1],
                                            stream->size, location, is_packed)) {
        if (!EL_PUSH(&streams->extents, (el_msf_extent){stream->size, is_packed, location}))
            return el_fail_memory(error);
        stream->extent_count++;
    }
    stream->size += size;
    return ETWL_OK;
}

uint32_t el_container_size(const el_container *streams, uint32_t number) {
    return number < streams->list.count ? streams->list.items[number].size : 0;
}

static etwl_status check_range(const el_container *streams, uint32_t number, uint64_t offset,
                               uint64_t size, etwl_error *error) {
    uint32_t stream_size = el_container_size(streams, number);
    if (offset > stream_size || size > stream_size - offset)
        return el_fail(error, ETWL_ERROR_FORMAT,
                       "damaged: it refers to bytes beyond the end of stream %u", number);
    return ETWL_OK;
}

etwl_status el_container_read(el_container *streams, uint32_t number, uint64_t offset, void *bytes,
                              size_t size, etwl_error *error) {
    EL_TRY(check_range(streams, number, offset, size, error));
    if (size == 0)
        return ETWL_OK;
    const el_msf_stream *stream = &streams->list.items[number];
    const el_msf_extent *first = &streams->extents.items[stream->first_extent];
    const el_msf_extent *last = first + stream->extent_count - 1;
    const el_msf_extent *extent =
        el_floor_by_key(first, stream->extent_count, sizeof *first, (uint32_t)offset);
    for (uint8_t *next = bytes; size; extent++) {
        uint32_t end = extent == last ? stream->size : extent[1].start;
        size_t step = (size_t)EL_MIN(size, end - offset);
        uint64_t location = extent->location + (offset - extent->start);
        EL_TRY(extent->is_packed ? el_msfz_chunks_read(streams, location, next, step, error)
                                 : el_part_read(streams->source, location, next, step, error));
        next += step;
        offset += step;
        size -= step;
    }
    return ETWL_OK;
}

etwl_status el_container_load(el_container *streams, uint32_t number, uint64_t offset,
                              uint64_t size, el_text *buffer, etwl_error *error) {
    EL_TRY(check_range(streams, number, offset, size, error));
    EL_TRY(el_part_resize(buffer, size, error));
    return el_container_read(streams, number, offset, buffer->data, buffer->size, error);
}
