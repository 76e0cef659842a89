/*
 * What a framework needs to report to libprofapi.so: switch bits, commands, records and calls.
 * Names and layouts are CANN's. In C++ too, the caller sets magicNumber and eventFlag.
 *
 * Declarations: pkg_inc/profiling/aprof_pub.h in hicann/runtime.
 */
#ifndef APROF_PUB_H
#define APROF_PUB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef MSVP_PROF_API
#define MSVP_PROF_API __attribute__((visibility("default")))
#endif

typedef void *VOID_PTR;

enum MsprofErrorCode {
    MSPROF_ERROR_NONE = 0,
    MSPROF_ERROR_MEM_NOT_ENOUGH = 1,
    MSPROF_ERROR_GET_ENV = 2,
    MSPROF_ERROR_CONFIG_INVALID = 3,
    MSPROF_ERROR_ACL_JSON_OFF = 4,
    MSPROF_ERROR = 5,
    MSPROF_ERROR_UNINITIALIZE = 6,
};

/* The types of MsprofInit, and what each takes as data. */
enum MsprofCtrlCallbackType {
    MSPROF_CTRL_INIT_ACL_ENV = 0,    /* Nothing: PROFILER_SAMPLECONFIG is read. */
    MSPROF_CTRL_INIT_ACL_JSON = 1,   /* The text of acl.json's "profiler" object. */
    MSPROF_CTRL_INIT_GE_OPTIONS = 2, /* MsprofGeOptions. */
    MSPROF_CTRL_FINALIZE = 3,
    MSPROF_CTRL_INIT_HELPER = 4,   /* MsprofCommandHandleParams. */
    MSPROF_CTRL_INIT_PURE_CPU = 5, /* MsprofCommandHandleParams. */
    MSPROF_CTRL_INIT_AICPU = 6,    /* AicpuStartPara. */
    MSPROF_CTRL_INIT_DYNA = 0xFF,  /* Nothing: the program has no settings of its own. */
};

#define MSPROF_OPTIONS_DEF_LEN_MAX 2048U

struct MsprofGeOptions {
    char jobId[MSPROF_OPTIONS_DEF_LEN_MAX];
    char options[MSPROF_OPTIONS_DEF_LEN_MAX]; /* JSON. */
};

/* Bits of profSwitch. */
#define PROF_ACL_API_MASK (1ULL << 0)
#define PROF_TASK_TIME_L1_MASK (1ULL << 1)
#define PROF_AICORE_METRICS_MASK (1ULL << 2)
#define PROF_AICPU_TRACE_MASK (1ULL << 3)
#define PROF_L2CACHE_MASK (1ULL << 4)
#define PROF_HCCL_TRACE_MASK (1ULL << 5)
#define PROF_TRAINING_TRACE_MASK (1ULL << 6)
#define PROF_MSPROFTX_MASK (1ULL << 7)
#define PROF_RUNTIME_API_MASK (1ULL << 8)
#define PROF_GE_API_L0_MASK (1ULL << 9)
#define PROF_TASK_TSFW_MASK (1ULL << 10)
#define PROF_TASK_TIME_MASK (1ULL << 11) /* Level 0. */
#define PROF_TASK_MEMORY_MASK (1ULL << 12)
#define PROF_TASK_TIME_L2_MASK (1ULL << 13)
#define PROF_OP_ATTR_MASK (1ULL << 14)
#define PROF_TASK_TIME_L3_MASK (1ULL << 15)
#define PROF_CPU_MASK (1ULL << 16)
#define PROF_HARDWARE_MEMORY_MASK (1ULL << 17)
#define PROF_IO_MASK (1ULL << 18)
#define PROF_INTER_CONNECTION_MASK (1ULL << 19)
#define PROF_DVPP_MASK (1ULL << 20)
#define PROF_SYS_AICORE_SAMPLE_MASK (1ULL << 21)
#define PROF_AIVECTORCORE_SAMPLE_MASK (1ULL << 22)
#define PROF_INSTR_MASK (1ULL << 23)
#define PROF_GE_API_L1_MASK (1ULL << 24)
#define PROF_PURE_CPU_MASK (1ULL << 25)
#define PROF_RUNTIME_TRACE_MASK (1ULL << 26)
#define PROF_SCHEDULE_TIMELINE_MASK (1ULL << 27)
#define PROF_SCHEDULE_TRACE_MASK (1ULL << 28)
#define PROF_AIVECTORCORE_METRICS_MASK (1ULL << 29)
#define PROF_SUBTASK_TIME_MASK (1ULL << 30)
#define PROF_OP_DETAIL_MASK (1ULL << 31)
#define PROF_OP_TIMESTAMP_MASK (1ULL << 32)
#define PROF_OP_MASK (1ULL << 33)
#define PROF_API_STATS_MASK (1ULL << 34)
#define PROF_AICORE_SHAPE_MASK (1ULL << 35)
#define PROF_AICPU_MODEL_MASK (1ULL << 62)
#define PROF_MODEL_LOAD_MASK (1ULL << 63)

#define PROF_TASK_FRAMEWORK_MASK PROF_GE_API_L0_MASK
#define PROF_FWK_SCHEDULE_L0_MASK PROF_GE_API_L0_MASK
#define PROF_FWK_SCHEDULE_L1_MASK PROF_GE_API_L1_MASK
#define PROF_MODEL_EXECUTE_MASK PROF_GE_API_L1_MASK

/* The one bit of profSwitchHi. */
#define PROF_HI_AICPU_CHANNEL_MASK (1ULL << 48)

/* A callback's first argument. Only PROF_CTRL_SWITCH is sent. */
enum ProfCtrlType {
    PROF_CTRL_INVALID = 0,
    PROF_CTRL_SWITCH,
    PROF_CTRL_REPORTER,
    PROF_CTRL_STEPINFO,
    PROF_CTRL_BUTT,
};

enum MsprofCommandHandleType {
    PROF_COMMANDHANDLE_TYPE_INIT = 0,
    PROF_COMMANDHANDLE_TYPE_START,
    PROF_COMMANDHANDLE_TYPE_STOP,
    PROF_COMMANDHANDLE_TYPE_FINALIZE,
    PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE,
    PROF_COMMANDHANDLE_TYPE_MODEL_UNSUBSCRIBE,
    PROF_COMMANDHANDLE_TYPE_MAX,
};

#define PATH_LEN_MAX 1023
#define PARAM_LEN_MAX 4095
#define MSPROF_MAX_DEV_NUM 64

struct MsprofCommandHandleParams {
    uint32_t pathLen;
    uint32_t storageLimit; /* MB. */
    uint32_t profDataLen;
    char path[PATH_LEN_MAX + 1];
    char profData[PARAM_LEN_MAX + 1]; /* The parameter JSON. */
};

struct MsprofCommandHandle {
    uint64_t profSwitch;
    uint64_t profSwitchHi;
    uint32_t devNums;
    uint32_t devIdList[MSPROF_MAX_DEV_NUM];
    uint32_t modelId;
    uint32_t type; /* MsprofCommandHandleType. */
    uint32_t cacheFlag;
    struct MsprofCommandHandleParams params;
};

/* Called with PROF_CTRL_SWITCH, a MsprofCommandHandle and its size. */
typedef int32_t (*ProfCommandHandle)(uint32_t type, void *data, uint32_t len);

enum MsprofReportBatchType {
    MSPROF_BATCH_ADDITIONAL_INFO = 0
};
enum MsprofOpSwitchType {
    MSPROF_OPTYPE = 0
};

struct MsprofApi;
struct MsprofEvent;

/* Unless shown otherwise, these return a MsprofErrorCode, or -1 for a bad argument. */
MSVP_PROF_API int32_t MsprofInit(uint32_t dataType, void *data, uint32_t dataLen);
MSVP_PROF_API int32_t MsprofFinalize(void);
MSVP_PROF_API int32_t MsprofRegisterCallback(uint32_t moduleId, ProfCommandHandle handle);

/* An `aging` of 1 lets a storage limit delete the record. */
MSVP_PROF_API int32_t MsprofReportApi(uint32_t aging, const struct MsprofApi *api);
MSVP_PROF_API int32_t MsprofReportEvent(uint32_t aging, const struct MsprofEvent *event);
MSVP_PROF_API int32_t MsprofReportCompactInfo(uint32_t aging, void *data, uint32_t length);
MSVP_PROF_API int32_t MsprofReportAdditionalInfo(uint32_t aging, void *data, uint32_t length);
MSVP_PROF_API int32_t MsprofReportBatchAdditionalInfo(uint32_t aging, void *data, uint32_t length);
MSVP_PROF_API size_t MsprofGetBatchReportMaxSize(uint32_t type);

MSVP_PROF_API int32_t MsprofRegTypeInfo(uint16_t level, uint32_t typeId, const char *typeName);
MSVP_PROF_API int32_t MsprofRegDataFormat(uint16_t level, uint32_t typeId, const char *dataFormat);

/* The id by which records name a text; all ones for none. */
MSVP_PROF_API uint64_t MsprofGetHashId(const char *text, size_t length);
MSVP_PROF_API uint64_t MsprofStr2Id(const char *text, size_t length);

/* The text of an id, and the running capture's folder; "" for none. Not to be changed or freed. */
MSVP_PROF_API char *MsprofId2Str(uint64_t id);
MSVP_PROF_API char *MsprofGetPath(void);

MSVP_PROF_API int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t geModelIdx, uint32_t deviceId);
MSVP_PROF_API int32_t MsprofUnsetDeviceIdByGeModelIdx(uint32_t geModelIdx, uint32_t deviceId);

/* The clock of every record. */
MSVP_PROF_API uint64_t MsprofSysCycleTime(void);

/* Whether the operator type is among those that the `optype` option lists. */
MSVP_PROF_API bool MsprofCheckOpSwitch(uint32_t type, const char *op, size_t len);

#ifdef __cplusplus
}
#endif

#include "prof_records.h"

#endif
