/*
 * Finds the long waits before kernels that had not run yet, in which those were compiled or loaded.
 * Only a kernel that is called again counts: without that there is no steady state to set it
 * against.
 */
#pragma once

#include "report/digest/parts.h"
#include "table/row-set.h"

typedef struct {
    NpSpan span;
    bool is_starved; /* It was counted among the gaps before a late launch. */
} NpFirstCallWait;

typedef struct {
    NpRowSet kernels;
    NpFirstCallWait pending; /* Only first calls have followed it. Empty if there is none. */
} NpFirstCalls;

NpFirstCalls np_first_calls(void);
void np_first_calls_clear(NpFirstCalls *calls);

/* Takes each kernel in turn, with the long wait that it ended or NULL. */
void np_first_calls_add(NpFirstCalls *calls, npuprof_cell kernel, const NpFirstCallWait *wait);

/* NpFirstCallWait: those that begin from then on, in order. */
GArray *np_first_calls_waits(const NpFirstCalls *calls, int64_t from_ns);
