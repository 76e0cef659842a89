/* Reads a stream through a small buffer, so that no input stays in memory. */
#pragma once

#include "capture/read/capture.h"

typedef struct {
    const uint8_t *bytes; /* Valid during the call. */
    size_t size;
    uint64_t offset;    /* In the stream: its slices end to end. */
    gboolean after_gap; /* Slices before this piece are missing or cut short. */
} NpPiece;

/* Hands over the bytes in order, cut anywhere, and marks the stream as decoded. */
void np_stream_read(NpStream *stream, void (*take)(const NpPiece *piece, void *user), void *user);

/* Counts `records` as damaged, and lists the cause with the file and offset. */
void np_stream_damage(NpStream *stream, uint64_t offset, uint64_t records, const char *cause);

/* "device_0/data/hbm.data.0.slice_3, offset 96". The caller frees it. */
char *np_stream_place(const NpStream *stream, uint64_t offset);
