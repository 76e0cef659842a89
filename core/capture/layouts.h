/*
 * The host's records as they lie in files and in the pool. A pointer to any byte may be cast to one
 * of these. Payloads that CANN's headers declare keep its names; the rest follow its runtime.
 *
 * Declared payloads: aprof_pub.h and prof_common.h, under pkg_inc/profiling/ in hicann/runtime.
 * Record types: src/runtime/core/inc/common/profiler_struct.hpp in hicann/runtime.
 * Other payloads: compact_info/memcpy_info_bean.py, add_info/mc2_comm_info_bean.py and
 * add_info/runtime_op_info_bean.py, under analysis/msparser/ in Ascend/msprof.
 */
#pragma once

#include <npuprof/compat/prof_common.h>
#include <npuprof/compat/prof_records.h>
#include <stddef.h>

#define NP_LAYOUT __attribute__((packed, may_alias))

/* A call, or with MSPROF_EVENT_FLAG as its end one of the two events that make up a call. */
typedef struct NP_LAYOUT {
    struct MsprofApi call;
} NpCallRecord;

/* How every record but a call begins. */
typedef struct NP_LAYOUT {
    uint16_t magic;
    uint16_t level;
    uint32_t type;
    uint32_t thread;
    uint32_t length; /* The payload's length. Many writers leave junk here. */
    uint64_t ticks;
} NpRecordHeader;

#define NP_RECORD(name, ...)                                                                       \
    typedef struct NP_LAYOUT {                                                                     \
        NpRecordHeader header;                                                                     \
        __VA_ARGS__                                                                                \
    } name

// clang-format off
NP_RECORD(NpTrackRecord, struct MsprofRuntimeTrack track;);
NP_RECORD(NpBasicInfoRecord, struct MsprofNodeBasicInfo info;);
NP_RECORD(NpAttributesRecord, struct MsprofAttrInfo info;);
NP_RECORD(NpTensorsRecord, struct MsprofTensorInfo info;);
NP_RECORD(NpContextsRecord, struct MsprofContextIdInfo info;);
NP_RECORD(NpTransferRecord, struct MsprofHcclInfo info;);
NP_RECORD(NpCollectiveRecord, struct MsprofHCCLOPInfo info;);
NP_RECORD(NpMarkRecord, struct MsprofTxInfo info;);
NP_RECORD(NpLogicalStreamRecord, struct MsprofLogicStreamInfo info;);
NP_RECORD(NpCapturedStreamRecord, struct MsprofCaptureStreamInfo info;);
NP_RECORD(NpStreamSpecRecord, struct MsprofStreamExpandSpecInfo info;);

/* memcpy_info: a copy that the program asked for. */
NP_RECORD(NpCopyRecord,
    uint64_t bytes;
    uint64_t bytes_per_task; /* The runtime cuts a larger copy into several tasks. */
    uint16_t direction;
);

/* mc2_comm_info: a group whose collectives the AI CPU expands, with its streams. */
NP_RECORD(NpScheduleRecord,
    uint64_t group;
    uint32_t rank_count;
    uint32_t rank;
    uint32_t global_rank;
    uint32_t ai_cpu_stream;
    uint32_t stream_count;
    uint32_t streams[8];
);

/* capture_op_info: an operator that a stream captured into a graph. */
NP_RECORD(NpCapturedOperatorRecord,
    uint32_t model;
    uint32_t device;
    uint32_t stream;
    uint32_t task;
    uint32_t task_type;
    uint32_t block_dim;
    uint64_t name;
    uint64_t op_type;
    uint64_t attributes;
    uint64_t reserved;
    uint32_t op_flag;
    uint32_t tensor_count;
    struct MsrofTensorData tensors[];
);
// clang-format on

#undef NP_RECORD

/* Older releases end a track before these members, and say so in its length. */
#define NP_TRACK_LENGTH_WITH_KERNEL offsetof(struct MsprofRuntimeTrack, extInfo)
#define NP_TRACK_LENGTH_WITH_EXTRA sizeof(struct MsprofRuntimeTrack)

/* The types of the runtime's own records, which CANN's headers leave out. */
enum {
    NP_TRACK_TYPE = 802,
    NP_CAPTURED_STREAM_TYPE = 803,
    NP_STREAM_SPEC_TYPE = 804,
};

/* The hash of the kernel's name, or 0. */
static inline uint64_t np_track_kernel_name(const NpTrackRecord *record)
{
    return record->header.length >= NP_TRACK_LENGTH_WITH_KERNEL ? record->track.kernelName : 0;
}

/* A block dimension holds the count of blocks, and above it the ratio of a mixed kernel's sides. */
static inline uint16_t np_block_count(uint32_t block_dim)
{
    return block_dim & UINT16_MAX;
}

static inline uint16_t np_mix_ratio(uint32_t block_dim)
{
    return block_dim >> 16;
}

/* For a track that is a flip: NPUPROF_STREAM_DESTROYED, or how often the ids have wrapped. */
static inline uint16_t np_track_flip_count(const NpTrackRecord *record)
{
    return record->track.taskId >> 16;
}
