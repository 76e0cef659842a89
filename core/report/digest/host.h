/*
 * What the host did while a device was idle. A gap can hold millions of calls, so it is looked at
 * piece by piece, as the chunks pass, and keeps only the calls that may still explain it.
 */
#pragma once

#include "report/digest/parts.h"

/*
 * The host's calls that may overlap time not yet examined: those kept from earlier chunks, and the
 * present chunk's.
 */
typedef struct {
    GArray *earlier; /* Rows of `calls`. */
    npuprof_rows present;
    bool any; /* Whether the capture has had a call so far. */
} NpRecentCalls;

NpRecentCalls np_recent_calls(void);
void np_recent_calls_clear(NpRecentCalls *calls);
void np_recent_calls_begin_chunk(NpRecentCalls *calls, const NpChunk *chunk);

/* Keeps the calls that end after `seen_ns` for the next chunk. */
void np_recent_calls_end_chunk(NpRecentCalls *calls, int64_t seen_ns);

typedef struct NpHostActivity NpHostActivity;

NpHostActivity *np_host_activity_new(int64_t start_ns);
void np_host_activity_free(NpHostActivity *activity);

/* Examines the calls up to `until_ns`. Every call that starts before then must have arrived. */
void np_host_activity_extend(NpHostActivity *activity, const NpRecentCalls *calls,
                             int64_t until_ns);

/* Sets the gap's host, host_call and in_calls_ns. `queued`: its next task was launched in time. */
void np_host_activity_explain(const NpHostActivity *activity, const NpDigesting *digesting,
                              bool queued, NpGap *gap);
