#include "collect/pool-memory.h"

#include "base/error.h"
#include "base/log.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static NpPoolFile *pool;
static char *path;
static atomic_bool keep; /* A flag only. The writer sets it before it frees its consumer. */

/* Not through libc: ThreadSanitizer would take this for a write that races with a late record. */
static gboolean replace_with_private_memory(void)
{
    return syscall(SYS_mmap, pool, sizeof *pool, PROT_READ | PROT_WRITE,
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
    path = np_pool_file_create(pool, &no_file);
    if (path)
        return pool;
    if (!replace_with_private_memory()) {
        np_fail_errno(error, "cannot reserve %zu MiB for recording", sizeof *pool >> 20);
        return NULL;
    }
    np_log("%s; recording in private memory, so a crash would lose the latest records",
           no_file->message);
    return pool;
}

void np_pool_memory_close(void)
{
    if (path && !keep)
        unlink(path);
    g_clear_pointer(&path, g_free);
    replace_with_private_memory();
}

void np_pool_memory_disown(void)
{
    replace_with_private_memory();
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

#ifndef MADV_POPULATE_WRITE /* Named by glibc from 2.35. */
#define MADV_POPULATE_WRITE 23
#endif

void np_pool_memory_prefault(size_t first_chunk, size_t chunks)
{
    /* Before Linux 5.14 this fails, and pages come in as they are used. */
    madvise(pool->small[first_chunk], chunks * sizeof *pool->small, MADV_POPULATE_WRITE);
}
