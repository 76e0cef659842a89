/*
 * The stand-in for libascendcl.so: the vendor's names and signatures. Like the vendor's, each
 * function forwards to one with the suffix Impl.
 */
#ifndef NPUPROF_SIM_ACL_H
#define NPUPROF_SIM_ACL_H

#include <npuprof/sim/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int aclError;
typedef void *aclrtStream;
typedef void *aclrtContext;
typedef void *aclrtEvent;
typedef void *aclrtBinary;
typedef void *aclrtBinHandle;
typedef void *aclrtFuncHandle;
typedef void *aclrtArgsHandle;
typedef void *aclmdlRI;

enum {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
};

/* Each row is X(name, (parameters), (arguments)); all return aclError. */
// clang-format off
#define NPUPROF_SIM_ACL_FUNCTIONS(X) \
    /* `path` names an acl.json, or is NULL. */ \
    X(aclInit, (const char *path), (path)) \
    X(aclFinalize, (void), ()) \
    X(aclrtGetDeviceCount, (uint32_t *count), (count)) \
    X(aclrtSetDevice, (int32_t device), (device)) \
    X(aclrtGetDevice, (int32_t *device), (device)) \
    X(aclrtResetDevice, (int32_t device), (device)) \
    X(aclrtSynchronizeDevice, (void), ()) \
    X(aclrtGetLogicDevIdByUserDevId, (int32_t user, int32_t *logical), (user, logical)) \
    X(aclrtCreateContext, (aclrtContext *context, int32_t device), (context, device)) \
    X(aclrtDestroyContext, (aclrtContext context), (context)) \
    X(aclrtCreateStream, (aclrtStream *stream), (stream)) \
    X(aclrtDestroyStream, (aclrtStream stream), (stream)) \
    X(aclrtSynchronizeStream, (aclrtStream stream), (stream)) \
    X(aclrtSynchronizeStreamWithTimeout, (aclrtStream stream, int32_t ms), (stream, ms)) \
    X(aclrtStreamGetId, (aclrtStream stream, int32_t *id), (stream, id)) \
    X(aclrtCreateEvent, (aclrtEvent *event), (event)) \
    X(aclrtDestroyEvent, (aclrtEvent event), (event)) \
    X(aclrtRecordEvent, (aclrtEvent event, aclrtStream stream), (event, stream)) \
    X(aclrtStreamWaitEvent, (aclrtStream stream, aclrtEvent event), (stream, event)) \
    /* `data` is 18 packed bytes: u64 index, u64 model id, u16 point. */ \
    X(aclrtProfTrace, (void *data, int32_t size, aclrtStream stream), (data, size, stream)) \
    \
    X(aclrtMalloc, (void **address, size_t size, int32_t policy), (address, size, policy)) \
    X(aclrtMallocAlign32, (void **address, size_t size, int32_t policy), (address, size, policy))  \
    X(aclrtMallocCached, (void **address, size_t size, int32_t policy), (address, size, policy)) \
    X(aclrtMallocWithCfg, (void **address, size_t size, int32_t policy, void *config), \
      (address, size, policy, config)) \
    X(aclrtMallocForTaskScheduler, (void **address, size_t size, int32_t policy, void *config), \
      (address, size, policy, config)) \
    X(aclrtFree, (void *address), (address)) \
    X(aclrtFreeWithDevSync, (void *address), (address))                                            \
    X(aclrtIpcMemGetExportKey, (void *address, size_t size, char *key, size_t room,                \
      uint64_t flags), (address, size, key, room, flags))                                          \
    X(aclrtMallocHost, (void **address, size_t size), (address, size)) \
    X(aclrtFreeHost, (void *address), (address)) \
    X(aclrtGetMemInfo, (int32_t kind, size_t *available, size_t *total), (kind, available, total)) \
    X(aclrtMemFlush, (void *address, size_t size), (address, size)) \
    X(aclrtMemInvalidate, (void *address, size_t size), (address, size)) \
    X(aclrtMemcpy, (void *to, size_t room, const void *from, size_t size, int32_t kind), \
      (to, room, from, size, kind)) \
    X(aclrtMemcpyAsync, (void *to, size_t room, const void *from, size_t size, int32_t kind, \
      aclrtStream stream), (to, room, from, size, kind, stream)) \
    X(aclrtMemcpy2d, (void *to, size_t to_pitch, const void *from, size_t from_pitch, \
      size_t width, size_t height, int32_t kind), \
      (to, to_pitch, from, from_pitch, width, height, kind)) \
    X(aclrtMemcpy2dAsync, (void *to, size_t to_pitch, const void *from, size_t from_pitch, \
      size_t width, size_t height, int32_t kind, aclrtStream stream), \
      (to, to_pitch, from, from_pitch, width, height, kind, stream)) \
    X(aclrtMemset, (void *to, size_t room, int32_t value, size_t size), (to, room, value, size)) \
    X(aclrtMemsetAsync, (void *to, size_t room, int32_t value, size_t size, aclrtStream stream), \
      (to, room, value, size, stream)) \
    X(aclrtReserveMemAddress, (void **address, size_t size, size_t alignment, void *wanted, \
      uint64_t flags), (address, size, alignment, wanted, flags)) \
    X(aclrtReleaseMemAddress, (void *address), (address)) \
    X(aclrtMallocPhysical, (void **handle, size_t size, const void *properties, uint64_t flags), \
      (handle, size, properties, flags)) \
    X(aclrtFreePhysical, (void *handle), (handle)) \
    X(aclrtMapMem, (void *address, size_t size, size_t offset, void *handle, uint64_t flags), \
      (address, size, offset, handle, flags)) \
    X(aclrtUnmapMem, (void *address), (address)) \
    X(aclrtMemExportToShareableHandle, (void *handle, int32_t type, uint64_t flags, \
      uint64_t *shared), (handle, type, flags, shared)) \
    X(aclrtMemImportFromShareableHandle, (uint64_t shared, int32_t device, void **handle), \
      (shared, device, handle)) \
    X(aclrtMemSetPidToShareableHandle, (uint64_t shared, int32_t *pids, size_t count), \
      (shared, pids, count)) \
    \
    X(aclrtBinaryLoadFromData, (const void *data, size_t size, const void *options, \
      aclrtBinHandle *binary), (data, size, options, binary)) \
    X(aclrtBinaryUnLoad, (aclrtBinHandle binary), (binary)) \
    X(aclrtBinaryGetFunction, (aclrtBinHandle binary, const char *name, \
      aclrtFuncHandle *function), (binary, name, function)) \
    X(aclrtBinaryGetFunctionByEntry, (aclrtBinHandle binary, uint64_t tiling_key, \
      aclrtFuncHandle *function), (binary, tiling_key, function)) \
    X(aclrtGetFunctionName, (aclrtFuncHandle function, uint32_t room, char *name), \
      (function, room, name)) \
    X(aclrtGetFunctionAddr, (aclrtFuncHandle function, void **cube, void **vector), \
      (function, cube, vector)) \
    X(aclrtKernelArgsInit, (aclrtFuncHandle function, aclrtArgsHandle *args), (function, args)) \
    X(aclrtKernelArgsAppend, (aclrtArgsHandle args, void *value, size_t size, void **parameter), \
      (args, value, size, parameter)) \
    X(aclrtKernelArgsFinalize, (aclrtArgsHandle args), (args)) \
    X(aclrtLaunchKernel, (aclrtFuncHandle function, uint32_t blocks, const void *args, \
      size_t size, aclrtStream stream), (function, blocks, args, size, stream)) \
    X(aclrtLaunchKernelV2, (aclrtFuncHandle function, uint32_t blocks, const void *args, \
      size_t size, void *config, aclrtStream stream), \
      (function, blocks, args, size, config, stream)) \
    X(aclrtLaunchKernelWithConfig, (aclrtFuncHandle function, uint32_t blocks, \
      aclrtStream stream, void *config, aclrtArgsHandle args, void *reserved), \
      (function, blocks, stream, config, args, reserved)) \
    X(aclrtLaunchKernelWithHostArgs, (aclrtFuncHandle function, uint32_t blocks, \
      aclrtStream stream, void *config, void *args, size_t size, void *placeholders, \
      size_t placeholder_count), \
      (function, blocks, stream, config, args, size, placeholders, placeholder_count)) \
    \
    X(aclmdlRICaptureBegin, (aclrtStream stream, int32_t mode), (stream, mode)) \
    X(aclmdlRICaptureEnd, (aclrtStream stream, aclmdlRI *model), (stream, model)) \
    X(aclmdlRIExecuteAsync, (aclmdlRI model, aclrtStream stream), (model, stream)) \
    X(aclmdlRIDestroy, (aclmdlRI model), (model)) \
    /* `model` is an npuprof_sim_model, which must stay valid until it is unloaded. */ \
    X(aclmdlLoadFromMem, (const void *model, size_t size, uint32_t *id), (model, size, id)) \
    X(aclmdlExecute, (uint32_t id, const void *input, void *output), (id, input, output)) \
    X(aclmdlExecuteAsync, (uint32_t id, const void *input, void *output, aclrtStream stream), \
      (id, input, output, stream)) \
    X(aclmdlUnload, (uint32_t id), (id))

#define NPUPROF_SIM_DECLARE(name, parameters, arguments) aclError name parameters;
NPUPROF_SIM_ACL_FUNCTIONS(NPUPROF_SIM_DECLARE)
#undef NPUPROF_SIM_DECLARE
// clang-format on

const char *aclrtGetSocName(void);

/* A single operator, reported like the vendor's aclnn<type> calls. */
aclError npuprof_sim_op_execute(const npuprof_sim_op *op, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
