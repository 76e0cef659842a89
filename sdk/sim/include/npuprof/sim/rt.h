/* The stand-in for libruntime.so: the vendor's names and signatures. Device ids are user ids. */
#ifndef NPUPROF_SIM_RT_H
#define NPUPROF_SIM_RT_H

#include <npuprof/sim/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rtError_t;
typedef void *rtStream_t; /* NULL is the default stream of the current device. */
typedef void *rtEvent_t;
typedef void *rtModel_t;

#define RT_ERROR_NONE 0
#define ACL_ERROR_RT_PARAM_INVALID 107000
#define ACL_ERROR_RT_INVALID_DEVICEID 107001
#define ACL_ERROR_RT_CONTEXT_NULL 107002
#define ACL_ERROR_RT_STREAM_CAPTURED 107027
#define ACL_ERROR_RT_MEMORY_ALLOCATION 207001
#define ACL_ERROR_RT_NO_STREAM_RESOURCE 207008
#define ACL_ERROR_RT_LOST_HEARTBEAT 507010
#define ACL_ERROR_RT_STREAM_SYNC_TIMEOUT 507046

#define RT_DEV_BINARY_MAGIC_ELF 0x43554245U

enum {
    RT_MEMCPY_HOST_TO_HOST,
    RT_MEMCPY_HOST_TO_DEVICE,
    RT_MEMCPY_DEVICE_TO_HOST,
    RT_MEMCPY_DEVICE_TO_DEVICE,
};

enum {
    RT_MEMORY_LOC_HOST,
    RT_MEMORY_LOC_DEVICE,
    RT_MEMORY_LOC_UNREGISTERED,
};

/* Only the location is filled in. */
typedef struct rtPointerAttributes_t {
    uint32_t memoryType;
    uint32_t locationType;
    uint32_t deviceID;
    uint32_t pageSize;
} rtPointerAttributes_t;

typedef struct rtDevBinary_t {
    uint32_t magic;
    uint32_t version;
    const void *data; /* From npuprof_sim_binary_new. */
    uint64_t length;
} rtDevBinary_t;

typedef struct rtArgsEx_t {
    void *args;
    void *hostInputInfoPtr;
    uint32_t argsSize;
    uint32_t unused[4];
} rtArgsEx_t;

typedef struct rtAicpuArgsEx_t {
    void *args;
    void *hostInputInfoPtr;
    void *kernelOffsetInfoPtr;
    uint32_t argsSize;
    uint32_t unused[5];
} rtAicpuArgsEx_t;

rtError_t rtGetDeviceCount(int32_t *count);
rtError_t rtSetDevice(int32_t device);
rtError_t rtGetDevice(int32_t *device);
rtError_t rtDeviceReset(int32_t device);
rtError_t rtDeviceSynchronize(void);
rtError_t rtDeviceSynchronizeWithTimeout(int32_t timeout_ms);
rtError_t rtGetSocVersion(char *name, uint32_t size);
rtError_t rtGetLogicDevIdByUserDevId(int32_t user, int32_t *logical);
rtError_t rtGetVisibleDeviceIdByLogicDeviceId(int32_t user, int32_t *logical);

rtError_t rtStreamCreate(rtStream_t *stream, int32_t priority);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtStreamSynchronizeWithTimeout(rtStream_t stream, int32_t timeout_ms);
rtError_t rtGetStreamId(rtStream_t stream, int32_t *id);
rtError_t rtEventCreate(rtEvent_t *event);
rtError_t rtEventDestroy(rtEvent_t event);
rtError_t rtEventRecord(rtEvent_t event, rtStream_t stream);
rtError_t rtStreamWaitEvent(rtStream_t stream, rtEvent_t event);

/* Device memory is host memory, zeroed. */
rtError_t rtMalloc(void **address, uint64_t size, uint32_t type, uint16_t module);
rtError_t rtFree(void *address);
rtError_t rtMallocHost(void **address, uint64_t size, uint16_t module);
rtError_t rtFreeHost(void *address);
rtError_t rtPointerGetAttributes(rtPointerAttributes_t *attributes, const void *address);
/* Names memory for other processes. None can open it here. */
rtError_t rtIpcSetMemoryName(const void *address, uint64_t size, char *name, uint32_t room);
rtError_t rtMemGetInfo(size_t *available, size_t *total);
rtError_t rtMemcpy(void *to, uint64_t room, const void *from, uint64_t size, int32_t kind);
rtError_t rtMemcpyAsync(void *to, uint64_t room, const void *from, uint64_t size, int32_t kind,
                        rtStream_t stream);
rtError_t rtMemset(void *to, uint64_t room, uint32_t value, uint64_t size);
rtError_t rtMemsetAsync(void *to, uint64_t room, uint32_t value, uint64_t size, rtStream_t stream);
rtError_t rtReserveMemAddress(void **address, size_t size, size_t alignment, void *wanted,
                              uint64_t flags);
rtError_t rtReleaseMemAddress(void *address);
/* Makes part of a reserved range usable. `handle` is not looked at. */
rtError_t rtMapMem(void *address, size_t size, size_t offset, void *handle, uint64_t flags);
rtError_t rtUnmapMem(void *address);

rtError_t rtDevBinaryRegister(const rtDevBinary_t *binary, void **handle);
rtError_t rtRegisterAllKernel(const rtDevBinary_t *binary, void **handle);
rtError_t rtDevBinaryUnRegister(void *handle);
/* The kernel is the one named `kernel_name`, or `stub_name` where that is NULL. */
rtError_t rtFunctionRegister(void *handle, const void *stub, const char *stub_name,
                             const void *kernel_name, uint32_t mode);
rtError_t rtRegisterFuncSymbol(void *handle, const void *symbol, const char *name, void *reserved);
/* By stub when `by_handle` is 0, else by handle and tiling key. */
rtError_t rtKernelGetAddrAndPrefCnt(void *handle, uint64_t tiling_key, const void *stub,
                                    uint32_t by_handle, void **address, uint32_t *prefetch_count);
/* `function` is a handle, as ACL gives them out. */
rtError_t rtsFuncGetName(void *function, uint32_t room, char *name);
rtError_t rtsFuncGetAddr(void *function, void **cube, void **vector);

rtError_t rtKernelLaunch(const void *stub, uint32_t blocks, void *args, uint32_t args_size,
                         void *l2, rtStream_t stream);
rtError_t rtKernelLaunchWithFlagV2(const void *stub, uint32_t blocks, rtArgsEx_t *args, void *l2,
                                   rtStream_t stream, uint32_t flags, const void *config);
rtError_t rtKernelLaunchWithHandle(void *handle, uint64_t tiling_key, uint32_t blocks,
                                   rtArgsEx_t *args, void *l2, rtStream_t stream, const void *info);
rtError_t rtKernelLaunchWithHandleV2(void *handle, uint64_t tiling_key, uint32_t blocks,
                                     rtArgsEx_t *args, void *l2, rtStream_t stream,
                                     const void *config);
rtError_t rtKernelLaunchWithFlag(const void *stub, uint32_t blocks, rtArgsEx_t *args, void *l2,
                                 rtStream_t stream, uint32_t flags);
rtError_t rtVectorCoreKernelLaunch(const void *stub, uint32_t blocks, rtArgsEx_t *args, void *l2,
                                   rtStream_t stream, uint32_t flags, const void *config);
rtError_t rtVectorCoreKernelLaunchWithHandle(void *handle, uint64_t tiling_key, uint32_t blocks,
                                             rtArgsEx_t *args, void *l2, rtStream_t stream,
                                             const void *config);
rtError_t rtsLaunchKernelWithHostArgs(void *function, uint32_t blocks, rtStream_t stream,
                                      void *config, void *args, uint32_t args_size,
                                      void *placeholders, uint32_t placeholder_count);
rtError_t rtsLaunchKernelWithDevArgs(void *function, uint32_t blocks, rtStream_t stream,
                                     void *config, const void *args, uint32_t args_size,
                                     void *reserved);
/* Runs a mixed kernel that computes nothing. `task` is not looked at. */
rtError_t rtFftsPlusTaskLaunch(void *task, rtStream_t stream);
/* Runs an AI CPU kernel of that name, which computes nothing. */
rtError_t rtAicpuKernelLaunchExWithArgs(uint32_t type, const char *name, uint32_t blocks,
                                        const rtAicpuArgsEx_t *args, void *l2, rtStream_t stream,
                                        uint32_t flags);

/* Captured work does not run until the model is executed, and keeps its task ids every time. */
rtError_t rtStreamBeginCapture(rtStream_t stream, int32_t mode);
rtError_t rtStreamEndCapture(rtStream_t stream, rtModel_t *model);
rtError_t rtModelExecute(rtModel_t model, rtStream_t stream, uint32_t flags);
rtError_t rtModelDestroy(rtModel_t model);

/* Puts a keypoint on the stream. */
rtError_t rtProfilerTraceEx(uint64_t index, uint64_t model, uint16_t point, rtStream_t stream);
/* Takes an MsprofCommandHandle, as the runtime's own profiling callback does. */
rtError_t rtProfSetProSwitch(void *command, uint32_t size);

#ifdef __cplusplus
}
#endif

#endif
