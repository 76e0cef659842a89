/* What the readers of the common streams share. */
#pragma once

#include "internal.h"

#include <npuprof/chip/readers.h>

/* Where the vendor's timeline has the groups of tracks. */
enum {
    LAYER_NPU_MEMORY = 17,
    LAYER_DDR = 18,
    LAYER_HBM = 24,
    LAYER_LLC = 27
};

/* A view that plots a device's samples in a group of tracks. */
#define DEVICE_COUNTER(table, name, fields, group, place)                                          \
    NPUPROF_VIEW(COUNTER, table, name, fields), .process = "'" group "'", .layer = (place),        \
                                                .device = "device", .start = "time_ns"

/* Captures of version 2.0 have other layouts, stamped in Unix ns. */
bool npuprof_has_absolute_stamps(npuprof_reading *reading);

/* Unix ns from microseconds since the device's start. */
int64_t npuprof_sample_time(npuprof_reading *reading, uint64_t elapsed_us);

/* The same from 32 bits, which wrap after 71 minutes. `last_us` follows the wraps, from 0. */
int64_t npuprof_sample_time32(npuprof_reading *reading, uint64_t *last_us, uint32_t elapsed_us);
