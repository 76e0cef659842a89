/* Output files that appear whole or not at all. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "export/number.h"

/* The files of one export. They have hidden names until all are written and committed. */
typedef struct NpOutputFolder NpOutputFolder;

/* Makes the folder and its parents, and checks that it can be written. */
NpOutputFolder *np_output_folder_new(const char *path, GError **error);

/* Gives every file its name. Fails, naming none, if any write failed. Close the files first. */
gboolean np_output_folder_commit(NpOutputFolder *folder, GError **error);

/* Fails as the commit would, for one who commits several folders together. */
gboolean np_output_folder_check(const NpOutputFolder *folder, GError **error);

/* Removes whatever was not committed. */
void np_output_folder_free(NpOutputFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOutputFolder, np_output_folder_free)

/* For a process about to die: removes all that is not committed, and stops further output. */
void np_output_abandon_all(void);

/* Local time of the export as YYYYMMDDhhmmss, for the names of files. */
const char *np_output_folder_stamp(const NpOutputFolder *folder);

/* Says that the data is simulated or incomplete: each CSV opened later repeats it in a column. */
void np_output_folder_set_remark(NpOutputFolder *folder, const char *remark);
const char *np_output_folder_remark(const NpOutputFolder *folder);

/* The names committed, sorted. Ends with NULL; the caller frees it. */
GStrv np_output_folder_names(const NpOutputFolder *folder);

/*
 * For a file that a library writes: an empty file whose path the folder owns, or NULL after a
 * failure. `name` must not come from a capture. Any thread.
 */
const char *np_output_folder_reserve(NpOutputFolder *folder, const char *name);

/* Makes the commit fail with this cause, unless an earlier one is known. Any thread. */
void np_output_folder_fail(NpOutputFolder *folder, const char *name, const char *cause);

/* A buffered file for one thread. Writing never fails: the folder's commit tells. */
typedef struct {
    char *at, *end; /* The free part of the buffer. */
    char *buffer;
    int fd;
    char *name;
    NpOutputFolder *folder;
} NpOutput;

NpOutput *np_output_open(NpOutputFolder *folder, const char *name);
/* KIND_<stamp>.EXTENSION */
NpOutput *np_output_open_stamped(NpOutputFolder *folder, const char *kind, const char *extension);
void np_output_close(NpOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOutput, np_output_close)

void np_output_flush(NpOutput *output);
void np_output_long_bytes(NpOutput *output, const char *bytes, size_t size);

/* Where to write up to `size` bytes, at most 64 KiB; then set output->at to their end. */
static inline char *np_output_room(NpOutput *output, size_t size)
{
    if (G_UNLIKELY((size_t)(output->end - output->at) < size))
        np_output_flush(output);
    return output->at;
}

static inline void np_output_bytes(NpOutput *output, const void *bytes, size_t size)
{
    if (G_UNLIKELY((size_t)(output->end - output->at) < size))
        np_output_long_bytes(output, bytes, size);
    else
        output->at = mempcpy(output->at, bytes, size);
}

static inline void np_output_text(NpOutput *output, const char *text)
{
    np_output_bytes(output, text, strlen(text));
}

static inline void np_output_char(NpOutput *output, char character)
{
    np_output_bytes(output, &character, 1);
}

static inline void np_output_integer(NpOutput *output, int64_t value)
{
    output->at = np_format_signed(np_output_room(output, NP_NUMBER_ROOM), value);
}

static inline void np_output_unsigned(NpOutput *output, uint64_t value)
{
    output->at = np_format_unsigned(np_output_room(output, NP_NUMBER_ROOM), value);
}

static inline void np_output_microseconds(NpOutput *output, int64_t ns, NpZeros zeros)
{
    output->at = np_format_microseconds(np_output_room(output, NP_NUMBER_ROOM), ns, zeros);
}

static inline void np_output_real(NpOutput *output, double value, int decimals, NpZeros zeros)
{
    output->at = np_format_real(np_output_room(output, NP_NUMBER_ROOM), value, decimals, zeros);
}
