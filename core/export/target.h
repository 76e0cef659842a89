/* A capture's pipeline with all its tables and their views, to which sinks can be added. */
#pragma once

#include "analysis/reading.h"
#include "export/view/view.h"

typedef struct {
    NpPipeline *pipeline;
    const NpReading *reading;
    NpViews *views;
} NpTarget;

/* Takes over the capture. A plugin's view that is wrong is left out, with a note in the account. */
NpTarget *np_target_open(NpCapture *capture, const NpAnalysisOptions *options, GError **error);
void np_target_free(NpTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTarget, np_target_free)
