/*
 * Relates a device's clock to the host's, by the launches. The two can drift apart, and the
 * vendor's captures do not say by how much. No task starts before its launch, so the least delay
 * between the two, lately, is the clocks' error plus the time that a launch takes.
 */
#pragma once

#include "report/digest/parts.h"

typedef struct {
    int64_t time_ns; /* The time of the latest launch that it has seen. */
    double least_delay_ns;
    int64_t offset_ns; /* By how much the device's clock is surely ahead; negative if behind. */
} NpLaunchClock;

/* A new launch clock, for clocks that were last compared at `start_ns`. */
NpLaunchClock np_launch_clock(int64_t start_ns);

typedef enum {
    NP_LAUNCH_UNKNOWN,
    NP_LAUNCH_QUEUED, /* In time for the task to start when the device fell idle. */
    NP_LAUNCH_LATE,
} NpLaunchTiming;

/*
 * Says whether a task was launched in time, and learns from it. Pass tasks in the order of their
 * starts. `idle_since_ns` may be the task's own start.
 */
NpLaunchTiming np_launch_clock_judge(NpLaunchClock *clock, const npuprof_cell *task,
                                     int64_t idle_since_ns);
