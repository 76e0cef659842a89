/* Subscription to models and graphs, and the functions that read its records. */
#include "api/host/entry.h"
#include "control/acl-codes.h"
#include "live/subscription/op-record.h"
#include "live/subscription/subscription.h"

#include <npuprof/compat/prof_acl_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

aclprofSubscribeConfig *aclprofCreateSubscribeConfig(int8_t timeInfoSwitch,
                                                     aclprofAicoreMetrics aicoreMetrics, void *fd)
{
    NP_KEEP_ERRNO;
    bool valid = fd && (timeInfoSwitch == 0 || timeInfoSwitch == 1);
    NpSubscriptionConfig *config = valid ? malloc(sizeof *config) : NULL;
    if (config)
        *config = (NpSubscriptionConfig){timeInfoSwitch, aicoreMetrics, fd};
    return config;
}

aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig *config)
{
    if (!config)
        return NP_ACL_INVALID_PARAMETER;
    free((void *)config);
    return NP_ACL_OK;
}

aclError aclprofModelSubscribe(uint32_t modelId, const aclprofSubscribeConfig *config)
{
    ENTER_CONTROL(NP_ACL_PROFILING_FAILURE);
    return np_subscribe((NpSubscriptionTarget){NP_SUBSCRIBE_MODEL, modelId}, config);
}

aclError aclprofModelUnSubscribe(uint32_t modelId)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_unsubscribe((NpSubscriptionTarget){NP_SUBSCRIBE_MODEL, modelId});
}

int32_t aclgrphProfGraphSubscribe(uint32_t graphId, const aclprofSubscribeConfig *config)
{
    ENTER_CONTROL(NP_ACL_PROFILING_FAILURE);
    return np_subscribe((NpSubscriptionTarget){NP_SUBSCRIBE_GRAPH, graphId}, config);
}

int32_t aclgrphProfGraphUnSubscribe(uint32_t graphId)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_unsubscribe((NpSubscriptionTarget){NP_SUBSCRIBE_GRAPH, graphId});
}

aclError aclprofGetOpDescSize(size_t *opDescSize)
{
    if (!opDescSize)
        return NP_ACL_INVALID_PARAMETER;
    *opDescSize = sizeof(NpOpRecord);
    return NP_ACL_OK;
}

aclError aclprofGetOpNum(const void *opInfo, size_t opInfoLen, uint32_t *opNumber)
{
    size_t count = opInfoLen / sizeof(NpOpRecord);
    if (!opInfo || !opNumber || opInfoLen % sizeof(NpOpRecord) || count > UINT32_MAX)
        return NP_ACL_INVALID_PARAMETER;
    NpOpRecord record;
    for (uint32_t i = 0; i < count; i++)
        if (!np_op_record_at(opInfo, opInfoLen, i, &record))
            return NP_ACL_INVALID_PARAMETER;
    *opNumber = (uint32_t)count;
    return NP_ACL_OK;
}

/* NULL strings if there is no such record. */
static NpOpNames names_at(const void *bytes, size_t size, uint32_t index)
{
    NpOpRecord record;
    NpOpNames names = {0};
    if (np_op_record_at(bytes, size, index, &record))
        np_op_names(record.names, &names);
    return names;
}

static aclError give_size(const char *text, size_t *size)
{
    if (!text || !size)
        return NP_ACL_INVALID_PARAMETER;
    *size = strlen(text) + 1;
    return NP_ACL_OK;
}

static aclError give_text(const char *text, char *place, size_t room)
{
    if (!text || !place || strlen(text) >= room)
        return NP_ACL_INVALID_PARAMETER;
    memcpy(place, text, strlen(text) + 1);
    return NP_ACL_OK;
}

aclError aclprofGetOpTypeLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                             size_t *opTypeLen)
{
    return give_size(names_at(opInfo, opInfoLen, index).type, opTypeLen);
}

aclError aclprofGetOpType(const void *opInfo, size_t opInfoLen, uint32_t index, char *opType,
                          size_t opTypeLen)
{
    return give_text(names_at(opInfo, opInfoLen, index).type, opType, opTypeLen);
}

aclError aclprofGetOpNameLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                             size_t *opNameLen)
{
    return give_size(names_at(opInfo, opInfoLen, index).name, opNameLen);
}

aclError aclprofGetOpName(const void *opInfo, size_t opInfoLen, uint32_t index, char *opName,
                          size_t opNameLen)
{
    return give_text(names_at(opInfo, opInfoLen, index).name, opName, opNameLen);
}

uint64_t aclprofGetOpStart(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.start : 0;
}

uint64_t aclprofGetOpEnd(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.end : 0;
}

uint64_t aclprofGetOpDuration(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.duration : 0;
}

size_t aclprofGetModelId(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.model
                                                              : NP_ACL_INVALID_PARAMETER;
}

size_t aclprofGetGraphId(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    return aclprofGetModelId(opInfo, opInfoLen, index);
}

aclprofSubscribeOpFlag aclprofGetOpFlag(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    NpOpRecord record;
    return np_op_record_at(opInfo, opInfoLen, index, &record) ? record.flag : ACL_SUBSCRIBE_NONE;
}

const char *aclprofGetOpAttriValue(const void *opInfo, size_t opInfoLen, uint32_t index,
                                   aclprofSubscribeOpAttri attri)
{
    static _Thread_local char text[sizeof "4294967295"];
    NpOpRecord record;
    if (attri != ACL_SUBSCRIBE_ATTRI_THREADID ||
        !np_op_record_at(opInfo, opInfoLen, index, &record) ||
        record.flag != ACL_SUBSCRIBE_OP_THREAD)
        return NULL;
    snprintf(text, sizeof text, "%u", record.thread);
    return text;
}
