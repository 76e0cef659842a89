#include "collect/pool-memory.h"

#include "base/error.h"
#include "base/log.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static NpPoolFile *pool;
static char *path;
static _Thread_local const char *output;
static atomic_bool has_space[NP_CHUNKS]; /* These flags guard no other data. */
static atomic_bool keep; /* A flag only. The writer sets it before it frees its consumer. */

/* Not through libc: ThreadSanitizer would take this for a write that races with a late record. */
static gboolean make_private(void *start, size_t size)
{
    return syscall(SYS_mmap, start, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != -1;
}

static gboolean reserve_address(GError **error)
{
    void *start = mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return np_fail_errno(error, "cannot reserve %zu MiB for recording", sizeof *pool >> 20);
    pool = start;
    return TRUE;
}

NpPoolFile *np_pool_memory_open(GError **error)
{
    if (!pool && !reserve_address(error))
        return NULL;
    g_autoptr(GError) no_file = NULL;
    keep = false;
    for (size_t chunk = 0; chunk < NP_CHUNKS; chunk++)
        atomic_store_explicit(&has_space[chunk], false, memory_order_relaxed);
    path = np_pool_file_create(pool, output, &no_file);
    if (path)
        return pool;
    if (!make_private(pool, sizeof *pool)) {
        np_fail_errno(error, "cannot reserve %zu MiB for recording", sizeof *pool >> 20);
        return NULL;
    }
    np_log("%s; recording in private memory, so a crash would lose the latest records",
           no_file->message);
    return pool;
}

void np_pool_memory_offer_folder(const char *folder)
{
    output = folder;
}

void np_pool_memory_close(void)
{
    if (path && !keep)
        unlink(path);
    g_clear_pointer(&path, g_free);
    make_private(pool, sizeof *pool);
}

void np_pool_memory_disown(void)
{
    g_clear_pointer(&path, g_free);
    make_private(pool, sizeof *pool);
}

NpPoolFile *np_pool_memory(void)
{
    return pool;
}

const char *np_pool_memory_path(void)
{
    return path ?: "";
}

void np_pool_memory_keep(void)
{
    keep = true;
}

/* Where pages are larger than a chunk, its neighbours share its fate. */
static size_t chunks_in_page(size_t chunk)
{
    return MAX((size_t)getpagesize() / np_chunk_size(chunk), 1);
}

void np_pool_memory_reserve(size_t chunk)
{
    if (!path || atomic_load_explicit(&has_space[chunk], memory_order_relaxed))
        return;
    size_t count = chunks_in_page(chunk), first = chunk - chunk % count;
    char *start = np_chunk_bytes(pool, first);
    int failure = np_pool_file_populate(start, count * np_chunk_size(chunk));
    if (failure && failure != EINVAL) {
        pool->lacks_chunks = true;
        make_private(start, count * np_chunk_size(chunk));
    }
    for (size_t i = first; i < first + count; i++)
        atomic_store_explicit(&has_space[i], true, memory_order_relaxed);
}

void np_pool_memory_prefault(size_t first_chunk, size_t chunks)
{
    size_t end = MIN(first_chunk + chunks, NP_CHUNKS);
    char *start = np_chunk_bytes(pool, first_chunk);
    if (np_pool_file_populate(start,
                              np_chunk_bytes(pool, end - 1) + np_chunk_size(end - 1) - start))
        return;
    for (size_t chunk = first_chunk; chunk < end; chunk++)
        atomic_store_explicit(&has_space[chunk], true, memory_order_relaxed);
}
