#include "hccl-aicpu.h"

#include <devprof_pub.h>

enum {
    KERNEL_NS = 3000,
    NOTIFY_NS = 100,
    LOCAL_BYTES_PER_NS = 800,
    MC2_COMM_INFO_TYPE = 12,
};
/*
 * How long after its start the kernel does each thing. The vendor's analyzer gives a record to the
 * kernel whose span holds its time, ends included, and keeps only one edge for each time.
 */
enum {
    DESCRIBES_AFTER_NS = 500,
    FIRST_EDGE_AFTER_NS = 1000,
    LAST_EDGE_AFTER_NS = 1500,
    SUBMITS_AFTER_NS = 2000,
};
enum {
    LINK_ON_CHIP,
    LINK_HCCS
};
enum {
    TRANSPORT_SDMA,
    TRANSPORT_LOCAL = 2
};

/* One run of the AI CPU's kernel. */
typedef struct {
    const SimExpansion *expansion;
    const SimContext *context;
    SimTask kernel;
    bool failed;
} Run;

bool sim_expansion_is_chosen(SimStream *stream)
{
    return g_strcmp0(g_getenv("HCCL_OP_EXPANSION_MODE"), "AI_CPU") == 0 &&
           !sim_stream_is_captured(stream);
}

static bool wants(const Run *run, uint64_t mask)
{
    return sim_module_wants(run->expansion->module, run->context->device, mask);
}

static bool open_streams(const Run *run, SimContext *context)
{
    const SimExpansion *expansion = run->expansion;
    SimExpansionStreams *streams = expansion->streams;
    if (!streams->side) {
        SIM_HOLD(&sim_contexts_mutex);
        streams->kernels = sim_stream_new(context);
        streams->main = sim_stream_new(context);
        streams->side = sim_stream_new(context);
    }
    if (!streams->side || !wants(run, PROF_TASK_TIME_MASK) ||
        streams->described_at == expansion->module->starts)
        return streams->side;
    streams->described_at = expansion->module->starts;
    const struct {
        uint64_t group;
        uint32_t ranks, rank, global_rank, kernel_stream, stream_count, streams[8];
    } info = {sim_hash(expansion->group),
              expansion->ranks,
              expansion->rank,
              expansion->rank,
              streams->kernels->id,
              2,
              {streams->main->id, streams->side->id}};
    sim_report_additional(false, MSPROF_REPORT_NODE_LEVEL, MC2_COMM_INFO_TYPE, 0, &info,
                          sizeof info);
    return true;
}

static SimTask launch(Run *run, SimStream *stream, SimTask task, uint32_t task_type)
{
    SIM_CALL_SCOPE(wants(run, PROF_TASK_TIME_MASK), MSPROF_REPORT_NODE_LEVEL,
                   MSPROF_REPORT_NODE_LAUNCH_TYPE);
    if (call.begin)
        call.item = sim_hash(task.kernel.name);
    const struct MsprofNodeBasicInfo basic = {call.item, task_type, call.item, task.blocks};
    if (call.begin && wants(run, PROF_TASK_TIME_L1_MASK))
        sim_report_compact(false, call.level, MSPROF_REPORT_NODE_BASIC_INFO_TYPE, call.begin + 1,
                           &basic, sizeof basic);
    SimWork work = {task};
    run->failed |= sim_stream_submit(stream, &work) != RT_ERROR_NONE;
    return work.task;
}

static bool begin(Run *run, SimStream *stream, const char *name)
{
    if (!open_streams(run, stream->context))
        return false;
    const npuprof_sim_kernel kernel = {name, NPUPROF_SIM_AICPU, KERNEL_NS};
    run->kernel = launch(run, run->expansion->streams->kernels,
                         sim_kernel_work(&kernel, 1, NULL, 0).task, MSPROF_GE_TASK_TYPE_AI_CPU);
    return !run->failed;
}

static uint64_t ticks(const Run *run, uint64_t time)
{
    return sim_device_ticks(run->context->device, time);
}

static void report_after(const Run *run, uint64_t delay_ns, uint64_t feature, uint32_t type,
                         const void *payload, size_t size)
{
    sim_aicpu_report_collective(run->context, feature, type,
                                ticks(run, run->kernel.start + delay_ns), payload, size);
}

static void report(const Run *run, uint64_t feature, uint32_t type, const void *payload,
                   size_t size)
{
    report_after(run, DESCRIBES_AFTER_NS, feature, type, payload, size);
}

/* The host never hears of the task. `peer` is the rank that it copies `bytes` to. */
static SimTask queue(Run *run, SimStream *stream, const char *name, SimTask task, uint32_t peer,
                     uint64_t bytes)
{
    const SimExpansion *expansion = run->expansion;
    SimWork work = {task};
    {
        SIM_HOLD(&stream->mutex);
        stream->tail = MAX(stream->tail, run->kernel.start + SUBMITS_AFTER_NS);
        sim_stream_number(stream, &work.task);
        run->failed |= sim_stream_run(stream, &work) != RT_ERROR_NONE;
    }
    if (!wants(run, PROF_TASK_TIME_L1_MASK))
        return work.task;
    const struct MsprofAicpuHcclTaskInfo info = {
        .itemId = sim_hash(name),
        .groupName = sim_hash(expansion->group),
        .localRank = expansion->rank,
        .remoteRank = peer,
        .rankSize = expansion->ranks,
        .notifyID = bytes ? UINT64_MAX : stream->id,
        .timeStamp = ticks(run, run->kernel.start + DESCRIBES_AFTER_NS),
        .durationEstimated = (double)task.duration / 1000,
        .dataSize = bytes,
        .taskId = work.task.id,
        .streamId = stream->id,
        .dataType = (uint8_t)expansion->data_type,
        .linkType = peer == expansion->rank ? LINK_ON_CHIP : LINK_HCCS,
        .transportType = bytes ? TRANSPORT_SDMA : TRANSPORT_LOCAL,
        .rdmaType = UINT8_MAX,
    };
    report(run, ADPROF_TASK_TIME_L1, MSPROF_REPORT_AICPU_MC2_BATCH_HCCL_INFO, &info, sizeof info);
    return work.task;
}

static SimTask queue_notify(Run *run, npuprof_sim_task_kind kind, uint64_t until)
{
    const SimExpansion *expansion = run->expansion;
    return queue(run, expansion->streams->main,
                 kind == NPUPROF_SIM_TASK_NOTIFY_RECORD ? "Notify_Record" : "Notify_Wait",
                 (SimTask){kind, .duration = NOTIFY_NS, .until = until}, expansion->rank, 0);
}

/* The local copy runs on the side stream, beside the wait for the peer. Returns the last task. */
static SimTask queue_transfers(Run *run, const SimTask *first)
{
    const SimExpansion *expansion = run->expansion;
    SimStream *main = expansion->streams->main, *side = expansion->streams->side;
    uint32_t rank = expansion->rank, peer = (rank + 1) % expansion->ranks;
    uint64_t bytes = expansion->bytes;
    queue(run, side, "Notify_Wait",
          (SimTask){NPUPROF_SIM_TASK_NOTIFY_WAIT, .until = first->end + NOTIFY_NS}, rank, 0);
    SimTask copy =
        queue(run, side, "Memcpy",
              (SimTask){NPUPROF_SIM_TASK_COPY, .duration = NOTIFY_NS + bytes / LOCAL_BYTES_PER_NS},
              rank, bytes);
    queue(run, main, "Notify_Wait",
          (SimTask){NPUPROF_SIM_TASK_NOTIFY_WAIT, .duration = expansion->wait}, peer, 0);
    queue(run, main, expansion->reduces ? "Reduce_Inline" : "Memcpy",
          (SimTask){NPUPROF_SIM_TASK_COPY, .duration = expansion->transfer}, peer, bytes);
    return queue_notify(run, NPUPROF_SIM_TASK_NOTIFY_RECORD, copy.end + NOTIFY_NS);
}

/* Where ids are unique on the device, one takes the places of both the stream and the task. */
static void report_edge(const Run *run, const SimTask *edge, bool is_last)
{
    const SimTask *kernel = &run->kernel;
    struct MsprofAicpuHcclMainStreamTask info = {kernel->stream, (uint16_t)kernel->id, edge->stream,
                                                 (uint16_t)edge->id, is_last};
    if (run->context->chip->device_wide_task_ids)
        memcpy(&info, (uint32_t[]){kernel->id, edge->id}, 2 * sizeof(uint32_t));
    report_after(run, is_last ? LAST_EDGE_AFTER_NS : FIRST_EDGE_AFTER_NS, ADPROF_TASK_TIME_L0,
                 MSPROF_REPORT_AICPU_HCCL_FLAG_TASK, &info, sizeof info);
}

static uint64_t tail_of(SimStream *stream)
{
    SIM_HOLD(&stream->mutex);
    return stream->tail;
}

uint64_t sim_expansion_run(SimStream *stream, const SimExpansion *expansion)
{
    Run run = {expansion, stream->context};
    if (!begin(&run, stream, expansion->kernel))
        return 0;
    struct MsprofAicpuHcclOpInfo info = {
        {.dataType = (uint8_t)expansion->data_type, .count = expansion->count},
        expansion->ranks,
        run.kernel.stream,
        run.kernel.id};
    if (wants(&run, PROF_TASK_TIME_MASK)) {
        info.info.algType = sim_hash("MESH-RING");
        info.info.groupName = sim_hash(expansion->group);
    }
    report(&run, ADPROF_TASK_TIME_L0, MSPROF_REPORT_AICPU_HCCL_OP_INFO, &info, sizeof info);
    SimTask first = queue_notify(&run, NPUPROF_SIM_TASK_NOTIFY_WAIT, tail_of(stream));
    SimTask last = queue_transfers(&run, &first);
    report_edge(&run, &first, false);
    report_edge(&run, &last, true);
    return run.failed ? 0 : last.end;
}

static void report_turn(const Run *run, uint32_t type, const SimTask *task, const uint64_t *times,
                        size_t count)
{
    const struct MsprofAicpuMc2Turn turn = {run->expansion->bytes, run->context->device,
                                            task->stream, (uint16_t)task->id, .turns = 1};
    uint64_t payload[MSPROF_MC2_COMMUNICATION_TICKS + 3] = {0};
    for (size_t i = 0; i < count; i++)
        payload[i] = ticks(run, times[i]);
    memcpy(payload + count, &turn, sizeof turn);
    report(run, ADPROF_TASK_TIME_L1, type, payload, sizeof payload);
}

/* The AI CPU's kernel serves the compute kernel, so it runs beside it until the tasks are done. */
bool sim_expansion_run_fused(SimStream *stream, const SimExpansion *expansion)
{
    const uint64_t compute_ns = 10000, slack_ns = 100000;
    Run run = {expansion, stream->context};
    if (!open_streams(&run, stream->context))
        return false;
    SimStream *kernels = expansion->streams->kernels;
    uint64_t ready = MAX(tail_of(stream), tail_of(expansion->streams->main));
    {
        SIM_HOLD(&kernels->mutex);
        kernels->tail = MAX(kernels->tail, MAX(ready, sim_now() + slack_ns));
    }
    uint64_t length = compute_ns + expansion->wait + expansion->transfer + slack_ns;
    const npuprof_sim_kernel server = {"MatmulAllReduceMc2AicpuKernel", NPUPROF_SIM_AICPU,
                                       (uint32_t)MIN(length, UINT32_MAX)};
    run.kernel = launch(&run, kernels, sim_kernel_work(&server, 1, NULL, 0).task,
                        MSPROF_GE_TASK_TYPE_AI_CPU);
    SimTask first = queue_notify(&run, NPUPROF_SIM_TASK_CONDITION, run.kernel.start + compute_ns);
    SimTask last = queue_transfers(&run, &first);
    /* On a busy host the tasks can outlast the kernel, and then only their edges place them. */
    if (last.end > run.kernel.end) {
        report_edge(&run, &first, false);
        report_edge(&run, &last, true);
    }

    const npuprof_sim_kernel product = {"MatmulAllReduce", NPUPROF_SIM_CUBE, 10000,
                                        .busy[NPUPROF_SIM_PIPE_CUBE] = 50};
    SimTask task = sim_kernel_work(&product, 1, NULL, 0).task;
    task.until = last.end;
    task = launch(&run, stream, task, MSPROF_GE_TASK_TYPE_AI_CORE);

    uint64_t start = run.kernel.start;
    report_turn(&run, MSPROF_REPORT_AICPU_MC2_EXECUTE_COMM_TIME, &run.kernel,
                (uint64_t[]){start, start + 100, start + 200, start + 300, start + 400, last.end,
                             last.end + 100},
                MSPROF_MC2_COMMUNICATION_TICKS);
    report_turn(&run, MSPROF_REPORT_AICPU_MC2_EXECUTE_COMP_TIME, &task,
                (uint64_t[]){task.start, task.start + 100, task.end}, MSPROF_MC2_COMPUTE_TICKS);
    return !run.failed;
}
