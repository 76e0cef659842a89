/*
 * The pool's memory. Its address is fixed for the life of the process, so a thread that is late
 * with its last record writes harmlessly into a chunk that is still its own.
 * Called under the pool's lock, or while a consumer keeps the pool open.
 */
#pragma once

#include "capture/write/pool-file.h"

/* A zeroed pool: a file or, where no folder has room, private memory. */
NpPoolFile *np_pool_memory_open(GError **error);
void np_pool_memory_close(void);

/* Names the folder of last resort for a pool that the calling thread opens; NULL for none. */
void np_pool_memory_offer_folder(const char *folder);

/* Gives a chunk its space, under the lock, so that no store to it can raise SIGBUS. */
void np_pool_memory_reserve(size_t chunk);

/* In a forked child: lets go of the parent's pool, where the fork has not done so itself. */
void np_pool_memory_disown(void);

NpPoolFile *np_pool_memory(void);

/* The path of the pool's file; "" for private memory. */
const char *np_pool_memory_path(void);

/* Leaves the file behind at close, for a capture that could not be finished. */
void np_pool_memory_keep(void);

/* Reserves chunks ahead of their use, and takes the page faults off the reporting threads. */
void np_pool_memory_prefault(size_t first_chunk, size_t chunks);
