/* The time that each step took on the host, and on each device. */
#pragma once

#include "profile.h"

/*
 * The index of the latest step, if that holds the time; else NONE. Operators are met by start, so
 * no other step can.
 */
int32_t step_at(const Profile *profile, int64_t ns);

/* Widens the step's time on the task's device. */
void add_task_to_step(Profile *profile, const Task *task, int32_t step);

/* After the join: settles the steps' times on the devices, and hands them to the core. */
void finish_steps(npuprof_reading *reading, Profile *profile);

/* The index of the step that has the device at that time, or NONE. */
int32_t step_on_device(const Profile *profile, int64_t device, int64_t ns);

/* A row of `framework_steps`. */
void describe_step(const Profile *profile, guint step, npuprof_cell *cells);
