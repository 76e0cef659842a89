/*
 * What the host did while a device was idle. A gap can hold millions of calls, so it is looked at
 * piece by piece, as the chunks pass, and keeps only the calls that may still explain it.
 */
#pragma once

#include "report/digest/parts.h"

/* The calls that may overlap what is yet to be looked at: of earlier chunks, then of this one. */
typedef struct {
    GArray *earlier; /* Rows of `calls`. */
    npuprof_rows present;
    bool any; /* Whether the capture has had a call so far. */
} NpRecentCalls;

NpRecentCalls np_recent_calls(void);
void np_recent_calls_clear(NpRecentCalls *calls);
void np_recent_calls_begin_chunk(NpRecentCalls *calls, const NpChunk *chunk);

/* Keeps those that end after `seen_ns` for the next chunk. */
void np_recent_calls_end_chunk(NpRecentCalls *calls, int64_t seen_ns);

typedef struct NpHostActivity NpHostActivity;

NpHostActivity *np_host_activity_new(int64_t start_ns);
void np_host_activity_free(NpHostActivity *activity);

/* Goes on up to that time. Every call that starts before it must have come. */
void np_host_activity_extend(NpHostActivity *activity, const NpRecentCalls *calls,
                             int64_t until_ns);

/* Sets the gap's host, host_call and in_calls_ns. `queued`: its next task was launched in time. */
void np_host_activity_explain(const NpHostActivity *activity, const NpDigesting *digesting,
                              bool queued, NpGap *gap);
