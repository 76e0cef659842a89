/* What a device task is, by the calls and records around its launch. */
#include "analysis/enums.h"
#include "analysis/join.h"

/* What is remembered of a task from one replay to the next. */
typedef struct {
    uint32_t global_id;
    uint32_t executions;
    uint32_t detail;
} Detail;

typedef struct {
    NpJoin *join;
    NpHost *host;
    NpTask *task;
    const NpLaunch *launch;
    const NpTrack *track;
    const NpTrackType *type;
    uint32_t thread;
    NpNest nest;
    NpTaskInfo info;
} Subject;

void np_describe_open(NpJoin *join)
{
    NpNames *names = join->host->profile->names;
    join->details = np_row_set(sizeof(Detail), sizeof(uint32_t));
    join->words.states[false] = np_names_add(names, "dynamic");
    join->words.states[true] = np_names_add(names, "static");
    join->words.flags[false] = np_names_add(names, "NO");
    join->words.flags[true] = np_names_add(names, "YES");
    for (uint32_t i = 0; i < G_N_ELEMENTS(join->words.op_types); i++)
        join->words.op_types[i] = np_enum_add_name(names, NP_ENUM_OP_TASK_TYPE, i);
}

uint32_t np_launch_stream(const NpJoin *join, const NpLaunch *launch)
{
    const NpTrack *track = np_row_set_row(&join->host->tracks, launch->track);
    return join->reader->traits->device_wide_task_ids ? track->stream : launch->key.stream;
}

uint32_t np_launch_model(const NpJoin *join, const NpLaunch *launch, NpNest nest)
{
    const NpHost *host = join->host;
    if (nest.model == NP_NONE)
        return np_links_latest(
            host->captured_streams,
            np_stream_key(join->reader->device->id, np_launch_stream(join, launch)), 0,
            launch->time_ns);
    const char *id =
        np_name(host->profile, np_host_call(host, launch->thread - 1, nest.model)->item);
    return g_ascii_isdigit(id[0]) ? (uint32_t)strtoull(id, NULL, 10) : NP_NONE;
}

static const NpCall *call_of(const Subject *subject, uint32_t number)
{
    return np_host_call(subject->host, subject->thread, number);
}

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

static uint32_t compute_roles(const Subject *subject, const NpOperator *op)
{
    const char *name = np_name(subject->host->profile, op->name);
    size_t length = strlen(name);
    bool on_vector_cores = ends_with(name, length, "AivKernel");
    uint32_t roles = NP_TASK_COMPUTE | NP_TASK_FLOW;
    if (ends_with(name, length, "AicpuKernel") ||
        np_links_have_owner(subject->host->schedule_streams, subject->task->stream))
        roles |= NP_TASK_SCHEDULE;
    else if (!on_vector_cores)
        roles |= NP_TASK_COMPUTING;
    if (op->task_type == NP_OP_AI_CPU)
        roles |= NP_TASK_AI_CPU;
    bool listed = op->task_type != NP_OP_WRITE_BACK && op->task_type != NP_OP_INVALID &&
                  op->task_type != NP_OP_HCCL_AI_CPU &&
                  (op->task_type != NP_OP_COMMUNICATION || on_vector_cores);
    return listed ? roles | NP_TASK_OPERATOR : roles;
}

static void set_blocks(Subject *subject, uint32_t blocks, uint32_t mix_ratio)
{
    subject->info.blocks = blocks;
    subject->info.mix_blocks = blocks * mix_ratio;
}

static NpName name_op_type(const NpJoin *join, uint32_t type)
{
    return type < G_N_ELEMENTS(join->words.op_types)
               ? join->words.op_types[type]
               : np_enum_add_name(join->host->profile->names, NP_ENUM_OP_TASK_TYPE, type);
}

/* At level 0 only the name and what the runtime itself reports are known. */
static void describe_operator(Subject *subject, const NpOperator *op)
{
    const NpJoin *join = subject->join;
    const NpTrack *track = subject->track;
    NpTaskInfo *info = &subject->info;
    info->roles |= compute_roles(subject, op);
    info->name = op->name;
    info->grid_dim = track->grid_dim;
    info->block_dim = track->block_dim;
    if (track->blocks != NP_NONE)
        set_blocks(subject, track->blocks, track->mix_ratio);
    if (subject->host->profile->capture->level > 0) {
        info->op_type = op->op_type;
        info->attributes = op->attributes;
        if (op->task_type != NP_NONE)
            info->task_type = name_op_type(join, op->task_type);
        np_host_name_tensors(subject->host, op->tensors, info);
        if (op->described) {
            info->op_state = join->words.states[op->is_static];
            info->hf32 = join->words.flags[op->hf32];
        }
        if (op->described && (op->blocks > 0 || info->blocks == NP_NONE))
            set_blocks(subject, op->blocks, op->mix_ratio);
    }
    uint32_t measured = np_links_nearest(join->reader->block_counts, subject->task->stream,
                                         subject->task->id, subject->task->start_ns);
    if (measured != NP_NONE)
        set_blocks(subject, measured & 0xFFFF, measured >> 16);
}

/* Of a mixed kernel, the subtask has the counters and so stands for it. */
static bool stands_for_kernel(const NpTask *task)
{
    return task->context == NP_NONE ? !task->parent : task->context == 0;
}

static bool find_node_operator(const Subject *subject, NpOperator *op)
{
    const NpHost *host = subject->host;
    uint32_t node = subject->nest.node;
    NpName name = NP_NONE;
    bool may_have_contexts = subject->type->is_graph || subject->type->roles & NP_TASK_AI_CORE;
    if (subject->join->reader->traits->contexts && may_have_contexts &&
        np_links_have_owner(host->contexts, node)) {
        name = np_links_nearest(host->contexts, node, subject->task->context,
                                subject->launch->time_ns);
        if (name == NP_NONE)
            return false;
    } else if (!stands_for_kernel(subject->task)) {
        return false;
    }
    *op = np_host_operator(host, subject->thread, node, name);
    if (!op->described)
        op->task_type = NP_NONE;
    return true;
}

static void describe_in_node(Subject *subject)
{
    NpOperator op;
    if (!find_node_operator(subject, &op))
        return;
    bool on_ai_cpu = subject->type->roles & NP_TASK_AI_CPU;
    if (subject->nest.communication != NP_NONE) {
        op.name = call_of(subject, subject->nest.communication)->item;
        op.task_type = on_ai_cpu ? NP_OP_HCCL_AI_CPU : NP_OP_COMMUNICATION;
    } else if (on_ai_cpu && op.task_type == NP_OP_COMMUNICATION) {
        op.task_type = NP_OP_AI_CPU;
    }
    describe_operator(subject, &op);
    /* Where operators are described, one that is not is a helper of the framework's. */
    if (!op.described && subject->host->has_descriptions && !subject->host->lost_descriptions)
        subject->info.roles &= ~(uint32_t)NP_TASK_OPERATOR;
}

static void describe_bare_kernel(Subject *subject)
{
    const NpHost *host = subject->host;
    const NpTask *task = subject->task;
    if (!stands_for_kernel(task))
        return;
    uint32_t captured = np_links_nearest(
        host->captured_operators, np_stream_key(subject->join->reader->device->id, task->stream),
        task->id, subject->launch->time_ns);
    NpName kernel = subject->track->kernel;
    NpOperator op = {.name = kernel, .op_type = kernel, .task_type = subject->type->op_type};
    if (captured != NP_NONE) {
        op = *(NpOperator *)np_row_set_row(&host->operators, captured);
        subject->info.model = op.model;
    }
    if (op.name != NP_NO_NAME)
        describe_operator(subject, &op);
}

/* One that the library did not describe, as at level 0. */
static uint32_t add_bare_transfer(const Subject *subject)
{
    NpHost *host = subject->host;
    uint32_t call = subject->nest.communication;
    NpTransfer transfer = {
        .name = call_of(subject, call)->item,
        .local_rank = NP_NONE,
        .remote_rank = NP_NONE,
        .rank_count = NP_NONE,
        .data_type = NP_NONE,
        .link = NP_NONE,
        .transport = NP_NONE,
        .rdma_kind = NP_NONE,
        .master = np_host_is_master(host, subject->thread, call),
        .notify_id = UINT64_MAX,
    };
    g_array_append_val(host->profile->transfers, transfer);
    g_array_append_vals(host->transfer_groups, &(uint64_t){0}, 1);
    return host->profile->transfers->len - 1;
}

static void describe_transfer(Subject *subject)
{
    NpJoin *join = subject->join;
    NpTask *task = subject->task;
    Detail *known = np_row_set_get(&join->details, &task->global_id);
    if (known->executions++ == 0) {
        int64_t time_ns = subject->launch->time_ns;
        uint32_t call = subject->nest.communication;
        known->detail = np_links_nearest(subject->host->transfers, call, task->context, time_ns);
        if (known->detail == NP_NONE)
            known->detail = add_bare_transfer(subject);
    }
    task->transfer = true;
    task->detail = known->detail;
    subject->info.roles |= NP_TASK_COMMUNICATION;
    if (subject->type->roles & NP_TASK_COPY)
        subject->info.roles |= NP_TASK_FLOW;
    NpMember member = {
        .launch_ns = call_of(subject, subject->nest.node)->start_ns,
        .call = subject->nest.node,
        .execution = known->executions,
        .task = (uint32_t)(task - join->reader->device->tasks),
        .thread = subject->thread,
        .waits = subject->type->waits,
    };
    g_array_append_val(join->members, member);
}

/* The runtime cuts a large copy into several tasks. */
static uint32_t add_copy_part(const Subject *subject, uint32_t whole)
{
    GArray *copies = subject->host->profile->copies;
    NpCopy part = g_array_index(copies, NpCopy, whole);
    uint64_t limit = g_array_index(subject->host->copy_limits, uint64_t, whole);
    uint64_t *copied = &g_array_index(subject->join->copied, uint64_t, whole);
    if (limit == 0 || part.bytes <= limit)
        return whole;
    part.bytes = MIN(limit, part.bytes - *copied);
    *copied += part.bytes;
    g_array_append_val(copies, part);
    return copies->len - 1;
}

static void describe_copy(Subject *subject)
{
    NpTask *task = subject->task;
    if (task->call == NP_NONE)
        return;
    subject->info.roles |= NP_TASK_FLOW;
    uint32_t whole = np_links_nearest(subject->host->copies, subject->nest.innermost, 0,
                                      subject->launch->time_ns);
    if (whole == NP_NONE)
        return;
    Detail *known = np_row_set_get(&subject->join->details, &task->global_id);
    if (known->executions++ == 0)
        known->detail = add_copy_part(subject, whole);
    task->copy = true;
    task->detail = known->detail;
}

/* Steps and the collectives of Lccl have node calls too. */
static bool is_operator_node(const Subject *subject)
{
    const NpProfile *profile = subject->host->profile;
    const NpCall *node = call_of(subject, subject->nest.node);
    return !g_str_equal(np_name(profile, profile->apis[node->api].type_name), "step_info") &&
           strncmp(np_name(profile, node->item), "Lccl", strlen("Lccl")) != 0;
}

static void describe_launched(Subject *subject)
{
    const NpTrackType *type = subject->type;
    NpTask *task = subject->task;
    NpNest nest = subject->nest;
    bool in_node = nest.node != NP_NONE;
    bool communicates = in_node && nest.communication != NP_NONE;
    task->stream = np_launch_stream(subject->join, subject->launch);
    task->call = in_node ? nest.node : nest.innermost;
    subject->info.roles = type->roles;
    subject->info.kernel = subject->track->kernel;
    subject->info.model = np_launch_model(subject->join, subject->launch, nest);
    if (!type->is_graph)
        subject->info.host_type = type->name;

    if (in_node && type->computes && !(type->is_graph && communicates) && is_operator_node(subject))
        describe_in_node(subject);
    else if (type->op_type != NP_NONE && !communicates)
        describe_bare_kernel(subject);
    else if (!in_node && task->call != NP_NONE && call_of(subject, task->call)->flow)
        subject->info.roles |= NP_TASK_FLOW;

    if (communicates && !task->parent)
        describe_transfer(subject);
    else if (type->roles & NP_TASK_COPY)
        describe_copy(subject);
    if (subject->info.roles & NP_TASK_FLOW && task->call != NP_NONE)
        np_host_call(subject->host, subject->thread, task->call)->flow = true;
}

void np_describe_task(NpJoin *join, NpTask *task, const NpLaunch *launch)
{
    NpHost *host = join->host;
    NpDeviceType *device_type = np_row_set_row(&join->reader->types, task->info);
    if (device_type->name_in_profile == NP_NO_NAME)
        device_type->name_in_profile = np_names_add(host->profile->names, device_type->name);
    Subject subject = {join, host, task, launch};
    NpTaskInfo *info = &subject.info;
    info->host_type = info->device_type = device_type->name_in_profile;
    info->blocks = info->mix_blocks = info->model = NP_NONE;
    if (launch) {
        subject.track = np_row_set_row(&host->tracks, launch->track);
        subject.type = np_row_set_row(&host->track_types, subject.track->type);
        subject.thread = (uint32_t)launch->thread - 1;
        subject.nest = np_host_nest(host, subject.thread, launch->time_ns);
        describe_launched(&subject);
    } else if (device_type->task_class == NPUPROF_TASK_AI_CORE ||
               device_type->task_class == NPUPROF_TASK_AI_CPU) {
        info->roles = NP_TASK_UNEXPLAINED;
    }
    info->shown_type = info->task_type != NP_NO_NAME ? info->task_type : info->host_type;
    task->info = np_row_set_add(&join->infos, info);
}
