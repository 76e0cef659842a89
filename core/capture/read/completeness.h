/* What a capture lacks, stream by stream, and why. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/scoped-lock.h"

#define NP_UNKNOWN_COUNT INT64_C(-1)

/* The counts of one stream, in records. One thread at a time changes them. */
typedef struct {
    char *stream;       /* Such as "host/aging.api_event.data" or "device_0/stars_soc.data". */
    int64_t reported;   /* The collector's own count of what it was given, or NP_UNKNOWN_COUNT. */
    int64_t kept;       /* Sound records in the files, or NP_UNKNOWN_COUNT if not decoded. */
    int64_t dropped;    /* Lost in the collector, or on the device as sequence numbers show. */
    int64_t aged_out;   /* Deleted under a storage limit. NP_UNKNOWN_COUNT: some were. */
    int64_t damaged;    /* Records that could not be read. */
    int64_t unmatched;  /* Sound, but the record that belongs with it is missing. */
    int64_t undecoded;  /* Sound, but of an unknown kind, in a stream that is decoded. */
    uint64_t bytes;     /* The size of the stream's files. */
    gboolean cut_short; /* The files hold fewer bytes than the collector wrote. */
    gboolean decoded;   /* FALSE: collected, but nothing has read it. */
} NpStreamCounts;

typedef struct {
    GPtrArray *streams;  /* NpStreamCounts, one for each stream. */
    GPtrArray *problems; /* Printable lines, with file and offset. Any makes it incomplete. */
    GPtrArray *notes;    /* Printable lines that explain something, but mean no loss. */
    uint64_t unlisted;   /* How many more problems there were than are listed. */
    /* Maps a problem to its NpProblemScope, unless that is NP_PROBLEM_OF_WHOLE. */
    GHashTable *scopes;
    pthread_mutex_t lock; /* Guards all of the above while threads read. Taken last. */
} NpCompleteness;

NpCompleteness *np_completeness_new(void);
void np_completeness_free(NpCompleteness *completeness);

/* Any thread. The counts start at zero if the stream is new. */
NpStreamCounts *np_completeness_counts(NpCompleteness *completeness, const char *stream);
void np_completeness_problem(NpCompleteness *completeness, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Problems are listed in this order, so that a cause comes before its symptoms. */
typedef enum {
    /* About a stream, a folder or a device, as np_completeness_problem adds. */
    NP_PROBLEM_OF_WHOLE,
    NP_PROBLEM_AT_PLACE, /* About one offset in a file. */
    NP_PROBLEM_IN_JOIN,  /* About sound records whose partners are missing. */
} NpProblemScope;

void np_completeness_problem_in(NpCompleteness *completeness, NpProblemScope scope,
                                const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether the collector found that the device had failed or was lost. Any thread. */
gboolean np_completeness_lost_device(NpCompleteness *completeness, int device);

void np_completeness_note(NpCompleteness *completeness, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Once all is read, sorts the streams and lines into an order that does not depend on threads. */
void np_completeness_sort(NpCompleteness *completeness);

/* Whether nothing was lost. If this is FALSE, a command exits with status 3. */
gboolean np_is_complete(const NpCompleteness *completeness);
