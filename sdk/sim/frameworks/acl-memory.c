/* ACL's Impl functions for memory. */
#include "acl-impl.h"

static aclError require(bool condition)
{
    return condition ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtMallocImpl(void **address, size_t size, int32_t policy)
{
    return rtMalloc(address, size, policy, 0);
}

aclError aclrtMallocAlign32Impl(void **address, size_t size, int32_t policy)
{
    return rtMalloc(address, size, policy, 0);
}

aclError aclrtMallocCachedImpl(void **address, size_t size, int32_t policy)
{
    return rtMalloc(address, size, policy, 0);
}

aclError aclrtMallocWithCfgImpl(void **address, size_t size, int32_t policy,
                                void *config SIM_UNUSED)
{
    return rtMalloc(address, size, policy, 0);
}

aclError aclrtMallocForTaskSchedulerImpl(void **address, size_t size, int32_t policy,
                                         void *config SIM_UNUSED)
{
    return rtMalloc(address, size, policy, 0);
}

aclError aclrtFreeImpl(void *address)
{
    return rtFree(address);
}

aclError aclrtFreeWithDevSyncImpl(void *address)
{
    aclError result = rtDeviceSynchronize();
    return result ? result : rtFree(address);
}

aclError aclrtIpcMemGetExportKeyImpl(void *address, size_t size, char *key, size_t room,
                                     uint64_t flags SIM_UNUSED)
{
    return rtIpcSetMemoryName(address, size, key, room);
}

aclError aclrtMallocHostImpl(void **address, size_t size)
{
    return rtMallocHost(address, size, 0);
}

aclError aclrtFreeHostImpl(void *address)
{
    return rtFreeHost(address);
}

aclError aclrtGetMemInfoImpl(int32_t kind SIM_UNUSED, size_t *available, size_t *total)
{
    return rtMemGetInfo(available, total);
}

/* Host and device share their memory here, so there is no cache to look after. */
aclError aclrtMemFlushImpl(void *address, size_t size)
{
    return require(address && size);
}

aclError aclrtMemInvalidateImpl(void *address, size_t size)
{
    return require(address && size);
}

aclError aclrtMemcpyImpl(void *to, size_t room, const void *from, size_t size, int32_t kind)
{
    return rtMemcpy(to, room, from, size, kind);
}

aclError aclrtMemcpyAsyncImpl(void *to, size_t room, const void *from, size_t size, int32_t kind,
                              aclrtStream stream)
{
    return rtMemcpyAsync(to, room, from, size, kind, stream);
}

aclError aclrtMemcpy2dImpl(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, int32_t kind)
{
    aclError result = require(to && from && width <= from_pitch);
    for (size_t row = 0; row < height && !result; row++)
        result = rtMemcpy((char *)to + row * to_pitch, to_pitch,
                          (const char *)from + row * from_pitch, width, kind);
    return result;
}

aclError aclrtMemcpy2dAsyncImpl(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                size_t width, size_t height, int32_t kind, aclrtStream stream)
{
    aclError result = require(to && from && width <= from_pitch);
    for (size_t row = 0; row < height && !result; row++)
        result = rtMemcpyAsync((char *)to + row * to_pitch, to_pitch,
                               (const char *)from + row * from_pitch, width, kind, stream);
    return result;
}

aclError aclrtMemsetImpl(void *to, size_t room, int32_t value, size_t size)
{
    return rtMemset(to, room, value, size);
}

aclError aclrtMemsetAsyncImpl(void *to, size_t room, int32_t value, size_t size, aclrtStream stream)
{
    return rtMemsetAsync(to, room, value, size, stream);
}

aclError aclrtReserveMemAddressImpl(void **address, size_t size, size_t alignment, void *wanted,
                                    uint64_t flags)
{
    return rtReserveMemAddress(address, size, alignment, wanted, flags);
}

aclError aclrtReleaseMemAddressImpl(void *address)
{
    return rtReleaseMemAddress(address);
}

/* Physical memory is only a counted handle: a mapping gets pages of its own. */
aclError aclrtMallocPhysicalImpl(void **handle, size_t size, const void *properties SIM_UNUSED,
                                 uint64_t flags SIM_UNUSED)
{
    *handle = size ? g_atomic_rc_box_dup(sizeof size, &size) : NULL;
    return require(size);
}

aclError aclrtFreePhysicalImpl(void *handle)
{
    if (handle)
        g_atomic_rc_box_release(handle);
    return require(handle);
}

aclError aclrtMapMemImpl(void *address, size_t size, size_t offset, void *handle, uint64_t flags)
{
    return rtMapMem(address, size, offset, handle, flags);
}

aclError aclrtUnmapMemImpl(void *address)
{
    return rtUnmapMem(address);
}

/* Handles can be shared within this process only. */
aclError aclrtMemExportToShareableHandleImpl(void *handle, int32_t type SIM_UNUSED,
                                             uint64_t flags SIM_UNUSED, uint64_t *shared)
{
    *shared = (uintptr_t)handle;
    return require(handle);
}

aclError aclrtMemImportFromShareableHandleImpl(uint64_t shared, int32_t device SIM_UNUSED,
                                               void **handle)
{
    *handle = shared ? g_atomic_rc_box_acquire((void *)(uintptr_t)shared) : NULL;
    return require(shared);
}

aclError aclrtMemSetPidToShareableHandleImpl(uint64_t shared, int32_t *pids, size_t count)
{
    return require(shared && pids && count);
}
