#include "analysis/join/device.h"

#include "analysis/device/counter-values.h"

#define MATCHES_AT_ONCE 1024

void np_keep_call(NpJoinState *state, const NpHostCall *call)
{
    if (!call->function || np_call_is_in_window(state, call) ||
        !g_hash_table_add(state->outside_ids, GSIZE_TO_POINTER(call->id + 1)))
        return;
    NpHostCall alone = *call;
    alone.parent = NPUPROF_UNKNOWN;
    g_array_append_val(state->outside_calls, alone);
}

/* A pass that skips the host's start takes the flips before its span from the device. */
static GArray *flips_for_host(const NpPass *pass, const NpDeviceOutline *outline,
                              const GArray *host_flips)
{
    GArray *flips = g_array_new(FALSE, FALSE, sizeof(NpFlip));
    for (guint i = 0; i < outline->flips->len; i++)
        if (g_array_index(outline->flips, NpFlip, i).time_ns < pass->span.start_ns)
            g_array_append_val(flips, g_array_index(outline->flips, NpFlip, i));
    for (guint i = 0; i < host_flips->len; i++)
        if (g_array_index(host_flips, NpFlip, i).time_ns >= pass->span.start_ns)
            g_array_append_val(flips, g_array_index(host_flips, NpFlip, i));
    return flips;
}

NpDeviceJoin *np_device_join_new(NpJoinState *state, const NpDeviceOutline *outline,
                                 const GArray *host_flips, bool lost_tracks, const GArray *earlier)
{
    const NpHostInput *input = state->input;
    const NpPass *pass = &state->pass;
    NpDeviceJoin *device = g_new(NpDeviceJoin, 1);
    *device = (NpDeviceJoin){
        .outline = outline,
        .state = state,
        .reader = np_task_reader_new(outline, pass, input->names),
        .unmatched = np_unmatched(outline, pass),
        .collectives = np_collectives_new(input, &outline->input, earlier),
        .matched_ns = INT64_MIN,
        .settled_ns = INT64_MIN,
        .replay.time_ns = NP_NO_TIME,
        .last_kept_end_ns = INT64_MIN,
    };
    device->expansions = np_expansions_new(input, &outline->input, pass, device->collectives);
    if (!pass->quiet && outline->has_step_points)
        device->steps = np_step_finder_new(&outline->input, outline->has_steps);
    if (!pass->quiet && outline->has_block_counts)
        device->block_counts = np_block_counts_new(&outline->input, pass);
    if (!pass->quiet && outline->has_mark_points)
        device->mark_points = np_mark_points_new(outline);

    g_autoptr(GArray) flips = flips_for_host(pass, outline, host_flips);
    NpDeviceLaunches *launches = &device->launches;
    np_device_launches_open(launches, input, flips, &device->reader->batch_counter,
                            &device->unmatched);
    launches->has_times = outline->info.folder->device_anchored && input->folder->host_anchored;
    launches->lost_flips = outline->lost_flips || lost_tracks;
    launches->assumes_batches = pass->span.start_ns != INT64_MIN || pass->span.end_ns != INT64_MAX;
    device->ahead = np_read_ahead_new(np_task_reader_next, device->reader, np_device_batch_free,
                                      pass->threaded);
    return device;
}

void np_device_join_add_launch(NpDeviceJoin *device, NpHostLaunch *launch)
{
    np_unmatched_note_launch(&device->unmatched, launch);
    NpKnownLaunch *known = np_launch_store_add(&device->state->store, &device->launches, launch);
    /* One whose call begins before the span has been counted among the earlier ones. */
    if (known->host.communication &&
        (launch->is_static || launch->call.start_ns >= device->state->pass.span.start_ns))
        np_collectives_note_launch(device->collectives, known);
}

static NpMatchQuery query_for(NpDeviceJoin *device, const NpExecution *execution, bool overdue)
{
    return (NpMatchQuery){
        .key = {execution->key.stream, execution->key.task, NP_NONE},
        .batch = execution->batch,
        .by_batch = np_device_launches_stream(&device->launches, execution->key.stream)->by_batch,
        .start_ns = execution->start_ns,
        .clock_error_ns =
            np_clock_error_ns(execution->start_ns - device->outline->info.folder->start_ns),
        .host_until_ns = device->state->host_until_ns,
        .overdue = overdue,
    };
}

static int compare_contexts(const void *context, const void *subtask)
{
    uint32_t a = *(const uint32_t *)context, b = ((const NpSubtaskInfo *)subtask)->context;
    return (a > b) - (a < b);
}

/* In a mixed kernel, the subtask has the counters and so stands for the kernel. */
static const NpKernelInfo *find_kernel(const NpHostLaunch *launch, const NpExecution *execution)
{
    uint32_t context = execution->key.context;
    if (launch->subtasks) {
        const NpSubtaskInfo *subtask = bsearch(&context, launch->subtasks, launch->subtask_count,
                                               sizeof *subtask, compare_contexts);
        return subtask ? &subtask->kernel : NULL;
    }
    bool stands_for_kernel = context == NP_NONE ? !execution->is_parent : context == 0;
    return stands_for_kernel && launch->kernel.flags ? &launch->kernel : NULL;
}

static uint32_t flags_without_launch(const NpExecution *execution)
{
    switch (execution->task_class) {
    case NPUPROF_TASK_AI_CORE:
    case NPUPROF_TASK_AI_CPU:
        return NP_TASK_UNEXPLAINED;
    case NPUPROF_TASK_COPY:
        return NP_TASK_COPY;
    default:
        return 0;
    }
}

static void describe(NpKnownLaunch *launch, const NpExecution *execution, NpMatch *match)
{
    bool counts_sides = launch->device->input->traits->two_core_kinds;
    const NpHostLaunch *host = &launch->host;
    const NpKernelInfo *kernel = find_kernel(host, execution);
    uint32_t flags = launch->is_missing ? flags_without_launch(execution) : host->flags;
    if (kernel)
        flags |= kernel->flags;
    if (execution->is_parent)
        flags |= NP_TASK_PARENT;
    else if (host->communication)
        flags |= NP_TASK_COMMUNICATION;
    if (np_execution_has_counters(execution))
        flags |= NP_TASK_COUNTED;
    /* Counters of one side alone tell where a kernel ran, whatever its type says. */
    bool on_cube = np_execution_is_counted_on(execution, NPUPROF_SIDE_CUBE);
    bool on_vector = np_execution_is_counted_on(execution, NPUPROF_SIDE_VECTOR);
    if (counts_sides && on_cube != on_vector)
        flags = on_vector ? flags | NP_TASK_VECTOR_LED : flags & ~(uint32_t)NP_TASK_VECTOR_LED;
    match->launch = launch;
    match->kernel = kernel;
    match->global_id = 0;
    match->flags = flags;
    match->name = kernel ? kernel->name : NP_NO_NAME;
    match->replay.time_ns = NP_NO_TIME;
}

static void note_replay(NpDeviceJoin *device, const NpHostLaunch *launch)
{
    const NpHostCall *call = &launch->call;
    device->replay =
        (NpReplay){launch->indexed.time_ns, call->function ? call->id : NPUPROF_UNKNOWN,
                   call->function ? call->end_ns : launch->indexed.time_ns, launch->thread};
}

static void add_to_collective(NpDeviceJoin *device, const NpExecution *execution,
                              const NpMatch *match, uint32_t number, bool is_kept)
{
    const NpHostLaunch *host = &match->launch->host;
    NpCollectiveMember member = {
        .span = {execution->start_ns, execution->end_ns},
        .global_id = match->global_id,
        .stream = host->stream,
        .task = execution->key.task,
        .context = execution->key.context,
        .waits = host->traits & NP_TYPE_NOTIFY_WAIT,
        .is_kept = is_kept,
        .transfer = *np_communication_transfer(host->communication, execution->key.context),
    };
    np_collectives_add_execution(device->collectives, match->launch, execution, number,
                                 execution->is_parent ? NULL : &member, device->task_count);
}

static bool expands_collective(const NpMatch *match)
{
    const uint32_t both = NP_TASK_SCHEDULE | NP_TASK_AI_CPU;
    return (match->flags & both) == both && !match->launch->host.communication;
}

static void check_span(NpJoinState *state, const NpKnownLaunch *launch,
                       const NpExecution *execution)
{
    const NpHostCall *call = &launch->host.call;
    NpSpan span = state->pass.span;
    if (launch->is_missing)
        state->needs_more |= execution->task_class != NPUPROF_TASK_PLACEHOLDER;
    else if (call->function && !launch->host.is_static)
        state->needs_more |= call->start_ns < span.start_ns || call->end_ns >= span.end_ns;
    /* A batch's only launch is matched at any time, which holds only if all flips were read. */
    state->needs_more |= launch->host.indexed.time_ns - execution->start_ns >
                         np_clock_error_ns(execution->start_ns - state->input->capture->start_ns);
}

static void keep(NpDeviceJoin *device, const NpExecution *execution, NpMatch *match, NpRuns *runs)
{
    NpJoinState *state = device->state;
    NpKnownLaunch *launch = match->launch;
    if (runs->global_id)
        match->flags |= NP_TASK_REPLAY;
    else
        runs->global_id = ++state->last_global_id;
    match->global_id = runs->global_id - 1;
    match->in_graph = launch->host.in_graph || runs->count > 1;
    if (match->in_graph &&
        device->replay.time_ns >= (launch->is_missing ? NP_NO_TIME : launch->host.indexed.time_ns))
        match->replay = device->replay;
    launch->references++;
    device->last_kept_end_ns = MAX(device->last_kept_end_ns, execution->end_ns);
    np_keep_call(state, &launch->host.call);
    if (state->pass.quiet && !(launch->is_missing && match->flags & NP_TASK_COMMUNICATION))
        check_span(state, launch, execution);
}

static bool match_execution(NpDeviceJoin *device, const NpExecution *execution, bool overdue,
                            NpMatch *match)
{
    NpMatchQuery query = query_for(device, execution, overdue);
    NpIndexedLaunch *found;
    if (!np_launch_index_match(&device->launches.index, &query, &found))
        return false;
    NpKnownLaunch *launch = (NpKnownLaunch *)found;
    bool is_maintenance = launch && launch->host.traits & NP_TYPE_MAINTENANCE;
    if (launch) {
        /* Tasks mostly run in the order of their launches. */
        np_known_launch_prefetch(launch->next);
        found->has_run = true;
        launch->stream->passed_ns = MAX(launch->stream->passed_ns, found->time_ns);
    }
    if (!launch || is_maintenance) {
        launch = np_launch_store_missing(&device->state->store, &device->launches, &query);
        launch->host.indexed.has_run = true;
    }
    describe(launch, execution, match);
    if (is_maintenance)
        match->flags &= ~(uint32_t)NP_TASK_UNEXPLAINED;
    NpCollectiveMember expanded;
    bool is_expanded = !found && execution->key.context == NP_NONE &&
                       np_expansions_describe(device->expansions, execution, &expanded);
    if (is_expanded) {
        match->flags = (match->flags & ~(uint32_t)NP_TASK_UNEXPLAINED) | NP_TASK_COMMUNICATION;
        launch->stream = np_device_launches_stream(&device->launches, expanded.stream);
    }
    NpRuns *runs = np_known_launch_runs(launch, execution->key.context);
    uint32_t number = ++runs->count;
    if (launch->host.traits & NP_TYPE_REPLAYS)
        note_replay(device, &launch->host);

    bool is_kept =
        np_device_outline_keeps(device->outline, (NpSpan){execution->start_ns, execution->end_ns},
                                match->kernel ? match->kernel->model : launch->host.model);
    if (is_kept || !device->state->pass.partial) {
        np_unmatched_add_task(&device->unmatched, launch->host.stream, execution->key.task,
                              match->flags | (number > 1 ? NP_TASK_REPLAY : 0));
        device->unmatched.without_description += match->kernel && match->kernel->lacks_description;
    }
    if (is_kept)
        keep(device, execution, match, runs);
    if (is_expanded) {
        expanded.global_id = match->global_id;
        expanded.is_kept = is_kept && !expanded.lacks_record;
        np_expansions_add_task(device->expansions, execution, &expanded);
    } else if (launch->host.communication && launch->collective) {
        add_to_collective(device, execution, match, number, is_kept);
    } else if (expands_collective(match)) {
        np_expansions_add_kernel(device->expansions, launch, match->kernel, execution, number,
                                 device->task_count);
    }
    if (!is_kept)
        match->launch = NULL;
    device->task_count++;
    device->state->last_record_ns = MAX(device->state->last_record_ns, execution->end_ns);
    return true;
}

static NpMatchedBatch *next_unmatched(NpDeviceJoin *device)
{
    NpMatchedBatch *last = g_queue_peek_tail(&device->batches);
    if (last && last->matched < last->batch->count)
        return last;
    NpDeviceBatch *batch = np_read_ahead_next(device->ahead);
    last = g_malloc(sizeof *last + batch->count * sizeof *last->matches);
    *last = (NpMatchedBatch){batch};
    device->unmatched.logged_from_ns = batch->logged_from_ns;
    g_queue_push_tail(&device->batches, last);
    return last;
}

bool np_device_join_match(NpDeviceJoin *device, int64_t overdue_ns)
{
    NpMatchedBatch *matching = next_unmatched(device);
    const NpDeviceBatch *batch = matching->batch;
    uint32_t end = MIN(matching->matched + MATCHES_AT_ONCE, batch->count);
    for (; matching->matched < end; matching->matched++) {
        const NpExecution *execution = &batch->executions[matching->matched];
        if (!match_execution(device, execution, execution->start_ns < overdue_ns,
                             &matching->matches[matching->matched]))
            break;
    }
    int64_t next_ns = matching->matched < batch->count
                          ? batch->executions[matching->matched].start_ns
                          : batch->until_ns;
    device->matched_ns = MAX(device->matched_ns, next_ns);
    return matching->matched == end;
}

void np_device_join_settle(NpDeviceJoin *device, bool is_overdue)
{
    NpJoinProgress progress = {device->matched_ns, device->state->host_until_ns, device->task_count,
                               is_overdue};
    np_expansions_settle(device->expansions, device->matched_ns);
    device->settled_ns = np_collectives_settle(device->collectives, progress);
}

NpMatch np_device_join_describe_unfinished(NpDeviceJoin *device, const NpExecution *execution)
{
    NpExecution running = *execution;
    NpBatchCounter counter = np_batch_counter(device->outline->flips);
    running.batch = np_batch_counter_next(&counter, running.key, running.start_ns);
    np_batch_counter_clear(&counter);
    NpMatchQuery query = query_for(device, &running, true);
    NpIndexedLaunch *found;
    if (!np_launch_index_match(&device->launches.index, &query, &found) || !found)
        return (NpMatch){.flags = flags_without_launch(execution)};
    NpKnownLaunch *launch = (NpKnownLaunch *)found;
    if (launch->host.subtasks)
        running.key.context = launch->host.subtasks->context;
    NpMatch match = {0};
    describe(launch, &running, &match);
    return match;
}

void np_device_join_stop(NpDeviceJoin *device)
{
    g_clear_pointer(&device->ahead, np_read_ahead_free);
    for (NpMatchedBatch *left; (left = g_queue_pop_head(&device->batches)); g_free(left)) {
        for (uint32_t i = left->written; i < left->matched; i++)
            if (left->matches[i].launch)
                np_launch_store_release(&device->state->store, left->matches[i].launch);
        np_device_batch_free(left->batch);
    }
    g_clear_pointer(&device->expansions, np_expansions_free);
    np_collectives_drop_runs(device->collectives);
}

void np_device_join_free(NpDeviceJoin *device)
{
    np_device_join_stop(device);
    np_device_launches_close(&device->state->store, &device->launches);
    np_collectives_free(device->collectives);
    g_clear_pointer(&device->reader, np_task_reader_free);
    np_unmatched_clear(&device->unmatched);
    g_clear_pointer(&device->steps, np_step_finder_free);
    g_clear_pointer(&device->block_counts, np_block_counts_free);
    g_clear_pointer(&device->mark_points, np_mark_points_free);
    g_free(device);
}
