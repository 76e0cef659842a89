/*
 * The recording pool as it lies in its file, where it outlives a killed job.
 * A later release must read a pool of this format, or say that it cannot.
 */
#pragma once

#include "base/boot-id.h"
#include "capture/write/writer-state.h"

#include <glib.h>

#define NP_POOL_MAGIC UINT64_C(0x31304c4f4f50504e) /* "NPPOOL01" */

/* A chunk's header has its own cache line, since its producer stores to it with every entry. */
typedef struct {
    _Alignas(64) _Atomic uint64_t sequence; /* The order of taking; 0 while it is free. */
    _Atomic uint32_t used;                  /* Bytes of whole entries. */
} NpChunkHeader;

typedef struct {
    union {
        struct {
            _Atomic uint64_t magic;        /* Stored once the owner's lock is held. */
            char boot_id[NP_BOOT_ID_SIZE]; /* The kernel's boot id; "" in a pool of 0.1.0. */
            _Atomic uint8_t lacks_chunks;  /* Some chunk got no space here, and was private. */
            char rest_of_line[55 - NP_BOOT_ID_SIZE];
            NpChunkHeader chunks[NP_CHUNKS];
            NpWriterState writer_state;
        };
        char head[10 * 65536]; /* The chunks start on a page, whatever its size. */
    };
    char small[NP_SMALL_CHUNKS][NP_SMALL_CHUNK_SIZE];
    char large[NP_LARGE_CHUNKS][NP_LARGE_CHUNK_SIZE];
} NpPoolFile;

_Static_assert(offsetof(NpPoolFile, small) == sizeof((NpPoolFile *)0)->head,
               "the head is too small");

static inline char *np_chunk_bytes(NpPoolFile *pool, size_t chunk)
{
    return chunk < NP_SMALL_CHUNKS ? pool->small[chunk] : pool->large[chunk - NP_SMALL_CHUNKS];
}

static inline uint32_t np_chunk_size(size_t chunk)
{
    return chunk < NP_SMALL_CHUNKS ? NP_SMALL_CHUNK_SIZE : NP_LARGE_CHUNK_SIZE;
}

static inline size_t np_chunk_holding(const NpPoolFile *pool, const void *byte)
{
    size_t offset = (const char *)byte - pool->small[0];
    return offset < sizeof pool->small
               ? offset / NP_SMALL_CHUNK_SIZE
               : NP_SMALL_CHUNKS + (offset - sizeof pool->small) / NP_LARGE_CHUNK_SIZE;
}

/*
 * Makes a pool in the first of np_pool_folders(output) that has room, and maps it over `address`.
 * It counts as alive for as long as it stays mapped. Returns its path. Only its head is sure to
 * have space: populate each chunk before the first store to it, which could else raise SIGBUS.
 */
char *np_pool_file_create(NpPoolFile *address, const char *output, GError **error);

/*
 * Gives a part of the pool its space. Returns 0, or an errno. EINVAL means a kernel before 5.14, on
 * which the whole pool has its space.
 */
int np_pool_file_populate(void *start, size_t size);

/*
 * Whether a dead job's pool holds all that was stored to it. One that lay on a disk through a
 * reboot does not: its pages were written back at different times.
 */
bool np_pool_file_is_whole(const NpPoolFile *pool);

typedef enum {
    NP_POOL_MISSING,
    NP_POOL_ALIVE,
    NP_POOL_DEAD,
    NP_POOL_UNREADABLE
} NpPoolState;

/* A private copy of a dead job's pool. */
typedef struct {
    NpPoolFile *pool;
    int fd; /* Holds the lock that keeps two recoveries apart. */
} NpDeadPool;

typedef enum {
    NP_POOL_GLANCE, /* Never waits, so a job may do it. */
    NP_POOL_READ,   /* Waits for a recovery. */
    NP_POOL_CLAIM,  /* Waits for readers too. */
} NpPoolAccess;

/* Fills `dead` for NP_POOL_DEAD; sets the error for UNREADABLE. */
NpPoolState np_pool_file_open(const char *path, NpPoolAccess access, NpDeadPool *dead,
                              GError **error);

/* Opens it for reading. A dying process lets go of its ring and of its pool one after the other. */
bool np_pool_file_wait_for_death(const char *path, NpDeadPool *dead);

void np_dead_pool_clear(NpDeadPool *dead);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpDeadPool, np_dead_pool_clear)
