/* Writes what the join has found as rows of analysis/tables.h, as far as the filter keeps it. */
#pragma once

#include "analysis/join/device.h"

/* Where rows go. */
typedef struct {
    NpChunk *chunk; /* NULL in a trial pass. */
    bool wants[NP_CORE_TABLES];
    const NpFilter *filter;
    size_t counter_count;
} NpRowWriter;

void np_write_call(const NpRowWriter *writer, const NpHostCall *call);

/* `devices` are NpDeviceJoin. */
void np_write_mark(const NpRowWriter *writer, const NpHostMark *mark, const GPtrArray *devices);

/* Writes and lets go of the device's tasks, collectives and the rest that start before that time.
 */
void np_write_device(const NpRowWriter *writer, NpDeviceJoin *device, int64_t until_ns);

/* Writes the rows that only the end can tell, once the device's thread has stopped. */
void np_write_device_end(const NpRowWriter *writer, NpDeviceJoin *device, int64_t capture_end_ns);
