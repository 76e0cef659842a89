/* Output files that appear whole or not at all. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "output/number.h"

/* The files of one export. They have hidden names until all are written and committed. */
typedef struct NpOutputFolder NpOutputFolder;

/* Makes the folder and its parents, and checks that it can be written. */
NpOutputFolder *np_output_folder_new(const char *path, GError **error);

/* A further folder of the same export: it shares the stamp, fails, commits and is freed with it. */
NpOutputFolder *np_output_folder_attach(NpOutputFolder *folder, const char *path, GError **error);

/* Like np_output_folder_attach, but the folder is made only when a file is opened in it. */
NpOutputFolder *np_output_folder_attach_lazily(NpOutputFolder *folder, const char *path);

/*
 * Chooses the time stamp for file names: the first second from now that no other export uses, here
 * or in an attached folder. Call it before opening a stamped file.
 */
gboolean np_output_folder_claim_stamp(NpOutputFolder *folder, GError **error);

/* Gives every file its name. Fails, naming none, if any write failed. Close the files first. */
gboolean np_output_folder_commit(NpOutputFolder *folder, GError **error);

/* Adds an empty file that gets its name after all others of the folder. */
void np_output_folder_mark_end(NpOutputFolder *folder, const char *name);

/* Whether the commit is bound to fail. Any thread. */
bool np_output_folder_has_failed(const NpOutputFolder *folder);

/* Removes whatever was not committed. */
void np_output_folder_free(NpOutputFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOutputFolder, np_output_folder_free)

/* For a process about to die: removes all that is not committed, and stops further output. */
void np_output_abandon_all(void);

/* NAME.EXTENSION, or NAME_<stamp>.EXTENSION with the local time as YYYYMMDDhhmmss. */
char *np_output_file_name(const NpOutputFolder *folder, const char *name, bool stamped,
                          const char *extension);

/* Appends how many files were committed in each folder, and their names if `listed`. */
void np_output_folder_describe(const NpOutputFolder *folder, GString *text, bool listed);

/* Opens a closed file for reading and removes it, so that its name is free. NULL on failure. */
FILE *np_output_folder_take_back(NpOutputFolder *folder, const char *name);

/* Makes the commit fail with this cause, unless an earlier one is known. Any thread. */
void np_output_folder_fail(NpOutputFolder *folder, const char *name, const char *cause);

/* A buffered file for one thread. Writes return no error: a failure fails the folder's commit. */
typedef struct {
    char *at, *end; /* The free part of the buffer. */
    char *buffer;
    int fd;
    char *name;
    const char *hidden;     /* Its path until the commit. The folder owns it; NULL on failure. */
    NpOutputFolder *folder; /* NULL for an output in memory. */
} NpOutput;

/* Opens a file in the folder. `name` becomes a path, so it must not come from a capture. */
NpOutput *np_output_open(NpOutputFolder *folder, const char *name);
/* A file that is never committed. `fd` can read it too. `name` is only for messages. */
NpOutput *np_output_open_scratch(NpOutputFolder *folder, const char *name);
/* An output without a file: its buffer grows, and holds np_output_size bytes. */
NpOutput *np_output_in_memory(void);
void np_output_close(NpOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOutput, np_output_close)

static inline size_t np_output_size(const NpOutput *output)
{
    return (size_t)(output->at - output->buffer);
}

/* Makes room: writes the buffer out, or enlarges it if there is no file. */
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
    *np_output_room(output, 1) = character;
    output->at++;
}

static inline void np_output_unsigned(NpOutput *output, uint64_t value)
{
    output->at = np_format_unsigned(np_output_room(output, NP_NUMBER_ROOM), value);
}

static inline void np_output_real(NpOutput *output, double value, int decimals, npuprof_zeros zeros)
{
    output->at = np_format_real(np_output_room(output, NP_NUMBER_ROOM), value, decimals, zeros);
}
