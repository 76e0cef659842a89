/* Runs the plugins' readers (npuprof/reader.h) as sources and stages of a pipeline. */
#pragma once

#include "analysis/reading.h"

/*
 * Call it after np_reading_open, with the same options, and before adding sinks. The readers' views
 * are appended to `views`, which may be NULL. Their damage is in the capture's account by the time
 * that the sinks take the last chunk.
 */
void np_readers_add(NpPipeline *pipeline, const NpReading *reading,
                    const NpAnalysisOptions *options, GPtrArray *views);
