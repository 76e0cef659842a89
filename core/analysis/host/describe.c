#include "analysis/host/describe.h"

#include "analysis/enums.h"
#include "plugin/vendor-names.h"

typedef struct {
    uint32_t number;
    NpName name;
    NpTaskType type;
    uint32_t flags;
} Type;

/* What the vendor's libraries say by how they name an operator. */
enum {
    NAME_KNOWN = 1 << 0,
    NAME_VECTOR_COLLECTIVE = 1 << 1,
    NAME_AI_CPU_COLLECTIVE = 1 << 2,
    NAME_BARE_COLLECTIVE = 1 << 3, /* A collective with a node call of its own, and no operator. */
};

static const struct {
    NpTaskTypeTrait traits;
    NpTaskRole flag;
} flags_of_traits[] = {
    {NP_TYPE_AI_CORE, NP_TASK_AI_CORE},
    {NP_TYPE_AI_CPU, NP_TASK_AI_CPU},
    {NP_TYPE_COPY, NP_TASK_COPY},
    {NP_TYPE_PROFILER, NP_TASK_PROFILER},
    {NP_TYPE_NOTIFY_WAIT | NP_TYPE_EVENT_WAIT, NP_TASK_WAIT},
};

NpDescriber np_describer(NpHostInput *input, NpOpenCalls *calls)
{
    NpNames *names = input->names;
    NpDescriber describer = {
        .input = input,
        .calls = calls,
        .types = np_row_set(sizeof(Type), sizeof(uint32_t)),
        .name_traits = g_byte_array_new(),
        .states = {np_names_add(names, "dynamic"), np_names_add(names, "static")},
        .flags = {np_names_add(names, "NO"), np_names_add(names, "YES")},
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(describer.task_types); i++)
        describer.task_types[i] = np_enum_add_name(names, NP_ENUM_OP_TASK_TYPE, i);
    return describer;
}

void np_describer_clear(NpDescriber *describer)
{
    np_row_set_clear(&describer->types);
    g_byte_array_unref(describer->name_traits);
}

static const Type *find_type(NpDescriber *describer, uint32_t number)
{
    Type *type =
        describer->types.rows->len ? np_row_set_row(&describer->types, describer->last_type) : NULL;
    if (type && type->number == number)
        return type;
    describer->last_type = np_row_set_add(&describer->types, &number);
    type = np_row_set_row(&describer->types, describer->last_type);
    if (type->name != NP_NO_NAME)
        return type;
    NpNames *names = describer->input->names;
    const char *name = np_host_input_type_name(describer->input, number);
    type->name = name ? np_names_add(names, name) : np_names_add_number(names, number);
    type->type = np_task_type(name ?: "");
    for (size_t i = 0; i < G_N_ELEMENTS(flags_of_traits); i++)
        if (type->type.traits & flags_of_traits[i].traits)
            type->flags |= flags_of_traits[i].flag;
    return type;
}

static unsigned traits_of_name(NpDescriber *describer, NpName name)
{
    GByteArray *known = describer->name_traits;
    guint count = known->len;
    if (name >= count)
        memset(g_byte_array_set_size(known, name + 1)->data + count, 0, name + 1 - count);
    if (!known->data[name]) {
        const char *text = np_names_text(describer->input->names, name);
        known->data[name] =
            NAME_KNOWN |
            (np_name_means(text, NP_MEANS_VECTOR_COLLECTIVE) ? NAME_VECTOR_COLLECTIVE : 0) |
            (np_name_means(text, NP_MEANS_AI_CPU_COLLECTIVE) ? NAME_AI_CPU_COLLECTIVE : 0) |
            (np_name_means(text, NP_MEANS_BARE_COLLECTIVE) ? NAME_BARE_COLLECTIVE : 0);
    }
    return known->data[name];
}

static NpName name_dimensions(NpNames *names, struct MsprofDim3 dimensions)
{
    char text[24];
    g_snprintf(text, sizeof text, "%u,%u,%u", dimensions.x, dimensions.y, dimensions.z);
    return np_names_add(names, text);
}

static void set_blocks(NpKernelInfo *kernel, uint32_t blocks, uint32_t mix_ratio)
{
    kernel->blocks = blocks;
    kernel->mix_blocks = blocks * mix_ratio;
}

static void read_extra(NpNames *names, const NpTrackRecord *record, NpHostLaunch *launch)
{
    union MsprofTrackExtInfo extra = record->track.extInfo;
    if (launch->traits & NP_TYPE_SIMT) {
        launch->kernel.grid_dim = name_dimensions(names, extra.simtKernelInfo.gridDim);
        launch->kernel.block_dim = name_dimensions(names, extra.simtKernelInfo.blockDim);
    } else if (extra.kernelInfo.numBlocks > 0) {
        set_blocks(&launch->kernel, extra.kernelInfo.numBlocks, extra.kernelInfo.ratio);
    }
}

static void find_model(const NpHostInput *input, NpCallNest nest, NpHostLaunch *launch)
{
    if (nest.model) {
        const char *id = np_names_text(input->names, nest.model->call.item);
        launch->model = g_ascii_isdigit(id[0]) ? (uint32_t)strtoull(id, NULL, 10) : NP_NONE;
        launch->in_graph |= nest.model->call.function->type == MSPROF_REPORT_MODEL_LOAD_TYPE;
    } else if (input->captured_streams->len > 0) {
        launch->model =
            np_links_latest(input->captured_streams, np_stream_key(launch->device, launch->stream),
                            0, launch->indexed.time_ns);
        launch->in_graph |= launch->model != NP_NONE;
    }
}

bool np_describer_begin(NpDescriber *describer, const NpTrackRecord *record, bool is_static,
                        NpCallNest nest, NpPendingLaunch *pending, NpHostLaunch *launch)
{
    NpHostInput *input = describer->input;
    const Type *type = find_type(describer, (uint32_t)record->track.taskType);
    uint32_t traits = type->type.traits;
    if (traits & NP_TYPE_FLIP)
        return false;
    *launch = (NpHostLaunch){
        .indexed.time_ns = np_host_input_ns(input, record->header.ticks),
        .indexed.key = np_task_key(input->traits, record->track.streamId, record->track.taskId),
        .device = record->track.deviceId,
        .stream = record->track.streamId,
        .thread = record->header.thread,
        .traits = traits,
        .flags = type->flags,
        .model = NP_NONE,
        .type_name = type->name,
        .is_static = is_static,
        .in_graph = is_static,
        .kernel = {.blocks = NP_NONE, .mix_blocks = NP_NONE},
    };
    if (record->header.length >= NP_TRACK_LENGTH_WITH_KERNEL)
        launch->kernel_name =
            np_host_input_name(input, record->track.kernelName, traits & NP_TYPE_COMPUTES);
    if (record->header.length == NP_TRACK_LENGTH_WITH_EXTRA && traits & NP_TYPE_COMPUTES)
        read_extra(input->names, record, launch);
    find_model(input, nest, launch);
    launch->kernel.model = launch->model;

    NpOpenCalls *calls = describer->calls;
    *pending = (NpPendingLaunch){
        .launch = launch,
        .op_type = type->type.op_type,
        .node = np_scope_hold(np_open_call_scope(calls, nest.node)),
        .communication = np_scope_hold(np_open_call_scope(calls, nest.communication)),
        .copy =
            traits & NP_TYPE_COPY ? np_scope_hold(np_open_call_scope(calls, nest.innermost)) : NULL,
    };
    return true;
}

static uint32_t operator_flags(NpDescriber *describer, const NpPendingLaunch *pending,
                               const NpOperatorInfo *op)
{
    const NpHostLaunch *launch = pending->launch;
    const NpLinks *schedule_streams = describer->input->schedule_streams;
    unsigned name = traits_of_name(describer, op->name);
    uint32_t flags = NP_TASK_COMPUTE | (launch->call.has_arrow ? NP_TASK_FLOW : 0);
    if (name & NAME_AI_CPU_COLLECTIVE ||
        (schedule_streams->len > 0 && np_links_have_owner(schedule_streams, launch->stream)))
        flags |= NP_TASK_SCHEDULE;
    else if (!(name & NAME_VECTOR_COLLECTIVE))
        flags |= NP_TASK_COMPUTING;
    if (op->task_type == MSPROF_GE_TASK_TYPE_AI_CPU)
        flags |= NP_TASK_AI_CPU;
    uint32_t type = op->task_type == NP_NONE ? pending->op_type : op->task_type;
    if (type == MSPROF_GE_TASK_TYPE_AIV || type == MSPROF_GE_TASK_TYPE_MIX_AIV)
        flags |= NP_TASK_VECTOR_LED;
    bool listed = op->task_type != MSPROF_GE_TASK_TYPE_WRITE_BACK &&
                  op->task_type != MSPROF_GE_TASK_TYPE_INVALID &&
                  op->task_type != NP_OP_HCCL_AI_CPU &&
                  (op->task_type != MSPROF_GE_TASK_TYPE_HCCL || name & NAME_VECTOR_COLLECTIVE);
    return listed ? flags | NP_TASK_OPERATOR : flags;
}

/* `kernel` has what the track says. At level 0 only that and the name are shown. */
static void describe_operator(NpDescriber *describer, const NpPendingLaunch *pending,
                              const NpOperatorInfo *op, NpKernelInfo *kernel)
{
    kernel->flags = operator_flags(describer, pending, op);
    kernel->name = op->name;
    if (describer->input->capture->level == 0)
        return;
    kernel->op_type = op->op_type;
    kernel->attributes = op->attributes;
    kernel->tensors = op->tensors;
    if (op->task_type < G_N_ELEMENTS(describer->task_types))
        kernel->task_type = describer->task_types[op->task_type];
    else if (op->task_type != NP_NONE)
        kernel->task_type =
            np_enum_add_name(describer->input->names, NP_ENUM_OP_TASK_TYPE, op->task_type);
    if (!op->described)
        return;
    kernel->op_state = describer->states[op->is_static];
    /* Triton never sets the flag, so that it holds whatever was in memory. */
    kernel->hf32 = op->op_flag <= 1 ? describer->flags[op->op_flag] : NP_NO_NAME;
    if (np_block_count(op->block_dim) > 0 || kernel->blocks == NP_NONE)
        set_blocks(kernel, np_block_count(op->block_dim), np_mix_ratio(op->block_dim));
}

/* An annotation gives its tensors to an operator that has none of its own. `own` may be NULL. */
static NpTensorLists find_tensors(NpDescriber *describer, const NpPendingLaunch *pending,
                                  const NpScopeOperator *own)
{
    if ((!own || own->tensors->len == 0) && pending->annotation) {
        own = np_scope_first_operator(pending->annotation);
        describer->annotations_used += pending->annotation->unmatched_records;
        pending->annotation->unmatched_records = 0;
    }
    if (!own || describer->input->capture->level == 0)
        return (NpTensorLists){0};
    return np_tensor_texts_find(describer->input->tensor_texts, own->tensors->data,
                                own->tensors->len / sizeof(struct MsrofTensorData));
}

static void describe_in_node(NpDescriber *describer, const NpPendingLaunch *pending,
                             const NpScopeOperator *found, NpName name, NpKernelInfo *kernel)
{
    NpOperatorInfo op = found ? found->info : (NpOperatorInfo){name, .task_type = NP_NONE};
    op.tensors = find_tensors(describer, pending, found);
    bool on_ai_cpu = pending->launch->traits & NP_TYPE_AI_CPU;
    if (pending->communication) {
        op.name = pending->communication->item;
        op.task_type = on_ai_cpu ? NP_OP_HCCL_AI_CPU : MSPROF_GE_TASK_TYPE_HCCL;
    } else if (on_ai_cpu && op.task_type == MSPROF_GE_TASK_TYPE_HCCL) {
        op.task_type = MSPROF_GE_TASK_TYPE_AI_CPU;
    }
    describe_operator(describer, pending, &op, kernel);
    kernel->lacks_description =
        !op.described && describer->has_descriptions && describer->input->capture->level > 0;
}

static void describe_subtasks(NpDescriber *describer, const NpPendingLaunch *pending)
{
    NpHostLaunch *launch = pending->launch;
    NpScope *node = pending->node;
    launch->subtasks = g_new(NpSubtaskInfo, np_timed_values_count(&node->contexts));
    guint place = 0;
    uint32_t context;
    for (const NpName *value; (value = np_timed_values_next(
                                   &node->contexts, launch->indexed.time_ns, &place, &context));) {
        NpName name = *value ?: node->item;
        NpSubtaskInfo *subtask = &launch->subtasks[launch->subtask_count++];
        *subtask = (NpSubtaskInfo){context, launch->kernel};
        describe_in_node(describer, pending, np_scope_find_operator(node, name), name,
                         &subtask->kernel);
    }
    if (launch->subtask_count < np_timed_values_count(&node->contexts))
        launch->subtasks = g_renew(NpSubtaskInfo, launch->subtasks, launch->subtask_count);
}

static void describe_node_kernel(NpDescriber *describer, const NpPendingLaunch *pending)
{
    const npuprof_traits *traits = describer->input->traits;
    NpHostLaunch *launch = pending->launch;
    NpScope *node = pending->node;
    if (np_timed_values_count(&node->contexts) > 0 && traits && traits->contexts &&
        launch->traits & (NP_TYPE_SUBTASKS | NP_TYPE_AI_CORE)) {
        describe_subtasks(describer, pending);
        return;
    }
    describe_in_node(describer, pending, np_scope_first_operator(node), node->item,
                     &launch->kernel);
}

static void describe_bare_kernel(NpDescriber *describer, const NpPendingLaunch *pending)
{
    const NpHostInput *input = describer->input;
    NpHostLaunch *launch = pending->launch;
    NpOperatorInfo op = {launch->kernel_name, launch->kernel_name, .task_type = pending->op_type};
    uint32_t number =
        np_links_nearest(input->captured_tasks, np_stream_key(launch->device, launch->stream),
                         launch->indexed.key.task, launch->indexed.time_ns);
    if (number == NP_NONE) {
        op.tensors = find_tensors(describer, pending, NULL);
    } else {
        const NpCapturedOperator *captured =
            &g_array_index(input->captured_operators, NpCapturedOperator, number);
        op = captured->info;
        launch->kernel.model = captured->model;
        launch->in_graph = true;
    }
    if (op.name != NP_NO_NAME)
        describe_operator(describer, pending, &op, &launch->kernel);
}

static void describe_communication(const NpPendingLaunch *pending)
{
    NpTimedValues *transfers = &pending->communication->transfers;
    const NpScope *node = pending->node;
    const NpScopeOperator *op = np_scope_first_operator(node);
    int64_t time_ns = pending->launch->indexed.time_ns;
    uint32_t context, count = 0;
    for (guint place = 0; np_timed_values_next(transfers, time_ns, &place, &context);)
        count++;
    NpCommunication *communication =
        g_malloc(sizeof *communication + count * sizeof(NpTransferInfo));
    *communication = (NpCommunication){
        .collective = node->collective.described ? node->collective : (NpCollectiveDetails){0},
        .bare = {.name = pending->communication->item,
                 .local_rank = NP_NONE,
                 .remote_rank = NP_NONE,
                 .rank_count = NP_NONE,
                 .data_type = NP_NONE,
                 .link = NP_NONE,
                 .transport = NP_NONE,
                 .rdma_kind = NP_NONE,
                 .is_master = pending->communication->function->is_master,
                 .notify_id = UINT64_MAX},
        .transfer_count = count,
    };
    communication->collective.op_type = op ? op->info.op_type : NP_NO_NAME;
    for (guint place = 0, i = 0; i < count; i++)
        communication->transfers[i] =
            *(NpTransferInfo *)np_timed_values_next(transfers, time_ns, &place, &context);
    pending->launch->communication = communication;
}

static void describe_copy(const NpPendingLaunch *pending)
{
    NpHostLaunch *launch = pending->launch;
    guint place = 0;
    uint32_t context;
    NpScopeCopy *copy =
        np_timed_values_next(&pending->copy->copies, launch->indexed.time_ns, &place, &context);
    if (!copy)
        return;
    launch->has_copy = true;
    launch->copy_direction = copy->direction;
    launch->copy_bytes = copy->bytes;
    if (copy->bytes_per_task > 0 && copy->bytes > copy->bytes_per_task) {
        launch->copy_bytes = MIN(copy->bytes_per_task, copy->bytes - copy->shared_out);
        copy->shared_out += launch->copy_bytes;
    }
}

/* Steps and the collectives of Lccl have node calls too. */
static bool is_operator_node(NpDescriber *describer, const NpScope *node)
{
    return !node->function->is_step &&
           !(traits_of_name(describer, node->item) & NAME_BARE_COLLECTIVE);
}

void np_describer_finish(NpDescriber *describer, NpPendingLaunch *pending)
{
    NpHostLaunch *launch = pending->launch;
    bool communicates = pending->node && pending->communication;
    if (pending->node && launch->traits & NP_TYPE_COMPUTES &&
        !(launch->traits & NP_TYPE_SUBTASKS && communicates) &&
        is_operator_node(describer, pending->node))
        describe_node_kernel(describer, pending);
    else if (pending->op_type != NP_NONE && !communicates)
        describe_bare_kernel(describer, pending);
    else if (launch->call.has_arrow && (!pending->node || pending->copy))
        launch->flags |= NP_TASK_FLOW;

    if (communicates)
        describe_communication(pending);
    else if (pending->copy)
        describe_copy(pending);

    NpScope *scopes[] = {pending->node, pending->communication, pending->copy, pending->annotation};
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (scopes[i])
            np_scope_release(&describer->calls->spare_scopes, scopes[i]);
}
