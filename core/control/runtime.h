/* The few calls into the program's runtime. It is never loaded from here. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NP_TAG_MARK = 11,
    NP_TAG_RANGE = 12
};

/*
 * Queues a keypoint (a task that only logs the device's time) that belongs to no model. False
 * without a runtime, or when it refuses.
 */
bool np_runtime_keypoint(uint64_t index, uint16_t tag, void *stream);

/* The driver's logical id for a device as the program numbers it. False if it has no such one. */
bool np_runtime_logical_device(uint32_t user_device, uint32_t *logical);

/* Whether the stream is being captured into a graph that keeps its operators' descriptions. */
bool np_runtime_caches_op_info(void *stream);
bool np_runtime_cache_op_info(const void *info, size_t size);
