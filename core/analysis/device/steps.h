/*
 * What a device's keypoints mean: steps, and iterations of models. A keypoint is a task that only
 * logs the device's time, with a number that says why.
 */
#pragma once

#include "analysis/device/event-queue.h"
#include "analysis/rules/task-key.h"

enum {
    NP_POINT_MODEL_START = 0,
    NP_POINT_MODEL_END = 1,
    NP_POINT_FORWARD_START = 2,
    NP_POINT_BACKWARD_END = 3,
    NP_POINT_ITERATION_END = 4,
    NP_POINT_MARKER = 11,
    NP_POINT_RANGE_EDGE = 12,
    NP_POINT_FIRST_REDUCE = 10000, /* In these two ranges an even point starts and the next ends. */
    NP_POINT_FIRST_GET_NEXT = 20000,
    NP_POINT_STEP_START = 60000,
    NP_POINT_STEP_END = 60001,
};

static inline bool np_is_mark_point(uint16_t point)
{
    return point == NP_POINT_MARKER || point == NP_POINT_RANGE_EDGE;
}

/* A step, or an iteration of a model. Points that were not recorded are NP_NO_TIME. */
typedef struct {
    uint64_t id;
    uint32_t model; /* NP_NONE for a step. */
    NpSpan span;
    int64_t forward_ns;      /* Start of the forward pass. */
    int64_t backward_ns;     /* End of the backward pass. */
    int64_t previous_end_ns; /* The end of the latest iteration that ended before `forward_ns`. */
    GArray *reduces;         /* These two hold NpSpan, and are NULL for a step. */
    GArray *get_nexts;
} NpStep;

typedef struct NpStepFinder NpStepFinder;

/*
 * The finder adds nothing to the capture's account. Without `has_steps`, iterations count as the
 * current step.
 */
NpStepFinder *np_step_finder_new(const NpDeviceInput *input, bool has_steps);
void np_step_finder_free(NpStepFinder *finder);

/* The next step to end before that time, or NULL. Valid until the finder's next use. */
const NpStep *np_step_finder_next(NpStepFinder *finder, int64_t before_ns);

/* The id of the step that had begun and not ended at the time last given, or unknown. */
npuprof_cell np_step_finder_current(const NpStepFinder *finder);

/* A time before which few steps end. */
int64_t np_step_finder_horizon(NpStepFinder *finder);
