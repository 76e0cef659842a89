/* Task ids wrap and streams are reused. A batch is what lies between two flips of a stream. */
#pragma once

#include "analysis/model.h"
#include "table/row-set.h"

typedef struct {
    int64_t time_ns;
    uint32_t stream;
    uint32_t task;
    bool destroys; /* The stream ended. Otherwise its ids wrapped. */
} NpFlip;

/* The flips of one device, as either the host or the device saw them. */
typedef struct {
    GArray *flips;
    NpRowSet streams;
} NpBatches;

NpBatches np_batches(void);
void np_batches_clear(NpBatches *batches);

void np_batches_add_flip(NpBatches *batches, NpFlip flip);

/* After the last flip, and before the functions below. */
void np_batches_close(NpBatches *batches);

/* Call it for every task, from the latest to the earliest. */
uint32_t np_batches_step_back(NpBatches *batches, uint32_t stream, uint32_t task, int64_t time_ns);

uint32_t np_batches_flip_count(const NpBatches *batches, uint32_t stream);
