/* Follows each block of device memory from its allocation to its release. */
#pragma once

#include "profile.h"

/* The blocks that are held. Those that are over go to `finished`. */
typedef struct {
    GHashTable *held; /* Address and device -> Block */
    Sorter *finished;
} Blocks;

Blocks blocks_new(Sorter *finished);
/* Finishes the blocks that are still held. */
void blocks_clear(Blocks *blocks);

/* Takes records by time. Returns the block that one allocates, for its owner to be filled in. */
Block *blocks_take(const Blocks *blocks, const MemoryRecord *record);
