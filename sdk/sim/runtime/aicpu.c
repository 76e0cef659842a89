/* The device's AI CPU process, which reports through libascend_devprof.so. */
#include "runtime.h"

#include <devprof_pub.h>
#include <npuprof/symbols.h>

enum {
    MODULE_AICPU = 36,
    PATIENCE_MS = 2000,
    QUEUE_SIZE = 8
};

typedef struct {
    SIM_POINTER_TO(AdprofRegisterCallback);
    SIM_POINTER_TO(AdprofCheckFeatureIsOn);
    SIM_POINTER_TO(AdprofReportAdditionalInfo);
    SIM_POINTER_TO(npuprof_devprof_use_device);
} DevProf;

static DevProf devprof;

/* The atomics guard no other data. */
static atomic_bool started[MSPROF_MAX_DEV_NUM];
/* The runtime's count of starts when a kernel last waited for the channel. */
static atomic_uint waited_for_start[MSPROF_MAX_DEV_NUM];

static int32_t obey(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    /* The vendor's device side starts no module unless the handshake with the host succeeded. */
    if (kind == PROF_CTRL_SWITCH && command && size == sizeof *command &&
        sim_device_found_host(command->devIdList[0]))
        started[command->devIdList[0]] = command->type == PROF_COMMANDHANDLE_TYPE_START;
    return 0;
}

static void boot(void)
{
    static const npuprof_symbol symbols[] = {
        NPUPROF_REQUIRED(DevProf, AdprofRegisterCallback),
        NPUPROF_REQUIRED(DevProf, AdprofCheckFeatureIsOn),
        NPUPROF_REQUIRED(DevProf, AdprofReportAdditionalInfo),
        NPUPROF_REQUIRED(DevProf, npuprof_devprof_use_device),
    };
    void *library = sim_open_library("device", "libascend_devprof.so");
    if (library && !npuprof_symbols_resolve(library, symbols, G_N_ELEMENTS(symbols), &devprof))
        devprof.AdprofRegisterCallback(MODULE_AICPU, obey);
}

void sim_aicpu_boot(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, boot);
}

/*
 * The channel appears late. A real AI CPU takes its time to come up too; this one takes just as
 * long as the host needs to find the channel, so that a test can count its records.
 */
static bool is_tracing(const SimContext *context, uint64_t feature)
{
    bool of_hccl = feature & (ADPROF_TASK_TIME_L0 | ADPROF_TASK_TIME_L1);
    if (!devprof.AdprofRegisterCallback ||
        !sim_module_wants(&sim_runtime_module, context->device,
                          of_hccl ? PROF_TASK_TIME_MASK : PROF_AICPU_TRACE_MASK))
        return false;
    unsigned starts = sim_runtime_module.starts;
    if (atomic_exchange(&waited_for_start[context->device], starts) != starts)
        for (int waited = 0; !started[context->device] && waited < PATIENCE_MS; waited++)
            g_usleep(1000);
    devprof.npuprof_devprof_use_device(context->device);
    return started[context->device] && devprof.AdprofCheckFeatureIsOn(feature);
}

static void report(uint32_t type, uint64_t ticks, const void *payload, size_t size)
{
    struct MsprofAdditionalInfo record;
    sim_fill_additional(&record, MSPROF_REPORT_AICPU_LEVEL, type, ticks, payload, size);
    devprof.AdprofReportAdditionalInfo(true, &record, sizeof record);
}

static void report_dequeue(uint64_t start_us, uint64_t end_us, uint64_t end_ticks)
{
    static _Atomic uint64_t batches; /* Only a counter: it guards no other data. */
    const struct MsprofAicpuDpAdditionalData queue = {"Dequeue", "sample_dataset", batches++,
                                                      QUEUE_SIZE};
    const struct MsprofAicpuMiAdditionalData wait = {
        .nodeTag = 1, .queueSize = QUEUE_SIZE, .runStartTime = start_us, .runEndTime = end_us};
    report(MSPROF_REPORT_AICPU_DP_TYPE, end_ticks, &queue, sizeof queue);
    report(MSPROF_REPORT_AICPU_MI_TYPE, end_ticks, &wait, sizeof wait);
}

void sim_aicpu_report_kernel(const SimContext *context, const SimTask *task)
{
    if (!is_tracing(context, ADPROF_AICPU_TRACE))
        return;
    uint64_t start = sim_device_ticks(context->device, task->start);
    uint64_t end = sim_device_ticks(context->device, task->end);
    uint64_t start_us = task->start / 1000, end_us = task->end / 1000;
    uint64_t copy_us = end_us - (end_us - start_us) / 10;
    const struct MsprofAicpuNodeAdditionalData node = {
        .streamId = task->stream,
        .taskId = task->id,
        .runStartTime = start_us,
        .runStartTick = start,
        .computeStartTime = start_us,
        .memcpyStartTime = copy_us,
        .memcpyEndTime = end_us,
        .runEndTime = end_us,
        .runEndTick = end,
        .deviceId = context->device,
        .submitTick = start,
        .scheduleTick = start,
        .tickBeforeRun = start,
        .tickAfterRun = end,
        .totalTime = end_us - start_us,
    };
    report(MSPROF_REPORT_AICPU_NODE_TYPE, end, &node, sizeof node);
    if (g_str_has_prefix(task->kernel.name, "GetNext"))
        report_dequeue(start_us, end_us, end);
}

void sim_aicpu_report_collective(const SimContext *context, uint64_t feature, uint32_t type,
                                 uint64_t ticks, const void *payload, size_t size)
{
    if (is_tracing(context, feature))
        report(type, ticks, payload, size);
}

void sim_aicpu_report_model(const SimContext *context, uint32_t model, uint64_t iteration, bool end)
{
    const struct MsprofAicpuModelAdditionalData point = {iteration, model, end};
    if (is_tracing(context, ADPROF_AICPU_MODEL))
        report(MSPROF_REPORT_AICPU_MODEL_TYPE, sim_device_ticks(context->device, sim_now()), &point,
               sizeof point);
}
