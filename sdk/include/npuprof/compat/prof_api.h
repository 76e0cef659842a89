/*
 * The calls of libprofapi.so that the runtime and other tools use. aprof_pub.h has the rest.
 *
 * Declarations: pkg_inc/profiling/prof_api.h in hicann/runtime.
 */
#ifndef PROF_API_H
#define PROF_API_H

#include "prof_common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime calls this at every set-device and reset. Collection starts from here. */
MSVP_PROF_API int32_t MsprofNotifySetDevice(uint32_t chipId, uint32_t deviceId, bool isOpen);

/* `data` is a MsprofConfig. Types: 0 to 2 listed devices, 5 pure CPU, 6 aclprof, 7 subscription. */
MSVP_PROF_API int32_t MsprofStart(uint32_t dataType, const void *data, uint32_t length);
MSVP_PROF_API int32_t MsprofStop(uint32_t dataType, const void *data, uint32_t length);

/* True when MsprofSysCycleTime counts cycles, false when it counts nanoseconds. */
MSVP_PROF_API bool MsprofHostFreqIsEnable(void);

/* Sets the hook of a ProfileCallbackType; NULL removes it. */
MSVP_PROF_API int32_t MsprofRegisterProfileCallback(int32_t callbackType, void *callback,
                                                    uint32_t len);

MSVP_PROF_API int32_t MsprofSubscribeRawData(MsprofRawDataCallback callback);
MSVP_PROF_API int32_t MsprofUnSubscribeRawData(void);

/* Sends a MsprofCommandHandle to the modules. */
MSVP_PROF_API int32_t profSetProfCommand(void *command, uint32_t len);

/* Marks an edge of a step, on the stream and on the host. */
MSVP_PROF_API int32_t profSetStepInfo(uint64_t indexId, uint16_t tagId, void *stream);

/* Kept for older callers. They record nothing. */
MSVP_PROF_API int32_t MsprofSetConfig(uint32_t configType, const char *config, size_t configLength);
MSVP_PROF_API int32_t MsprofReportData(uint32_t moduleId, uint32_t type, void *data, uint32_t len);

#ifdef __cplusplus
}
#endif

#endif
