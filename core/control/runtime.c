#include "control/runtime.h"

#include "base/guest.h"
#include "bus/lock.h"
#include "collect/record.h"

#include <npuprof/symbols.h>
#include <stdatomic.h>

enum {
    STREAM_ATTRIBUTE_CACHE_OP_INFO = 4
};

typedef struct {
    int32_t (*rtProfilerTraceEx)(uint64_t index, uint64_t model, uint16_t tag, void *stream);
    int32_t (*rtGetVisibleDeviceIdByLogicDeviceId)(int32_t device, int32_t *visible);
    int32_t (*rtsStreamGetAttribute)(void *stream, int attribute, void *value);
    int32_t (*rtCacheLastTaskOpInfo)(const void *info, size_t size);
} Runtime;

static const npuprof_symbol symbols[] = {
    NPUPROF_OPTIONAL(Runtime, rtProfilerTraceEx),
    NPUPROF_OPTIONAL(Runtime, rtGetVisibleDeviceIdByLogicDeviceId),
    NPUPROF_OPTIONAL(Runtime, rtsStreamGetAttribute),
    NPUPROF_OPTIONAL(Runtime, rtCacheLastTaskOpInfo),
};

/* All NULL until the program has loaded its runtime, which then stays loaded. */
static const Runtime *runtime(void)
{
    static const Runtime absent;
    static Runtime functions;
    static atomic_bool found; /* Released after `functions` is filled, acquired before its use. */
    if (atomic_load_explicit(&found, memory_order_acquire))
        return &functions;

    NP_KEEP_ERRNO;
    void *library = dlopen("libruntime.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return &absent;
    Runtime resolved;
    npuprof_symbols_resolve(library, symbols, sizeof symbols / sizeof *symbols, &resolved);
    NP_TABLES_SCOPE;
    if (!found)
        functions = resolved;
    atomic_store_explicit(&found, true, memory_order_release);
    return &functions;
}

bool np_runtime_keypoint(uint64_t index, uint16_t tag, void *stream)
{
    NP_OWN_CALL_SCOPE;
    const Runtime *rt = runtime();
    return rt->rtProfilerTraceEx && !rt->rtProfilerTraceEx(index, UINT32_MAX, tag, stream);
}

bool np_runtime_logical_device(uint32_t user_device, uint32_t *logical)
{
    NP_OWN_CALL_SCOPE;
    const Runtime *rt = runtime();
    int32_t id = (int32_t)user_device;
    if (rt->rtGetVisibleDeviceIdByLogicDeviceId && rt->rtGetVisibleDeviceIdByLogicDeviceId(id, &id))
        return false;
    *logical = (uint32_t)id;
    return true;
}

bool np_runtime_caches_op_info(void *stream)
{
    NP_OWN_CALL_SCOPE;
    const Runtime *rt = runtime();
    /* The runtime's union of all attributes; the switch is its first word. */
    _Alignas(8) uint32_t value[16] = {0};
    return rt->rtsStreamGetAttribute &&
           !rt->rtsStreamGetAttribute(stream, STREAM_ATTRIBUTE_CACHE_OP_INFO, value) && value[0];
}

bool np_runtime_cache_op_info(const void *info, size_t size)
{
    NP_OWN_CALL_SCOPE;
    const Runtime *rt = runtime();
    return rt->rtCacheLastTaskOpInfo && !rt->rtCacheLastTaskOpInfo(info, size);
}
