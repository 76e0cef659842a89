/* The counter columns of a device's tasks, by the formulas of its chip's plugin. */
#pragma once

#include "analysis/model.h"
#include "plugin/columns.h"

/* In the order of op_summary. None if the device has no counters. */
const NpColumn *np_counter_columns(const NpDevice *device, size_t *count);

/* Fills one value for each column, NAN where it cannot be known. False if the task has none. */
bool np_task_counters(const NpProfile *profile, const NpDevice *device, const NpTask *task,
                      double values[NP_MAX_COLUMNS]);

/* The core frequency at that time: the rated one unless a change was recorded. */
uint32_t np_device_mhz(const NpDevice *device, int64_t time_ns);
