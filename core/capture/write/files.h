/* Files and folders of a capture. */
#pragma once

#include "base/file.h"

#include <glib.h>
#include <stdint.h>

/*
 * Writes at `offset` and ends the file there, making its folder if need be. The descriptor is not
 * kept: a capture may have more streams than its host has descriptors to spare.
 */
gboolean np_file_write_at(const char *path, uint64_t offset, const void *bytes, size_t size,
                          GError **error);

/* The file appears whole or not at all. Unlike GLib's, this does not wait for the disk. */
gboolean np_file_replace(const char *path, const char *text, GError **error);

/* Writes the ".done" file that the vendor's tools want beside a file of metadata. */
gboolean np_file_mark_published(const char *path, uint64_t size, GError **error);

/* What the ".done" file of a finished slice says. */
typedef struct {
    uint64_t size;
    int64_t written_ns;   /* Its last write, on CLOCK_MONOTONIC_RAW; 0 outside a ring. */
    bool channel_stopped; /* The channel was stopped at the slice's end. */
} NpSliceEnd;
#define NP_DONE_CHANNEL_STOPPED "npuprof_channel_stopped:1\n"

/*
 * Write and read the ".done" file of the slice at `path`. The second is for a slice of which only
 * the size is known.
 */
gboolean np_file_mark_slice(const char *path, NpSliceEnd end, GError **error);
gboolean np_file_mark_done(const char *path, uint64_t size, GError **error);
bool np_file_read_slice_end(const char *path, NpSliceEnd *end);

/* For a file that is to be mapped. Growing one past its limit would raise SIGXFSZ. Both set errno.
 */
bool np_file_may_grow_to(size_t size);
bool np_file_allocate(int fd, size_t size);

/* Removes as much as it can of a folder and all that is in it. It follows no link. */
void np_remove_tree(const char *path);

/* Begins the name of a folder that is still being written, and that readers pass over. */
#define NP_DRAFT_PREFIX ".npuprof-draft-"

/* Makes such a folder in `parent`, and `parent` too if need be. Returns its path. */
char *np_make_draft_folder(const char *parent, GError **error);

/* A regular file of at most `limit` bytes, as a string. NULL with no error if there is none. */
char *np_file_read_small(const char *path, size_t limit, GError **error);
