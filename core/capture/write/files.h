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

/* The ".done" file of a finished slice. */
gboolean np_file_mark_done(const char *path, uint64_t size, GError **error);

/* The same, with a last line which says that the slice's channel was stopped at its end. */
#define NP_DONE_CHANNEL_STOPPED "npuprof_channel_stopped:1\n"
gboolean np_file_mark_stopped(const char *path, uint64_t size, GError **error);

/* A regular file of at most `limit` bytes, as a string. NULL with no error if there is none. */
char *np_file_read_small(const char *path, size_t limit, GError **error);
