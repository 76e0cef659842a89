/* HCCL: a collective is a wait for the peers, a local copy, a transfer and a notification. */
#include "hccl-aicpu.h"
#include "hccl-ccu.h"
#include "runtime.h"

#include <npuprof/sim/hccl.h>

enum {
    MODULE_HCCL = 3,
    HCCL_E_PARA = 1,
    HCCL_E_RUNTIME = 15,
    TASK_INFO_TYPE = 0
};
enum {
    LINK_ON_CHIP = 0,
    LINK_HCCS = 1,
    LOCAL_COPY_NS = 100,
    HANDSHAKE_NS = 2000,
    LINK_BYTES_PER_NS = 20,
    NAME_SIZE = 128
};

typedef enum {
    ALL_REDUCE,
    BROADCAST,
    ALL_GATHER,
    REDUCE_SCATTER,
    REDUCE,
    ALL_TO_ALL,
    ALL_TO_ALL_V,
    SCATTER,
    SEND,
    RECEIVE,
    BATCH,
    BARRIER,
    COLLECTIVE_COUNT,
} Collective;

static const struct {
    const char *function, *node;
    bool reduces;
} collectives[COLLECTIVE_COUNT] = {
    [ALL_REDUCE] = {"HcclAllReduce", "hcom_allReduce_", true},
    [BROADCAST] = {"HcclBroadcast", "hcom_broadcast_"},
    [ALL_GATHER] = {"HcclAllGather", "hcom_allGather_"},
    [REDUCE_SCATTER] = {"HcclReduceScatter", "hcom_reduceScatter_", true},
    [REDUCE] = {"HcclReduce", "hcom_reduce_", true},
    [ALL_TO_ALL] = {"HcclAlltoAll", "hcom_alltoall_"},
    [ALL_TO_ALL_V] = {"HcclAlltoAllV", "hcom_alltoallv_"},
    [SCATTER] = {"HcclScatter", "hcom_scatter_"},
    [SEND] = {"HcclSend", "hcom_send_"},
    [RECEIVE] = {"HcclRecv", "hcom_receive_"},
    [BATCH] = {"HcclBatchSendRecv", "hcom_batchSendRecv_"},
    [BARRIER] = {"HcclBarrier", "hcom_barrier_"},
};

static const uint8_t element_sizes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16, 1, 1, 1, 1, 1};

typedef struct {
    char name[NAME_SIZE];
    uint32_t rank, ranks;
    uint64_t wait;
    uint32_t slowdown; /* The factor by which its link is slowed. */
    bool fuses;
    SimExpansionStreams streams;
} Communicator;

typedef struct {
    Communicator *communicator;
    SimStream *stream;
    int32_t data_type;
    bool is_local; /* Its tasks stay on the chip. */
} Operation;

static SimTypeName names[COLLECTIVE_COUNT + 7] = {
    [COLLECTIVE_COUNT] = {MSPROF_REPORT_HCCL_NODE_LEVEL, TASK_INFO_TYPE, "hccl_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE, "hccl_op_info"},
    {MSPROF_REPORT_NODE_LEVEL, 12, "mc2_comm_info"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, SIM_CCU_TASK_INFO, "ccu_task_info"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, SIM_CCU_WAIT_SIGNAL_INFO, "ccu_wait_signal_info"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, SIM_CCU_GROUP_INFO, "ccu_group_info"},
};

static SimModule module = {names};

static int32_t obey(uint32_t kind, void *data, uint32_t size)
{
    sim_module_obey(&module, kind, data, size);
    return 0;
}

__attribute__((constructor)) static void register_module(void)
{
    for (uint32_t i = 0; i < COLLECTIVE_COUNT; i++)
        names[i] = (SimTypeName){MSPROF_REPORT_ACL_LEVEL, MSPROF_REPORT_ACL_HOST_HCCL_BASE_TYPE + i,
                                 collectives[i].function};
    if (sim_prof.MsprofRegisterCallback)
        sim_prof.MsprofRegisterCallback(MODULE_HCCL, obey);
}

static bool wants(const Operation *operation, uint64_t mask)
{
    return sim_module_wants(&module, operation->stream->context->device, mask);
}

static void report_task(const Operation *operation, const SimCall *call, uint64_t bytes)
{
    const Communicator *group = operation->communicator;
    const struct MsprofHcclInfo info = {
        .itemId = call->item,
        .cclTag = sim_hash(group->name),
        .groupName = sim_hash(group->name),
        .localRank = group->rank,
        .remoteRank = (group->rank + !operation->is_local) % group->ranks,
        .rankSize = group->ranks,
        .workFlowMode = 1,
        .ctxId = UINT32_MAX,
        .notifyID = bytes ? UINT64_MAX : group->rank + 1,
        .durationEstimated = (HANDSHAKE_NS + (double)bytes / LINK_BYTES_PER_NS) / 1000,
        .dataSize = bytes,
        .dataType = operation->data_type,
        .linkType = operation->is_local ? LINK_ON_CHIP : LINK_HCCS,
        .rdmaType = UINT32_MAX,
    };
    sim_report_additional(false, call->level, TASK_INFO_TYPE, call->begin + 1, &info, sizeof info);
}

static bool run_task(const Operation *operation, const char *name, SimTask task, uint64_t bytes)
{
    SIM_CALL_SCOPE(wants(operation, PROF_TASK_TIME_MASK), MSPROF_REPORT_HCCL_NODE_LEVEL,
                   MSPROF_REPORT_HCCL_MASTER_TYPE);
    if (call.begin) {
        call.item = sim_hash(name);
        report_task(operation, &call, bytes);
    }
    SimWork work = {task};
    return sim_stream_submit(operation->stream, &work) == RT_ERROR_NONE;
}

static bool run_on_ccu(const Operation *operation, bool reduces, uint64_t wait, uint64_t bytes)
{
    const Communicator *group = operation->communicator;
    SIM_CALL_SCOPE(wants(operation, PROF_TASK_TIME_MASK), MSPROF_REPORT_HCCL_NODE_LEVEL,
                   MSPROF_REPORT_HCCL_MASTER_TYPE);
    if (call.begin) {
        call.item = sim_hash("Ccu");
        report_task(operation, &call, bytes);
    }
    const SimCcuCollective collective = {
        group->name,          group->rank, group->ranks, bytes, wait + bytes / LINK_BYTES_PER_NS,
        operation->data_type, reduces};
    return sim_ccu_run(operation->stream, &collective, wants(operation, PROF_TASK_TIME_L1_MASK));
}

/* The user's stream lets the group's streams begin, and waits until they are done. */
static bool run_on_ai_cpu(const Operation *operation, const SimExpansion *expansion)
{
    if (!run_task(operation, "Notify_Record",
                  (SimTask){NPUPROF_SIM_TASK_NOTIFY_RECORD, .duration = 100}, 0))
        return false;
    uint64_t end = sim_expansion_run(operation->stream, expansion);
    return end &&
           run_task(operation, "Notify_Wait",
                    (SimTask){NPUPROF_SIM_TASK_NOTIFY_WAIT, .duration = 100, .until = end + 100},
                    0);
}

/* Analyzers tell which rank of a group a process is by its local copy. */
static bool run_on_host(const Operation *operation, const SimExpansion *work)
{
    Operation local = *operation;
    local.is_local = true;
    return run_task(operation, "Notify_Wait",
                    (SimTask){NPUPROF_SIM_TASK_NOTIFY_WAIT, .duration = work->wait}, 0) &&
           run_task(&local, "Memcpy", (SimTask){NPUPROF_SIM_TASK_COPY, .duration = LOCAL_COPY_NS},
                    MIN(work->bytes, 65536)) &&
           run_task(operation, work->reduces ? "Reduce_Inline" : "Memcpy",
                    (SimTask){NPUPROF_SIM_TASK_COPY, .duration = work->transfer}, work->bytes) &&
           run_task(operation, "Notify_Record",
                    (SimTask){NPUPROF_SIM_TASK_NOTIFY_RECORD, .duration = 100}, 0);
}

static void report_node(const Operation *operation, const SimCall *node, uint64_t count)
{
    const struct MsprofHCCLOPInfo info = {.dataType = operation->data_type,
                                          .algType = sim_hash("MESH-RING"),
                                          .count = count,
                                          .groupName = sim_hash(operation->communicator->name)};
    const struct MsprofNodeBasicInfo basic = {node->item, MSPROF_GE_TASK_TYPE_HCCL, node->item};
    sim_report_compact(false, node->level, MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE, node->begin + 1,
                       &info, sizeof info);
    if (wants(operation, PROF_TASK_TIME_L1_MASK))
        sim_report_compact(false, node->level, MSPROF_REPORT_NODE_BASIC_INFO_TYPE, node->begin + 1,
                           &basic, sizeof basic);
}

static HcclResult run(Collective collective, uint64_t count, int32_t data_type, HcclComm comm,
                      void *stream)
{
    const Operation operation = {comm, sim_stream(stream), data_type};
    if (!comm || !operation.stream || (uint32_t)data_type >= G_N_ELEMENTS(element_sizes))
        return HCCL_E_PARA;
    SIM_CALL_SCOPE(wants(&operation, PROF_ACL_API_MASK), MSPROF_REPORT_ACL_LEVEL,
                   names[collective].type);
    Communicator *group = comm;
    uint64_t bytes = count * element_sizes[data_type];
    const SimExpansion work = {
        .module = &module,
        .streams = &group->streams,
        .group = group->name,
        .kernel = "hcclAicpuKernel",
        .rank = group->rank,
        .ranks = group->ranks,
        .count = count,
        .bytes = bytes,
        .wait = HANDSHAKE_NS + group->wait,
        .transfer = 100 + bytes * group->slowdown / LINK_BYTES_PER_NS,
        .data_type = data_type,
        .reduces = collectives[collective].reduces,
    };
    if (group->fuses && collective == ALL_REDUCE && !sim_stream_is_captured(operation.stream))
        return sim_expansion_run_fused(operation.stream, &work) ? 0 : HCCL_E_RUNTIME;
    g_auto(SimCall) node = sim_call_begin(wants(&operation, PROF_TASK_TIME_MASK),
                                          MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE);
    if (node.begin) {
        node.item = sim_hash(collectives[collective].node);
        report_node(&operation, &node, count);
    }

    bool done;
    if (sim_ccu_is_chosen(operation.stream))
        done = run_on_ccu(&operation, work.reduces, work.wait, bytes);
    else if (sim_expansion_is_chosen(operation.stream))
        done = run_on_ai_cpu(&operation, &work);
    else
        done = run_on_host(&operation, &work);
    return done ? 0 : HCCL_E_RUNTIME;
}

HcclResult HcclCommInitRootInfo(uint32_t ranks, const void *root_info SIM_UNUSED, uint32_t rank,
                                HcclComm *comm)
{
    if (rank >= ranks || !comm)
        return HCCL_E_PARA;
    Communicator *communicator = *comm = g_new(Communicator, 1);
    *communicator = (Communicator){"hccl_world_group", rank, ranks, .slowdown = 1};
    return 0;
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    g_free(comm);
    return 0;
}

HcclResult HcclGetCommName(HcclComm comm, char *name)
{
    if (!comm || !name)
        return HCCL_E_PARA;
    g_strlcpy(name, ((Communicator *)comm)->name, NAME_SIZE);
    return 0;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *ranks)
{
    if (!comm || !ranks)
        return HCCL_E_PARA;
    *ranks = ((Communicator *)comm)->ranks;
    return 0;
}

void npuprof_sim_hccl_set_wait(HcclComm comm, uint64_t nanoseconds)
{
    ((Communicator *)comm)->wait = nanoseconds;
}

void npuprof_sim_hccl_fuse(HcclComm comm)
{
    ((Communicator *)comm)->fuses = true;
}

void npuprof_sim_hccl_slow_link(HcclComm comm, uint32_t factor)
{
    ((Communicator *)comm)->slowdown = factor;
}

HcclResult HcclAllReduce(void *send SIM_UNUSED, void *receive SIM_UNUSED, uint64_t count,
                         int32_t type, int32_t op SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(ALL_REDUCE, count, type, comm, stream);
}

HcclResult HcclBroadcast(void *buffer SIM_UNUSED, uint64_t count, int32_t type,
                         uint32_t root SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(BROADCAST, count, type, comm, stream);
}

HcclResult HcclAllGather(void *send SIM_UNUSED, void *receive SIM_UNUSED, uint64_t count,
                         int32_t type, HcclComm comm, void *stream)
{
    return run(ALL_GATHER, count, type, comm, stream);
}

HcclResult HcclReduceScatter(void *send SIM_UNUSED, void *receive SIM_UNUSED, uint64_t count,
                             int32_t type, int32_t op SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(REDUCE_SCATTER, count, type, comm, stream);
}

HcclResult HcclReduce(void *send SIM_UNUSED, void *receive SIM_UNUSED, uint64_t count, int32_t type,
                      int32_t op SIM_UNUSED, uint32_t root SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(REDUCE, count, type, comm, stream);
}

HcclResult HcclAlltoAll(const void *send SIM_UNUSED, uint64_t send_count, int32_t send_type,
                        const void *receive SIM_UNUSED, uint64_t receive_count SIM_UNUSED,
                        int32_t receive_type SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(ALL_TO_ALL, send_count, send_type, comm, stream);
}

HcclResult HcclAlltoAllV(const void *send SIM_UNUSED, const void *send_counts,
                         const void *send_offsets SIM_UNUSED, int32_t send_type,
                         const void *receive SIM_UNUSED, const void *receive_counts SIM_UNUSED,
                         const void *receive_offsets SIM_UNUSED, int32_t receive_type SIM_UNUSED,
                         HcclComm comm, void *stream)
{
    if (!comm || !send_counts)
        return HCCL_E_PARA;
    uint64_t count = 0;
    for (uint32_t rank = 0; rank < ((Communicator *)comm)->ranks; rank++)
        count += ((const uint64_t *)send_counts)[rank];
    return run(ALL_TO_ALL_V, count, send_type, comm, stream);
}

HcclResult HcclScatter(void *send SIM_UNUSED, void *receive SIM_UNUSED, uint64_t count,
                       int32_t type, uint32_t root SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(SCATTER, count, type, comm, stream);
}

HcclResult HcclSend(void *send SIM_UNUSED, uint64_t count, int32_t type, uint32_t peer SIM_UNUSED,
                    HcclComm comm, void *stream)
{
    return run(SEND, count, type, comm, stream);
}

HcclResult HcclRecv(void *receive SIM_UNUSED, uint64_t count, int32_t type,
                    uint32_t peer SIM_UNUSED, HcclComm comm, void *stream)
{
    return run(RECEIVE, count, type, comm, stream);
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *items, uint32_t count, HcclComm comm, void *stream)
{
    if (!items || !count)
        return HCCL_E_PARA;
    uint64_t elements = 0;
    for (uint32_t i = 0; i < count; i++)
        elements += items[i].count;
    return run(BATCH, elements, items[0].dataType, comm, stream);
}

HcclResult HcclBarrier(HcclComm comm, void *stream)
{
    return run(BARRIER, 1, 0, comm, stream);
}
