/* Steps that a framework knows of, and the capture does not. */
#pragma once

#include <npuprof/reader.h>

#include "analysis/reading.h"

typedef struct NpGivenSteps NpGivenSteps;

NpGivenSteps *np_given_steps_new(void);
void np_given_steps_free(NpGivenSteps *steps);
void np_given_steps_add(NpGivenSteps *steps, const npuprof_framework_step *step);

/*
 * Call it once all steps are added. If there are any, it turns a filter by step into one by time,
 * and fails if none of the steps that the filter names is there.
 */
gboolean np_given_steps_select(NpGivenSteps *steps, const NpCapture *capture, NpFilter *filter,
                               GError **error);

/* A step on one device. It begins when the host does, or else when the step before it ends. */
typedef struct {
    int64_t device;
    uint64_t id;
    NpSpan span;
} NpGivenStep;

/* The NpGivenStep that the filter keeps, by device and start. */
const GArray *np_given_steps_selected(const NpGivenSteps *steps);

/* When the host began the first selected step; NP_END_OF_TIME if the filter named none. */
int64_t np_given_steps_host_start(const NpGivenSteps *steps);

/* Fills the column `step` of the chunk's tasks and collectives. */
void np_given_steps_apply(const NpGivenSteps *steps, NpChunk *chunk);
