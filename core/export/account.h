/* What an export says about its capture: what it holds and what it lacks. */
#pragma once

#include "analysis/reading.h"
#include "output/output.h"

/* "simulated", "incomplete", both, or NULL for a sound capture of a real device. */
const char *np_capture_remark(const NpCapture *capture);

/* Each appends printable lines. */
void np_describe_streams(GString *text, const NpCompleteness *completeness);
void np_describe_findings(GString *text, const NpCompleteness *completeness);

/*
 * The sink of completeness_<stamp>.txt: the capture, its streams and the findings. It appends the
 * lines on the capture to `description`. It also stops the pipeline once a write has failed.
 */
void np_add_account_sink(NpPipeline *pipeline, const NpReading *reading, NpOutputFolder *folder,
                         GString *description);
