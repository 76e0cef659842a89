/* The part of a capture that is asked for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What to keep. All zeros keeps everything. Whatever overlaps the window is kept whole. */
typedef struct {
    int64_t from_ns; /* Since the start of the capture. */
    int64_t to_ns;   /* 0 means the end of the capture. */
    bool by_step;
    uint64_t first_step; /* Ids of steps or iterations, inclusive. */
    uint64_t last_step;
    bool by_model; /* With `by_step`: the ids are of its iterations, and only its tasks are kept. */
    uint32_t model;
    const uint32_t *devices; /* An empty list keeps all devices. */
    size_t device_count;
} NpFilter;

static inline bool np_filter_keeps_device(const NpFilter *filter, uint32_t device)
{
    for (size_t i = 0; i < filter->device_count; i++)
        if (filter->devices[i] == device)
            return true;
    return filter->device_count == 0;
}
