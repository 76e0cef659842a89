/*
 * The runtime's and ACL's functions that must keep their place among the program's kernels.
 *
 * The runtime's signatures: pkg_inc/runtime/runtime/ in hicann/runtime.
 */
#include "api/op/interpose.h"

// clang-format off
#define TRANSFER(name) INTERPOSE_WORDS(name, np_op_transfer(&call))
#define SYNCHRONIZE(name) INTERPOSE_WORDS(name, np_op_synchronize(&call))

/* Copies and fills. */
TRANSFER(rtMemcpy) TRANSFER(rtMemcpyEx) TRANSFER(rtMemcpy2d) TRANSFER(rtMemcpy2dAsync)
TRANSFER(rtMemcpyAsync) TRANSFER(rtMemcpyAsyncEx) TRANSFER(rtMemcpyAsyncPtr)
TRANSFER(rtMemcpyAsyncPtrV2) TRANSFER(rtMemcpyAsyncWithCfg) TRANSFER(rtMemcpyAsyncWithCfgV2)
TRANSFER(rtMemcpyAsyncWithOffset) TRANSFER(rtMemcpyAsyncWithoutCheckKind)
TRANSFER(rtMemcpyD2DAddrAsync) TRANSFER(rtMemcpyHostTask) TRANSFER(rtMemset)
TRANSFER(rtMemsetAsync) TRANSFER(rtMemsetD32) TRANSFER(rtMemsetD32Async) TRANSFER(rtsMemcpy)
TRANSFER(rtsMemcpy2D) TRANSFER(rtsMemcpy2DAsync) TRANSFER(rtsMemcpyAsync)
TRANSFER(rtsMemcpyAsyncWithDesc) TRANSFER(rtsMemcpyBatch) TRANSFER(rtsMemcpyBatchAsync)
TRANSFER(rtsMemset) TRANSFER(rtsMemsetAsync)
TRANSFER(aclrtMemcpyImpl) TRANSFER(aclrtMemcpy2dImpl) TRANSFER(aclrtMemcpy2dAsyncImpl)
TRANSFER(aclrtMemcpyAsyncImpl) TRANSFER(aclrtMemcpyAsyncWithConditionImpl)
TRANSFER(aclrtMemcpyAsyncWithDescImpl) TRANSFER(aclrtMemcpyAsyncWithOffsetImpl)
TRANSFER(aclrtMemcpyBatchImpl) TRANSFER(aclrtMemcpyBatchV2Impl) TRANSFER(aclrtMemcpyBatchAsyncImpl)
TRANSFER(aclrtMemcpyBatchAsyncV2Impl) TRANSFER(aclrtMemcpyFromSymbolImpl)
TRANSFER(aclrtMemcpyFromSymbolAsyncImpl) TRANSFER(aclrtMemcpyToSymbolImpl)
TRANSFER(aclrtMemcpyToSymbolAsyncImpl) TRANSFER(aclrtMemsetImpl) TRANSFER(aclrtMemsetAsyncImpl)
TRANSFER(aclrtMemsetD32Impl) TRANSFER(aclrtMemsetD32AsyncImpl)

/* Other work on device memory: reductions, flags, random numbers, graphs and AI CPU kernels. */
TRANSFER(rtReduceAsync) TRANSFER(rtReduceAsyncV2) TRANSFER(rtReduceAsyncWithCfg)
TRANSFER(rtReduceAsyncWithCfgV2) TRANSFER(rtsLaunchReduceAsyncTask) TRANSFER(rtsValueWrite)
TRANSFER(rtsValueWait) TRANSFER(rtsLaunchRandomNumTask) TRANSFER(rtModelExecute)
TRANSFER(rtModelExecuteSync) TRANSFER(rtsModelExecute) TRANSFER(rtsModelExecuteAsync)
TRANSFER(rtAicpuKernelLaunchWithFlag) TRANSFER(rtCpuKernelLaunchWithFlag)
TRANSFER(rtsLaunchCpuKernel) TRANSFER(rtKernelLaunchEx) TRANSFER(rtKernelLaunchFwk)
TRANSFER(rtStarsTaskLaunch) TRANSFER(rtStarsTaskLaunchWithFlag) TRANSFER(rtMultipleTaskInfoLaunch)
TRANSFER(rtMultipleTaskInfoLaunchWithFlag) TRANSFER(rtGeneralCtrl)
TRANSFER(aclrtReduceAsyncImpl) TRANSFER(aclrtValueWriteImpl) TRANSFER(aclrtValueWaitImpl)
TRANSFER(aclrtRandomNumAsyncImpl) TRANSFER(aclmdlRIExecuteImpl) TRANSFER(aclmdlRIExecuteAsyncImpl)

/* Waits, and what marks a place on a stream. */
SYNCHRONIZE(rtStreamSynchronize) SYNCHRONIZE(rtStreamSynchronizeWithTimeout)
SYNCHRONIZE(rtsStreamSynchronize) SYNCHRONIZE(rtStreamQuery) SYNCHRONIZE(rtsStreamQuery)
SYNCHRONIZE(rtStreamDestroy) SYNCHRONIZE(rtStreamDestroyForce) SYNCHRONIZE(rtsStreamDestroy)
SYNCHRONIZE(rtDeviceSynchronize) SYNCHRONIZE(rtDeviceSynchronizeWithTimeout)
SYNCHRONIZE(rtsDeviceSynchronize) SYNCHRONIZE(rtEventRecord) SYNCHRONIZE(rtEventRecordWithFlag)
SYNCHRONIZE(rtsEventRecord) SYNCHRONIZE(rtEventReset) SYNCHRONIZE(rtsEventReset)
SYNCHRONIZE(rtEventSynchronize) SYNCHRONIZE(rtEventSynchronizeWithTimeout)
SYNCHRONIZE(rtsEventSynchronize) SYNCHRONIZE(rtStreamWaitEvent)
SYNCHRONIZE(rtStreamWaitEventWithFlag) SYNCHRONIZE(rtStreamWaitEventWithTimeout)
SYNCHRONIZE(rtsEventWait) SYNCHRONIZE(rtNotifyRecord) SYNCHRONIZE(rtsNotifyRecord)
SYNCHRONIZE(rtNotifyWait) SYNCHRONIZE(rtNotifyWaitWithTimeOut) SYNCHRONIZE(rtsNotifyWaitAndReset)
SYNCHRONIZE(rtCntNotifyRecord) SYNCHRONIZE(rtsCntNotifyRecord)
SYNCHRONIZE(rtCntNotifyWaitWithTimeout) SYNCHRONIZE(rtsCntNotifyWaitWithTimeout)
SYNCHRONIZE(rtCallbackLaunch) SYNCHRONIZE(rtsCallbackLaunch) SYNCHRONIZE(rtsLaunchHostFunc)
SYNCHRONIZE(rtStreamBeginCapture)
SYNCHRONIZE(aclrtSynchronizeStreamImpl) SYNCHRONIZE(aclrtSynchronizeStreamWithTimeoutImpl)
SYNCHRONIZE(aclrtStreamQueryImpl) SYNCHRONIZE(aclrtDestroyStreamImpl)
SYNCHRONIZE(aclrtDestroyStreamForceImpl) SYNCHRONIZE(aclrtSynchronizeDeviceImpl)
SYNCHRONIZE(aclrtSynchronizeDeviceWithTimeoutImpl) SYNCHRONIZE(aclrtRecordEventImpl)
SYNCHRONIZE(aclrtRecordEventWithFlagImpl) SYNCHRONIZE(aclrtResetEventImpl)
SYNCHRONIZE(aclrtSynchronizeEventImpl) SYNCHRONIZE(aclrtSynchronizeEventWithTimeoutImpl)
SYNCHRONIZE(aclrtStreamWaitEventImpl) SYNCHRONIZE(aclrtStreamWaitEventWithFlagImpl)
SYNCHRONIZE(aclrtStreamWaitEventWithTimeoutImpl) SYNCHRONIZE(aclrtRecordNotifyImpl)
SYNCHRONIZE(aclrtWaitAndResetNotifyImpl) SYNCHRONIZE(aclrtCntNotifyRecordImpl)
SYNCHRONIZE(aclrtCntNotifyWaitWithTimeoutImpl) SYNCHRONIZE(aclrtLaunchCallbackImpl)
SYNCHRONIZE(aclrtLaunchHostFuncImpl) SYNCHRONIZE(aclmdlRICaptureBeginImpl)
    // clang-format on
