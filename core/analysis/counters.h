/* The counter columns of a device's tasks, by the formulas of its chip's plugin. */
#pragma once

#include "analysis/model.h"

#define NP_MAX_COUNTER_COLUMNS 64

typedef enum {
    NP_COLUMN_COUNT,   /* Whole: cycles. */
    NP_COLUMN_TIME,    /* Microseconds; the database wants nanoseconds. */
    NP_COLUMN_REAL,    /* A ratio, a bandwidth, an amount. */
    NP_COLUMN_PERCENT, /* Printed with exactly three decimals. */
} NpColumnKind;

typedef struct {
    char *heading; /* In op_summary: "aic_mac_time(us)". NULL if only the database has it. */
    char *name;    /* In the database: "aic_mac_time". NULL if only op_summary has it. */
    NpColumnKind kind;
} NpCounterColumn;

/* In the order of op_summary. None if the device has no counters. */
const NpCounterColumn *np_counter_columns(const NpDevice *device, size_t *count);

/* Fills one value for each column, NAN where it cannot be known. False if the task has none. */
bool np_task_counters(const NpProfile *profile, const NpDevice *device, const NpTask *task,
                      double values[NP_MAX_COUNTER_COLUMNS]);

/* The core frequency at that time: the rated one unless a change was recorded. */
uint32_t np_device_mhz(const NpDevice *device, int64_t time_ns);
