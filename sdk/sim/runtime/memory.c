/* Device memory is mapped host memory, whose pages cost nothing until they are written. */
#include "runtime.h"

#include <sys/mman.h>

#define DEVICE_MEMORY (UINT64_C(64) << 30)

enum {
    COPY_SETUP_NS = 1000,
    LINK_BYTES_PER_NS = 20,
    DEVICE_BYTES_PER_NS = 800,
    COMPARED_PIECE = 64 << 10,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *allocations, *pinned, *reservations, *mappings; /* Sizes by address. */
static uint64_t allocated;

__attribute__((constructor)) static void create_tables(void)
{
    allocations = g_hash_table_new(NULL, NULL);
    pinned = g_hash_table_new(NULL, NULL);
    reservations = g_hash_table_new(NULL, NULL);
    mappings = g_hash_table_new(NULL, NULL);
}

static rtError_t map(GHashTable *table, void **address, size_t size, int protection)
{
    if (!address || !size)
        return ACL_ERROR_RT_PARAM_INVALID;
    void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    madvise(memory, size, MADV_HUGEPAGE); /* Fewer faults when a large buffer is only read. */
    g_hash_table_insert(table, *address = memory, GSIZE_TO_POINTER(size));
    return RT_ERROR_NONE;
}

/* The size that the table had for the address, or 0. */
static size_t take(GHashTable *table, void *address)
{
    size_t size = GPOINTER_TO_SIZE(g_hash_table_lookup(table, address));
    g_hash_table_remove(table, address);
    return size;
}

static rtError_t checked(int system_result)
{
    return system_result == 0 ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

rtError_t rtMalloc(void **address, uint64_t size, uint32_t type SIM_UNUSED,
                   uint16_t module SIM_UNUSED)
{
    SIM_RUNTIME_CALL(SIM_API_MALLOC);
    if (!sim_context())
        return ACL_ERROR_RT_CONTEXT_NULL;
    SIM_HOLD(&mutex);
    if (size > DEVICE_MEMORY - allocated ||
        sim_fault("malloc", sim_context()->device, SIM_ANY, NULL))
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    rtError_t result = map(allocations, address, size, PROT_READ | PROT_WRITE);
    allocated += result == RT_ERROR_NONE ? size : 0;
    return result;
}

rtError_t rtFree(void *address)
{
    SIM_RUNTIME_CALL(SIM_API_FREE);
    SIM_HOLD(&mutex);
    size_t size = take(allocations, address);
    allocated -= size;
    return checked(munmap(address, size));
}

rtError_t rtMallocHost(void **address, uint64_t size, uint16_t module SIM_UNUSED)
{
    SIM_HOLD(&mutex);
    return map(pinned, address, size, PROT_READ | PROT_WRITE);
}

rtError_t rtFreeHost(void *address)
{
    SIM_HOLD(&mutex);
    return checked(munmap(address, take(pinned, address)));
}

static gboolean holds(void *start, void *size, void *address)
{
    return (uintptr_t)address - (uintptr_t)start < GPOINTER_TO_SIZE(size);
}

rtError_t rtPointerGetAttributes(rtPointerAttributes_t *attributes, const void *address)
{
    SIM_HOLD(&mutex);
    *attributes = (rtPointerAttributes_t){.locationType = RT_MEMORY_LOC_UNREGISTERED};
    if (g_hash_table_find(allocations, holds, (void *)address) ||
        g_hash_table_find(mappings, holds, (void *)address))
        attributes->locationType = RT_MEMORY_LOC_DEVICE;
    else if (g_hash_table_find(pinned, holds, (void *)address))
        attributes->locationType = RT_MEMORY_LOC_HOST;
    return RT_ERROR_NONE;
}

rtError_t rtIpcSetMemoryName(const void *address, uint64_t size, char *name, uint32_t room)
{
    return checked(!address || !size || g_snprintf(name, room, "%p", address) >= (int)room);
}

rtError_t rtMemGetInfo(size_t *available, size_t *total)
{
    SIM_HOLD(&mutex);
    *available = DEVICE_MEMORY - allocated;
    *total = DEVICE_MEMORY;
    return RT_ERROR_NONE;
}

rtError_t rtReserveMemAddress(void **address, size_t size, size_t alignment SIM_UNUSED,
                              void *wanted SIM_UNUSED, uint64_t flags SIM_UNUSED)
{
    SIM_HOLD(&mutex);
    return map(reservations, address, size, PROT_NONE);
}

rtError_t rtReleaseMemAddress(void *address)
{
    SIM_HOLD(&mutex);
    return checked(munmap(address, take(reservations, address)));
}

rtError_t rtMapMem(void *address, size_t size, size_t offset SIM_UNUSED, void *handle SIM_UNUSED,
                   uint64_t flags SIM_UNUSED)
{
    SIM_HOLD(&mutex);
    rtError_t result = checked(mprotect(address, size, PROT_READ | PROT_WRITE));
    if (result == RT_ERROR_NONE)
        g_hash_table_insert(mappings, address, GSIZE_TO_POINTER(size));
    return result;
}

rtError_t rtUnmapMem(void *address)
{
    SIM_HOLD(&mutex);
    size_t size = take(mappings, address);
    return size ? checked(mprotect(address, size, PROT_NONE)) : ACL_ERROR_RT_PARAM_INVALID;
}

/* Equal pieces are left alone, so that a copy between untouched buffers takes no memory. */
static void copy(const SimWork *work)
{
    for (size_t at = 0; at < work->size; at += COMPARED_PIECE) {
        size_t size = MIN(COMPARED_PIECE, work->size - at);
        if (memcmp((char *)work->to + at, (const char *)work->from + at, size) != 0)
            memmove((char *)work->to + at, (const char *)work->from + at, size);
    }
}

static void fill(const SimWork *work)
{
    memset(work->to, work->value, work->size);
}

static SimWork transfer(void *to, const void *from, size_t size, int32_t kind)
{
    uint64_t rate = kind == RT_MEMCPY_DEVICE_TO_DEVICE ? DEVICE_BYTES_PER_NS : LINK_BYTES_PER_NS;
    return (SimWork){
        {NPUPROF_SIM_TASK_COPY, .duration = COPY_SETUP_NS + size / rate}, copy, to, from, size};
}

rtError_t rtMemcpy(void *to, uint64_t room, const void *from, uint64_t size, int32_t kind)
{
    SIM_RUNTIME_CALL(SIM_API_COPY);
    if (!to || !from || size > room)
        return ACL_ERROR_RT_PARAM_INVALID;
    SimWork work = transfer(to, from, size, kind);
    copy(&work);
    return RT_ERROR_NONE;
}

rtError_t rtMemcpyAsync(void *to, uint64_t room, const void *from, uint64_t size, int32_t kind,
                        rtStream_t stream)
{
    SIM_RUNTIME_CALL(SIM_API_COPY_ASYNC);
    if (!to || !from || size > room)
        return ACL_ERROR_RT_PARAM_INVALID;
    SimWork work = transfer(to, from, size, kind);
    return sim_stream_submit(stream, &work);
}

rtError_t rtMemset(void *to, uint64_t room, uint32_t value, uint64_t size)
{
    if (!to || size > room)
        return ACL_ERROR_RT_PARAM_INVALID;
    memset(to, value, size);
    return RT_ERROR_NONE;
}

rtError_t rtMemsetAsync(void *to, uint64_t room, uint32_t value, uint64_t size, rtStream_t stream)
{
    if (!to || size > room)
        return ACL_ERROR_RT_PARAM_INVALID;
    SimWork work = transfer(to, NULL, size, RT_MEMCPY_DEVICE_TO_DEVICE);
    work.effect = fill;
    work.value = value;
    return sim_stream_submit(stream, &work);
}
