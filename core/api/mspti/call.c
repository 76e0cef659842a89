#include "api/mspti/call.h"

#include "api/mspti/callbacks.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/map.h"
#include "collect/host-clock.h"
#include "collect/record.h"
#include "live/activity/activity.h"

#define ACL_ERROR_INTERNAL 500000
#define HCCL_ERROR_INTERNAL 4
#define GROUP_NAME_SIZE 128
#define MOST_ALLOCATIONS ((size_t)1 << 22)

/* The size behind each address, for its release. The lock is held around nothing else. */
static pthread_mutex_t allocations_lock = PTHREAD_MUTEX_INITIALIZER;
static NpMap allocations = NP_MAP(uint64_t, MOST_ALLOCATIONS);

static void remember_allocation(const void *address, uint64_t bytes)
{
    pthread_mutex_lock(&allocations_lock);
    uint64_t *size = np_map_put(&allocations, (uintptr_t)address);
    if (size)
        *size = bytes;
    pthread_mutex_unlock(&allocations_lock);
}

static uint64_t forget_allocation(const void *address)
{
    pthread_mutex_lock(&allocations_lock);
    uint64_t *size = np_map_find(&allocations, (uintptr_t)address);
    uint64_t bytes = size ? *size : 0;
    if (size)
        np_map_remove(&allocations, size);
    pthread_mutex_unlock(&allocations_lock);
    return bytes;
}

typedef struct {
    int (*aclrtGetDevice)(int32_t *device);
    int (*aclrtStreamGetId)(void *stream, int32_t *id);
    int (*aclrtGetFunctionName)(void *kernel, uint32_t room, char *name);
} Acl;

typedef struct {
    int (*HcclGetRankSize)(void *group, uint32_t *ranks);
    int (*HcclGetCommName)(void *group, char *name);
} Hccl;

static const Acl *acl(void)
{
    static const npuprof_symbol symbols[] = {
        NPUPROF_OPTIONAL(Acl, aclrtGetDevice),
        NPUPROF_OPTIONAL(Acl, aclrtStreamGetId),
        NPUPROF_OPTIONAL(Acl, aclrtGetFunctionName),
    };
    static NpRealTable table = {ACL_LIBRARY, symbols, G_N_ELEMENTS(symbols)};
    return np_real_table(&table);
}

static const Hccl *hccl(void)
{
    static const npuprof_symbol symbols[] = {
        NPUPROF_OPTIONAL(Hccl, HcclGetRankSize),
        NPUPROF_OPTIONAL(Hccl, HcclGetCommName),
    };
    static NpRealTable table = {HCCL_LIBRARY, symbols, G_N_ELEMENTS(symbols)};
    return np_real_table(&table);
}

/* Whether the function exists and succeeds. The call is not one of the job's records. */
#define ASK(library, name, ...)                                                                    \
    ({                                                                                             \
        NP_OWN_CALL_SCOPE;                                                                         \
        (library) && (library)->name && (library)->name(__VA_ARGS__) == 0;                         \
    })

static uint32_t current_device(void)
{
    int32_t device;
    return ASK(acl(), aclrtGetDevice, &device) ? (uint32_t)device : MSPTI_INVALID_DEVICE_ID;
}

static uint32_t stream_id(void *stream)
{
    int32_t id;
    return stream && ASK(acl(), aclrtStreamGetId, stream, &id) ? (uint32_t)id
                                                               : MSPTI_INVALID_STREAM_ID;
}

static const char *kernel_name(void *kernel, CallState *state)
{
    char *name = state->kernel_name;
    return kernel && ASK(acl(), aclrtGetFunctionName, kernel, sizeof state->kernel_name, name)
               ? name
               : "";
}

static uint32_t rank_count(void *group)
{
    uint32_t ranks;
    return ASK(hccl(), HcclGetRankSize, group, &ranks) ? ranks : 0;
}

static const char *group_name(void *group, char name[GROUP_NAME_SIZE + 1])
{
    return ASK(hccl(), HcclGetCommName, group, name) ? name : "";
}

static uint64_t bytes_of(uint64_t count, int32_t type)
{
    /* Bytes in one element, indexed by msptiCommunicationDataType. */
    static const uint8_t sizes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16, 0, 1, 1, 1, 1};
    return (uint32_t)type < sizeof sizes ? count * sizes[type] : 0;
}

static uint64_t traffic_bytes(const Traffic *traffic, void *group)
{
    uint32_t ranks = traffic->per_rank ? rank_count(group) : 1;
    uint64_t sent = bytes_of(traffic->count * ranks, traffic->type), received = 0;
    for (uint32_t i = 0; traffic->send_counts && traffic->receive_counts && i < ranks; i++) {
        sent += bytes_of(traffic->send_counts[i], traffic->type);
        received += bytes_of(traffic->receive_counts[i], traffic->receive_type);
    }
    for (uint32_t i = 0; traffic->items && i < traffic->item_count; i++)
        sent += bytes_of(traffic->items[i].count, traffic->items[i].type);
    return MAX(sent, received);
}

static uint64_t begin_collective(const Call *call)
{
    NP_OWN_CALL_SCOPE;
    char name[GROUP_NAME_SIZE + 1] = "";
    return np_activity_begin_hccl(call->real->name, group_name(call->group, name),
                                  traffic_bytes(&call->traffic, call->group), call->stream);
}

void call_begin(const Call *call, CallState *state)
{
    NP_KEEP_ERRNO;
    state->client_word = 0;
    state->data = (msptiCallbackData){
        .callbackSite = MSPTI_API_ENTER,
        .functionName = call->real->name,
        .functionParams = call->parameters,
        .symbolName = "",
        .correlationId =
            call->correlated ? np_activity_new_correlation() : np_activity_last_correlation(),
        .correlationData = &state->client_word,
    };
    if (callback_is_enabled(call->domain, call->id)) {
        state->data.symbolName = kernel_name(call->kernel, state);
        callback_invoke(call->domain, call->id, &state->data);
    }

    state->recorded = call->kind && (np_activity_kinds() >> call->kind & 1);
    if (!state->recorded)
        return;
    if (call->kind == MSPTI_ACTIVITY_KIND_HCCL)
        state->range = begin_collective(call);
    /* Look the size up now, before the address is free for another thread to get. */
    state->released_bytes = call->released ? forget_allocation(call->released) : 0;
    state->start = np_host_ticks();
}

static void record_memory(const Call *call, const CallState *state, uint64_t end, int result)
{
    bool allocates =
        call->id != MSPTI_CBID_RUNTIME_FREE && call->id != MSPTI_CBID_RUNTIME_RELEASE_MEM_ADDRESS;
    void *address = call->allocated && result == 0 ? *call->allocated : call->released;
    if (allocates && address)
        remember_allocation(address, call->bytes);
    np_activity_record_memory(&(msptiActivityMemory){
        .kind = MSPTI_ACTIVITY_KIND_MEMORY,
        .memoryOperationType = allocates ? MSPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION
                                         : MSPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
        .memoryKind = MSPTI_ACTIVITY_MEMORY_DEVICE,
        .correlationId = state->data.correlationId,
        .start = state->start,
        .end = end,
        .address = (uintptr_t)address,
        .bytes = allocates ? call->bytes : state->released_bytes,
        .deviceId = current_device(),
        .streamId = MSPTI_INVALID_STREAM_ID,
    });
}

static msptiActivityMemcpyKind copy_kind(int32_t direction)
{
    /* Indexed by aclrtMemcpyKind. */
    static const msptiActivityMemcpyKind kinds[] = {
        MSPTI_ACTIVITY_MEMCPY_KIND_HTOH,    MSPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        MSPTI_ACTIVITY_MEMCPY_KIND_DTOH,    MSPTI_ACTIVITY_MEMCPY_KIND_DTOD,
        MSPTI_ACTIVITY_MEMCPY_KIND_DEFAULT, MSPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        MSPTI_ACTIVITY_MEMCPY_KIND_DTOD,    MSPTI_ACTIVITY_MEMCPY_KIND_DTOD,
    };
    return (uint32_t)direction < G_N_ELEMENTS(kinds) ? kinds[direction]
                                                     : MSPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN;
}

/* The fields that the records of sets and of copies share. */
#define TRANSFER_FIELDS(call, state, ended)                                                        \
    .kind = (call)->kind, .bytes = (call)->bytes, .start = (state)->start, .end = (ended),         \
    .deviceId = current_device(), .streamId = stream_id((call)->stream),                           \
    .correlationId = (state)->data.correlationId, .isAsync = (call)->asynchronous

static void record(const Call *call, const CallState *state, int result)
{
    uint64_t end = np_host_ticks();
    if (call->kind == MSPTI_ACTIVITY_KIND_HCCL)
        np_activity_end_hccl(state->range, call->stream);
    else if (call->kind == MSPTI_ACTIVITY_KIND_MEMORY)
        record_memory(call, state, end, result);
    else if (call->kind == MSPTI_ACTIVITY_KIND_MEMSET)
        np_activity_record_memset(&(msptiActivityMemset){TRANSFER_FIELDS(call, state, end),
                                                         .value = (uint32_t)call->value});
    else
        np_activity_record_memcpy(&(msptiActivityMemcpy){TRANSFER_FIELDS(call, state, end),
                                                         .copyKind = copy_kind(call->value)});
}

void call_end(const Call *call, CallState *state, int result)
{
    NP_KEEP_ERRNO;
    if (state->recorded)
        record(call, state, result);
    msptiCallbackData data = state->data;
    data.callbackSite = MSPTI_API_EXIT;
    data.functionReturnValue = &result;
    callback_invoke(call->domain, call->id, &data);
}

int call_fail(const NpReal *real, msptiCallbackDomain domain)
{
    if (!np_in_forked_child())
        np_log("%s failed: %s is not installed, or lacks it", real->name, real->library);
    return domain == MSPTI_CB_DOMAIN_HCCL ? HCCL_ERROR_INTERNAL : ACL_ERROR_INTERNAL;
}
