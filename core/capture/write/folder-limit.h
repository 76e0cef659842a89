/*
 * One limit for all the captures that a deployment writes to a folder. A capture that is made under
 * it gets a mark, and nothing without that mark is ever counted or deleted.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The folders, inside the output folder, that each hold the ranks' snapshots of one incident. */
#define NP_INCIDENT_PREFIX "snapshot_"
/* In such a folder: the trigger on one line, and what it saw on the next. */
#define NP_INCIDENT_FILE "npuprof_trigger"

/*
 * Says that the capture takes up to `bytes`, and may be deleted for as long as it is called `name`.
 * A running capture repeats this every second or so.
 */
gboolean np_folder_limit_mark(const char *capture, const char *name, bool is_snapshot,
                              uint64_t bytes, GError **error);

typedef struct {
    const char *folder;
    uint64_t limit;
    bool snapshots_only; /* Other captures are neither counted nor deleted. */
    const char *own; /* The name of an entry that is counted, but never deleted. It may be NULL. */
} NpFolderLimit;

typedef struct {
    uint64_t fixed;   /* The bytes of `own` and of running captures, which cannot be deleted. */
    unsigned running; /* Captures that are still being written, but for `own`. */
} NpFolderUse;

NpFolderUse np_folder_limit_survey(const NpFolderLimit *limit);

/* Deletes finished captures, the oldest first and an incident whole, until `more` bytes fit. */
void np_folder_limit_make_room(const NpFolderLimit *limit, uint64_t more);
