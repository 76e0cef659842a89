#include "replay/runtime.h"

#include "base/error.h"
#include "collect/record.h"
#include "control/runtime.h"
#include "driver/real.h"

#include <npuprof/hal.h>

/* Memory types, copy kinds and locations: pkg_inc/runtime/runtime/mem.h and mem_base.h in
 * hicann/runtime. */
enum {
    MEMORY_DEFAULT = 0,
    MODULE_PROFILING = 31,
    COPY_TO_HOST = 2,
    COPY_WITHIN_DEVICE = 3,
    LOCATION_UNREGISTERED = 2,
    CAPTURE_THREAD_LOCAL = 1,
    CAPTURE_STATUS_NONE = 0,
    NAME_BYTES_MAX = 4096,
    SOC_BYTES_MAX = 128,
};

/* The layout of the runtime's rtPointerAttributes_t. */
typedef struct {
    uint32_t memory_type, location, device, page_size;
} PointerAttributes;

typedef struct {
    int (*rtGetDevice)(int32_t *device);
    int (*rtGetSocVersion)(char *name, uint32_t room);
    int (*rtMalloc)(void **address, uint64_t size, uint32_t type, uint16_t module);
    int (*rtFree)(void *address);
    int (*rtPointerGetAttributes)(PointerAttributes *attributes, const void *address);
    int (*rtMemcpy)(void *to, uint64_t room, const void *from, uint64_t size, int kind);
    int (*rtMemcpyAsync)(void *to, uint64_t room, const void *from, uint64_t size, int kind,
                         void *stream);
    int (*rtStreamSynchronizeWithTimeout)(void *stream, int32_t limit_ms);
    int (*rtDeviceSynchronizeWithTimeout)(int32_t limit_ms);
    int (*rtEventCreate)(void **event);
    int (*rtEventRecord)(void *event, void *stream);
    int (*rtStreamWaitEvent)(void *stream, void *event);
    int (*rtEventDestroy)(void *event);
    int (*rtStreamGetCaptureInfo)(void *stream, int *status, void **graph);
    int (*rtStreamBeginCapture)(void *stream, int mode);
    int (*rtStreamEndCapture)(void *stream, void **graph);
    int (*rtModelExecute)(void *graph, void *stream, uint32_t flags);
    int (*rtModelDestroy)(void *graph);
    int (*rtsFuncGetName)(const void *function, uint32_t room, char *name);
    int (*rtsFuncGetAddr)(const void *function, void **cube, void **vector);
    int (*rtFunctionGetParamCount)(const void *function, size_t *count);
    int (*rtFunctionGetParamInfo)(const void *function, size_t index, size_t *offset, size_t *size);
    int (*rtKernelGetAddrAndPrefCnt)(const void *binary, uint64_t tiling_key, const void *stub,
                                     uint32_t by_key, void **address, uint32_t *prefetched);
} Runtime;

static const npuprof_symbol runtime_symbols[] = {
    NPUPROF_REQUIRED(Runtime, rtGetDevice),
    NPUPROF_OPTIONAL(Runtime, rtGetSocVersion),
    NPUPROF_OPTIONAL(Runtime, rtMalloc),
    NPUPROF_OPTIONAL(Runtime, rtFree),
    NPUPROF_OPTIONAL(Runtime, rtPointerGetAttributes),
    NPUPROF_OPTIONAL(Runtime, rtMemcpy),
    NPUPROF_OPTIONAL(Runtime, rtMemcpyAsync),
    NPUPROF_OPTIONAL(Runtime, rtStreamSynchronizeWithTimeout),
    NPUPROF_OPTIONAL(Runtime, rtDeviceSynchronizeWithTimeout),
    NPUPROF_OPTIONAL(Runtime, rtEventCreate),
    NPUPROF_OPTIONAL(Runtime, rtEventRecord),
    NPUPROF_OPTIONAL(Runtime, rtStreamWaitEvent),
    NPUPROF_OPTIONAL(Runtime, rtEventDestroy),
    NPUPROF_OPTIONAL(Runtime, rtStreamGetCaptureInfo),
    NPUPROF_OPTIONAL(Runtime, rtStreamBeginCapture),
    NPUPROF_OPTIONAL(Runtime, rtStreamEndCapture),
    NPUPROF_OPTIONAL(Runtime, rtModelExecute),
    NPUPROF_OPTIONAL(Runtime, rtModelDestroy),
    NPUPROF_OPTIONAL(Runtime, rtsFuncGetName),
    NPUPROF_OPTIONAL(Runtime, rtsFuncGetAddr),
    NPUPROF_OPTIONAL(Runtime, rtFunctionGetParamCount),
    NPUPROF_OPTIONAL(Runtime, rtFunctionGetParamInfo),
    NPUPROF_OPTIONAL(Runtime, rtKernelGetAddrAndPrefCnt),
};
G_STATIC_ASSERT(G_N_ELEMENTS(runtime_symbols) * sizeof(void *) == sizeof(Runtime));

static const Runtime *runtime(void)
{
    static const Runtime absent;
    static NpRealTable table = {NP_RUNTIME_LIBRARY, runtime_symbols, G_N_ELEMENTS(runtime_symbols)};
    const Runtime *functions = np_real_table(&table);
    return functions ? functions : &absent;
}

#define RT(name, ...)                                                                              \
    ({                                                                                             \
        NP_OWN_CALL_SCOPE;                                                                         \
        runtime()->name ? runtime()->name(__VA_ARGS__) : NP_RT_INVALID;                            \
    })

typedef int Function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                     uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

int np_call_make(const NpCall *call)
{
    const uintptr_t *a = call->arguments;
    if (!call->function)
        return NP_RT_INVALID;
    return ((Function *)call->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                        a[10], a[11]);
}

gboolean np_rt_check(int result, const char *action, GError **error)
{
    return result == 0 ||
           np_fail(error, NP_ERROR_FAILED, "%s failed with runtime error %d", action, result);
}

bool np_rt_current_device(uint32_t *device)
{
    int32_t user = 0;
    return RT(rtGetDevice, &user) == 0 && np_runtime_logical_device((uint32_t)user, device) &&
           *device < PROF_DEVICE_MAX;
}

const char *np_rt_soc(void)
{
    char name[SOC_BYTES_MAX + 1] = "";
    int result = RT(rtGetSocVersion, name, SOC_BYTES_MAX);
    return result == 0 ? g_intern_string(name) : "";
}

void *np_rt_allocate(uint64_t size, GError **error)
{
    void *address = NULL;
    int result = RT(rtMalloc, &address, size, MEMORY_DEFAULT, MODULE_PROFILING);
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
        RT(rtFree, address);
}

bool np_rt_device_may_reach(uintptr_t address)
{
    PointerAttributes attributes = {0};
    /* The runtime fails for an address in its own range at which nothing is allocated. */
    return !runtime()->rtPointerGetAttributes ||
           (RT(rtPointerGetAttributes, &attributes, (const void *)address) == 0 &&
            attributes.location != LOCATION_UNREGISTERED);
}

gboolean np_rt_copy(void *to, const void *from, uint64_t size, void *stream, GError **error)
{
    return np_rt_check(RT(rtMemcpyAsync, to, size, from, size, COPY_WITHIN_DEVICE, stream),
                       "a copy on the device", error);
}

void *np_rt_read(const void *from, uint64_t size, GError **error)
{
    g_autofree void *copy = g_try_malloc(size);
    if (!copy) {
        np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
        return NULL;
    }
    int result = RT(rtMemcpy, copy, size, from, size, COPY_TO_HOST);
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
    return check_wait(RT(rtStreamSynchronizeWithTimeout, stream, limit), limit, error);
}

gboolean np_rt_wait_for_device(void *stream, uint64_t limit_ms, GError **error)
{
    if (!runtime()->rtDeviceSynchronizeWithTimeout)
        return np_rt_wait(stream, limit_ms, error);
    int32_t limit = (int32_t)MIN(limit_ms, INT32_MAX);
    return check_wait(RT(rtDeviceSynchronizeWithTimeout, limit), limit, error);
}

gboolean np_rt_chain(void *stream, void *follower, void **event, GError **error)
{
    return np_rt_check(RT(rtEventCreate, event), "making an event", error) &&
           np_rt_check(RT(rtEventRecord, *event, stream), "recording an event", error) &&
           np_rt_check(RT(rtStreamWaitEvent, follower, *event), "awaiting an event", error);
}

void np_rt_event_free(void *event)
{
    if (event)
        RT(rtEventDestroy, event);
}

gboolean np_rt_barrier(void *communicator, void *stream, GError **error)
{
    typedef struct {
        int (*HcclBarrier)(void *communicator, void *stream);
    } Hccl;
    static const npuprof_symbol symbols[] = {NPUPROF_REQUIRED(Hccl, HcclBarrier)};
    static NpRealTable table = {NP_HCCL_LIBRARY, symbols, G_N_ELEMENTS(symbols)};
    const Hccl *hccl = np_real_table(&table);
    return np_rt_check(hccl ? hccl->HcclBarrier(communicator, stream) : NP_RT_INVALID,
                       "the barrier between the ranks", error);
}

bool np_rt_is_capturing(void *stream)
{
    int status = CAPTURE_STATUS_NONE;
    void *graph = NULL;
    return RT(rtStreamGetCaptureInfo, stream, &status, &graph) == 0 &&
           status != CAPTURE_STATUS_NONE;
}

gboolean np_rt_capture_begin(void *stream, GError **error)
{
    return np_rt_check(RT(rtStreamBeginCapture, stream, CAPTURE_THREAD_LOCAL),
                       "capturing the stream", error);
}

void *np_rt_capture_end(void *stream, GError **error)
{
    void *graph = NULL;
    int result = RT(rtStreamEndCapture, stream, &graph);
    return np_rt_check(result, "ending the stream's capture", error) ? graph : NULL;
}

NpCall np_rt_graph_call(void *graph, void *stream)
{
    return (NpCall){runtime()->rtModelExecute, {(uintptr_t)graph, (uintptr_t)stream}};
}

void np_rt_graph_free(void *graph)
{
    RT(rtModelDestroy, graph);
}

char *np_rt_function_name(const void *function)
{
    char name[NAME_BYTES_MAX + 1] = "";
    int result = RT(rtsFuncGetName, function, NAME_BYTES_MAX, name);
    return result == 0 && *name ? g_strdup(name) : NULL;
}

uint64_t np_rt_function_address(const void *function)
{
    void *cube = NULL;
    void *vector = NULL;
    int result = RT(rtsFuncGetAddr, function, &cube, &vector);
    return result == 0 ? (uintptr_t)(cube ? cube : vector) : 0;
}

bool np_rt_parameter_count(const void *function, size_t *count)
{
    return RT(rtFunctionGetParamCount, function, count) == 0;
}

bool np_rt_parameter_size(const void *function, size_t index, size_t *size)
{
    size_t offset;
    return RT(rtFunctionGetParamInfo, function, index, &offset, size) == 0;
}

uint64_t np_rt_kernel_address(const void *stub, const void *binary, uint64_t tiling_key)
{
    void *address = NULL;
    uint32_t prefetched = 0;
    int result = RT(rtKernelGetAddrAndPrefCnt, binary, tiling_key, stub, stub == NULL, &address,
                    &prefetched);
    return result == 0 ? (uintptr_t)address : 0;
}
