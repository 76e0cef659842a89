/* The runtime's and HCCL's functions that MSPTI watches. Each forwards to the real one. */
#include "api/mspti/call.h"

#include "api/mspti/callbacks.h"
#include "live/activity/activity.h"

// clang-format off

/* EACH(f, (a, b), (c, d)) gives f(a, b) separator() f(c, d), for up to ten pairs. */
#define EACH1(f, s, pair) f pair
#define EACH2(f, s, pair, ...) f pair s() EACH1(f, s, __VA_ARGS__)
#define EACH3(f, s, pair, ...) f pair s() EACH2(f, s, __VA_ARGS__)
#define EACH4(f, s, pair, ...) f pair s() EACH3(f, s, __VA_ARGS__)
#define EACH5(f, s, pair, ...) f pair s() EACH4(f, s, __VA_ARGS__)
#define EACH6(f, s, pair, ...) f pair s() EACH5(f, s, __VA_ARGS__)
#define EACH7(f, s, pair, ...) f pair s() EACH6(f, s, __VA_ARGS__)
#define EACH8(f, s, pair, ...) f pair s() EACH7(f, s, __VA_ARGS__)
#define EACH9(f, s, pair, ...) f pair s() EACH8(f, s, __VA_ARGS__)
#define EACH10(f, s, pair, ...) f pair s() EACH9(f, s, __VA_ARGS__)
#define ELEVENTH(a, b, c, d, e, f, g, h, i, j, chosen, ...) chosen
#define EACH(f, s, ...) ELEVENTH(__VA_ARGS__, EACH10, EACH9, EACH8, EACH7, EACH6, EACH5, EACH4, \
                                 EACH3, EACH2, EACH1, )(f, s, __VA_ARGS__)
#define COMMA() ,
#define SEMICOLON() ;
#define DECLARED(type, name) type name
#define NAMED(type, name) name
#define UNWRAP(...) __VA_ARGS__

/* `details` are members of Call, in parentheses; the parameters are pairs of type and name. */
#define INTERPOSE(library, call_domain, function, call_id, details, ...)                           \
    int function(EACH(DECLARED, COMMA, __VA_ARGS__));                                              \
    int function(EACH(DECLARED, COMMA, __VA_ARGS__))                                               \
    {                                                                                              \
        static NpReal real = {library, #function};                                                 \
        __typeof__(function) *forward = np_real(&real);                                            \
        if (!forward)                                                                              \
            return call_fail(&real, call_domain);                                                  \
        if (!np_activity_kinds() && !callback_is_enabled(call_domain, call_id))                    \
            return forward(EACH(NAMED, COMMA, __VA_ARGS__));                                       \
        struct { EACH(DECLARED, SEMICOLON, __VA_ARGS__); } parameters =                            \
            {EACH(NAMED, COMMA, __VA_ARGS__)};                                                     \
        const Call call = {&real, call_domain, call_id, &parameters, UNWRAP details};              \
        CallState state;                                                                           \
        call_begin(&call, &state);                                                                 \
        int result = forward(EACH(NAMED, COMMA, __VA_ARGS__));                                     \
        call_end(&call, &state, result);                                                           \
        return result;                                                                             \
    }

#define ACL(name, id, details, ...) \
    INTERPOSE(ACL_LIBRARY, MSPTI_CB_DOMAIN_RUNTIME, name, MSPTI_CBID_RUNTIME_##id, details, __VA_ARGS__)
#define HCCL(name, id, details, ...) \
    INTERPOSE(HCCL_LIBRARY, MSPTI_CB_DOMAIN_HCCL, name, MSPTI_CBID_HCCL_##id, details, \
              __VA_ARGS__ __VA_OPT__(,) (void *, group), (void *, stream))

#define PLAIN (.correlated = false)
#define CORRELATED (.correlated = true)
#define LAUNCHES (.correlated = true, .kernel = kernel)
#define RECORDS(what, ...) (.correlated = true, .kind = MSPTI_ACTIVITY_KIND_##what, __VA_ARGS__)
#define ALLOCATES RECORDS(MEMORY, .allocated = address, .bytes = size)
#define RELEASES RECORDS(MEMORY, .released = address)
#define COPIES(size, ...) RECORDS(MEMCPY, .bytes = (size), .value = direction, __VA_ARGS__)
#define SETS(...) RECORDS(MEMSET, .bytes = size, .value = value, __VA_ARGS__)
#define ON_STREAM .asynchronous = true, .stream = stream
#define MOVES(...) \
    (.kind = MSPTI_ACTIVITY_KIND_HCCL, .group = group, .stream = stream, .traffic = {__VA_ARGS__})
#define MOVES_COUNT MOVES(.count = count, .type = type)
#define MOVES_COUNT_PER_RANK MOVES(.count = count, .type = type, .per_rank = true)

ACL(aclrtSetDevice, DEVICE_SET, PLAIN, (int32_t, device))
ACL(aclrtResetDevice, DEVICE_RESET, PLAIN, (int32_t, device))
ACL(aclrtCreateContext, CONTEXT_CREATED, PLAIN, (void **, context), (int32_t, device))
ACL(aclrtDestroyContext, CONTEXT_DESTROY, PLAIN, (void *, context))
ACL(aclrtCreateStream, STREAM_CREATED, PLAIN, (void **, stream))
ACL(aclrtDestroyStream, STREAM_DESTROY, PLAIN, (void *, stream))
ACL(aclrtSynchronizeStream, STREAM_SYNCHRONIZED, PLAIN, (void *, stream))

ACL(aclrtLaunchKernel, LAUNCH, LAUNCHES,
    (void *, kernel), (uint32_t, blocks), (const void *, args), (size_t, size), (void *, stream))
ACL(aclrtLaunchKernelV2, LAUNCH, LAUNCHES,
    (void *, kernel), (uint32_t, blocks), (const void *, args), (size_t, size), (void *, config),
    (void *, stream))
ACL(aclrtLaunchKernelWithConfig, LAUNCH, LAUNCHES,
    (void *, kernel), (uint32_t, blocks), (void *, stream), (void *, config), (void *, args),
    (void *, reserved))
ACL(aclrtLaunchKernelWithHostArgs, LAUNCH, LAUNCHES,
    (void *, kernel), (uint32_t, blocks), (void *, stream), (void *, config), (void *, args),
    (size_t, size), (void *, placeholders), (size_t, placeholder_count))

ACL(aclrtMalloc, MALLOC, ALLOCATES, (void **, address), (size_t, size), (int32_t, policy))
ACL(aclrtMallocCached, MALLOC, ALLOCATES, (void **, address), (size_t, size), (int32_t, policy))
ACL(aclrtMallocWithCfg, MALLOC, ALLOCATES,
    (void **, address), (size_t, size), (int32_t, policy), (void *, config))
ACL(aclrtMallocForTaskScheduler, MALLOC, ALLOCATES,
    (void **, address), (size_t, size), (int32_t, policy), (void *, config))
ACL(aclrtFree, FREE, RELEASES, (void *, address))
ACL(aclrtMallocHost, MALLOC_HOST, CORRELATED, (void **, address), (size_t, size))
ACL(aclrtFreeHost, FREE_HOST, CORRELATED, (void *, address))
ACL(aclrtMemFlush, FLUSH_CACHE, CORRELATED, (void *, address), (size_t, size))
ACL(aclrtMemInvalidate, INVALID_CACHE, CORRELATED, (void *, address), (size_t, size))
ACL(aclrtGetMemInfo, MEM_GET_INFO, CORRELATED,
    (int32_t, kind), (size_t *, available), (size_t *, total))
ACL(aclrtReserveMemAddress, RESERVE_MEM_ADDRESS, ALLOCATES,
    (void **, address), (size_t, size), (size_t, alignment), (void *, wanted), (uint64_t, flags))
ACL(aclrtReleaseMemAddress, RELEASE_MEM_ADDRESS, RELEASES, (void *, address))
ACL(aclrtMallocPhysical, MALLOC_PHYSICAL, CORRELATED,
    (void **, handle), (size_t, size), (const void *, properties), (uint64_t, flags))
ACL(aclrtFreePhysical, FREE_PHYSICAL, CORRELATED, (void *, handle))
ACL(aclrtMemExportToShareableHandle, MEM_EXPORT_TO_SHAREABLE_HANDLE, CORRELATED,
    (void *, handle), (int32_t, type), (uint64_t, flags), (uint64_t *, shared))
ACL(aclrtMemImportFromShareableHandle, MEM_IMPORT_FROM_SHAREABLE_HANDLE, CORRELATED,
    (uint64_t, shared), (int32_t, device), (void **, handle))
ACL(aclrtMemSetPidToShareableHandle, MEM_SET_PID_TO_SHAREABLE_HANDLE, CORRELATED,
    (uint64_t, shared), (int32_t *, pids), (size_t, count))

ACL(aclrtMemcpy, MEMCPY, COPIES(size, ),
    (void *, to), (size_t, room), (const void *, from), (size_t, size), (int32_t, direction))
ACL(aclrtMemcpyAsync, MEMCPY_ASYNC, COPIES(size, ON_STREAM),
    (void *, to), (size_t, room), (const void *, from), (size_t, size), (int32_t, direction),
    (void *, stream))
ACL(aclrtMemcpy2d, MEM_CPY2D, COPIES(width * height, ),
    (void *, to), (size_t, to_pitch), (const void *, from), (size_t, from_pitch), (size_t, width),
    (size_t, height), (int32_t, direction))
ACL(aclrtMemcpy2dAsync, MEM_CPY2D_ASYNC, COPIES(width * height, ON_STREAM),
    (void *, to), (size_t, to_pitch), (const void *, from), (size_t, from_pitch), (size_t, width),
    (size_t, height), (int32_t, direction), (void *, stream))
ACL(aclrtMemset, MEM_SET, SETS(), (void *, to), (size_t, room), (int32_t, value), (size_t, size))
ACL(aclrtMemsetAsync, MEM_SET_ASYNC, SETS(ON_STREAM),
    (void *, to), (size_t, room), (int32_t, value), (size_t, size), (void *, stream))

/* After the parameters listed here, each function takes a communicator and a stream. */
HCCL(HcclAllReduce, ALLREDUCE, MOVES_COUNT,
     (void *, from), (void *, to), (uint64_t, count), (int32_t, type), (int32_t, operation))
HCCL(HcclBroadcast, BROADCAST, MOVES_COUNT,
     (void *, buffer), (uint64_t, count), (int32_t, type), (uint32_t, root))
HCCL(HcclReduce, REDUCE, MOVES_COUNT,
     (void *, from), (void *, to), (uint64_t, count), (int32_t, type), (int32_t, operation),
     (uint32_t, root))
HCCL(HcclSend, SEND, MOVES_COUNT, (void *, from), (uint64_t, count), (int32_t, type), (uint32_t, peer))
HCCL(HcclRecv, RECV, MOVES_COUNT, (void *, to), (uint64_t, count), (int32_t, type), (uint32_t, peer))
HCCL(HcclAllGather, ALLGATHER, MOVES_COUNT_PER_RANK,
     (void *, from), (void *, to), (uint64_t, count), (int32_t, type))
HCCL(HcclReduceScatter, REDUCE_SCATTER, MOVES_COUNT_PER_RANK,
     (void *, from), (void *, to), (uint64_t, count), (int32_t, type), (int32_t, operation))
HCCL(HcclScatter, SCATTER, MOVES_COUNT_PER_RANK,
     (void *, from), (void *, to), (uint64_t, count), (int32_t, type), (uint32_t, root))
HCCL(HcclAlltoAll, ALL_TO_ALL, MOVES_COUNT_PER_RANK,
     (const void *, from), (uint64_t, count), (int32_t, type), (const void *, to),
     (uint64_t, receive_count), (int32_t, receive_type))
HCCL(HcclAlltoAllV, ALL_TO_ALLV,
     MOVES(.type = type, .per_rank = true, .send_counts = counts, .receive_counts = receive_counts,
           .receive_type = receive_type),
     (const void *, from), (const uint64_t *, counts), (const void *, offsets), (int32_t, type),
     (const void *, to), (const uint64_t *, receive_counts), (const void *, receive_offsets),
     (int32_t, receive_type))
HCCL(HcclBatchSendRecv, SENDRECV, MOVES(.items = items, .item_count = count),
     (BatchItem *, items), (uint32_t, count))
HCCL(HcclBarrier, BARRIER, PLAIN, )

// clang-format on
