/*
 * Payloads of MsprofAdditionalInfo, and the arguments of prof_api.h, as CANN lays them out.
 *
 * Declarations: pkg_inc/profiling/prof_common.h in hicann/runtime.
 * Collectives on the AI CPU: analysis/msparser/add_info/aicpu_add_info_bean.py in Ascend/msprof.
 */
#ifndef MSPROFILER_PROF_COMMON_H
#define MSPROFILER_PROF_COMMON_H

#include "aprof_pub.h"

#define MSPROF_DATA_HEAD_MAGIC_NUM 0x5A5AU
#define MSPROF_MSPROFTX_DATA_TAG 120

/* The kinds of MsprofRegisterProfileCallback. Those without a comment are accepted and unused. */
enum ProfileCallbackType {
    PROFILE_CTRL_CALLBACK = 0,
    PROFILE_DEVICE_STATE_CALLBACK,
    PROFILE_REPORT_API_CALLBACK,
    PROFILE_REPORT_EVENT_CALLBACK,
    PROFILE_REPORT_COMPACT_CALLBACK,    /* As MsprofReportCompactInfo. */
    PROFILE_REPORT_ADDITIONAL_CALLBACK, /* As MsprofReportAdditionalInfo. */
    PROFILE_REPORT_REG_TYPE_INFO_CALLBACK,
    PROFILE_REPORT_GET_HASH_ID_CALLBACK,
    PROFILE_HOST_FREQ_IS_ENABLE_CALLBACK,
    PROFILE_REPORT_API_C_CALLBACK,           /* As MsprofReportApi. */
    PROFILE_REPORT_EVENT_C_CALLBACK,         /* As MsprofReportEvent. */
    PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK, /* As MsprofRegTypeInfo, plus the name's length. */
    PROFILE_REPORT_GET_HASH_ID_C_CALLBACK,   /* As MsprofGetHashId. */
    PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK,  /* int8_t (void): answers MsprofHostFreqIsEnable. */
    PROFILE_REPORT_REG_DATA_FORMAT_CALLBACK,
    PROFILE_REPORT_REG_DATA_FORMAT_C_CALLBACK,
    PROFILE_DEVICE_STATE_C_CALLBACK, /* MsprofSetDeviceHandle. */
};

struct ProfSetDevPara {
    uint32_t chipId;
    uint32_t deviceId;
    bool isOpen;
};

/* Called with a ProfSetDevPara and its size. */
typedef int32_t (*MsprofSetDeviceHandle)(void *data, uint32_t len);

#define MAX_DUMP_PATH_LEN 1024
#define MAX_SAMPLE_CONFIG_LEN 4096

/* The argument of MsprofStart and MsprofStop. */
struct MsprofConfig {
    uint64_t profSwitch;
    uint64_t profSwitchHi;
    uint32_t devNums;
    uint32_t devIdList[MSPROF_MAX_DEV_NUM + 1];
    uint32_t modelId;
    uint32_t type;
    uint32_t cacheFlag;
    uint32_t storageLimit;
    uint32_t metrics;
    uintptr_t fd;
    char dumpPath[MAX_DUMP_PATH_LEN];
    char sampleConfig[MAX_SAMPLE_CONFIG_LEN]; /* The parameter JSON. */
};

struct MsprofAicpuNodeAdditionalData {
    uint16_t streamId;
    uint16_t taskId;
    uint64_t runStartTime;
    uint64_t runStartTick;
    uint64_t computeStartTime;
    uint64_t memcpyStartTime;
    uint64_t memcpyEndTime;
    uint64_t runEndTime;
    uint64_t runEndTick;
    uint32_t threadId;
    uint32_t deviceId;
    uint64_t submitTick;
    uint64_t scheduleTick;
    uint64_t tickBeforeRun;
    uint64_t tickAfterRun;
    uint32_t kernelType;
    uint32_t dispatchTime;
    uint32_t totalTime;
    uint16_t fftsThreadId;
    uint8_t version;
    uint8_t reserve[9];
};

struct MsprofAicpuDpAdditionalData {
    char action[16];
    char source[64];
    uint64_t index;
    uint64_t size;
    uint8_t reserve[16];
};

struct MsprofAicpuModelAdditionalData {
    uint64_t indexId;
    uint32_t modelId;
    uint16_t tagId;
    uint16_t rsv1;
    uint64_t eventId;
    uint8_t reserve[24];
};

struct MsprofAicpuMiAdditionalData {
    uint32_t nodeTag;
    uint32_t reserve;
    uint64_t queueSize;
    uint64_t runStartTime;
    uint64_t runEndTime;
};

#pragma pack(push, 4)

/* One task of a collective. */
struct MsprofHcclInfo {
    uint64_t itemId;
    uint64_t cclTag;
    uint64_t groupName;
    uint32_t localRank;
    uint32_t remoteRank;
    uint32_t rankSize;
    uint32_t workFlowMode;
    uint32_t planeID;
    uint32_t ctxId;
    uint64_t notifyID;
    uint32_t stage;
    uint32_t role;
    double durationEstimated;
    uint64_t srcAddr;
    uint64_t dstAddr;
    uint64_t dataSize;
    uint32_t opType;
    uint32_t dataType;
    uint32_t linkType;
    uint32_t transportType;
    uint32_t rdmaType;
    uint32_t reserve2;
};

#pragma pack(pop)
#pragma pack(push, 1)

/* A collective that a kernel on the AI CPU expands. The ids are that kernel's. */
struct MsprofAicpuHcclOpInfo {
    struct MsprofHCCLOPInfo info;
    uint32_t rankSize;
    uint16_t streamId;
    uint32_t taskId;
};

/* The first (type 0) or the last (type 1) task on such a collective's main stream. */
struct MsprofAicpuHcclMainStreamTask {
    uint16_t aicpuStreamId;
    uint16_t aicpuTaskId;
    uint16_t streamId;
    uint16_t taskId;
    uint16_t type;
};

/* One task of such a collective. A record holds two, of which one with the group 0 is unused. */
struct MsprofAicpuHcclTaskInfo {
    uint64_t itemId;
    uint64_t cclTag;
    uint64_t groupName;
    uint32_t localRank;
    uint32_t remoteRank;
    uint32_t rankSize;
    uint32_t stage;
    uint64_t notifyID;
    uint64_t timeStamp;
    double durationEstimated;
    uint64_t srcAddr;
    uint64_t dstAddr;
    uint64_t dataSize;
    uint32_t taskId;
    uint32_t reserve;
    uint16_t streamId;
    uint16_t planeID;
    uint8_t opType;
    uint8_t dataType;
    uint8_t linkType;
    uint8_t transportType;
    uint8_t rdmaType;
    uint8_t role;
    uint8_t workFlowMode;
    uint8_t reserves[9];
};

/* A turn of MC2: the ticks at which its phases begin and end, and then a MsprofAicpuMc2Turn. */
#define MSPROF_MC2_COMMUNICATION_TICKS 7
#define MSPROF_MC2_COMPUTE_TICKS 3

struct MsprofAicpuMc2Turn {
    uint64_t dataLen;
    uint32_t deviceId;
    uint16_t streamId;
    uint16_t taskId;
    uint8_t version;
    uint8_t turns;
    uint8_t currentTurn;
};

#define MSPROF_GE_FUSION_OP_NUM 8

struct ProfFusionOpInfo {
    uint64_t opName;
    uint32_t fusionOpNum;
    uint64_t inputMemsize;
    uint64_t outputMemsize;
    uint64_t weightMemSize;
    uint64_t workspaceMemSize;
    uint64_t totalMemSize;
    uint64_t fusionOpId[MSPROF_GE_FUSION_OP_NUM];
};

struct MsprofGraphIdInfo {
    uint64_t modelName;
    uint32_t graphId;
    uint32_t modelId;
};

struct MsprofMemoryInfo {
    uint64_t addr;
    int64_t size; /* Negative for a release. */
    uint64_t nodeId;
    uint64_t totalAllocateMemory;
    uint64_t totalReserveMemory;
    uint32_t deviceId;
    uint32_t deviceType;
};

struct MsprofStaticOpMem {
    int64_t size;
    uint64_t opName; /* 0 for the total of the graph. */
    uint64_t lifeStart;
    uint64_t lifeEnd;
    uint64_t totalAllocateMemory;
    uint64_t dynOpName;
    uint32_t graphId;
};

#define MSPROF_PHYSIC_STREAM_ID_MAX_NUM 56

struct MsprofLogicStreamInfo {
    uint32_t logicStreamId;
    uint32_t physicStreamNum;
    uint32_t physicStreamId[MSPROF_PHYSIC_STREAM_ID_MAX_NUM];
};

struct MsprofExeomLoadInfo {
    uint32_t modelId;
    uint32_t reserve;
    uint64_t modelName;
};

#define MAX_MESSAGE_LEN 156

struct MsprofStampInfo {
    uint16_t magicNumber;
    uint16_t dataTag;
    uint32_t processId;
    uint32_t threadId;
    uint32_t category;
    uint32_t eventType; /* 0 mark, 1 push and pop, 2 range, 3 mark with an id. */
    int32_t payloadType;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
        uint32_t uiValue[2];
        int32_t iValue[2];
        float fValue[2];
    } payload;
    uint64_t startTime;
    uint64_t endTime;
    uint64_t markId;
    uint64_t domain;
    int32_t messageType;
    char message[MAX_MESSAGE_LEN];
};

struct MsprofTxInfo {
    uint16_t infoType; /* 0 a stamp, 1 aclprofMarkEx or mstx. */
    uint16_t res0;     /* Which piece of a long message this is, from 0. */
    uint32_t res1;
    union {
        struct MsprofStampInfo stampInfo;
        uint8_t data[224];
    } value;
};

#pragma pack(pop)

/* The first two arguments of MsprofReportData. */
enum MsprofReporterModuleId {
    MSPROF_MODULE_DATA_PREPROCESS = 0,
    MSPROF_MODULE_HCCL,
    MSPROF_MODULE_ACL,
    MSPROF_MODULE_FRAMEWORK,
    MSPROF_MODULE_RUNTIME,
    MSPROF_MODULE_MSPROF,
};

enum MsprofReporterCallbackType {
    MSPROF_REPORTER_REPORT = 0,
    MSPROF_REPORTER_INIT,
    MSPROF_REPORTER_UNINIT,
    MSPROF_REPORTER_DATA_MAX_LEN, /* Fills a uint32_t. */
    MSPROF_REPORTER_HASH,         /* Fills the hashId of a MsprofHashData. */
};

struct MsprofHashData {
    int32_t deviceId;
    size_t dataLen;
    uint8_t *data;
    uint64_t hashId;
};

enum RawDataType {
    API_DATA_TYPE = 0,
    EVENT_DATA_TYPE = 1,
    RUNTIMETRACK_DATA_TYPE = 3,
    PMU_DATA_TYPE = 4,
    DEFAULT_DATA_TYPE = 5,
};

#define RAW_DATA_MAXSIZE 256

typedef struct {
    bool isLastChunk;
    size_t offset;
    int32_t chunkModule;
    int32_t deviceId;
    enum RawDataType type;
    size_t chunkSize;
    char chunk[RAW_DATA_MAXSIZE];
} MsprofRawData;

typedef int32_t (*MsprofRawDataCallback)(MsprofRawData *rawData);

#endif
