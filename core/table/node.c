#include "table/node.h"

void np_batch_grow(NpBatch *batch)
{
    batch->capacity = MAX(2 * batch->capacity, 16);
    batch->cells = g_realloc_n(batch->cells, batch->capacity, batch->width * sizeof *batch->cells);
}
