/*
 * The records that frameworks report, with CANN's names and layouts. Names in them are hash ids.
 *
 * Declarations: pkg_inc/profiling/aprof_pub.h in hicann/runtime.
 */
#ifndef NPUPROF_PROF_RECORDS_H
#define NPUPROF_PROF_RECORDS_H

#include <stdint.h>

#define MSPROF_REPORT_DATA_MAGIC_NUM 0x5A5AU
#define MSPROF_EVENT_FLAG 0xFFFFFFFFFFFFFFFFULL

#define MSPROF_REPORT_PYTORCH_LEVEL 30000U
#define MSPROF_REPORT_PTA_LEVEL 25000U
#define MSPROF_REPORT_TX_LEVEL 20500U
#define MSPROF_REPORT_ACL_LEVEL 20000U
#define MSPROF_REPORT_MODEL_LEVEL 15000U
#define MSPROF_REPORT_NODE_LEVEL 10000U
#define MSPROF_REPORT_AICPU_LEVEL 6000U
#define MSPROF_REPORT_HCCL_NODE_LEVEL 5500U
#define MSPROF_REPORT_RUNTIME_LEVEL 5000U
#define MSPROF_REPORT_PROF_LEVEL 4500U
#define MSPROF_REPORT_DPU_LEVEL 4000U
#define MSPROF_REPORT_AIC_LEVEL 3000U

/* Types, by level. A BASE is the first of a range. */
#define MSPROF_REPORT_TX_BASE_TYPE 0U

#define MSPROF_REPORT_ACL_OP_BASE_TYPE 0x10000U
#define MSPROF_REPORT_ACL_MODEL_BASE_TYPE 0x20000U
#define MSPROF_REPORT_ACL_RUNTIME_BASE_TYPE 0x30000U
#define MSPROF_REPORT_ACL_OTHERS_BASE_TYPE 0x40000U
#define MSPROF_REPORT_ACL_NN_BASE_TYPE 0x50000U
#define MSPROF_REPORT_ACL_ASCENDC_TYPE 0x60000U
#define MSPROF_REPORT_ACL_HOST_HCCL_BASE_TYPE 0x70000U
#define MSPROF_REPORT_ACL_DVPP_BASE_TYPE 0x90000U
#define MSPROF_REPORT_ACL_GRAPH_BASE_TYPE 0xA0000U
#define MSPROF_REPORT_ACL_ATB_BASE_TYPE 0xB0000U
#define MSPROF_REPORT_ACL_HIXL_BASE_TYPE 0xC0000U

#define MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE 0U
#define MSPROF_REPORT_MODEL_EXECUTE_TYPE 1U
#define MSPROF_REPORT_MODEL_LOAD_TYPE 2U
#define MSPROF_REPORT_MODEL_INPUT_COPY_TYPE 3U
#define MSPROF_REPORT_MODEL_OUTPUT_COPY_TYPE 4U
#define MSPROF_REPORT_MODEL_LOGIC_STREAM_TYPE 7U
#define MSPROF_REPORT_MODEL_EXEOM_TYPE 8U
#define MSPROF_REPORT_MODEL_UDF_BASE_TYPE 0x10000U
#define MSPROF_REPORT_MODEL_AICPU_BASE_TYPE 0x20000U

#define MSPROF_REPORT_NODE_BASIC_INFO_TYPE 0U
#define MSPROF_REPORT_NODE_TENSOR_INFO_TYPE 1U
#define MSPROF_REPORT_NODE_FUSION_OP_INFO_TYPE 2U
#define MSPROF_REPORT_NODE_CONTEXT_ID_INFO_TYPE 4U
#define MSPROF_REPORT_NODE_LAUNCH_TYPE 5U
#define MSPROF_REPORT_NODE_TASK_MEMORY_TYPE 6U
#define MSPROF_REPORT_NODE_HOST_OP_EXEC_TYPE 8U
#define MSPROF_REPORT_NODE_ATTR_INFO_TYPE 9U
#define MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE 10U
#define MSPROF_REPORT_NODE_STATIC_OP_MEM_TYPE 11U
#define MSPROF_REPORT_NODE_MC2_COMMINFO_TYPE 12U
#define MSPROF_REPORT_NODE_OP_INFO_TYPE 13U
#define MSPROF_REPORT_NODE_GE_API_BASE_TYPE 0x10000U
#define MSPROF_REPORT_NODE_HCCL_BASE_TYPE 0x20000U
#define MSPROF_REPORT_NODE_DVPP_API_BASE_TYPE 0x30000U

#define MSPROF_REPORT_AICPU_NODE_TYPE 0U
#define MSPROF_REPORT_AICPU_DP_TYPE 1U
#define MSPROF_REPORT_AICPU_MODEL_TYPE 2U
#define MSPROF_REPORT_AICPU_MI_TYPE 3U
#define MSPROF_REPORT_AICPU_MC2_EXECUTE_COMM_TIME 4U
#define MSPROF_REPORT_AICPU_MC2_EXECUTE_COMP_TIME 5U
#define MSPROF_REPORT_AICPU_MC2_HCCL_INFO 6U
#define MSPROF_REPORT_AICPU_HCCL_OP_INFO 10U
#define MSPROF_REPORT_AICPU_FILP_TASK 11U
#define MSPROF_REPORT_AICPU_HCCL_FLAG_TASK 12U
#define MSPROF_REPORT_AICPU_MC2_BATCH_HCCL_INFO 13U
#define MSPROF_REPORT_AICPU_AST_TYPE 14U

#define MSPROF_REPORT_HCCL_NODE_BASE_TYPE 0x10000U
#define MSPROF_REPORT_HCCL_MASTER_TYPE 0x10001U
#define MSPROF_REPORT_HCCL_SLAVE_TYPE 0x10002U

enum MsprofGeTaskType {
    MSPROF_GE_TASK_TYPE_AI_CORE,
    MSPROF_GE_TASK_TYPE_AI_CPU,
    MSPROF_GE_TASK_TYPE_AIV,
    MSPROF_GE_TASK_TYPE_WRITE_BACK,
    MSPROF_GE_TASK_TYPE_MIX_AIC,
    MSPROF_GE_TASK_TYPE_MIX_AIV,
    MSPROF_GE_TASK_TYPE_FFTS_PLUS,
    MSPROF_GE_TASK_TYPE_DSA,
    MSPROF_GE_TASK_TYPE_DVPP,
    MSPROF_GE_TASK_TYPE_HCCL,
    MSPROF_GE_TASK_TYPE_FUSION,
    MSPROF_GE_TASK_TYPE_INVALID,
};

enum MsprofGeTensorType {
    MSPROF_GE_TENSOR_TYPE_INPUT,
    MSPROF_GE_TENSOR_TYPE_OUTPUT
};

#define MSPROF_GE_TENSOR_DATA_SHAPE_LEN 8
#define MSPROF_GE_TENSOR_DATA_NUM 5
#define MSPROF_CTX_ID_MAX_NUM 55
#define MSPROF_COMPACT_INFO_DATA_LENGTH 40
#define MSPROF_ADDTIONAL_INFO_DATA_LENGTH 232

#pragma pack(push, 1)

struct MsprofNodeBasicInfo {
    uint64_t opName;
    uint32_t taskType; /* MsprofGeTaskType. */
    uint64_t opType;
    uint32_t blockDim;
    uint32_t opFlag;
};

struct MsprofAttrInfo {
    uint64_t opName;
    uint32_t attrType;
    uint64_t hashId;
};

struct MsprofHCCLOPInfo {
    uint8_t relay : 1;
    uint8_t retry : 1;
    uint8_t dataType;
    uint64_t algType;
    uint64_t count;
    uint64_t groupName;
};

/* Spelled as in CANN. */
struct MsrofTensorData {
    uint32_t tensorType; /* MsprofGeTensorType. */
    uint32_t format;
    uint32_t dataType;
    uint32_t shape[MSPROF_GE_TENSOR_DATA_SHAPE_LEN];
};

struct MsprofTensorInfo {
    uint64_t opName;
    uint32_t tensorNum;
    struct MsrofTensorData tensorData[MSPROF_GE_TENSOR_DATA_NUM];
};

struct MsprofContextIdInfo {
    uint64_t opName;
    uint32_t ctxIdNum;
    uint32_t ctxIds[MSPROF_CTX_ID_MAX_NUM];
};

#pragma pack(pop)

struct MsprofKernelInfo {
    uint16_t numBlocks;
    uint16_t argsSize;
    uint8_t ratio : 3;
    uint8_t schedMode : 2;
    uint8_t rsv : 3;
    uint8_t reserved[11];
};

struct MsprofDim3 {
    uint16_t x, y, z;
};

struct MsprofSimtKernelInfo {
    struct MsprofDim3 gridDim;
    struct MsprofDim3 blockDim;
    uint16_t argsSize;
    uint8_t schedMode : 2;
    uint8_t rsv : 6;
    uint8_t reserved;
};

struct MsprofModelInfo {
    uint32_t modelId;
    uint8_t rsv[12];
};

union MsprofTrackExtInfo {
    struct MsprofKernelInfo kernelInfo;
    struct MsprofSimtKernelInfo simtKernelInfo;
    struct MsprofModelInfo modelInfo;
};

struct MsprofRuntimeTrack {
    uint16_t deviceId;
    uint16_t streamId;
    uint32_t taskId;
    uint64_t taskType;
    uint64_t kernelName;
    union MsprofTrackExtInfo extInfo;
};

struct MsprofRuntimeTrackV2 {
    uint16_t deviceId;
    uint8_t rsv[2];
    uint32_t streamId;
    uint32_t taskId;
    uint32_t taskType;
    uint64_t kernelName;
    union MsprofTrackExtInfo extInfo;
};

struct MsprofCaptureStreamInfo {
    uint16_t captureStatus;
    uint16_t modelStreamId;
    uint16_t originalStreamId;
    uint16_t modelId;
    uint16_t deviceId;
};

struct MsprofStreamExpandSpecInfo {
    uint8_t expandStatus;
    uint8_t reserve1;
    uint16_t reserve2;
};

struct MsprofMemcpyInfo {
    uint64_t bytes;
    uint16_t copyKind;
    uint16_t deviceId;
    uint32_t streamId;
};

/* A call, from its beginning to its end. Times are those of MsprofSysCycleTime. */
struct MsprofApi {
    uint16_t magicNumber;
    uint16_t level;
    uint32_t type;
    uint32_t threadId;
    uint32_t reserve;
    uint64_t beginTime;
    uint64_t endTime;
    uint64_t itemId;
};

/* One end of a span. It shares a stream with MsprofApi, from which eventFlag tells it. */
struct MsprofEvent {
    uint16_t magicNumber;
    uint16_t level;
    uint32_t type;
    uint32_t threadId;
    uint32_t requestId;
    uint64_t timeStamp;
    uint64_t eventFlag; /* MSPROF_EVENT_FLAG. */
    uint64_t itemId;
};

struct MsprofCompactInfo {
    uint16_t magicNumber;
    uint16_t level;
    uint32_t type;
    uint32_t threadId;
    uint32_t dataLen;
    uint64_t timeStamp;
    union {
        uint8_t info[MSPROF_COMPACT_INFO_DATA_LENGTH];
        struct MsprofRuntimeTrack runtimeTrack;
        struct MsprofRuntimeTrackV2 runtimeTrackV2;
        struct MsprofCaptureStreamInfo captureStreamInfo;
        struct MsprofNodeBasicInfo nodeBasicInfo;
        struct MsprofHCCLOPInfo hcclopInfo;
        struct MsprofStreamExpandSpecInfo streamExpandInfo;
        struct MsprofMemcpyInfo memcpyInfo;
    } data;
};

struct MsprofAdditionalInfo {
    uint16_t magicNumber;
    uint16_t level;
    uint32_t type;
    uint32_t threadId;
    uint32_t dataLen;
    uint64_t timeStamp;
    uint8_t data[MSPROF_ADDTIONAL_INFO_DATA_LENGTH];
};

#endif
