#include "analysis/join/launches.h"

/* A launch that is not known to be of a graph can be replayed while it is among the latest. */
#define MOST_LATEST 16384

/* Several times what the queues of a device hold. */
#define MOST_WAITING 98304

#define LAUNCHES_IN_BLOCK 256

/* Contexts have 16 bits, unless a plugin's records are damaged. */
#define MAX_CONTEXT UINT16_MAX

void np_device_launches_open(NpDeviceLaunches *device, const NpHostInput *input,
                             const GArray *host_flips, const NpBatchCounter *device_batches,
                             NpUnmatched *unmatched)
{
    *device = (NpDeviceLaunches){
        .batches = np_batch_counter(host_flips),
        .device_batches = device_batches,
        .streams = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .input = input,
        .unmatched = unmatched,
    };
}

/* Batch numbers of the two sides are comparable only if both saw the same flips. */
static bool batches_agree(const NpDeviceLaunches *device, uint32_t stream)
{
    uint32_t on_host = np_batch_counter_flips(&device->batches, stream);
    uint32_t on_device = np_batch_counter_flips(device->device_batches, stream);
    if (!device->has_times || (on_host == 0 && on_device == 0))
        return true;
    return !device->lost_flips && (on_host == on_device || device->assumes_batches);
}

NpStreamState *np_device_launches_find_stream(NpDeviceLaunches *device, uint32_t id)
{
    NpStreamState *stream = g_hash_table_lookup(device->streams, GUINT_TO_POINTER(id));
    if (!stream) {
        stream = g_new(NpStreamState, 1);
        *stream = (NpStreamState){id, np_host_input_logical_stream(device->input, id),
                                  batches_agree(device, id), INT64_MIN};
        g_hash_table_insert(device->streams, GUINT_TO_POINTER(id), stream);
    }
    return device->last_stream = stream;
}

static void push(NpLaunchQueue *queue, NpKnownLaunch *launch)
{
    launch->next = NULL;
    *(queue->count++ ? &queue->last->next : &queue->first) = launch;
    queue->last = launch;
}

static NpKnownLaunch *pop(NpLaunchQueue *queue)
{
    NpKnownLaunch *launch = queue->first;
    queue->first = launch->next;
    queue->count--;
    __builtin_prefetch(launch->next);
    return launch;
}

void np_launch_store_release(NpLaunchStore *store, NpKnownLaunch *launch)
{
    if (--launch->references > 0)
        return;
    np_host_launch_clear(&launch->host);
    g_clear_pointer(&launch->other_subtasks, g_array_unref);
    g_clear_pointer(&launch->collective, store->release_collective);
    launch->next = store->spare;
    store->spare = launch;
}

static NpLaunchIndex *index_of(const NpKnownLaunch *launch)
{
    return launch->is_missing ? &launch->device->missing : &launch->device->index;
}

static void forget(NpLaunchStore *store, NpKnownLaunch *launch)
{
    np_launch_index_remove(index_of(launch), &launch->host.indexed);
    np_launch_store_release(store, launch);
}

static bool may_run_again(const NpKnownLaunch *launch)
{
    return launch->host.in_graph || launch->whole.count > 1;
}

static bool is_yet_to_run(const NpKnownLaunch *launch)
{
    return !launch->host.indexed.has_run && !may_run_again(launch) &&
           launch->stream->passed_ns < launch->host.indexed.time_ns;
}

/* A graph that is built again takes the ids of the one before. One older launch stays beside it. */
static void retire(NpLaunchStore *store, NpKnownLaunch *launch)
{
    if (!launch->is_missing)
        np_unmatched_add_launch(launch->device->unmatched, &launch->host);
    if (!may_run_again(launch)) {
        forget(store, launch);
        return;
    }
    launch->is_lasting = true;
    NpIndexedLaunch *older = np_launch_index_older(&launch->host.indexed);
    NpKnownLaunch *oldest = older ? (NpKnownLaunch *)np_launch_index_older(older) : NULL;
    if (oldest && oldest->is_lasting)
        forget(store, oldest);
}

static void make_room(NpLaunchStore *store)
{
    if (store->latest.count < MOST_LATEST)
        return;
    while (store->waiting.count > 0 &&
           (store->waiting.count >= MOST_WAITING || !is_yet_to_run(store->waiting.first)))
        retire(store, pop(&store->waiting));
    NpKnownLaunch *launch = pop(&store->latest);
    if (is_yet_to_run(launch))
        push(&store->waiting, launch);
    else
        retire(store, launch);
}

static NpKnownLaunch *new_launch(NpLaunchStore *store)
{
    make_room(store);
    if (!store->spare) {
        NpKnownLaunch *block = g_new(NpKnownLaunch, LAUNCHES_IN_BLOCK);
        store->blocks = store->blocks ?: g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(store->blocks, block);
        for (size_t i = 0; i < LAUNCHES_IN_BLOCK; i++)
            block[i].next = i + 1 < LAUNCHES_IN_BLOCK ? &block[i + 1] : NULL;
        store->spare = block;
    }
    NpKnownLaunch *launch = store->spare;
    store->spare = launch->next;
    return launch;
}

/* The caller has set the launch's `host`. */
static NpKnownLaunch *remember(NpLaunchStore *store, NpDeviceLaunches *device,
                               NpKnownLaunch *launch, bool is_missing)
{
    launch->device = device;
    launch->stream = np_device_launches_stream(device, launch->host.stream);
    launch->references = 1;
    launch->is_missing = is_missing;
    launch->is_lasting = false;
    launch->collective = NULL;
    launch->whole = launch->first_subtask = (NpRuns){0};
    launch->other_subtasks = NULL;
    if (!np_launch_index_add(index_of(launch), &launch->host.indexed))
        g_error("failed to allocate memory for the launches");
    push(&store->latest, launch);
    return launch;
}

NpKnownLaunch *np_launch_store_add(NpLaunchStore *store, NpDeviceLaunches *device,
                                   NpHostLaunch *host)
{
    NpKnownLaunch *launch = new_launch(store);
    launch->host = *host;
    host->subtasks = NULL;
    host->communication = NULL;
    NpIndexedLaunch *indexed = &launch->host.indexed;
    indexed->batch = np_batch_counter_next(&device->batches, indexed->key, indexed->time_ns);
    indexed->by_batch = np_device_launches_stream(device, indexed->key.stream)->by_batch;
    return remember(store, device, launch, false);
}

NpKnownLaunch *np_launch_store_missing(NpLaunchStore *store, NpDeviceLaunches *device,
                                       const NpMatchQuery *query)
{
    NpMatchQuery same = *query;
    same.by_batch = same.overdue = true;
    NpIndexedLaunch *found;
    if (np_launch_index_match(&device->missing, &same, &found) && found)
        return (NpKnownLaunch *)found;
    NpKnownLaunch *launch = new_launch(store);
    launch->host = (NpHostLaunch){
        .indexed = {.time_ns = query->start_ns,
                    .key = query->key,
                    .batch = query->batch,
                    .by_batch = true},
        .stream = query->key.stream,
        .model = NP_NONE,
    };
    return remember(store, device, launch, true);
}

void np_launch_store_drain(NpLaunchStore *store)
{
    while (store->waiting.count > 0)
        retire(store, pop(&store->waiting));
    while (store->latest.count > 0)
        retire(store, pop(&store->latest));
}

static void release_indexed(NpIndexedLaunch *launch, void *store)
{
    np_launch_store_release(store, (NpKnownLaunch *)launch);
}

static void release_all(NpLaunchStore *store, NpLaunchIndex *index)
{
    np_launch_index_visit(index, release_indexed, store);
    np_launch_index_clear(index);
}

void np_device_launches_close(NpLaunchStore *store, NpDeviceLaunches *device)
{
    release_all(store, &device->index);
    release_all(store, &device->missing);
    np_batch_counter_clear(&device->batches);
    g_hash_table_unref(device->streams);
}

void np_launch_store_clear(NpLaunchStore *store)
{
    g_clear_pointer(&store->blocks, g_ptr_array_unref);
}

NpRuns *np_known_launch_runs(NpKnownLaunch *launch, uint32_t context)
{
    if (context == NP_NONE || context == 0)
        return context == 0 ? &launch->first_subtask : &launch->whole;
    context = MIN(context, MAX_CONTEXT);
    if (!launch->other_subtasks)
        launch->other_subtasks = g_array_new(FALSE, TRUE, sizeof(NpRuns));
    if (context >= launch->other_subtasks->len)
        g_array_set_size(launch->other_subtasks, context + 1);
    return &g_array_index(launch->other_subtasks, NpRuns, context);
}
