/* Unpacks zip, and tar that is plain or compressed with gzip, bzip2, xz, zstd or lz4. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether a file is an archive, judged by its content, or by its name if the content is damaged. */
bool np_is_archive(const char *path);

/* The length of the path without its ending, such as ".tar.gz". */
size_t np_archive_stem_length(const char *path);

/*
 * Sets `found` to the first name that `wanted` accepts among the first entries, or leaves it NULL.
 * The caller frees it. False if the archive is damaged before that.
 */
bool np_archive_peek(const char *path, bool (*wanted)(const char *name), char **found);

/*
 * Writes an archive's ordinary files into an empty folder, and never a symbolic link, so no path
 * leads out. Fails if it is damaged, cut short or past a limit. Call it while there is only one
 * thread.
 */
gboolean np_unpack(const char *path, const char *folder, GError **error);
