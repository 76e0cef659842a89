/* Finds the steps that took a multiple of the median of those before them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A program may have all these kinds of step. Only the first here that it has shown is judged. */
typedef enum {
    NP_STEPS_MARKED,
    NP_STEPS_OF_RANGES,
    NP_STEPS_OF_OPTIMIZERS,
    NP_STEPS_OF_MODELS,
} NpStepKind;

typedef struct NpStepTimes NpStepTimes;

/* A slow step takes at least `multiple` medians, and `stall_ns` more than one. With 0, none is. */
NpStepTimes *np_step_times_new(uint64_t multiple, int64_t stall_ns);
void np_step_times_free(NpStepTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpStepTimes, np_step_times_free)

/*
 * `key` tells apart series that need not be alike, as those of two devices. A series begins with
 * its warm-up, and the next are judged once there are enough for a median.
 */
void np_step_times_add(NpStepTimes *times, NpStepKind kind, uint64_t key, int64_t duration_ns);

/* The median of the series that had the latest step; 0 until one has had two. */
int64_t np_step_times_usual_ns(const NpStepTimes *times);

/* What the slowest step since the last call took, as a sentence; or NULL. */
char *np_step_times_take_slow(NpStepTimes *times);
