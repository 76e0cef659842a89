#include "derive/given-steps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"

/* A step's time on a device, or the time in which its tasks were launched. */
typedef struct {
    int64_t device;
    NpSpan span; /* Its end is not part of it. */
    uint64_t id;
    int64_t host_start_ns;
} Stretch;

struct NpGivenSteps {
    GArray *running, *launching; /* Stretch, by device and start. */
    int64_t host_start_ns;
    GArray *selected;
};

NpGivenSteps *np_given_steps_new(void)
{
    NpGivenSteps *steps = g_new(NpGivenSteps, 1);
    *steps = (NpGivenSteps){g_array_new(FALSE, FALSE, sizeof(Stretch)),
                            g_array_new(FALSE, FALSE, sizeof(Stretch)), NP_END_OF_TIME,
                            g_array_new(FALSE, FALSE, sizeof(NpGivenStep))};
    return steps;
}

void np_given_steps_free(NpGivenSteps *steps)
{
    g_array_unref(steps->running);
    g_array_unref(steps->launching);
    g_array_unref(steps->selected);
    g_free(steps);
}

void np_given_steps_add(NpGivenSteps *steps, const npuprof_framework_step *step)
{
    Stretch stretch = {step->device, {step->start_ns, step->end_ns}, step->id, step->host_start_ns};
    g_array_append_val(steps->running, stretch);
    if (step->first_launch_ns <= step->last_launch_ns && step->last_launch_ns < INT64_MAX) {
        stretch.span = (NpSpan){step->first_launch_ns, step->last_launch_ns + 1};
        g_array_append_val(steps->launching, stretch);
    }
}

static int compare_starts(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->span.start_ns > b->span.start_ns) - (a->span.start_ns < b->span.start_ns);
}

gboolean np_given_steps_select(NpGivenSteps *steps, const NpCapture *capture, NpFilter *filter,
                               GError **error)
{
    g_array_sort(steps->running, compare_starts);
    g_array_sort(steps->launching, compare_starts);
    bool by_step = filter->by_step && !filter->by_model;
    NpSpan window = {INT64_MAX, INT64_MIN};
    const Stretch *all = (const Stretch *)steps->running->data;
    for (guint i = 0; i < steps->running->len; i++) {
        if (by_step && (all[i].id < filter->first_step || all[i].id > filter->last_step))
            continue;
        /* The host may be a step ahead, while the device still runs the tasks of the one before. */
        int64_t free_ns =
            i > 0 && all[i - 1].device == all[i].device ? all[i - 1].span.end_ns + 1 : 0;
        int64_t start_ns = MIN(all[i].span.start_ns, MAX(all[i].host_start_ns, free_ns));
        window = (NpSpan){MIN(window.start_ns, start_ns), MAX(window.end_ns, all[i].span.end_ns)};
        if (by_step)
            steps->host_start_ns = MIN(steps->host_start_ns, all[i].host_start_ns);
        if (all[i].span.end_ns - capture->start_ns >= filter->from_ns &&
            (!filter->to_ns || start_ns - capture->start_ns <= filter->to_ns))
            g_array_append_vals(
                steps->selected,
                &(NpGivenStep){all[i].device, all[i].id, {start_ns, all[i].span.end_ns}}, 1);
    }
    if (!by_step || (steps->running->len == 0 && !capture->is_empty))
        return TRUE;
    if (window.start_ns == INT64_MAX && steps->running->len == 0)
        return np_fail(error, NP_ERROR_INVALID, "%s has no steps; select by --from and --to",
                       capture->input_folder);
    if (window.start_ns == INT64_MAX)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has no such step: its steps go from %" PRIu64 " to %" PRIu64,
                       capture->input_folder, all[0].id, all[steps->running->len - 1].id);
    filter->by_step = false;
    filter->from_ns = MAX(filter->from_ns, window.start_ns - capture->start_ns);
    filter->to_ns = MIN(filter->to_ns ?: INT64_MAX, MAX(window.end_ns - capture->start_ns, 1));
    return TRUE;
}

const GArray *np_given_steps_selected(const NpGivenSteps *steps)
{
    return steps->selected;
}

int64_t np_given_steps_host_start(const NpGivenSteps *steps)
{
    return steps->host_start_ns;
}

static int compare_instant(const void *instant, const void *element)
{
    const Stretch *wanted = instant, *stretch = element;
    int order = compare_starts(wanted, stretch);
    return order < 0 || wanted->device != stretch->device
               ? order
               : wanted->span.start_ns >= stretch->span.end_ns;
}

static const Stretch *find(const GArray *stretches, npuprof_cell device, npuprof_cell ns)
{
    if (stretches->len == 0 || !npuprof_is_known(ns))
        return NULL;
    return bsearch(&(Stretch){device.integer, {ns.integer}}, stretches->data, stretches->len,
                   sizeof(Stretch), compare_instant);
}

/* Steps overlap on a device, as when communication runs on, so the launch decides where it can. */
static npuprof_cell step_of(const NpGivenSteps *steps, npuprof_cell device, npuprof_cell launch_ns,
                            npuprof_cell start_ns)
{
    const Stretch *found = find(steps->launching, device, launch_ns);
    found = found ? found : find(steps->running, device, start_ns);
    return found ? npuprof_integer((int64_t)found->id) : npuprof_unknown();
}

static npuprof_cell launch_of(const npuprof_cell *task)
{
    if (npuprof_is_known(task[NP_TASK_REPLAY_NS]) || task[NP_TASK_FLAGS].integer & NP_TASK_REPLAY)
        return task[NP_TASK_REPLAY_NS];
    return task[npuprof_is_known(task[NP_TASK_CALL_START_NS]) ? NP_TASK_CALL_START_NS
                                                              : NP_TASK_LAUNCH_NS];
}

void np_given_steps_apply(const NpGivenSteps *steps, NpChunk *chunk)
{
    if (steps->running->len == 0)
        return;
    const NpBatch *tasks = &chunk->batches[NP_TABLE_TASKS];
    for (size_t i = 0; i < tasks->count; i++) {
        npuprof_cell *row = tasks->cells + i * tasks->width;
        row[NP_TASK_STEP] =
            step_of(steps, row[NP_TASK_DEVICE], launch_of(row), row[NP_TASK_START_NS]);
    }
    const NpBatch *collectives = &chunk->batches[NP_TABLE_COLLECTIVES];
    for (size_t i = 0; i < collectives->count; i++) {
        npuprof_cell *row = collectives->cells + i * collectives->width;
        /* The call of a graph's collective only put it into the graph. */
        bool in_graph = npuprof_is_known(row[NP_COLLECTIVE_MODEL]);
        row[NP_COLLECTIVE_STEP] =
            step_of(steps, row[NP_COLLECTIVE_DEVICE],
                    in_graph ? npuprof_unknown() : row[NP_COLLECTIVE_CALL_START_NS],
                    row[NP_COLLECTIVE_START_NS]);
    }
}
