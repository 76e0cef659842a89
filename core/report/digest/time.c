/* Where each device's time went, when, and the longest gaps in it. */
#include "report/digest/gap-sources.h"

#define ACTIVITY_BINS 120

typedef struct {
    NpSweep sweep;
    size_t next_collective; /* An index into the present chunk's collectives. */
} Device;

typedef struct {
    NpRecentCalls calls;
    NpGapSources *sources; /* NULL without a framework. */
    NpTableId holes;       /* NP_NO_TABLE unless the selection has some. */
    uint32_t count;
    Device devices[];
} Time;

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    np_pipeline_want(digesting->pipeline, NP_TABLE_COLLECTIVES);
    np_pipeline_want(digesting->pipeline, NP_TABLE_CALLS);
    uint32_t count = digesting->reading->device_count;
    Time *time = g_malloc(sizeof *time + count * sizeof(Device));
    time->calls = np_recent_calls();
    time->sources = np_gap_sources_new(digesting);
    time->count = count;
    time->holes = np_has_holes(digesting) ? np_want_table(digesting, NP_HOLES_TABLE) : NP_NO_TABLE;
    for (uint32_t d = 0; d < count; d++) {
        time->devices[d] = (Device){np_sweep(digesting->reading)};
        time->devices[d].sweep.may_start_up &= !np_has_holes(digesting);
    }
    return time;
}

/* Gives the sweep the chunk's collectives that start before `ns`. */
static void add_collectives(Device *device, npuprof_rows rows, int64_t id, int64_t ns)
{
    for (; device->next_collective < rows.count; device->next_collective++) {
        const npuprof_cell *row = npuprof_row_at(rows, device->next_collective);
        if (row[NP_COLLECTIVE_DEVICE].integer != id)
            continue;
        if (row[NP_COLLECTIVE_START_NS].integer >= ns)
            return;
        np_sweep_add_collective(&device->sweep, row);
    }
}

static void find_sources(Time *time, const NpDigesting *digesting, const NpChunk *chunk)
{
    np_gap_sources_begin_chunk(time->sources, chunk);
    for (uint32_t d = 0; d < time->count; d++)
        np_gap_sources_explain(time->sources, &time->devices[d].sweep,
                               digesting->reading->devices[d].id);
    np_gap_sources_end_chunk(time->sources);
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    Time *time = state;
    if (time->holes != NP_NO_TABLE) {
        NP_EACH_ROW (hole, chunk, time->holes)
            np_sweep_add_hole(
                &time->devices[np_device_index(digesting, hole[NP_HOLE_DEVICE])].sweep,
                hole[NP_HOLE_END_NS].integer);
    }
    npuprof_rows collectives = np_chunk_rows(chunk, NP_TABLE_COLLECTIVES);
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        uint32_t d = np_device_index(digesting, task[NP_TASK_DEVICE]);
        if (d == time->count)
            continue;
        add_collectives(&time->devices[d], collectives, task[NP_TASK_DEVICE].integer,
                        task[NP_TASK_START_NS].integer);
        np_sweep_add_task(&time->devices[d].sweep, task);
    }
    np_recent_calls_begin_chunk(&time->calls, chunk);
    int64_t needed_from_ns = chunk->until_ns;
    for (uint32_t d = 0; d < time->count; d++) {
        Device *device = &time->devices[d];
        add_collectives(device, collectives, digesting->reading->devices[d].id, NP_END_OF_TIME);
        device->next_collective = 0;
        int64_t from_ns = np_sweep_end_chunk(&device->sweep, &time->calls, chunk->until_ns);
        needed_from_ns = MIN(needed_from_ns, from_ns);
    }
    np_recent_calls_end_chunk(&time->calls, needed_from_ns);
    if (time->sources)
        find_sources(time, digesting, chunk);
}

static double done_between(const NpCurvePoint *from, const NpCurvePoint *to, NpWork work)
{
    return to->done_ns[work] - from->done_ns[work];
}

static double idle_between(const NpCurvePoint *from, const NpCurvePoint *to)
{
    double ns = np_span_ns((NpSpan){from->time_ns, to->time_ns});
    for (NpWork work = 0; work < NP_WORK_KINDS; work++)
        ns -= done_between(from, to, work);
    return ns;
}

static bool is_among(const GArray *first_calls, const NpSweptGap *gap)
{
    NP_EACH (const NpFirstCallWait, wait, first_calls) {
        if (wait->span.start_ns == gap->span.start_ns)
            return true;
    }
    return false;
}

static void set_first_calls_apart(NpDeviceTime *time, const GArray *first_calls)
{
    NP_EACH (const NpFirstCallWait, wait, first_calls) {
        double ns = np_span_ns(wait->span);
        time->first_calls_ns = fmax(time->first_calls_ns, 0) + ns;
        time->span_ns -= ns;
        time->idle_ns -= ns;
        time->starved_ns -= wait->is_starved ? ns : 0;
        time->starved_gaps -= wait->is_starved;
    }
}

static NpDeviceTime *describe_time(const NpDigesting *digesting, const NpSweep *sweep,
                                   const NpSweptSums *first, const GArray *first_calls)
{
    const NpSweptSums *last = &sweep->sums;
    NpDeviceTime *time = np_record_new(&np_device_time_schema);
    time->start_ns = np_since_start(digesting, first->now.time_ns);
    double left_out_ns = last->left_out_ns - first->left_out_ns;
    time->span_ns = np_span_ns((NpSpan){first->now.time_ns, last->now.time_ns}) - left_out_ns;
    time->start_up_ns =
        np_span_ns((NpSpan){sweep->curve.points->time_ns, first->now.time_ns}) - first->left_out_ns;
    time->start_up_compute_ns = first->now.done_ns[NP_WORK_COMPUTE];
    time->compute_ns = done_between(&first->now, &last->now, NP_WORK_COMPUTE);
    time->exposed_ns = done_between(&first->now, &last->now, NP_WORK_COMMUNICATION);
    time->copy_ns = done_between(&first->now, &last->now, NP_WORK_COPY);
    time->idle_ns = idle_between(&first->now, &last->now) - left_out_ns;
    time->communication_ns = last->communication_ns - first->communication_ns;
    time->starved_ns = last->starved_ns - first->starved_ns;
    time->starved_gaps = last->starved_gaps - first->starved_gaps;
    set_first_calls_apart(time, first_calls);
    time->longest_starved_ns = 0;
    for (const NpSweptGap *gap = sweep->gaps; gap < sweep->gaps + sweep->gap_count; gap++) {
        if (gap->next.launch == NP_LAUNCH_LATE && gap->span.start_ns >= first->now.time_ns &&
            !is_among(first_calls, gap))
            time->longest_starved_ns = MAX(time->longest_starved_ns, np_span_ns(gap->span));
    }
    return time;
}

/* What precedes the first work after --from need not be a start-up. */
static void describe_edges(NpDeviceTime *time, const NpDigesting *digesting)
{
    const NpFilter *filter = &digesting->request.selection.filter;
    NpSpan window = digesting->reading->window;
    if (filter->from_ns && time->start_up_compute_ns == 0) {
        time->lead_ns = fmax(time->start_ns - np_since_start(digesting, window.start_ns), 0);
        time->start_up_ns = 0;
    }
    if (filter->to_ns)
        time->tail_ns =
            fmax(np_since_start(digesting, MIN(window.end_ns, digesting->reading->end_ns)) -
                     time->start_ns - np_time_extent_ns(time),
                 0);
}

static int64_t later_by(int64_t time_ns, double ns)
{
    return fabs(ns) < (double)INT64_MAX ? np_elapsed(-(int64_t)round(ns), time_ns) : time_ns;
}

static NpActivity *describe_activity(const NpCurve *curve, int64_t start_ns, double span_ns)
{
    NpActivity *activity = np_record_new(&np_activity_schema);
    GArray *const lists[NP_WORK_KINDS] = {activity->compute, activity->exposed, activity->copy};
    NpCurvePoint from = np_curve_at(curve, start_ns);
    for (int bin = 1; bin <= ACTIVITY_BINS; bin++) {
        NpCurvePoint to = np_curve_at(curve, later_by(start_ns, span_ns * bin / ACTIVITY_BINS));
        double ns = MAX(np_span_ns((NpSpan){from.time_ns, to.time_ns}), 1);
        for (NpWork work = 0; work < NP_WORK_KINDS; work++)
            np_doubles_add(lists[work], 100 * done_between(&from, &to, work) / ns);
        from = to;
    }
    return activity;
}

/*
 * What ran from the first step's start to the last one's end, less what ran between steps. Selected
 * ranges, which stand for steps, have nothing between them.
 */
static void describe_steps(NpSteps *steps, const NpDigesting *digesting, const NpSweep *sweep)
{
    int64_t origin_ns = digesting->reading->capture->start_ns;
    NpCurvePoint from = np_curve_at(&sweep->curve, later_by(origin_ns, steps->start_ns));
    NpCurvePoint to = np_curve_at(&sweep->curve, later_by(origin_ns, steps->end_ns));
    NpCurvePoint between = {0};
    if (!np_has_holes(digesting))
        between = np_step_log_between(sweep->steps, (NpSpan){from.time_ns, to.time_ns});
    double done_ns[NP_WORK_KINDS], rest_ns = steps->total_ns;
    for (NpWork work = 0; work < NP_WORK_KINDS; work++) {
        done_ns[work] = fmax(done_between(&from, &to, work) - between.done_ns[work], 0);
        rest_ns -= done_ns[work];
    }
    steps->compute_ns = done_ns[NP_WORK_COMPUTE];
    steps->exposed_ns = done_ns[NP_WORK_COMMUNICATION];
    /* Steps that overlap have more time together than has passed. */
    steps->idle_ns = fmin(fmax(rest_ns, 0), idle_between(&from, &to));
    steps->operator_ns = fmax(to.operator_ns - from.operator_ns - between.operator_ns, 0);
}

static void describe_gap(NpGap *described, const NpDigesting *digesting, const Time *time,
                         const NpSweptGap *gap)
{
    described->start_ns = np_since_start(digesting, gap->span.start_ns);
    described->duration_ns = np_span_ns(gap->span);
    described->next = g_strdup(np_cell_text(digesting, gap->next.name));
    /* If the next task was queued in time, what the host did is not the gap's cause. */
    if (gap->during.is_known && gap->next.launch != NP_LAUNCH_QUEUED) {
        described->host_operator = g_strdup(np_cell_text(digesting, gap->during.name));
        described->host_source = g_strdup(np_cell_text(digesting, gap->during.source));
    }
    if (gap->next_owner.is_known) {
        described->next_operator = g_strdup(np_cell_text(digesting, gap->next_owner.name));
        described->next_source = g_strdup(np_cell_text(digesting, gap->next_owner.source));
    }
    if (time->calls.any)
        np_host_activity_explain(gap->host, digesting, gap->next.launch == NP_LAUNCH_QUEUED,
                                 described);
}

static void describe_gaps(NpDeviceDigest *device, const NpDigesting *digesting, const Time *time,
                          const NpSweep *sweep, int64_t steady_ns, const GArray *first_calls)
{
    for (const NpSweptGap *gap = sweep->gaps; gap < sweep->gaps + sweep->gap_count; gap++) {
        bool is_early = gap->span.start_ns < steady_ns;
        if (is_early || is_among(first_calls, gap)) {
            NpGap **longest = is_early ? &device->start_up_gap : &device->first_call_gap;
            if (!*longest)
                describe_gap(*longest = np_record_new(&np_gap_schema), digesting, time, gap);
        } else if (device->gaps->len < NP_GAPS_LISTED) {
            describe_gap(np_list_add(device->gaps, &np_gap_schema), digesting, time, gap);
        }
    }
}

static void finish(void *state, const NpDigesting *digesting)
{
    const Time *time = state;
    for (uint32_t d = 0; d < time->count; d++) {
        const NpSweep *sweep = &time->devices[d].sweep;
        const NpSweptSums *steady = np_sweep_steady_start(sweep);
        NpDeviceDigest *device = np_device_digest(digesting, d);
        device->tasks = (double)sweep->tasks;
        if (!steady || digesting->reading->capture->lacks & NP_LACKS_START_TIMES)
            continue;
        device->last_work = g_strdup(np_cell_text(digesting, sweep->latest.name));
        /* Where there are steps, a later wait stays in its step, and makes that a slow one. */
        bool has_steps = device->steps || device->from_cuts_step || device->to_cuts_step;
        g_autoptr(GArray) first_calls = np_first_calls_waits(
            &sweep->first_calls, has_steps ? NP_END_OF_TIME : steady->now.time_ns);
        device->time = describe_time(digesting, sweep, steady, first_calls);
        if (!np_has_holes(digesting)) {
            describe_edges(device->time, digesting);
            device->activity = describe_activity(&sweep->curve, steady->now.time_ns,
                                                 np_time_extent_ns(device->time));
        }
        describe_gaps(device, digesting, time, sweep, steady->now.time_ns, first_calls);
        if (!device->steps)
            continue;
        describe_steps(device->steps, digesting, sweep);
        if (np_has_holes(digesting))
            device->steps->idle_ns = fmin(device->steps->idle_ns, device->time->idle_ns);
        else
            np_step_log_describe(sweep->steps, digesting, &sweep->sums.now, device->steps);
    }
}

static void free_time(void *state)
{
    Time *time = state;
    for (uint32_t d = 0; d < time->count; d++)
        np_sweep_clear(&time->devices[d].sweep);
    np_recent_calls_clear(&time->calls);
    g_clear_pointer(&time->sources, np_gap_sources_free);
    g_free(time);
}

const NpDigestPart np_part_time = {start, take, finish, free_time};
