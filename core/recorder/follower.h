/* Reads one stream of a ring as it grows. */
#pragma once

#include "capture/write/ring.h"

/* Start it zeroed but for `stream`, to begin with the oldest records that are left. */
typedef struct {
    uint32_t stream; /* Its place in the writer's state. */
    uint32_t slice;
    uint64_t offset;
} NpFollower;

/* Gets whole records. A size of 0 says that the next records do not continue the last. */
typedef void NpFollowerReader(void *data, const uint8_t *bytes, size_t size);

/* Hands over all that is new up to the checkpoint. */
void np_follower_read(NpFollower *follower, const NpRing *ring, const NpCheckpoint *checkpoint,
                      NpFollowerReader *read, void *data);
