/* Subscription to a thread's operators. */
#include "api/host/entry.h"
#include "control/acl-codes.h"
#include "live/subscription/op-record.h"
#include "live/subscription/subscription.h"

#include <npuprof/compat/prof_acl_api.h>

int32_t ProfOpSubscribe(uint32_t devId, const void *config)
{
    ENTER_CONTROL(NP_ACL_PROFILING_FAILURE);
    return np_subscribe((NpSubscriptionTarget){NP_SUBSCRIBE_THREAD, devId}, config);
}

int32_t ProfOpUnSubscribe(uint32_t devId)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_unsubscribe((NpSubscriptionTarget){NP_SUBSCRIBE_THREAD, devId});
}

uint64_t ProfGetOpExecutionTime(const void *opInfo, uint32_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.execution_time : 0;
}
