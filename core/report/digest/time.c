/* Where each device's time went, when, and the longest gaps in it. */
#include "report/digest/curve.h"
#include "report/digest/host.h"

#define ACTIVITY_BINS 120
#define GAPS_KEPT 10

/* What a gap needs to know of the task that ends it. */
typedef struct {
    int64_t start_ns;
    npuprof_cell name, launched_ns;
} NextTask;

typedef struct {
    NpSpan span;
    NextTask next;
    NpHostActivity *host;
} Gap;

/* One device's tasks and collectives, taken in the order of their starts. */
typedef struct {
    uint64_t tasks;
    NpCurve curve;                   /* Empty until the first task. */
    NpCurvePoint now;                /* The time before this is shared out. */
    int64_t until_ns[NP_WORK_KINDS]; /* The end of each kind of work that has begun. */
    int64_t last_end_ns;
    NextTask latest; /* The first of the tasks that began last. */
    size_t next_collective;
    double communication_ns, starved_ns, longest_starved_ns, starved_gaps;
    Gap open;            /* The gap that may have begun at the end of the last chunk. */
    Gap gaps[GAPS_KEPT]; /* The longest first. */
    size_t gap_count;
} Sweep;

typedef struct {
    NpRecentCalls calls;
    uint32_t count;
    Sweep sweeps[];
} Time;

static const NextTask no_task = {INT64_MIN, {NPUPROF_UNKNOWN}, {NPUPROF_UNKNOWN}};

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    np_pipeline_want(digesting->pipeline, NP_TABLE_COLLECTIVES);
    np_pipeline_want(digesting->pipeline, NP_TABLE_CALLS);
    uint32_t count = digesting->reading->device_count;
    Time *time = g_malloc0(sizeof *time + count * sizeof(Sweep));
    time->calls = np_recent_calls();
    time->count = count;
    return time;
}

static void keep_if_long(Sweep *sweep, Gap gap)
{
    if (sweep->gap_count == GAPS_KEPT) {
        if (np_span_ns(gap.span) <= np_span_ns(sweep->gaps[GAPS_KEPT - 1].span))
            return;
        np_host_activity_free(sweep->gaps[--sweep->gap_count].host);
    }
    if (sweep->open.span.start_ns == gap.span.start_ns)
        gap.host = g_steal_pointer(&sweep->open.host);
    size_t place = sweep->gap_count++;
    for (; place > 0 && np_span_ns(sweep->gaps[place - 1].span) < np_span_ns(gap.span); place--)
        sweep->gaps[place] = sweep->gaps[place - 1];
    sweep->gaps[place] = gap;
}

static bool launched_late(const Gap *gap)
{
    return npuprof_is_known(gap->next.launched_ns) &&
           gap->next.launched_ns.integer > gap->span.start_ns;
}

static void add_gap(Sweep *sweep, NpSpan span)
{
    Gap gap = {span, sweep->latest.start_ns == span.end_ns ? sweep->latest : no_task};
    if (launched_late(&gap)) {
        sweep->starved_ns += np_span_ns(span);
        sweep->longest_starved_ns = MAX(sweep->longest_starved_ns, np_span_ns(span));
        sweep->starved_gaps++;
    }
    keep_if_long(sweep, gap);
}

/* Shares out the time up to `ns`, in which no work begins. */
static void advance(Sweep *sweep, int64_t ns)
{
    while (sweep->now.time_ns < ns) {
        NpWork work = 0;
        while (work < NP_WORK_KINDS && sweep->until_ns[work] <= sweep->now.time_ns)
            work++;
        NpSpan span = {sweep->now.time_ns, ns};
        if (work == NP_WORK_KINDS) {
            add_gap(sweep, span);
        } else {
            span.end_ns = MIN(ns, sweep->until_ns[work]);
            sweep->now.done_ns[work] += np_span_ns(span);
        }
        sweep->now.time_ns = span.end_ns;
        np_curve_add(&sweep->curve, &sweep->now);
    }
}

static void include(Sweep *sweep, NpSpan span)
{
    if (sweep->curve.count == 0) {
        sweep->now.time_ns = span.start_ns;
        np_curve_add(&sweep->curve, &sweep->now);
    }
    sweep->last_end_ns = MAX(sweep->last_end_ns, span.end_ns);
}

static void add_work(Sweep *sweep, NpWork work, NpSpan span)
{
    include(sweep, span);
    advance(sweep, span.start_ns);
    sweep->until_ns[work] = MAX(sweep->until_ns[work], span.end_ns);
}

static void add_task(Sweep *sweep, const npuprof_cell *task)
{
    NpSpan span = {task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer};
    int64_t flags = task[NP_TASK_FLAGS].integer;
    sweep->tasks += !(flags & NP_TASK_PARENT);
    if (!(flags & (NP_TASK_PARENT | NP_TASK_PROFILER)))
        include(sweep, span);
    if (flags & (NP_TASK_COMPUTING | NP_TASK_COMMUNICATION) &&
        span.start_ns > sweep->latest.start_ns) {
        bool named = npuprof_is_known(task[NP_TASK_NAME]);
        sweep->latest = (NextTask){span.start_ns, task[named ? NP_TASK_NAME : NP_TASK_SHOWN_TYPE],
                                   task[NP_TASK_LAUNCHED_NS]};
    }
    if (flags & NP_TASK_COMPUTING)
        add_work(sweep, NP_WORK_COMPUTE, span);
}

/* Those of the chunk that start before `ns`. */
static void add_collectives(Sweep *sweep, npuprof_rows rows, int64_t device, int64_t ns)
{
    for (; sweep->next_collective < rows.count; sweep->next_collective++) {
        const npuprof_cell *row = npuprof_row_at(rows, sweep->next_collective);
        NpSpan span = {row[NP_COLLECTIVE_START_NS].integer, row[NP_COLLECTIVE_END_NS].integer};
        if (row[NP_COLLECTIVE_DEVICE].integer != device || span.start_ns >= span.end_ns)
            continue;
        if (span.start_ns >= ns)
            return;
        int64_t from_ns = MAX(span.start_ns, sweep->until_ns[NP_WORK_COMMUNICATION]);
        sweep->communication_ns += np_span_ns((NpSpan){from_ns, MAX(from_ns, span.end_ns)});
        add_work(sweep, NP_WORK_COMMUNICATION, span);
    }
}

static void watch_host(Gap *gap, const NpRecentCalls *calls, int64_t until_ns)
{
    if (!gap->host)
        gap->host = np_host_activity_new(gap->span.start_ns);
    np_host_activity_extend(gap->host, calls, MIN(gap->span.end_ns, until_ns));
}

static void watch_gaps(Sweep *sweep, const NpRecentCalls *calls, int64_t until_ns)
{
    for (size_t i = 0; i < sweep->gap_count; i++)
        watch_host(&sweep->gaps[i], calls, until_ns);
    int64_t idle_since_ns = sweep->now.time_ns;
    for (NpWork work = 0; work < NP_WORK_KINDS; work++)
        idle_since_ns = MAX(idle_since_ns, sweep->until_ns[work]);
    if (sweep->open.span.start_ns != idle_since_ns)
        g_clear_pointer(&sweep->open.host, np_host_activity_free);
    sweep->open.span = (NpSpan){idle_since_ns, NP_END_OF_TIME};
    if (sweep->curve.count > 0 && idle_since_ns < until_ns)
        watch_host(&sweep->open, calls, until_ns);
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    Time *time = state;
    npuprof_rows collectives = np_chunk_rows(chunk, NP_TABLE_COLLECTIVES);
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        uint32_t device = np_device_index(digesting, task[NP_TASK_DEVICE]);
        if (device == time->count)
            continue;
        add_collectives(&time->sweeps[device], collectives, task[NP_TASK_DEVICE].integer,
                        task[NP_TASK_START_NS].integer);
        add_task(&time->sweeps[device], task);
    }
    np_recent_calls_begin_chunk(&time->calls, chunk);
    for (uint32_t d = 0; d < time->count; d++) {
        Sweep *sweep = &time->sweeps[d];
        add_collectives(sweep, collectives, digesting->reading->devices[d].id, NP_END_OF_TIME);
        sweep->next_collective = 0;
        if (chunk->until_ns == NP_END_OF_TIME && sweep->curve.count > 0)
            advance(sweep, sweep->last_end_ns);
        watch_gaps(sweep, &time->calls, chunk->until_ns);
    }
    np_recent_calls_end_chunk(&time->calls, chunk->until_ns);
}

static NpDeviceTime *describe_time(const NpDigesting *digesting, const Sweep *sweep, NpSpan span)
{
    NpDeviceTime *time = np_record_new(&np_device_time_schema);
    time->start_ns = np_since_start(digesting, span.start_ns);
    time->span_ns = np_span_ns(span);
    time->compute_ns = sweep->now.done_ns[NP_WORK_COMPUTE];
    time->exposed_ns = sweep->now.done_ns[NP_WORK_COMMUNICATION];
    time->idle_ns = time->span_ns - time->compute_ns - time->exposed_ns;
    time->communication_ns = sweep->communication_ns;
    time->starved_ns = sweep->starved_ns;
    time->longest_starved_ns = sweep->longest_starved_ns;
    time->starved_gaps = sweep->starved_gaps;
    return time;
}

static NpActivity *describe_activity(const NpCurve *curve, NpSpan span)
{
    NpActivity *activity = np_record_new(&np_activity_schema);
    GArray *const lists[NP_WORK_KINDS] = {activity->compute, activity->exposed};
    double width = np_span_ns(span) / ACTIVITY_BINS;
    NpCurvePoint from = np_curve_at(curve, span.start_ns);
    for (int bin = 1; bin <= ACTIVITY_BINS; bin++) {
        NpCurvePoint to = np_curve_at(curve, span.start_ns + llround(bin * width));
        double ns = MAX(np_span_ns((NpSpan){from.time_ns, to.time_ns}), 1);
        for (NpWork work = 0; work < NP_WORK_KINDS; work++)
            np_doubles_add(lists[work], 100 * (to.done_ns[work] - from.done_ns[work]) / ns);
        from = to;
    }
    return activity;
}

static void describe_gap(NpGap *described, const NpDigesting *digesting, const Time *time,
                         const Gap *gap)
{
    described->start_ns = np_since_start(digesting, gap->span.start_ns);
    described->duration_ns = np_span_ns(gap->span);
    described->next = g_strdup(np_cell_text(digesting, gap->next.name));
    if (time->calls.any)
        np_host_activity_explain(gap->host, digesting,
                                 npuprof_is_known(gap->next.launched_ns) && !launched_late(gap),
                                 described);
}

static void finish(void *state, const NpDigesting *digesting)
{
    const Time *time = state;
    for (uint32_t d = 0; d < time->count; d++) {
        const Sweep *sweep = &time->sweeps[d];
        NpDeviceDigest *device = np_device_digest(digesting, d);
        device->tasks = (double)sweep->tasks;
        if (sweep->curve.count < 2)
            continue;
        NpSpan span = {sweep->curve.points->time_ns, sweep->now.time_ns};
        device->time = describe_time(digesting, sweep, span);
        device->activity = describe_activity(&sweep->curve, span);
        for (size_t i = 0; i < sweep->gap_count; i++)
            describe_gap(np_list_add(device->gaps, &np_gap_schema), digesting, time,
                         &sweep->gaps[i]);
    }
}

static void free_time(void *state)
{
    Time *time = state;
    for (Sweep *sweep = time->sweeps; sweep < time->sweeps + time->count; sweep++) {
        for (size_t i = 0; i < sweep->gap_count; i++)
            np_host_activity_free(sweep->gaps[i].host);
        np_host_activity_free(sweep->open.host);
        g_free(sweep->curve.points);
    }
    np_recent_calls_clear(&time->calls);
    g_free(time);
}

const NpDigestPart np_part_time = {start, take, finish, free_time};
