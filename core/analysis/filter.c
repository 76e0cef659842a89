#include "analysis/filter.h"

#include <inttypes.h>

#include "base/error.h"

static bool overlaps(NpSpan window, int64_t start_ns, int64_t end_ns)
{
    return end_ns >= window.start_ns && start_ns <= window.end_ns;
}

static bool is_chosen(const NpFilter *filter, const NpIteration *iteration)
{
    return iteration->id >= filter->first_step && iteration->id <= filter->last_step;
}

static int64_t since_start(const NpProfile *profile, int64_t ns)
{
    return profile->start_ns + MIN(MAX(ns, 0), INT64_MAX - profile->start_ns);
}

/* Steps come first: iterations of models count only on a device that has no steps. */
static NpSpan span_of_steps(const NpDevice *device, const NpFilter *filter)
{
    NpSpan spans[2] = {{INT64_MAX, INT64_MIN}, {INT64_MAX, INT64_MIN}};
    bool has_steps = false;
    for (guint i = 0; i < device->iterations->len; i++) {
        const NpIteration *iteration = &g_array_index(device->iterations, NpIteration, i);
        NpSpan *span = &spans[iteration->model == NP_NONE];
        has_steps |= iteration->model == NP_NONE;
        if (is_chosen(filter, iteration))
            *span = (NpSpan){MIN(span->start_ns, iteration->start_ns),
                             MAX(span->end_ns, iteration->end_ns)};
    }
    return spans[has_steps];
}

/* Keeps the items, which begin with their span, that overlap the window. Returns their new places.
 */
static uint32_t *keep_overlapping(void *items, uint32_t *count, size_t size, NpSpan window)
{
    uint32_t *places = g_new(uint32_t, *count + 1);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        NpSpan span;
        memcpy(&span, (char *)items + i * size, sizeof span);
        places[i] = overlaps(window, span.start_ns, span.end_ns) ? kept++ : NP_NONE;
        if (places[i] < i)
            memcpy((char *)items + places[i] * size, (char *)items + i * size, size);
    }
    *count = kept;
    return places;
}

static uint32_t *keep_in_array(GArray *array, NpSpan window)
{
    uint32_t count = array->len;
    uint32_t *places =
        keep_overlapping(array->data, &count, g_array_get_element_size(array), window);
    g_array_set_size(array, count);
    return places;
}

static void filter_collectives(NpDevice *device, NpSpan window, const uint32_t *task_places)
{
    g_autofree uint32_t *places = keep_in_array(device->collectives, window);
    GArray *members = device->collective_tasks;
    guint kept = 0;
    for (guint i = 0; i < members->len; i++) {
        NpCollectiveTask member = g_array_index(members, NpCollectiveTask, i);
        member.task = task_places[member.task];
        member.collective = places[member.collective];
        if (member.task != NP_NONE && member.collective != NP_NONE)
            g_array_index(members, NpCollectiveTask, kept++) = member;
    }
    g_array_set_size(members, kept);
}

static void filter_iterations(GArray *iterations, const NpFilter *filter, NpSpan window)
{
    guint kept = 0;
    for (guint i = 0; i < iterations->len; i++) {
        NpIteration iteration = g_array_index(iterations, NpIteration, i);
        /* The iteration before a chosen one ends just where the window begins. */
        bool touches = iteration.end_ns == window.start_ns || iteration.start_ns == window.end_ns;
        if (overlaps(window, iteration.start_ns, iteration.end_ns) &&
            (!filter->by_step || !touches || is_chosen(filter, &iteration)))
            g_array_index(iterations, NpIteration, kept++) = iteration;
    }
    g_array_set_size(iterations, kept);
}

/* Keeps the frequency at both ends of the window, and the changes between. */
static void filter_frequencies(GArray *changes, NpSpan window)
{
    guint kept = 0;
    for (guint i = 0; i < changes->len; i++) {
        NpFrequency change = g_array_index(changes, NpFrequency, i);
        if (change.time_ns <= window.start_ns) {
            change.time_ns = window.start_ns;
            kept = 0;
        }
        if (change.time_ns <= window.end_ns)
            g_array_index(changes, NpFrequency, kept++) = change;
    }
    g_array_set_size(changes, kept);
    if (kept > 0) {
        NpFrequency last = {window.end_ns, g_array_index(changes, NpFrequency, kept - 1).mhz};
        g_array_append_val(changes, last);
    }
}

/* The first execution of a launch may be gone. */
static void mark_replays_again(NpDevice *device)
{
    uint32_t highest = 0;
    for (uint32_t i = 0; i < device->task_count; i++)
        highest = MAX(highest, device->tasks[i].global_id);
    g_autofree bool *seen = g_new0(bool, (size_t)highest + 1);
    for (uint32_t i = 0; i < device->task_count; i++) {
        NpTask *task = &device->tasks[i];
        task->replay = seen[task->global_id];
        seen[task->global_id] = true;
    }
}

/* Records that have no time find their task by counting its executions since the capture began. */
static void note_earlier_tasks(const NpProfile *profile, NpDevice *device, NpSpan window)
{
    for (const NpTask *task = device->tasks; task < device->tasks + device->task_count; task++) {
        if (task->end_ns >= profile->start_ns && task->end_ns < window.start_ns)
            g_array_append_vals(device->earlier_tasks,
                                &(NpEarlierTask){task->stream, task->id, task->info}, 1);
    }
}

static void filter_device(const NpProfile *profile, NpDevice *device, const NpFilter *filter,
                          NpSpan window)
{
    note_earlier_tasks(profile, device, window);
    uint32_t count = device->task_count;
    g_autofree uint32_t *places =
        keep_overlapping(device->tasks, &device->task_count, sizeof(NpTask), window);
    if (device->task_count < count)
        mark_replays_again(device);
    filter_collectives(device, window, places);
    filter_iterations(device->iterations, filter, window);
    g_free(keep_in_array(device->ai_cpu_kernels, window));
    for (guint i = 0; i < device->ai_cpu_kernels->len; i++) {
        uint32_t *task = &g_array_index(device->ai_cpu_kernels, NpAiCpuKernel, i).task;
        *task = *task == NP_NONE ? NP_NONE : places[*task];
    }

    /* Tasks are kept whole, and their counters need the frequency at their end. */
    int64_t end_ns = device->folder->end_ns ? device->folder->end_ns : profile->end_ns;
    NpSpan covered = {window.start_ns, MIN(window.end_ns, end_ns)};
    for (uint32_t i = 0; i < device->task_count; i++)
        covered.end_ns = MAX(covered.end_ns, device->tasks[i].end_ns);
    filter_frequencies(device->frequencies, covered);
}

typedef void CallVisitor(uint32_t *call, uint32_t *places);

static void visit_call_numbers(NpProfile *profile, CallVisitor *visit, uint32_t *places)
{
    for (uint32_t d = 0; d < profile->device_count; d++) {
        NpDevice *device = &profile->devices[d];
        for (uint32_t i = 0; i < device->task_count; i++)
            if (device->tasks[i].call != NP_NONE)
                visit(&device->tasks[i].call, places);
        for (guint i = 0; i < device->collectives->len; i++)
            visit(&g_array_index(device->collectives, NpCollective, i).call, places);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is CallVisitor.
static void mark_needed(uint32_t *call, uint32_t *places)
{
    places[*call] = true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is CallVisitor.
static void renumber(uint32_t *call, uint32_t *places)
{
    *call = places[*call];
}

static bool has_call_outside(const NpProfile *profile, NpSpan window)
{
    for (uint32_t t = 0; t < profile->thread_count; t++) {
        const NpThread *thread = &profile->threads[t];
        if (thread->calls[0].start_ns < window.start_ns ||
            thread->calls[thread->call_count - 1].start_ns > window.end_ns)
            return true;
    }
    return false;
}

/* A call stays if it launched a task that does. So does the loading of a model, if asked. */
static void filter_thread(const NpProfile *profile, NpThread *thread, NpSpan window,
                          bool keep_loads, uint32_t *places)
{
    uint32_t *own = places + thread->first_call;
    uint32_t kept = 0;
    int64_t load_end_ns = INT64_MIN;
    thread->first_call = profile->call_count;
    for (uint32_t i = 0; i < thread->call_count; i++) {
        const NpCall *call = &thread->calls[i];
        if (keep_loads && g_str_equal(np_name(profile, np_call_name(profile, call)), "ModelLoad"))
            load_end_ns = MAX(load_end_ns, call->end_ns);
        if (own[i] || call->end_ns <= load_end_ns ||
            overlaps(window, call->start_ns, call->end_ns)) {
            own[i] = thread->first_call + kept;
            thread->calls[kept++] = *call;
        }
    }
    thread->call_count = kept;
}

static void filter_calls(NpProfile *profile, NpSpan window, bool keep_loads)
{
    if (!has_call_outside(profile, window))
        return;
    g_autofree uint32_t *places = g_new0(uint32_t, profile->call_count);
    visit_call_numbers(profile, mark_needed, places);
    uint32_t kept = 0;
    profile->call_count = 0;
    for (uint32_t t = 0; t < profile->thread_count; t++) {
        NpThread thread = profile->threads[t];
        filter_thread(profile, &thread, window, keep_loads, places);
        profile->call_count += thread.call_count;
        if (thread.call_count > 0)
            profile->threads[kept++] = thread;
        else
            g_free(thread.calls);
    }
    profile->thread_count = kept;
    visit_call_numbers(profile, renumber, places);
}

static NpSpan intersect(NpSpan a, NpSpan b)
{
    return (NpSpan){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

gboolean np_profile_filter(NpProfile *profile, const NpFilter *filter, GError **error)
{
    const NpSpan nothing = {INT64_MAX, INT64_MIN};
    NpSpan asked = {since_start(profile, filter->from_ns),
                    filter->to_ns ? since_start(profile, filter->to_ns) : INT64_MAX};
    NpSpan steps = nothing;
    for (uint32_t i = 0; i < profile->device_count; i++) {
        NpDevice *device = &profile->devices[i];
        NpSpan own = filter->by_step ? span_of_steps(device, filter) : asked;
        NpSpan window = intersect(asked, own);
        steps = (NpSpan){MIN(steps.start_ns, own.start_ns), MAX(steps.end_ns, own.end_ns)};
        filter_device(profile, device, filter, window.start_ns <= window.end_ns ? window : nothing);
    }
    if (filter->by_step && steps.start_ns > steps.end_ns)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has no step from %" PRIu64 " to %" PRIu64
                       "; step_trace lists those that it has",
                       profile->capture->path, filter->first_step, filter->last_step);
    profile->window = filter->by_step ? intersect(asked, steps) : asked;
    if (profile->window.start_ns > profile->window.end_ns)
        profile->window = nothing;
    filter_calls(profile, profile->window, !filter->by_step && !filter->from_ns && !filter->to_ns);
    g_free(keep_in_array(profile->marks, profile->window));
    return TRUE;
}
