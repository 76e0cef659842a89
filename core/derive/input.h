/* The one way from an opened input to the core's tables, for every command that reads. */
#pragma once

#include "analysis/reading.h"
#include "capture/read/input.h"
#include "derive/given-steps.h"

/* A source of the core's tables in place of the join. */
typedef struct NpOtherSource {
    /* Does the work of np_reading_open. */
    const NpReading *(*open)(NpPipeline *pipeline, NpCapture *capture,
                             const NpAnalysisOptions *options, GError **error);
} NpOtherSource;

/*
 * Like np_reading_open, for what np_input_open gave. For a framework's folder it first runs the
 * plugin's survey, whose steps then take the place of the capture's own. np_readers_add adds that
 * plugin's tables with the others.
 */
const NpReading *np_input_read(NpPipeline *pipeline, NpCapture *capture,
                               const NpAnalysisOptions *options, GError **error);

/*
 * The rank of an input's only device, as its launcher gave it. It is -1 where only the records can
 * tell, since this reads no task or call.
 */
int np_input_rank(const char *path, const NpAnalysisOptions *options);

/* The NpGivenStep of a framework that the filter keeps; NULL for a plain capture. */
const GArray *np_input_steps(const NpReading *reading);
