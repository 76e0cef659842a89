/*
 * libmsprofiler.so: a program's own control of profiling, its marks, and subscription.
 *
 * Declarations: include/external/acl/acl_prof.h in hicann/runtime.
 */
#ifndef INC_EXTERNAL_ACL_PROF_H_
#define INC_EXTERNAL_ACL_PROF_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef MSVP_PROF_API
#define MSVP_PROF_API __attribute__((visibility("default")))
#endif

/* The same types as in CANN's acl_base.h, which may be included too. 0 is success. */
typedef int aclError;
typedef void *aclrtStream;

/* What aclprofCreateConfig can ask for. */
#define ACL_PROF_ACL_API (1ULL << 0)
#define ACL_PROF_TASK_TIME (1ULL << 1) /* Level 1. */
#define ACL_PROF_AICORE_METRICS (1ULL << 2)
#define ACL_PROF_AICPU (1ULL << 3)
#define ACL_PROF_L2CACHE (1ULL << 4)
#define ACL_PROF_HCCL_TRACE (1ULL << 5)
#define ACL_PROF_TRAINING_TRACE (1ULL << 6)
#define ACL_PROF_MSPROFTX (1ULL << 7)
#define ACL_PROF_RUNTIME_API (1ULL << 8)
#define ACL_PROF_GE_API_L0 (1ULL << 9)
#define ACL_PROF_TASK_TIME_L0 (1ULL << 11)
#define ACL_PROF_TASK_MEMORY (1ULL << 12)
#define ACL_PROF_TASK_TIME_L2 (1ULL << 13)
#define ACL_PROF_OP_ATTR (1ULL << 14)
#define ACL_PROF_TASK_TIME_L3 (1ULL << 15)
#define ACL_PROF_GE_API_L1 (1ULL << 24)
#define ACL_PROF_API_STATS (1ULL << 34)
#define ACL_PROF_AICORE_SHAPE (1ULL << 35)

#define ACL_PROF_MAX_OP_NAME_LEN 257
#define ACL_PROF_MAX_OP_TYPE_LEN 65

typedef enum {
    ACL_AICORE_ARITHMETIC_UTILIZATION = 0,
    ACL_AICORE_PIPE_UTILIZATION = 1,
    ACL_AICORE_MEMORY_BANDWIDTH = 2,
    ACL_AICORE_L0B_AND_WIDTH = 3,
    ACL_AICORE_RESOURCE_CONFLICT_RATIO = 4,
    ACL_AICORE_MEMORY_UB = 5,
    ACL_AICORE_L2_CACHE = 6,
    ACL_AICORE_PIPE_EXECUTE_UTILIZATION = 7,
    ACL_AICORE_MEMORY_ACCESS = 8,
    ACL_AICORE_NONE = 0xFF,
} aclprofAicoreMetrics;

typedef enum {
    ACL_PROF_ARGS_MIN = 0,
    ACL_PROF_STORAGE_LIMIT = 1,
    ACL_PROF_SYS_HARDWARE_MEM_FREQ = 3,
    ACL_PROF_LLC_MODE = 4,
    ACL_PROF_SYS_IO_FREQ = 5,
    ACL_PROF_SYS_INTERCONNECTION_FREQ = 6,
    ACL_PROF_DVPP_FREQ = 7,
    ACL_PROF_HOST_SYS = 8,
    ACL_PROF_HOST_SYS_USAGE = 9,
    ACL_PROF_HOST_SYS_USAGE_FREQ = 10,
    ACL_PROF_LOW_POWER_FREQ = 11,
    ACL_PROF_SYS_MEM_SERVICEFLOW = 12,
    ACL_PROF_SYS_CPU_FREQ = 13,
    ACL_PROF_OPTYPE = 14,
    ACL_PROF_NTS_METRICS = 15,
    ACL_PROF_PATH = 16,
    ACL_PROF_ARGS_MAX = 17,
} aclprofConfigType;

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;

/* Control. Each start makes a new capture below the path; data after a warm-up is not kept. */
MSVP_PROF_API aclError aclprofInit(const char *path, size_t length);
MSVP_PROF_API aclError aclprofFinalize(void);
MSVP_PROF_API aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                                 aclprofAicoreMetrics aicoreMetrics,
                                                 const aclprofAicoreEvents *aicoreEvents,
                                                 uint64_t dataTypeConfig);
MSVP_PROF_API aclError aclprofDestroyConfig(const aclprofConfig *config);
MSVP_PROF_API aclError aclprofSetConfig(aclprofConfigType type, const char *value, size_t length);
MSVP_PROF_API aclError aclprofWarmup(const aclprofConfig *config);
MSVP_PROF_API aclError aclprofStart(const aclprofConfig *config);
MSVP_PROF_API aclError aclprofStop(const aclprofConfig *config);

/* Devices that a config does not list also start when they are opened. */
MSVP_PROF_API aclError aclprofRegisterDeviceCallback(void);

/* *features must be NULL on entry. The records belong to the library. */
MSVP_PROF_API aclError aclprofGetSupportedFeatures(size_t *count, void **features);
MSVP_PROF_API aclError aclprofGetSupportedFeaturesV2(size_t *count, void **features);

/* Steps. */
typedef enum {
    ACL_STEP_START = 0,
    ACL_STEP_END = 1
} aclprofStepTag;
typedef struct aclprofStepInfo aclprofStepInfo;

MSVP_PROF_API aclprofStepInfo *aclprofCreateStepInfo(void);
MSVP_PROF_API void aclprofDestroyStepInfo(aclprofStepInfo *step);
MSVP_PROF_API aclError aclprofGetStepTimestamp(aclprofStepInfo *step, aclprofStepTag tag,
                                               aclrtStream stream);

/* Stamps and marks. They need a capture with ACL_PROF_MSPROFTX. */
MSVP_PROF_API void *aclprofCreateStamp(void);
MSVP_PROF_API void aclprofDestroyStamp(void *stamp);
MSVP_PROF_API aclError aclprofSetStampTraceMessage(void *stamp, const char *msg, uint32_t msgLen);
MSVP_PROF_API aclError aclprofSetCategoryName(uint32_t category, const char *name);
MSVP_PROF_API aclError aclprofSetStampCategory(void *stamp, uint32_t category);
MSVP_PROF_API aclError aclprofSetStampPayload(void *stamp, int32_t type, void *value);
MSVP_PROF_API aclError aclprofMark(void *stamp);
MSVP_PROF_API aclError aclprofPush(void *stamp);
MSVP_PROF_API aclError aclprofPop(void);
MSVP_PROF_API aclError aclprofRangeStart(void *stamp, uint32_t *rangeId);
MSVP_PROF_API aclError aclprofRangeStop(uint32_t rangeId);
MSVP_PROF_API aclError aclprofMarkEx(const char *msg, size_t msgLen, aclrtStream stream);

/* The tensors of a kernel that the program launches itself, between push and pop. */
#ifndef ACL_PROF_TENSOR_DATA_SHAPE_LEN
#define ACL_PROF_TENSOR_DATA_SHAPE_LEN 8
#endif

typedef enum {
    ACL_PROF_MESSAGE_TYPE_TENSOR_INFO = 0
} aclprofMessageType;

#ifndef ACL_PROF_TENSOR_INFO_DEFINED
#define ACL_PROF_TENSOR_INFO_DEFINED
#define ACL_PROF_EVENT_ATTR_VERSION 1

typedef struct aclprofTensor {
    uint32_t type; /* 0 input, 1 output. */
    uint32_t format;
    uint32_t dataType;
    uint32_t shapeDim;
    uint32_t shape[ACL_PROF_TENSOR_DATA_SHAPE_LEN];
} aclprofTensor;

typedef struct aclprofTensorInfo {
    uint64_t opNameId; /* From aclprofStr2Id. */
    uint64_t opTypeId;
    uint32_t resv;
    uint32_t tensorNum;
    uint32_t kernelType;
    uint32_t blockNums;
    void *stream;
    aclprofTensor *tensors;
} aclprofTensorInfo;

typedef struct aclprofEventAttributes {
    uint16_t version;
    uint16_t size;
    uint32_t messageType; /* aclprofMessageType. */
    union {
        aclprofTensorInfo *tensorInfo;
    } message;
} aclprofEventAttributes;
#endif

MSVP_PROF_API uint64_t aclprofStr2Id(const char *message);
MSVP_PROF_API aclError aclprofRangePushEx(aclprofEventAttributes *attr);
MSVP_PROF_API aclError aclprofRangePop(void);

/* Subscription: one record for each operator of a model, written to the descriptor at *fd. */
typedef struct aclprofSubscribeConfig aclprofSubscribeConfig;

typedef enum {
    ACL_SUBSCRIBE_OP = 0,
    ACL_SUBSCRIBE_SUBGRAPH = 1,
    ACL_SUBSCRIBE_OP_THREAD = 2,
    ACL_SUBSCRIBE_NONE = 0xFF,
} aclprofSubscribeOpFlag;

typedef enum {
    ACL_SUBSCRIBE_ATTRI_THREADID = 0,
    ACL_SUBSCRIBE_ATTRI_NONE,
} aclprofSubscribeOpAttri;

MSVP_PROF_API aclprofSubscribeConfig *
aclprofCreateSubscribeConfig(int8_t timeInfoSwitch, aclprofAicoreMetrics aicoreMetrics, void *fd);
MSVP_PROF_API aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig *config);
MSVP_PROF_API aclError aclprofModelSubscribe(uint32_t modelId,
                                             const aclprofSubscribeConfig *config);
MSVP_PROF_API aclError aclprofModelUnSubscribe(uint32_t modelId);

/* These read the records: `opInfo` holds whole ones, and `index` picks one. */
MSVP_PROF_API aclError aclprofGetOpDescSize(size_t *opDescSize);
MSVP_PROF_API aclError aclprofGetOpNum(const void *opInfo, size_t opInfoLen, uint32_t *opNumber);
MSVP_PROF_API aclError aclprofGetOpTypeLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                                           size_t *opTypeLen);
MSVP_PROF_API aclError aclprofGetOpType(const void *opInfo, size_t opInfoLen, uint32_t index,
                                        char *opType, size_t opTypeLen);
MSVP_PROF_API aclError aclprofGetOpNameLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                                           size_t *opNameLen);
MSVP_PROF_API aclError aclprofGetOpName(const void *opInfo, size_t opInfoLen, uint32_t index,
                                        char *opName, size_t opNameLen);
MSVP_PROF_API uint64_t aclprofGetOpStart(const void *opInfo, size_t opInfoLen, uint32_t index);
MSVP_PROF_API uint64_t aclprofGetOpEnd(const void *opInfo, size_t opInfoLen, uint32_t index);
MSVP_PROF_API uint64_t aclprofGetOpDuration(const void *opInfo, size_t opInfoLen, uint32_t index);
MSVP_PROF_API size_t aclprofGetModelId(const void *opInfo, size_t opInfoLen, uint32_t index);
MSVP_PROF_API aclprofSubscribeOpFlag aclprofGetOpFlag(const void *opInfo, size_t opInfoLen,
                                                      uint32_t index);
MSVP_PROF_API const char *aclprofGetOpAttriValue(const void *opInfo, size_t opInfoLen,
                                                 uint32_t index, aclprofSubscribeOpAttri attri);

#ifdef __cplusplus
}
#endif

#endif
