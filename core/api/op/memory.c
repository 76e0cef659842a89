/*
 * The runtime's and ACL's functions that give out, share and take back device memory.
 *
 * The runtime's signatures: pkg_inc/runtime/runtime/ in hicann/runtime.
 */
#include "api/op/interpose.h"

enum {
    MODULE_HCCL = 3,
    ATTRIBUTE_MODULE = 1,
    ATTRIBUTE_DEVICE = 2,
};

/* The layout of the runtime's rtMallocConfig_t, and of ACL's aclrtMallocConfig. */
typedef struct {
    const struct {
        uint32_t kind;
        union {
            uint16_t module;
            uint32_t device;
            uint8_t room[8];
        };
    } * attributes;
    size_t count;
} MallocConfig;

/* HCCL's windows and flags are not the program's memory, whenever it makes them. */
static NpMemoryKind kind_for(uint16_t module)
{
    return module == MODULE_HCCL ? NP_MEMORY_WINDOW : NP_MEMORY_PRIVATE;
}

static int allocate(const NpIntercepted *call, void *const *address, const void *size,
                    NpMemoryKind kind)
{
    return np_op_allocate(call, address, (NpAllocation){.size = A(size), .kind = kind}, NULL);
}

static int allocate_as(const NpIntercepted *call, void *const *address, const void *size,
                       const MallocConfig *config)
{
    NpAllocation allocation = {.size = A(size)};
    const uint32_t *device = NULL;
    for (size_t i = 0; config && config->attributes && i < config->count; i++)
        if (config->attributes[i].kind == ATTRIBUTE_MODULE)
            allocation.kind = kind_for(config->attributes[i].module);
        else if (config->attributes[i].kind == ATTRIBUTE_DEVICE)
            device = &config->attributes[i].device;
    return np_op_allocate(call, address, allocation, device);
}

static int map(const NpIntercepted *call, void *address, const void *size, const void *physical)
{
    const NpAllocation mapping = {.size = A(size), .kind = NP_MEMORY_MAPPED, .physical = physical};
    return np_op_allocate(call, &address, mapping, NULL);
}

/* The call gives out an address and no size, so only that address becomes known. */
static int give_address(const NpIntercepted *call, void *const *address, NpMemoryKind kind)
{
    return np_op_allocate(call, address, (NpAllocation){.size = 1, .kind = kind}, NULL);
}

static int share_physical(const NpCall *call, void *const *physical)
{
    int result = np_call_make(call);
    if (result == 0)
        np_memory_share_physical(*physical);
    return result;
}

static int free_physical(const NpCall *call, void *const *physical)
{
    if (physical)
        np_memory_forget_physical(*physical);
    return np_call_make(call);
}

// clang-format off
INTERPOSE_WORDS(rtMalloc,                        allocate(&call, w0, w1, kind_for(U16(w3))))
INTERPOSE_WORDS(rtMallocCached,                  allocate(&call, w0, w1, kind_for(U16(w3))))
INTERPOSE_WORDS(rtDvppMalloc,                    allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(rtDvppMallocWithFlag,            allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(rtMemPoolMallocAsync,            allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(aclrtMallocImpl,                 allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(aclrtMallocAlign32Impl,          allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(aclrtMallocCachedImpl,           allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(aclrtMemPoolMallocAsyncImpl,     allocate(&call, w0, w1, NP_MEMORY_PRIVATE))
INTERPOSE_WORDS(rtsMalloc,                       allocate_as(&call, w0, w1, w4))
INTERPOSE_WORDS(rtMemAlloc,                      allocate_as(&call, w0, w1, w4))
INTERPOSE_WORDS(aclrtMallocWithCfgImpl,          allocate_as(&call, w0, w1, w3))
INTERPOSE_WORDS(aclrtMallocForTaskSchedulerImpl, allocate_as(&call, w0, w1, w3))
INTERPOSE_WORDS(rtMapMem,                        map(&call, w0, w1, w3))
INTERPOSE_WORDS(rtsMemMap,                       map(&call, w0, w1, w3))
INTERPOSE_WORDS(aclrtMapMemImpl,                 map(&call, w0, w1, w3))

INTERPOSE_WORDS(rtFree,                    np_op_release(&call, w0))
INTERPOSE_WORDS(rtsFree,                   np_op_release(&call, w0))
INTERPOSE_WORDS(rtFreeWithDevSync,         np_op_release(&call, w0))
INTERPOSE_WORDS(rtDvppFree,                np_op_release(&call, w0))
INTERPOSE_WORDS(rtMemPoolFreeAsync,        np_op_release(&call, w0))
INTERPOSE_WORDS(rtUnmapMem,                np_op_release(&call, w0))
INTERPOSE_WORDS(rtsMemUnmap,               np_op_release(&call, w0))
INTERPOSE_WORDS(rtIpcCloseMemory,          np_op_release(&call, w0))
INTERPOSE_WORDS(aclrtFreeImpl,             np_op_release(&call, w0))
INTERPOSE_WORDS(aclrtFreeWithDevSyncImpl,  np_op_release(&call, w0))
INTERPOSE_WORDS(aclrtMemPoolFreeAsyncImpl, np_op_release(&call, w0))
INTERPOSE_WORDS(aclrtUnmapMemImpl,         np_op_release(&call, w0))

INTERPOSE_WORDS(rtIpcSetMemoryName,          np_op_export(&call, w0))
INTERPOSE_WORDS(rtsIpcMemGetExportKey,       np_op_export(&call, w0))
INTERPOSE_WORDS(aclrtIpcMemGetExportKeyImpl, np_op_export(&call, w0))
INTERPOSE_WORDS(rtIpcOpenMemory,             give_address(&call, w0, NP_MEMORY_SHARED))
INTERPOSE_WORDS(rtsIpcMemImportByKey,        give_address(&call, w0, NP_MEMORY_SHARED))
INTERPOSE_WORDS(aclrtIpcMemImportByKeyImpl,  give_address(&call, w0, NP_MEMORY_SHARED))

INTERPOSE_WORDS(rtMemExportToShareableHandle,            share_physical(&call.call, &w0))
INTERPOSE_WORDS(rtMemExportToShareableHandleV2,          share_physical(&call.call, &w0))
INTERPOSE_WORDS(rtsMemExportToShareableHandle,           share_physical(&call.call, &w0))
INTERPOSE_WORDS(aclrtMemExportToShareableHandleImpl,     share_physical(&call.call, &w0))
INTERPOSE_WORDS(aclrtMemExportToShareableHandleV2Impl,   share_physical(&call.call, &w0))
INTERPOSE_WORDS(rtMemImportFromShareableHandle,          share_physical(&call.call, w2))
INTERPOSE_WORDS(rtMemImportFromShareableHandleV2,        share_physical(&call.call, w4))
INTERPOSE_WORDS(rtsMemImportFromShareableHandle,         share_physical(&call.call, w2))
INTERPOSE_WORDS(aclrtMemImportFromShareableHandleImpl,   share_physical(&call.call, w2))
INTERPOSE_WORDS(aclrtMemImportFromShareableHandleV2Impl, share_physical(&call.call, w3))
INTERPOSE_WORDS(rtFreePhysical,                          free_physical(&call.call, &w0))
INTERPOSE_WORDS(rtsMemFreePhysical,                      free_physical(&call.call, w0))
INTERPOSE_WORDS(aclrtFreePhysicalImpl,                   free_physical(&call.call, &w0))

/* Launchers pass these to most kernels: the overflow flag, and the cores' synchronisation area. */
INTERPOSE_WORDS(rtCtxGetOverflowAddr,             give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(rtsCtxGetFloatOverflowAddr,       give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(aclrtCtxGetFloatOverflowAddrImpl, give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(rtGetC2cCtrlAddr,                 give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(rtsGetInterCoreSyncAddr,          give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(rtsGetHardwareSyncAddr,           give_address(&call, w0, NP_MEMORY_RUNTIME))
INTERPOSE_WORDS(aclrtGetHardwareSyncAddrImpl,     give_address(&call, w0, NP_MEMORY_RUNTIME))
// clang-format on
