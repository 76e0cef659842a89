/* Sorts the pool's entries into a capture's streams, and commits checkpoints, for the writer. */
#pragma once

#include "capture/write/pool-file.h"
#include "capture/write/slices.h"
#include "collect/consumer.h"

typedef struct NpStreamSorter NpStreamSorter;

/* The arguments are borrowed. What the pool holds now is left out. NULL without memory. */
NpStreamSorter *np_stream_sorter_new(const char *capture, NpPoolFile *pool, const NpRouter *router,
                                     NpRetention *retention);
void np_stream_sorter_free(NpStreamSorter *sorter);

/* Writes each entry, or counts it as dropped. The batch may then be released. */
void np_stream_sorter_write(NpStreamSorter *sorter, const NpPoolBatch *batch);

/* Writes both dictionaries whole, if the writer's state says that names are missing. */
void np_stream_sorter_complete_names(NpStreamSorter *sorter);

/* The first error for which records were dropped, or NULL. */
const char *np_stream_sorter_failure(const NpStreamSorter *sorter);

gboolean np_stream_sorter_finish(NpStreamSorter *sorter, GError **error);

/* Call it for a device whose channels were stopped and may start again. See np_slices_end_run. */
void np_stream_sorter_end_runs(NpStreamSorter *sorter, uint32_t device);
