/* Finds the framework's operators behind the longest gaps, and with them the source lines. */
#pragma once

#include "report/digest/sweep.h"

typedef struct NpGapSources NpGapSources;

/* Returns NULL if the capture has no framework's records. */
NpGapSources *np_gap_sources_new(const NpDigesting *digesting);
void np_gap_sources_free(NpGapSources *sources);

/* Call these in order for each chunk, once the sweeps have seen it; the second for each device. */
void np_gap_sources_begin_chunk(NpGapSources *sources, const NpChunk *chunk);
void np_gap_sources_explain(NpGapSources *sources, NpSweep *sweep, int64_t device);
void np_gap_sources_end_chunk(NpGapSources *sources);
