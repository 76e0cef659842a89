/* The producers' side of the pool; consumer.h is the other. */
#pragma once

#include "collect/lane.h"

typedef enum {
    NP_CHUNK_THREAD,    /* Refused when so many threads hold one that the pool would run dry. */
    NP_CHUNK_SHARED,    /* For the lane of the threads that were refused. */
    NP_CHUNK_OVERSIZED, /* For one host entry that a small chunk cannot hold. */
    NP_CHUNK_DEVICE,
} NpChunkUse;

typedef enum {
    NP_REFILLED,
    NP_REFILL_CROWDED,
    NP_REFILL_NONE, /* The pool is closed, or stalled consumers hold all of it. */
} NpRefill;

/* Seals the lane's chunk and gives it an empty one, waiting for consumers if need be. */
NpRefill np_pool_refill(NpLane *lane, NpChunkUse use);

/* Hands the lane's chunk, if it has one, over to the consumers. */
void np_pool_seal(NpLane *lane);

/* Tells an entry's audience that it found no room. */
void np_pool_drop(const NpEntry *header, const void *payload);

/* Whether a thread that has no chunk would be refused one. A hint, which takes no lock. */
bool np_pool_is_crowded(void);
