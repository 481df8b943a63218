/* The numbered streams of a PDB, in either of its containers: MSF, which is made of pages, and
 * MSFZ, which is made of compressed chunks. */
#ifndef EL_BINARY_PDB_STREAMS_H
#define EL_BINARY_PDB_STREAMS_H

#include "binary/common.h"

#define EL_CONTAINER_MAGIC_SIZE 32
#define EL_CONTAINER_HEADER_SIZE 80

/* A piece of a stream that is contiguous in the file, or in the unpacked chunks. */
typedef struct el_msf_extent {
    uint32_t start; /* in the stream */
    bool is_packed;
    uint64_t location;
} el_msf_extent;

typedef struct el_msf_stream {
    uint32_t size;
    size_t first_extent, extent_count;
} el_msf_stream;

typedef struct el_container {
    el_source *source;
    EL_ARRAY(el_msf_stream) list;
    EL_ARRAY(el_msf_extent) extents;
    struct el_msfz_chunks *chunks; /* NULL in MSF */
} el_container;

bool el_container_recognise(el_bytes start);

/* Free the streams also after a failure. */
etwl_status el_container_open(el_container *streams, el_source *source, etwl_error *error);
void el_container_free(el_container *streams);

/* 0 for a stream that does not exist. */
uint32_t el_container_size(const el_container *streams, uint32_t number);

etwl_status el_container_read(el_container *streams, uint32_t number, uint64_t offset, void *bytes,
                              size_t size, etwl_error *error);

/* Replaces the contents of `buffer`. */
etwl_status el_container_load(el_container *streams, uint32_t number, uint64_t offset,
                              uint64_t size, el_text *buffer, etwl_error *error);

/* For the two containers. */

etwl_status el_container_begin(el_container *streams, etwl_error *error);
/* Adds a piece to the stream that was begun last. */
etwl_status el_container_extend(el_container *streams, uint32_t size, uint64_t location,
                                bool is_packed, etwl_error *error);

etwl_status el_msf_open(el_container *streams, el_bytes header, etwl_error *error);
etwl_status el_msfz_open(el_container *streams, el_bytes header, etwl_error *error);
etwl_status el_msfz_chunks_read(el_container *streams, uint64_t location, uint8_t *bytes,
                                size_t size, etwl_error *error);
void el_msfz_chunks_free(struct el_msfz_chunks *chunks);

#endif
