/* The runtime as a profiling module: its switch, and the track of each task. */
#include "runtime.h"

#include <inttypes.h>

enum {
    MODULE_RUNTIME = 7,
    CHANNEL_AICPU = 143,
    MIX_RATIO = 2
};

enum {
    TRACK_AICORE = 0,
    TRACK_AICPU = 1,
    TRACK_EVENT_RECORD = 2,
    TRACK_EVENT_WAIT = 3,
    TRACK_COPY = 5,
    TRACK_MAINTENANCE = 6,
    TRACK_MODEL_EXECUTE = 13,
    TRACK_NOTIFY_WAIT = 14,
    TRACK_NOTIFY_RECORD = 15,
    TRACK_KEYPOINT = 26,
    TRACK_CCU = 30,
    TRACK_AIVEC = 66,
    TRACK_FLIP = 98,
    TRACK_MIX_AIC = 108,
    RECORD_TRACK = 802,
    RECORD_CAPTURE = 803,
    RECORD_WIDE_IDS = 804,
};

#define NAME(type, name)                                                                           \
    {                                                                                              \
        MSPROF_REPORT_RUNTIME_LEVEL, type, name                                                    \
    }

static const SimTypeName names[] = {
    NAME(TRACK_AICORE, "KERNEL_AICORE"),
    NAME(TRACK_AICPU, "KERNEL_AICPU"),
    NAME(TRACK_EVENT_RECORD, "EVENT_RECORD"),
    NAME(TRACK_EVENT_WAIT, "EVENT_WAIT"),
    NAME(TRACK_COPY, "MEMCPY_ASYNC"),
    NAME(TRACK_MAINTENANCE, "MAINTENANCE"),
    NAME(TRACK_MODEL_EXECUTE, "MODEL_EXECUTE"),
    NAME(TRACK_NOTIFY_WAIT, "NOTIFY_WAIT"),
    NAME(TRACK_NOTIFY_RECORD, "NOTIFY_RECORD"),
    NAME(TRACK_KEYPOINT, "PROFILER_TRACE_EX"),
    NAME(TRACK_CCU, "CCU_LAUNCH"),
    NAME(TRACK_AIVEC, "KERNEL_AIVEC"),
    NAME(TRACK_FLIP, "FLIP_TASK"),
    NAME(TRACK_MIX_AIC, "KERNEL_MIX_AIC"),
    NAME(RECORD_TRACK, "task_track"),
    NAME(RECORD_CAPTURE, "capture_stream_info"),
    NAME(RECORD_WIDE_IDS, "expand_stream_spec"),
    NAME(SIM_API_KERNEL_LAUNCH, "KernelLaunch"),
    NAME(SIM_API_STREAM_CREATE, "StreamCreate"),
    NAME(SIM_API_STREAM_DESTROY, "StreamDestroy"),
    NAME(SIM_API_STREAM_WAIT_EVENT, "StreamWaitEvent"),
    NAME(SIM_API_STREAM_SYNCHRONIZE, "StreamSynchronize"),
    NAME(SIM_API_EVENT_RECORD, "EventRecord"),
    NAME(SIM_API_MALLOC, "DevMalloc"),
    NAME(SIM_API_FREE, "DevFree"),
    NAME(SIM_API_COPY, "MemCopySync"),
    NAME(SIM_API_COPY_ASYNC, "MemCopyAsync"),
    NAME(SIM_API_DEVICE_SYNCHRONIZE, "DeviceSynchronize"),
    NAME(SIM_API_MODEL_EXECUTE, "ModelExecute"),
    {0},
};

SimModule sim_runtime_module = {names, .describing = PROF_TASK_TIME_MASK};

static void report_id_encoding(void)
{
    const npuprof_sim_chip *chip = sim_chip();
    const struct MsprofStreamExpandSpecInfo wide = {.expandStatus = 1};
    if (chip && chip->wide_stream_ids)
        sim_report_compact(true, MSPROF_REPORT_RUNTIME_LEVEL, RECORD_WIDE_IDS, 0, &wide,
                           sizeof wide);
}

static int32_t obey(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *start =
        sim_module_obey(&sim_runtime_module, kind, data, size);
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || !command || size != sizeof *command)
        return ACL_ERROR_RT_PARAM_INVALID;
    sim_log("command type=%u switch=0x%" PRIx64, command->type, command->profSwitch);
    if (start && start->devNums && start->profSwitch & PROF_TASK_TIME_MASK)
        report_id_encoding();
    if ((start || command->type == PROF_COMMANDHANDLE_TYPE_STOP) &&
        command->profSwitch & PROF_TASK_TIME_MASK)
        for (uint32_t i = 0; i < MIN(command->devNums, MSPROF_MAX_DEV_NUM); i++)
            sim_run_placeholders(command->devIdList[i], start);
    if (command->profSwitch & PROF_OP_TIMESTAMP_MASK)
        for (uint32_t i = 0; i < MIN(command->devNums, MSPROF_MAX_DEV_NUM); i++)
            sim_device_offer_channel(command->devIdList[i], CHANNEL_AICPU);
    /* Whatever bits a STOP names, the runtime turns AI CPU profiling off on its devices. */
    if (command->type == PROF_COMMANDHANDLE_TYPE_STOP)
        for (uint32_t i = 0; i < MIN(command->devNums, MSPROF_MAX_DEV_NUM); i++)
            sim_runtime_module.bits[MIN(command->devIdList[i], SIM_HOST)] &= ~PROF_AICPU_TRACE_MASK;
    int refusal = RT_ERROR_NONE;
    if (start)
        sim_fault("refuse", SIM_ANY, SIM_ANY, &refusal);
    return refusal;
}

__attribute__((constructor)) static void register_module(void)
{
    if (sim_prof.MsprofRegisterCallback)
        sim_prof.MsprofRegisterCallback(MODULE_RUNTIME, obey);
}

rtError_t rtProfSetProSwitch(void *command, uint32_t size)
{
    return obey(PROF_CTRL_SWITCH, command, size);
}

npuprof_sim_kernel_kind sim_kernel_kind(const SimContext *context, const SimTask *task)
{
    return context->chip->split_cores || task->kind == NPUPROF_SIM_TASK_AICPU ? task->kernel.kind
                                                                              : NPUPROF_SIM_CUBE;
}

static void describe_kernel(struct MsprofRuntimeTrack *track, const SimContext *context,
                            const SimTask *task)
{
    static const uint8_t types[] = {
        [NPUPROF_SIM_CUBE] = TRACK_AICORE,
        [NPUPROF_SIM_VECTOR] = TRACK_AIVEC,
        [NPUPROF_SIM_MIXED] = TRACK_MIX_AIC,
        [NPUPROF_SIM_AICPU] = TRACK_AICPU,
    };
    npuprof_sim_kernel_kind kind = sim_kernel_kind(context, task);
    track->taskType = types[kind];
    track->kernelName = sim_hash(task->kernel.name);
    track->extInfo.kernelInfo.numBlocks = task->blocks;
    track->extInfo.kernelInfo.ratio = kind == NPUPROF_SIM_MIXED ? MIX_RATIO : 0;
}

void sim_report_track(const SimStream *stream, const SimTask *task, bool lasting)
{
    static const uint8_t types[NPUPROF_SIM_TASK_KIND_COUNT] = {
        [NPUPROF_SIM_TASK_COPY] = TRACK_COPY,
        [NPUPROF_SIM_TASK_EVENT_RECORD] = TRACK_EVENT_RECORD,
        [NPUPROF_SIM_TASK_EVENT_WAIT] = TRACK_EVENT_WAIT,
        [NPUPROF_SIM_TASK_NOTIFY_RECORD] = TRACK_NOTIFY_RECORD,
        [NPUPROF_SIM_TASK_NOTIFY_WAIT] = TRACK_NOTIFY_WAIT,
        [NPUPROF_SIM_TASK_MODEL_EXECUTE] = TRACK_MODEL_EXECUTE,
        [NPUPROF_SIM_TASK_KEYPOINT] = TRACK_KEYPOINT,
        [NPUPROF_SIM_TASK_MAINTENANCE] = TRACK_MAINTENANCE,
        [NPUPROF_SIM_TASK_FLIP] = TRACK_FLIP,
        [NPUPROF_SIM_TASK_CCU] = TRACK_CCU,
    };
    const SimContext *context = stream->context;
    if (!sim_module_wants(&sim_runtime_module, context->device, PROF_TASK_TIME_MASK))
        return;
    /* 16-bit ids share their word with the number of flips. */
    struct MsprofRuntimeTrack track = {context->device, task->stream,
                                       task->id | (uint32_t)stream->flips << 16, types[task->kind]};
    bool is_kernel = task->kind == NPUPROF_SIM_TASK_KERNEL || task->kind == NPUPROF_SIM_TASK_AICPU;
    if (is_kernel)
        describe_kernel(&track, context, task);
    sim_report_compact(lasting, MSPROF_REPORT_RUNTIME_LEVEL, RECORD_TRACK, 0, &track,
                       is_kernel ? sizeof track : offsetof(struct MsprofRuntimeTrack, extInfo));
}

void sim_report_capture(const SimModel *model, bool destroyed)
{
    uint32_t device = model->stream->context->device;
    const struct MsprofCaptureStreamInfo info = {destroyed, model->stream->id,
                                                 model->captured_stream_id, model->id, device};
    if (!model->silent && sim_module_wants(&sim_runtime_module, device, PROF_TASK_TIME_MASK))
        sim_report_compact(true, MSPROF_REPORT_RUNTIME_LEVEL, RECORD_CAPTURE, 0, &info,
                           sizeof info);
}
