/* The counter columns of a device's tasks, by the formulas of its chip's plugin. */
#pragma once

#include "analysis/device/batch.h"
#include "analysis/device/info.h"
#include "plugin/columns.h"

/* NULL if the device was not asked to count for each task, or the plugin has no formulas. */
NpColumns *np_counter_columns_new(const NpPlugin *plugin, const NpDeviceInfo *device);

/* Whether the capture's settings ask for counters. */
bool np_counters_are_asked(const NpFolder *folder);

/* What the formulas need of a task, beside its counters. */
typedef struct {
    uint32_t blocks; /* These two may be NP_NONE. */
    uint32_t mix_blocks;
    uint32_t mhz;
} NpCountedTask;

static inline bool np_execution_has_counters(const NpExecution *execution)
{
    return execution->counted_sides != 0;
}

/* Fills in each column of an execution that has counters, with NAN where it is unknown. */
void np_counter_values(const NpColumns *columns, const npuprof_traits *traits,
                       const NpDeviceBatch *batch, const NpExecution *execution,
                       const NpCountedTask *task, double values[NP_MAX_COLUMNS]);
