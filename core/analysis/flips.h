/*
 * The flips of one device, as either the host or the device saw them, and the batches between them.
 * A flip says that a stream's task ids begin anew.
 */
#pragma once

#include "analysis/rules/task-key.h"
#include "table/row-set.h"

typedef struct {
    GArray *flips; /* NpFlip, by stream and then by time. */
    NpRowSet streams;
} NpBatchCounter;

/* `flips` are NpFlip in any order. They are copied. */
NpBatchCounter np_batch_counter(const GArray *flips);
void np_batch_counter_clear(NpBatchCounter *counter);

/* The number of flips before a task. Call it for every task, in the order of their times. */
uint32_t np_batch_counter_next(NpBatchCounter *counter, NpTaskKey key, int64_t time_ns);

/* How many flips a stream has. Any thread may ask while another counts. */
uint32_t np_batch_counter_flips(const NpBatchCounter *counter, uint32_t stream);
