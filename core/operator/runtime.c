#include "operator/runtime.h"

#include "base/error.h"
#include "control/runtime.h"
#include "live/real.h"

#include <npuprof/hal.h>

enum {
    MEMORY_DEFAULT = 0,
    MODULE_PROFILING = 31,
    COPY_TO_HOST = 2,
    COPY_WITHIN_DEVICE = 3,
    CAPTURE_THREAD_LOCAL = 1,
    CAPTURE_STATUS_NONE = 0,
    NAME_BYTES_MAX = 4096,
    SOC_BYTES_MAX = 128,
};

typedef int Function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                     uintptr_t);

int np_call_make(const NpCall *call)
{
    const uintptr_t *a = call->arguments;
    if (!call->function)
        return NP_RT_INVALID;
    return ((Function *)call->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}

#define REAL(library, name)                                                                        \
    ({                                                                                             \
        static NpReal real = {library, #name};                                                     \
        np_real(&real);                                                                            \
    })

/* Calls a real function with exactly the types of the arguments given. */
#define CALL(library, name, parameters, ...)                                                       \
    ({                                                                                             \
        int(*real_function) parameters = REAL(library, name);                                      \
        real_function ? real_function(__VA_ARGS__) : NP_RT_INVALID;                                \
    })
#define RT(name, ...) CALL(NP_RUNTIME_LIBRARY, name, __VA_ARGS__)

gboolean np_rt_check(int result, const char *action, GError **error)
{
    return result == 0 ||
           np_fail(error, NP_ERROR_FAILED, "%s failed with runtime error %d", action, result);
}

bool np_rt_current_device(uint32_t *device)
{
    int32_t user = 0;
    return RT(rtGetDevice, (int32_t *), &user) == 0 &&
           np_runtime_logical_device((uint32_t)user, device) && *device < PROF_DEVICE_MAX;
}

const char *np_rt_soc(void)
{
    char name[SOC_BYTES_MAX + 1] = "";
    int result = RT(rtGetSocVersion, (char *, uint32_t), name, SOC_BYTES_MAX);
    return result == 0 ? g_intern_string(name) : "";
}

void *np_rt_allocate(uint64_t size, GError **error)
{
    void *address = NULL;
    int result = RT(rtMalloc, (void **, uint64_t, uint32_t, uint16_t), &address, size,
                    MEMORY_DEFAULT, MODULE_PROFILING);
    if (result == 0)
        return address;
    g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    np_fail(error, NP_ERROR_FAILED, "the device has no room for %s (runtime error %d)", amount,
            result);
    return NULL;
}

void np_rt_free(void *address)
{
    if (address)
        RT(rtFree, (void *), address);
}

gboolean np_rt_copy(void *to, const void *from, uint64_t size, void *stream, GError **error)
{
    return np_rt_check(RT(rtMemcpyAsync, (void *, uint64_t, const void *, uint64_t, int, void *),
                          to, size, from, size, COPY_WITHIN_DEVICE, stream),
                       "a copy on the device", error);
}

void *np_rt_read(const void *from, uint64_t size, GError **error)
{
    g_autofree void *copy = g_try_malloc(size);
    if (!copy) {
        np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
        return NULL;
    }
    int result = RT(rtMemcpy, (void *, uint64_t, const void *, uint64_t, int), copy, size, from,
                    size, COPY_TO_HOST);
    return np_rt_check(result, "a copy from the device", error) ? g_steal_pointer(&copy) : NULL;
}

static gboolean check_wait(int result, int32_t limit_ms, GError **error)
{
    return result == 0 || np_fail(error, NP_ERROR_FAILED,
                                  "the wait for the device failed or took over %d ms (runtime "
                                  "error %d)",
                                  limit_ms, result);
}

gboolean np_rt_wait(void *stream, uint64_t limit_ms, GError **error)
{
    int32_t limit = (int32_t)MIN(limit_ms, INT32_MAX);
    return check_wait(RT(rtStreamSynchronizeWithTimeout, (void *, int32_t), stream, limit), limit,
                      error);
}

gboolean np_rt_wait_for_device(void *stream, uint64_t limit_ms, GError **error)
{
    int (*wait)(int32_t) = REAL(NP_RUNTIME_LIBRARY, rtDeviceSynchronizeWithTimeout);
    int32_t limit = (int32_t)MIN(limit_ms, INT32_MAX);
    return wait ? check_wait(wait(limit), limit, error) : np_rt_wait(stream, limit_ms, error);
}

gboolean np_rt_chain(void *stream, void *follower, void **event, GError **error)
{
    return np_rt_check(RT(rtEventCreate, (void **), event), "making an event", error) &&
           np_rt_check(RT(rtEventRecord, (void *, void *), *event, stream), "recording an event",
                       error) &&
           np_rt_check(RT(rtStreamWaitEvent, (void *, void *), follower, *event),
                       "awaiting an event", error);
}

void np_rt_event_free(void *event)
{
    if (event)
        RT(rtEventDestroy, (void *), event);
}

gboolean np_rt_barrier(void *communicator, void *stream, GError **error)
{
    return np_rt_check(CALL(NP_HCCL_LIBRARY, HcclBarrier, (void *, void *), communicator, stream),
                       "the barrier between the ranks", error);
}

bool np_rt_is_capturing(void *stream)
{
    int status = CAPTURE_STATUS_NONE;
    void *graph = NULL;
    return RT(rtStreamGetCaptureInfo, (void *, int *, void **), stream, &status, &graph) == 0 &&
           status != CAPTURE_STATUS_NONE;
}

gboolean np_rt_capture_begin(void *stream, GError **error)
{
    return np_rt_check(RT(rtStreamBeginCapture, (void *, int), stream, CAPTURE_THREAD_LOCAL),
                       "capturing the stream", error);
}

void *np_rt_capture_end(void *stream, GError **error)
{
    void *graph = NULL;
    int result = RT(rtStreamEndCapture, (void *, void **), stream, &graph);
    return np_rt_check(result, "ending the stream's capture", error) ? graph : NULL;
}

NpCall np_rt_graph_call(void *graph, void *stream)
{
    return (NpCall){REAL(NP_RUNTIME_LIBRARY, rtModelExecute),
                    {(uintptr_t)graph, (uintptr_t)stream}};
}

void np_rt_graph_free(void *graph)
{
    RT(rtModelDestroy, (void *), graph);
}

char *np_rt_function_name(const void *function)
{
    char name[NAME_BYTES_MAX + 1] = "";
    int result = CALL(NP_ACL_LIBRARY, aclrtGetFunctionNameImpl, (const void *, uint32_t, char *),
                      function, NAME_BYTES_MAX, name);
    return result == 0 && *name ? g_strdup(name) : NULL;
}

uint64_t np_rt_function_address(const void *function)
{
    void *cube = NULL;
    void *vector = NULL;
    int result = CALL(NP_ACL_LIBRARY, aclrtGetFunctionAddrImpl, (const void *, void **, void **),
                      function, &cube, &vector);
    return result == 0 ? (uintptr_t)(cube ? cube : vector) : 0;
}

uint64_t np_rt_kernel_address(const void *stub, const void *binary, uint64_t tiling_key)
{
    void *address = NULL;
    uint32_t prefetched = 0;
    int result = RT(rtKernelGetAddrAndPrefCnt,
                    (const void *, uint64_t, const void *, uint32_t, void **, uint32_t *), binary,
                    tiling_key, stub, stub == NULL, &address, &prefetched);
    return result == 0 ? (uintptr_t)address : 0;
}
