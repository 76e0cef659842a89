/* The aclprof calls with which a program marks its steps, its spans and its own kernels. */
#include "api/host/entry.h"
#include "control/acl-codes.h"
#include "control/runtime.h"
#include "control/thread-id.h"
#include "marks/stamps.h"

#include <glib.h>
#include <npuprof/compat/acl/acl_prof.h>
#include <npuprof/compat/prof_api.h>
#include <stdatomic.h>

enum {
    STAMP_MESSAGE_LIMIT = 128,
    TENSORS_MAX = 65536
};

static aclError code_of(bool done)
{
    return done ? NP_ACL_OK : NP_ACL_FAILED;
}

struct aclprofStepInfo {
    uint64_t index;
    bool marked[2]; /* Indexed by aclprofStepTag. */
};

aclprofStepInfo *aclprofCreateStepInfo(void)
{
    static _Atomic uint64_t steps; /* Only a counter: it guards no other data. */
    NP_KEEP_ERRNO;
    aclprofStepInfo *step = calloc(1, sizeof *step);
    if (step)
        step->index = ++steps;
    return step;
}

void aclprofDestroyStepInfo(aclprofStepInfo *step)
{
    free(step);
}

aclError aclprofGetStepTimestamp(aclprofStepInfo *step, aclprofStepTag tag, aclrtStream stream)
{
    if (!step || (unsigned)tag > ACL_STEP_END || step->marked[tag])
        return NP_ACL_INVALID_PARAMETER;
    step->marked[tag] = true;
    return profSetStepInfo(step->index, (uint16_t)tag, stream) ? NP_ACL_GE_FAILURE : NP_ACL_OK;
}

void *aclprofCreateStamp(void)
{
    return np_stamp_new();
}

void aclprofDestroyStamp(void *stamp)
{
    np_stamp_free(stamp);
}

aclError aclprofSetStampTraceMessage(void *stamp, const char *msg, uint32_t msgLen)
{
    if (!stamp || !msg || msgLen >= STAMP_MESSAGE_LIMIT)
        return NP_ACL_FAILED;
    char *message = ((NpStamp *)stamp)->message;
    memset(message, 0, MAX_MESSAGE_LEN);
    memcpy(message, msg, strnlen(msg, msgLen));
    return NP_ACL_OK;
}

aclError aclprofSetCategoryName(uint32_t category, const char *name)
{
    (void)category; /* The capture format has no place for the name. */
    return code_of(name && np_stamps_are_enabled());
}

aclError aclprofSetStampCategory(void *stamp, uint32_t category)
{
    if (stamp)
        ((NpStamp *)stamp)->category = category;
    return code_of(stamp);
}

aclError aclprofSetStampPayload(void *stamp, int32_t type, void *value)
{
    if (stamp && value)
        ((NpStamp *)stamp)->payloadType = type;
    return code_of(stamp && value);
}

aclError aclprofMark(void *stamp)
{
    return code_of(np_stamp_mark(stamp));
}

aclError aclprofPush(void *stamp)
{
    return stamp ? code_of(np_stamp_push(stamp)) : NP_ACL_INVALID_PARAMETER;
}

aclError aclprofPop(void)
{
    return code_of(np_stamp_pop());
}

aclError aclprofRangeStart(void *stamp, uint32_t *rangeId)
{
    return stamp && rangeId ? code_of(np_stamp_start_range(stamp, rangeId))
                            : NP_ACL_INVALID_PARAMETER;
}

aclError aclprofRangeStop(uint32_t rangeId)
{
    return code_of(np_stamp_stop_range(rangeId));
}

aclError aclprofMarkEx(const char *msg, size_t msgLen, aclrtStream stream)
{
    if (!msg || !stream || !msgLen || msgLen >= MAX_MESSAGE_LEN ||
        strnlen(msg, msgLen + 1) != msgLen)
        return NP_ACL_FAILED;
    return code_of(np_stamp_mark_stream(msg, stream));
}

uint64_t aclprofStr2Id(const char *message)
{
    return MsprofStr2Id(message, message ? strlen(message) : 0);
}

/* The calling thread's kernel, between aclprofRangePushEx and aclprofRangePop. */
static _Thread_local struct {
    const aclprofTensorInfo *kernel;
    uint64_t time;
} pushed;

aclError aclprofRangePushEx(aclprofEventAttributes *attr)
{
    if (!attr)
        return NP_ACL_INVALID_PARAMETER;
    if (attr->messageType != ACL_PROF_MESSAGE_TYPE_TENSOR_INFO)
        return NP_ACL_FAILED;
    pushed.kernel = attr->message.tensorInfo;
    pushed.time = MsprofSysCycleTime();
    return pushed.kernel ? NP_ACL_OK : NP_ACL_INVALID_PARAMETER;
}

static struct MsrofTensorData describe_tensor(const aclprofTensor *tensor)
{
    struct MsrofTensorData data = {tensor->type, tensor->format, tensor->dataType};
    for (uint32_t i = 0; i < MIN(tensor->shapeDim, MSPROF_GE_TENSOR_DATA_SHAPE_LEN); i++)
        data.shape[i] = tensor->shape[i];
    return data;
}

static void report_tensors(const aclprofTensorInfo *kernel, uint64_t time)
{
    uint32_t done = 0;
    do {
        struct MsprofTensorInfo info = {.opName = kernel->opNameId};
        while (info.tensorNum < MSPROF_GE_TENSOR_DATA_NUM && done < kernel->tensorNum)
            info.tensorData[info.tensorNum++] = describe_tensor(&kernel->tensors[done++]);
        struct MsprofAdditionalInfo record = {
            .magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
            .level = MSPROF_REPORT_NODE_LEVEL,
            .type = MSPROF_REPORT_NODE_TENSOR_INFO_TYPE,
            .threadId = np_current_thread_id(),
            .dataLen = offsetof(struct MsprofTensorInfo, tensorData) +
                       info.tensorNum * sizeof *info.tensorData,
            .timeStamp = time,
        };
        memcpy(record.data, &info, sizeof info);
        MsprofReportAdditionalInfo(0, &record, sizeof record);
    } while (done < kernel->tensorNum);
}

/* What the runtime keeps with a captured task, and reports when the graph runs. */
typedef struct {
    uint32_t task_type, blocks;
    uint64_t name, type, attributes, reserved;
    uint32_t flags, tensor_count;
    struct MsrofTensorData tensors[];
} CachedOperator;

static bool cache_tensors(const aclprofTensorInfo *kernel)
{
    size_t size = sizeof(CachedOperator) + kernel->tensorNum * sizeof(struct MsrofTensorData);
    CachedOperator *cached = malloc(size);
    if (!cached)
        return false;
    *cached = (CachedOperator){kernel->kernelType, kernel->blockNums, kernel->opNameId,
                               kernel->opTypeId, .tensor_count = kernel->tensorNum};
    for (uint32_t i = 0; i < kernel->tensorNum; i++)
        cached->tensors[i] = describe_tensor(&kernel->tensors[i]);
    bool taken = np_runtime_cache_op_info(cached, size);
    free(cached);
    return taken;
}

aclError aclprofRangePop(void)
{
    NP_KEEP_ERRNO;
    const aclprofTensorInfo *kernel = g_steal_pointer(&pushed.kernel);
    if (!kernel || (kernel->tensorNum && !kernel->tensors) || kernel->tensorNum > TENSORS_MAX)
        return NP_ACL_INVALID_PARAMETER;
    if (np_runtime_caches_op_info(kernel->stream))
        return code_of(cache_tensors(kernel));
    /* The middle of the span lies inside the launch, which is how the two are joined. */
    report_tensors(kernel, pushed.time + (MsprofSysCycleTime() - pushed.time) / 2);
    return NP_ACL_OK;
}
