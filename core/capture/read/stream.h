/* Reads a stream through a small buffer, so that no input stays in memory. */
#pragma once

#include "capture/read/capture.h"

typedef struct {
    const uint8_t *bytes; /* Valid during the call. */
    size_t size;
    uint64_t offset;    /* Its offset in the stream, counting the slices end to end. */
    gboolean after_gap; /* Slices before this piece are missing or cut short. */
} NpPiece;

/* Hands over the bytes in order, cut anywhere, and marks the stream as decoded. */
void np_stream_read(NpStream *stream, void (*take)(const NpPiece *piece, void *user), void *user);

/* Counts `records` as damaged, and lists the cause with the file and offset. */
void np_stream_damage(NpStream *stream, uint64_t offset, uint64_t records, const char *cause);

/* Lists a cause with the file and offset. Only the first few of a stream are named. */
void np_stream_problem(NpStream *stream, uint64_t offset, const char *cause);

/* Whether records are known to be missing from the stream. FALSE for NULL. */
gboolean np_stream_has_losses(const NpStream *stream);

/* Like np_stream_has_losses, but old records that aged out do not count. */
gboolean np_stream_has_holes(const NpStream *stream);

/* The total size of the stream's slices, in bytes. */
uint64_t np_stream_size(const NpStream *stream);

/* A copy for a pass that must leave no trace: it has its own counts, and reports nothing. */
NpStream *np_stream_quiet_copy(const NpStream *stream);
void np_stream_free_copy(NpStream *copy);

/* Tells the capture's progress that this many bytes of the stream are done with. */
void np_stream_advance_progress(const NpStream *stream, uint64_t bytes);

/* Reads a stream at any offset. Start it as {stream, -1}. */
typedef struct {
    const NpStream *stream;
    int fd;
    guint slice;
    uint64_t slice_offset; /* Where that slice begins in the stream. */
} NpStreamFile;

/* FALSE, with errno, unless all of the bytes were read. errno is 0 if a file has become shorter. */
gboolean np_stream_file_read(NpStreamFile *file, uint64_t offset, void *into, size_t size);
void np_stream_file_close(NpStreamFile *file);

#define NP_WINDOW_SIZE ((size_t)128 * 1024)

/*
 * A buffer that slides over a stream, for readers that look ahead. A run is a part of the stream
 * with no gap in it.
 */
typedef struct {
    uint8_t *bytes;
    size_t size;
    uint64_t offset;   /* The offset of bytes[0] in the stream. */
    gboolean run_ends; /* The run ends with these bytes. Otherwise the window is full. */

    /* These two may be changed before the first bytes are read. */
    uint64_t end;             /* The stream seems to end at this offset. */
    gboolean counts_progress; /* FALSE for bytes that will be read again. */

    NpStream *stream;
    NpStreamFile file;
} NpWindow;

/* An empty window before the first byte, or wherever `offset` is then set. Marks the stream as
 * decoded. */
NpWindow np_window_open(NpStream *stream);
void np_window_close(NpWindow *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpWindow, np_window_close)

/* Drops `used` bytes, or all at the end of a run, and reads on. FALSE at the stream's end. */
gboolean np_window_advance(NpWindow *window, size_t used);
