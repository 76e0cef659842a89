/*
 * The AI CPU's side: libascend_devprof.so. The host's libprofapi.so has the calls marked "both".
 *
 * Declarations: pkg_inc/profiling/devprof_pub.h in hicann/runtime.
 */
#ifndef DEVPROF_PUB_H
#define DEVPROF_PUB_H

#include "aprof_pub.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Bits of profConfig, which says what the AI CPU is to report. Its bits 16 to 31 are the top of
 * profSwitchHi.
 */
#define ADPROF_STARTED 0x01ULL
#define ADPROF_AICPU_TRACE 0x02ULL
#define ADPROF_AICPU_MODEL 0x04ULL
#define ADPROF_TASK_TIME_L0 0x08ULL
#define ADPROF_TASK_TIME_L1 0x10ULL
#define ADPROF_TASK_TIME_L2 0x20ULL
#define ADPROF_AICPU_CHANNEL 0x10000ULL

struct AicpuStartPara {
    uint32_t devId;
    uint32_t hostPid;
    uint32_t channelId; /* 143, or 144 for custom operators. */
    uint32_t profConfig;
};

enum AdprofReportType {
    ADPROF_ADDITIONAL_INFO = 0
};

typedef int32_t (*AicpuStartFunc)(void);

/* Offers the channel to the host, if profConfig asks for it; then calls `start`. */
MSVP_PROF_API int32_t AdprofAicpuStartRegister(AicpuStartFunc start,
                                               const struct AicpuStartPara *para);
MSVP_PROF_API int32_t AdprofInit(const struct AicpuStartPara *para);
MSVP_PROF_API int32_t AdprofFinalize(void);

/* The callback gets START and STOP as the host starts and stops the channel. */
MSVP_PROF_API int32_t AdprofRegisterCallback(uint32_t moduleId, ProfCommandHandle handle);

/* In both libraries. `data` holds whole MsprofAdditionalInfo records. */
MSVP_PROF_API int32_t AdprofReportAdditionalInfo(uint32_t aging, const void *data, uint32_t length);
MSVP_PROF_API int32_t AdprofReportBatchAdditionalInfo(uint32_t aging, const void *data,
                                                      uint32_t length);
MSVP_PROF_API size_t AdprofGetBatchReportMaxSize(uint32_t type);
MSVP_PROF_API uint64_t AdprofGetHashId(const char *text, size_t length);

/* In both libraries. 1 if profiling has started and profConfig has one of these bits, else 0. */
MSVP_PROF_API int32_t AdprofCheckFeatureIsOn(uint64_t feature);

MSVP_PROF_API uint64_t AdprofStr2Id(const char *text, size_t length);

/*
 * Not the vendor's. In a process that stands in for several AI CPUs, the calling thread's reports
 * and feature checks are for this device from now on, and not for the last one switched on.
 */
MSVP_PROF_API void npuprof_devprof_use_device(uint32_t device);

/* Older schedulers look these up. They always return -1. */
MSVP_PROF_API int32_t AdprofReportData(const void *data, uint32_t length);
MSVP_PROF_API int32_t AdprofAicpuStop(void);

#ifdef __cplusplus
}
#endif

#endif
