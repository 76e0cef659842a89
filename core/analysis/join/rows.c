#include "analysis/join/rows.h"

#include "analysis/device/counter-values.h"
#include "capture/layouts.h"

/* A launch is fetched into the cache this many tasks before its row. */
#define PREFETCHED 4

static npuprof_cell only_if(bool known, int64_t value)
{
    return npuprof_integer(known ? value : NPUPROF_UNKNOWN);
}

static npuprof_cell number(uint32_t value)
{
    return only_if(value != NP_NONE, value);
}

static npuprof_cell instant(int64_t ns)
{
    return only_if(ns != NP_NO_TIME, ns);
}

/* NULL if nobody wants it. */
static npuprof_cell *add_row(const NpRowWriter *writer, NpTableId table)
{
    return writer->wants[table] ? np_chunk_add_row(writer->chunk, table) : NULL;
}

void np_write_call(const NpRowWriter *writer, const NpHostCall *call)
{
    npuprof_cell *row = add_row(writer, NP_TABLE_CALLS);
    if (!row)
        return;
    const NpFunction *function = call->function;
    bool goes_by_item = function->level == MSPROF_REPORT_HCCL_NODE_LEVEL;
    row[NP_CALL_START_NS].integer = call->start_ns;
    row[NP_CALL_END_NS].integer = call->end_ns;
    row[NP_CALL_ID].integer = call->id;
    row[NP_CALL_PARENT].integer = call->parent;
    row[NP_CALL_THREAD].integer = call->thread;
    row[NP_CALL_NAME] = np_name_cell(goes_by_item ? call->item : function->type_name);
    row[NP_CALL_LEVEL].integer = function->level;
    row[NP_CALL_LEVEL_NAME] = np_name_cell(function->level_name);
    row[NP_CALL_MODE] = np_name_cell(function->mode);
    row[NP_CALL_ITEM] = np_name_cell(call->item);
    row[NP_CALL_HAS_ARROW].integer = call->has_arrow;
    row[NP_CALL_BUILDS_GRAPH].integer = call->builds_graph;
}

static void set_passage(npuprof_cell *row, const NpHostMark *mark, const GPtrArray *devices)
{
    for (size_t column = NP_MARK_DEVICE; column <= NP_MARK_TASK_ID; column++)
        row[column] = npuprof_unknown();
    for (guint i = 0; mark->extended && i < devices->len; i++) {
        NpDeviceJoin *device = devices->pdata[i];
        const NpMarkPassage *passage =
            device->mark_points ? np_mark_points_find(device->mark_points, mark->id, mark->start_ns)
                                : NULL;
        if (!passage)
            continue;
        row[NP_MARK_DEVICE].integer = device->outline->info.id;
        row[NP_MARK_DEVICE_START_NS].integer = passage->span.start_ns;
        row[NP_MARK_DEVICE_END_NS].integer = passage->span.end_ns;
        row[NP_MARK_STREAM].integer = passage->stream;
        row[NP_MARK_LOGICAL_STREAM].integer =
            np_host_input_logical_stream(device->state->input, passage->stream);
        row[NP_MARK_TASK_ID].integer = passage->task;
    }
}

void np_write_mark(const NpRowWriter *writer, const NpHostMark *mark, const GPtrArray *devices)
{
    npuprof_cell *row = add_row(writer, NP_TABLE_MARKS);
    if (!row)
        return;
    row[NP_MARK_START_NS].integer = mark->start_ns;
    row[NP_MARK_END_NS].integer = mark->end_ns;
    row[NP_MARK_PID].integer = mark->pid;
    row[NP_MARK_THREAD].integer = mark->thread;
    row[NP_MARK_MESSAGE] = np_name_cell(mark->message);
    row[NP_MARK_EVENT].integer = mark->event;
    row[NP_MARK_ID] = only_if(mark->extended, (int64_t)mark->id);
    row[NP_MARK_DOMAIN] = np_name_cell(mark->domain);
    row[NP_MARK_CATEGORY] = only_if(!mark->extended, mark->category);
    row[NP_MARK_PAYLOAD_TYPE] = only_if(!mark->extended, mark->payload_type);
    row[NP_MARK_PAYLOAD] = only_if(!mark->extended, (int64_t)mark->payload);
    row[NP_MARK_MESSAGE_TYPE] = only_if(!mark->extended, mark->message_type);
    set_passage(row, mark, devices);
}

static void write_step_spans(const NpRowWriter *writer, const NpDeviceJoin *device,
                             const NpStep *step, const GArray *spans)
{
    npuprof_cell *row;
    for (guint i = 0; spans && i < spans->len && (row = add_row(writer, NP_TABLE_STEP_SPANS));
         i++) {
        row[NP_STEP_SPAN_START_NS].integer = g_array_index(spans, NpSpan, i).start_ns;
        row[NP_STEP_SPAN_END_NS].integer = g_array_index(spans, NpSpan, i).end_ns;
        row[NP_STEP_SPAN_DEVICE].integer = device->outline->info.id;
        row[NP_STEP_SPAN_STEP].integer = (int64_t)step->id;
        row[NP_STEP_SPAN_MODEL] = number(step->model);
        row[NP_STEP_SPAN_IS_REDUCE].integer = spans == step->reduces;
    }
}

/* The iteration before a chosen one ends just where the window begins. */
static bool is_step_kept(const NpFilter *filter, const NpStep *step, NpSpan window)
{
    bool touches = step->span.end_ns == window.start_ns || step->span.start_ns == window.end_ns;
    bool is_chosen = step->id >= filter->first_step && step->id <= filter->last_step;
    if (filter->by_model && step->model != filter->model)
        return false;
    return np_spans_overlap(step->span, window) && (!filter->by_step || !touches || is_chosen);
}

/* Writes the steps that end before that time, and returns the id of the one that has begun. */
static npuprof_cell write_steps(const NpRowWriter *writer, NpDeviceJoin *device, int64_t before_ns)
{
    if (!device->steps)
        return npuprof_unknown();
    for (const NpStep *step; (step = np_step_finder_next(device->steps, before_ns));) {
        if (!is_step_kept(writer->filter, step, device->outline->window))
            continue;
        npuprof_cell *row = add_row(writer, NP_TABLE_STEPS);
        if (row) {
            row[NP_STEP_START_NS].integer = step->span.start_ns;
            row[NP_STEP_END_NS].integer = step->span.end_ns;
            row[NP_STEP_DEVICE].integer = device->outline->info.id;
            row[NP_STEP_ID].integer = (int64_t)step->id;
            row[NP_STEP_MODEL] = number(step->model);
            row[NP_STEP_FORWARD_NS] = instant(step->forward_ns);
            row[NP_STEP_BACKWARD_NS] = instant(step->backward_ns);
            row[NP_STEP_PREVIOUS_END_NS] = instant(step->previous_end_ns);
            row[NP_STEP_REDUCES].integer = step->reduces ? step->reduces->len : 0;
            row[NP_STEP_GET_NEXTS].integer = step->get_nexts ? step->get_nexts->len : 0;
        }
        write_step_spans(writer, device, step, step->reduces);
        write_step_spans(writer, device, step, step->get_nexts);
    }
    return np_step_finder_current(device->steps);
}

static void set_launch(npuprof_cell *row, const NpMatch *match)
{
    const NpHostLaunch *launch = &match->launch->host;
    const NpHostCall *call = &launch->call;
    const NpReplay *replay = &match->replay;
    bool is_launched = !match->launch->is_missing, is_replayed = replay->time_ns != NP_NO_TIME;
    row[NP_TASK_CALL] = only_if(call->function, call->id);
    row[NP_TASK_CALL_THREAD] = only_if(call->function, call->thread);
    row[NP_TASK_CALL_START_NS] = only_if(call->function, call->start_ns);
    row[NP_TASK_CALL_END_NS] = only_if(call->function, call->end_ns);
    row[NP_TASK_KERNEL] = np_name_cell(launch->kernel_name);
    row[NP_TASK_COPY_BYTES] = only_if(launch->has_copy, (int64_t)launch->copy_bytes);
    row[NP_TASK_COPY_DIRECTION] = only_if(launch->has_copy, launch->copy_direction);
    row[NP_TASK_LAUNCH_THREAD] = only_if(is_launched, launch->thread);
    row[NP_TASK_LAUNCH_NS] = only_if(is_launched, launch->indexed.time_ns);
    row[NP_TASK_REPLAY_THREAD] = only_if(is_replayed, replay->thread);
    row[NP_TASK_REPLAY_NS] = instant(replay->time_ns);
    row[NP_TASK_REPLAY_CALL] = only_if(is_replayed, replay->call);
    /* When a graph was built says nothing of when its tasks were handed over. */
    if (match->in_graph)
        row[NP_TASK_LAUNCHED_NS] = only_if(is_replayed, replay->launched_ns);
    else
        row[NP_TASK_LAUNCHED_NS] = row[call->function ? NP_TASK_CALL_END_NS : NP_TASK_LAUNCH_NS];
}

static void set_kernel(npuprof_cell *row, const NpKernelInfo *kernel)
{
    row[NP_TASK_NAME] = np_name_cell(kernel->name);
    row[NP_TASK_TYPE] = np_name_cell(kernel->op_type);
    row[NP_TASK_OP_STATE] = np_name_cell(kernel->op_state);
    row[NP_TASK_TASK_TYPE] = np_name_cell(kernel->task_type);
    row[NP_TASK_HF32] = np_name_cell(kernel->hf32);
    row[NP_TASK_ATTRIBUTES] = np_name_cell(kernel->attributes);
    row[NP_TASK_GRID_DIM] = np_name_cell(kernel->grid_dim);
    row[NP_TASK_BLOCK_DIM] = np_name_cell(kernel->block_dim);
    for (size_t list = 0; list < NP_TENSOR_LISTS; list++)
        row[NP_TASK_INPUT_SHAPES + list] = np_name_cell(kernel->tensors.lists[list]);
}

static NpName host_type_of(const NpKnownLaunch *launch, const NpExecution *execution)
{
    bool has_own = launch && !launch->is_missing && !(launch->host.traits & NP_TYPE_SUBTASKS);
    return has_own ? launch->host.type_name : execution->type_name;
}

static NpCountedTask count_blocks(NpDeviceJoin *device, const NpExecution *execution,
                                  const NpMatch *match)
{
    NpCountedTask task = {
        .blocks = match->kernel ? match->kernel->blocks : NP_NONE,
        .mix_blocks = match->kernel ? match->kernel->mix_blocks : NP_NONE,
        .mhz = np_device_outline_mhz(device->outline, execution->end_ns, &device->speed_hint),
    };
    uint32_t measured = match->kernel && device->block_counts
                            ? np_block_counts_find(device->block_counts, match->launch->host.stream,
                                                   execution->key.task, execution->start_ns)
                            : NP_NONE;
    if (measured != NP_NONE) {
        task.blocks = np_block_count(measured);
        task.mix_blocks = task.blocks * np_mix_ratio(measured);
    }
    return task;
}

static void set_counters(const NpRowWriter *writer, const NpDeviceJoin *device,
                         const NpDeviceBatch *batch, const NpExecution *execution,
                         const NpCountedTask *task, npuprof_cell *cells)
{
    const NpDeviceOutline *outline = device->outline;
    size_t count = 0;
    if (device->counter_columns && np_execution_has_counters(execution))
        np_columns_list(outline->columns, &count);
    for (size_t i = 0; count < writer->counter_count && i < writer->counter_count; i++)
        cells[i] = npuprof_unknown();
    if (count == 0)
        return;
    double values[NP_MAX_COLUMNS];
    np_counter_values(outline->columns, outline->input.decoder->traits, batch, execution, task,
                      values);
    for (size_t i = 0; i < count; i++)
        cells[device->counter_columns[i]] = npuprof_real(values[i]);
}

static void write_task(const NpRowWriter *writer, NpDeviceJoin *device, const NpDeviceBatch *batch,
                       const NpExecution *execution, const NpMatch *match)
{
    static const NpKernelInfo no_kernel;
    npuprof_cell step = write_steps(writer, device, execution->start_ns + 1);
    npuprof_cell *row = add_row(writer, NP_TABLE_TASKS);
    if (!row)
        return;
    const NpKnownLaunch *launch = match->launch;
    const NpKernelInfo *kernel = match->kernel ?: &no_kernel;
    NpCountedTask counted = count_blocks(device, execution, match);
    NpName host_type = host_type_of(launch, execution);
    row[NP_TASK_START_NS].integer = execution->start_ns;
    row[NP_TASK_END_NS].integer = execution->end_ns;
    row[NP_TASK_DEVICE].integer = device->outline->info.id;
    row[NP_TASK_STREAM].integer = launch->stream->id;
    row[NP_TASK_LOGICAL_STREAM].integer = launch->stream->logical_id;
    row[NP_TASK_TASK_ID].integer = execution->key.task;
    row[NP_TASK_CONTEXT] = number(execution->key.context);
    row[NP_TASK_BATCH].integer = execution->batch;
    row[NP_TASK_GLOBAL_ID].integer = match->global_id;
    row[NP_TASK_FLAGS].integer = match->flags;
    if (launch->collective && np_collective_is_late(launch, execution))
        row[NP_TASK_FLAGS].integer |= NP_TASK_BEFORE_COLLECTIVE;
    row[NP_TASK_MODEL] = number(match->kernel ? kernel->model : launch->host.model);
    row[NP_TASK_HOST_TYPE] = np_name_cell(host_type);
    row[NP_TASK_SHOWN_TYPE] = np_name_cell(kernel->task_type ?: host_type);
    row[NP_TASK_DEVICE_TYPE] = np_name_cell(execution->type_name);
    row[NP_TASK_BLOCKS] = number(counted.blocks);
    row[NP_TASK_MIX_BLOCKS] = number(counted.mix_blocks);
    row[NP_TASK_MHZ] = only_if(counted.mhz > 0, counted.mhz);
    row[NP_TASK_STEP] = step;
    set_launch(row, match);
    set_kernel(row, kernel);
    set_counters(writer, device, batch, execution, &counted, row + NP_TASK_WIDTH);
}

static void write_transfer(npuprof_cell *row, const npuprof_cell *collective,
                           const NpCollectiveMember *member)
{
    const NpTransferInfo *transfer = &member->transfer;
    row[NP_TRANSFER_START_NS].integer = member->span.start_ns;
    row[NP_TRANSFER_END_NS].integer = member->span.end_ns;
    row[NP_TRANSFER_DEVICE] = collective[NP_COLLECTIVE_DEVICE];
    row[NP_TRANSFER_COLLECTIVE] = collective[NP_COLLECTIVE_ID];
    row[NP_TRANSFER_COLLECTIVE_NAME] = collective[NP_COLLECTIVE_NAME];
    row[NP_TRANSFER_NAME] = np_name_cell(transfer->name);
    row[NP_TRANSFER_GROUP_NAME] = np_name_cell(transfer->group);
    row[NP_TRANSFER_PLANE].integer = transfer->plane;
    row[NP_TRANSFER_GLOBAL_ID].integer = member->global_id;
    row[NP_TRANSFER_STREAM].integer = member->stream;
    row[NP_TRANSFER_TASK_ID].integer = member->task;
    row[NP_TRANSFER_CONTEXT] = number(member->context);
    row[NP_TRANSFER_MODEL] = collective[NP_COLLECTIVE_MODEL];
    row[NP_TRANSFER_LOCAL_RANK] = number(transfer->local_rank);
    row[NP_TRANSFER_REMOTE_RANK] = number(transfer->remote_rank);
    row[NP_TRANSFER_DATA_TYPE] = number(transfer->data_type);
    row[NP_TRANSFER_LINK] = number(transfer->link);
    row[NP_TRANSFER_TRANSPORT] = number(transfer->transport);
    row[NP_TRANSFER_RDMA_KIND] = number(transfer->rdma_kind);
    row[NP_TRANSFER_IS_MASTER].integer = transfer->is_master;
    row[NP_TRANSFER_NOTIFY_ID].integer = (int64_t)transfer->notify_id;
    row[NP_TRANSFER_BYTES].integer = (int64_t)transfer->bytes;
    row[NP_TRANSFER_ESTIMATED_US] = npuprof_real(transfer->estimated_us);
    row[NP_TRANSFER_BANDWIDTH] = npuprof_real(member->bytes_per_ns * 1e9);
    row[NP_TRANSFER_TRANSIT_BYTES].integer = member->transit_bytes;
    row[NP_TRANSFER_TRANSIT_NS].integer = member->transit_ns;
    row[NP_TRANSFER_IS_WAIT].integer = member->is_notify_wait && !member->confirms_payload;
}

static void write_collective(const NpRowWriter *writer, NpDeviceJoin *device,
                             const NpCollectiveRun *run)
{
    const NpCollectiveDetails *details = &run->details;
    const NpCollectiveMember *members = (const void *)run->members->data;
    npuprof_cell step = write_steps(writer, device, run->span.start_ns + 1);
    npuprof_cell unwanted[NP_COLLECTIVE_WIDTH];
    npuprof_cell *row = add_row(writer, NP_TABLE_COLLECTIVES) ?: unwanted;
    row[NP_COLLECTIVE_START_NS].integer = run->span.start_ns;
    row[NP_COLLECTIVE_END_NS].integer = run->span.end_ns;
    row[NP_COLLECTIVE_DEVICE].integer = device->outline->info.id;
    row[NP_COLLECTIVE_ID].integer = device->state->collective_count++;
    row[NP_COLLECTIVE_NAME] = np_name_cell(run->name);
    row[NP_COLLECTIVE_TYPE] = np_name_cell(details->op_type);
    row[NP_COLLECTIVE_GROUP_NAME] = np_name_cell(details->group);
    row[NP_COLLECTIVE_GROUP_HASH].integer = (int64_t)details->group_hash;
    row[NP_COLLECTIVE_SEQUENCE].integer = run->sequence;
    row[NP_COLLECTIVE_EXECUTION].integer = run->execution;
    row[NP_COLLECTIVE_WAIT_NS].integer = run->wait_ns;
    row[NP_COLLECTIVE_CALL] = only_if(run->call.function, run->call.id);
    row[NP_COLLECTIVE_CALL_THREAD] = only_if(run->call.function, run->call.thread);
    row[NP_COLLECTIVE_CALL_START_NS] = only_if(run->call.function, run->call.start_ns);
    row[NP_COLLECTIVE_MODEL] = number(run->model);
    row[NP_COLLECTIVE_GROUP_RANK] = number(members->transfer.local_rank);
    row[NP_COLLECTIVE_GROUP_SIZE] = number(members->transfer.rank_count);
    row[NP_COLLECTIVE_ALGORITHM] = np_name_cell(details->algorithm);
    row[NP_COLLECTIVE_DATA_TYPE] = only_if(details->described, details->data_type);
    row[NP_COLLECTIVE_COUNT] = only_if(details->described, (int64_t)details->count);
    row[NP_COLLECTIVE_RELAY] = only_if(details->described, details->relay);
    row[NP_COLLECTIVE_RETRY] = only_if(details->described, details->retry);
    row[NP_COLLECTIVE_STEP] = step;
    row[NP_COLLECTIVE_IS_EXPANDED].integer = run->is_expanded;
    row[NP_COLLECTIVE_IS_FUSED].integer = run->is_fused;
    for (guint i = 0; writer->wants[NP_TABLE_TRANSFERS] && i < run->members->len; i++)
        if (members[i].is_kept)
            write_transfer(add_row(writer, NP_TABLE_TRANSFERS), row, &members[i]);
}

static void write_collectives(const NpRowWriter *writer, NpDeviceJoin *device, int64_t before_ns)
{
    NpJoinState *state = device->state;
    while (np_collectives_next_start(device->collectives) < before_ns) {
        NpCollectiveRun *run = np_collectives_take(device->collectives);
        if (np_device_outline_keeps(device->outline, run->span, run->model)) {
            state->keeps_collectives = true;
            state->needs_start |= run->in_graph || run->is_fused;
            state->needs_more |=
                !run->in_graph && (run->call.start_ns < state->pass.span.start_ns ||
                                   run->call.end_ns >= state->pass.span.end_ns);
            np_keep_call(state, &run->call);
            write_collective(writer, device, run);
        }
        np_collective_run_free(run);
    }
}

static void write_ai_cpu_kernels(const NpRowWriter *writer, const NpDeviceJoin *device,
                                 NpMatchedBatch *matched, int64_t until_ns)
{
    const GArray *runs = matched->batch->ai_cpu_runs;
    for (; matched->ai_cpu_written < runs->len; matched->ai_cpu_written++) {
        const NpAiCpuRun *run = &g_array_index(runs, NpAiCpuRun, matched->ai_cpu_written);
        bool has_task = run->execution != NP_NONE;
        if (run->due_ns >= until_ns || (has_task && run->execution >= matched->matched))
            return;
        npuprof_cell *row = np_spans_overlap(run->span, device->outline->window)
                                ? add_row(writer, NP_TABLE_AI_CPU_KERNELS)
                                : NULL;
        if (!row)
            continue;
        row[NP_AI_CPU_START_NS].integer = run->span.start_ns;
        row[NP_AI_CPU_END_NS].integer = run->span.end_ns;
        row[NP_AI_CPU_DEVICE].integer = device->outline->info.id;
        row[NP_AI_CPU_NAME] =
            np_name_cell(has_task ? matched->matches[run->execution].name : NP_NO_NAME);
        row[NP_AI_CPU_STREAM].integer = run->stream;
        row[NP_AI_CPU_TASK_ID].integer = run->task;
        row[NP_AI_CPU_COMPUTE_NS].integer = run->compute_ns;
        row[NP_AI_CPU_COPY_NS].integer = run->copy_ns;
        row[NP_AI_CPU_DISPATCH_NS].integer = run->dispatch_ns;
        row[NP_AI_CPU_TOTAL_NS].integer = run->total_ns;
    }
}

static void write_speed(const NpRowWriter *writer, NpDeviceJoin *device, int64_t time_ns,
                        uint32_t mhz)
{
    npuprof_cell *row = add_row(writer, NP_TABLE_FREQUENCIES);
    device->written_mhz = mhz;
    if (!row)
        return;
    row[NP_FREQUENCY_TIME_NS].integer = time_ns;
    row[NP_FREQUENCY_DEVICE].integer = device->outline->info.id;
    row[NP_FREQUENCY_MHZ].integer = mhz;
}

/* Tasks are kept whole, so the clock's speeds are shown until the last of them ends. */
static int64_t speeds_end_ns(const NpDeviceJoin *device, int64_t capture_end_ns)
{
    const NpDeviceOutline *outline = device->outline;
    int64_t end_ns = outline->info.folder->end_ns;
    if (end_ns <= outline->info.folder->start_ns)
        end_ns = capture_end_ns;
    return MAX(MIN(outline->window.end_ns, end_ns), device->last_kept_end_ns);
}

/* The last change before the window gives the speed at its start. */
static void write_speeds(const NpRowWriter *writer, NpDeviceJoin *device, int64_t last_ns)
{
    const GArray *all = device->outline->speeds;
    const NpClockSpeed *speeds = (const void *)all->data;
    int64_t start_ns = device->outline->window.start_ns;
    for (guint *next = &device->speeds_written; *next < all->len; ++*next) {
        int64_t time_ns = MAX(speeds[*next].time_ns, start_ns);
        if (time_ns > last_ns)
            return;
        if (*next + 1 == all->len || speeds[*next + 1].time_ns > start_ns)
            write_speed(writer, device, time_ns, speeds[*next].mhz);
    }
}

void np_write_device(const NpRowWriter *writer, NpDeviceJoin *device, int64_t until_ns)
{
    NpJoinState *state = device->state;
    for (NpMatchedBatch *matched; (matched = g_queue_peek_head(&device->batches));) {
        const NpDeviceBatch *batch = matched->batch;
        int64_t collective_ns = np_collectives_next_start(device->collectives);
        for (; matched->written < matched->matched; matched->written++) {
            const NpExecution *execution = &batch->executions[matched->written];
            const NpMatch *match = &matched->matches[matched->written];
            if (execution->start_ns >= until_ns)
                break;
            if (collective_ns < execution->start_ns) {
                write_collectives(writer, device, execution->start_ns);
                collective_ns = np_collectives_next_start(device->collectives);
            }
            if (matched->written + PREFETCHED < matched->matched)
                np_known_launch_prefetch(match[PREFETCHED].launch);
            if (match->launch) {
                write_task(writer, device, batch, execution, match);
                np_launch_store_release(&state->store, match->launch);
            }
        }
        write_ai_cpu_kernels(writer, device, matched, until_ns);
        if (matched->written < batch->count || matched->ai_cpu_written < batch->ai_cpu_runs->len)
            break;
        np_device_batch_free(matched->batch);
        g_free(g_queue_pop_head(&device->batches));
    }
    write_collectives(writer, device, until_ns);
    write_steps(writer, device, until_ns);
    int64_t end_ns =
        speeds_end_ns(device, MAX(state->input->capture->end_ns, state->last_record_ns));
    write_speeds(writer, device, MIN(until_ns - 1, end_ns));
}

static void write_unfinished(npuprof_cell *row, NpDeviceJoin *device, const NpExecution *execution)
{
    NpMatch match = np_device_join_describe_unfinished(device, execution);
    NpKnownLaunch *launch = match.launch;
    const NpCommunication *communication = launch ? launch->host.communication : NULL;
    NpName task_type = match.kernel ? match.kernel->task_type : NP_NO_NAME;
    row[NP_UNFINISHED_START_NS].integer = execution->start_ns;
    row[NP_UNFINISHED_LAST_SEEN_NS].integer = device->reader->log->last_seen_ns;
    row[NP_UNFINISHED_DEVICE].integer = device->outline->info.id;
    row[NP_UNFINISHED_STREAM].integer = launch ? launch->host.stream : execution->key.stream;
    row[NP_UNFINISHED_TASK_ID].integer = execution->key.task;
    row[NP_UNFINISHED_FLAGS].integer = match.flags;
    row[NP_UNFINISHED_NAME] = np_name_cell(match.name);
    row[NP_UNFINISHED_TYPE] = np_name_cell(match.kernel ? match.kernel->op_type : NP_NO_NAME);
    row[NP_UNFINISHED_SHOWN_TYPE] = np_name_cell(task_type ?: host_type_of(launch, execution));
    row[NP_UNFINISHED_COLLECTIVE_NAME] = row[NP_UNFINISHED_GROUP_NAME] = npuprof_unknown();
    row[NP_UNFINISHED_GROUP_SIZE] = communication && communication->transfer_count
                                        ? number(communication->transfers->rank_count)
                                        : npuprof_unknown();
    if (communication && launch->collective) {
        row[NP_UNFINISHED_COLLECTIVE_NAME] =
            np_name_cell(np_collectives_name(device->collectives, launch, launch->whole.count + 1));
        row[NP_UNFINISHED_GROUP_NAME] =
            np_name_cell(communication->transfer_count ? communication->transfers->group
                                                       : communication->collective.group);
    }
}

void np_write_device_end(const NpRowWriter *writer, NpDeviceJoin *device, int64_t capture_end_ns)
{
    int64_t end_ns = speeds_end_ns(device, capture_end_ns);
    write_steps(writer, device, NP_END_OF_TIME);
    write_speeds(writer, device, end_ns);
    if (device->written_mhz > 0)
        write_speed(writer, device, end_ns, device->written_mhz);

    /* Only a reader that has come to the end of the log knows them. */
    const GArray *unfinished = device->reader->log->unfinished;
    for (guint i = 0; device->matched_ns == NP_END_OF_TIME && i < unfinished->len; i++) {
        const NpExecution *execution = &g_array_index(unfinished, NpExecution, i);
        if (!np_spans_overlap((NpSpan){execution->start_ns, INT64_MAX}, device->outline->window))
            continue;
        device->state->keeps_collectives =
            true; /* It may be part of a collective, which needs its number. */
        npuprof_cell *row = add_row(writer, NP_TABLE_UNFINISHED);
        if (row)
            write_unfinished(row, device, execution);
    }
}
