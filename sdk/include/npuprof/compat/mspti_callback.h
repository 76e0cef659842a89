/*
 * MSPTI callbacks: a subscriber is called before and after runtime and HCCL functions.
 *
 * Declarations: csrc/include/mspti_callback.h in Ascend/mspti.
 */
#ifndef NPUPROF_MSPTI_CALLBACK_H
#define NPUPROF_MSPTI_CALLBACK_H

#include "mspti_cbid.h"
#include "mspti_result.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    MSPTI_CB_DOMAIN_INVALID = 0,
    MSPTI_CB_DOMAIN_RUNTIME = 1,
    MSPTI_CB_DOMAIN_HCCL = 2,
    MSPTI_CB_DOMAIN_SIZE = 3,
    MSPTI_CB_DOMAIN_FORCE_INT = 0x7fffffff
} msptiCallbackDomain;

typedef uint32_t msptiCallbackId;

typedef enum {
    MSPTI_API_ENTER = 0,
    MSPTI_API_EXIT = 1,
    MSPTI_API_CBSITE_FORCE_INT = 0x7fffffff
} msptiApiCallbackSite;

/* Valid during the callback only. */
typedef struct {
    msptiApiCallbackSite callbackSite;
    const char *functionName;
    const void *functionParams;      /* A struct of the function's parameters, in their order. */
    const void *functionReturnValue; /* The int result at exit; NULL at entry. */
    const char *symbolName;          /* The kernel of a launch, if the runtime tells; else "". */
    uint64_t correlationId;          /* The call's new id, or else the thread's latest. */
    uint64_t reserved1;
    uint64_t reserved2;
    uint64_t *correlationData; /* The client's own word: 0 at entry, and kept until exit. */
} msptiCallbackData;

/*
 * Runs on the thread that made the call, and its own runtime calls raise no further callback. A
 * kernel takes its correlation id after the launch call, so an external id that is pushed at entry
 * reaches the kernel.
 */
typedef void (*msptiCallbackFunc)(void *userdata, msptiCallbackDomain domain, msptiCallbackId cbid,
                                  const msptiCallbackData *cbdata);

typedef struct msptiSubscriber_st *msptiSubscriberHandle;

/* One subscriber at a time. `callback` may be NULL. All callback ids start off. */
msptiResult msptiSubscribe(msptiSubscriberHandle *subscriber, msptiCallbackFunc callback,
                           void *userdata);

/*
 * Ends collection, and waits up to 1 s for a buffer callback that has begun. What was recorded is
 * kept for msptiActivityFlushAll. Nothing else calls the client until it subscribes, registers or
 * enables a kind again.
 */
msptiResult msptiUnsubscribe(msptiSubscriberHandle subscriber);

msptiResult msptiEnableCallback(uint32_t enable, msptiSubscriberHandle subscriber,
                                msptiCallbackDomain domain, msptiCallbackId cbid);
msptiResult msptiEnableDomain(uint32_t enable, msptiSubscriberHandle subscriber,
                              msptiCallbackDomain domain);

#ifdef __cplusplus
}
#endif

#endif
