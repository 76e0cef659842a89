#include "report/digest/sweep.h"

/*
 * Start-up lasts to the end of the last long wait before a kernel's first call, which is when it is
 * compiled or loaded. That must come early in the job, and the capture must have seen the job's
 * start: a stream numbers its tasks from 0, so its first ids tell.
 */
#define FIRST_CALL_WAIT_NS 10e6
#define START_UP_SHARE 0.25 /* The largest share of the kernels that start-up may hold. */
#define MOST_START_UP_KERNELS 100000
#define FIRST_TASK_IDS 256

#define CLOCK_MARGIN_NS 1000000 /* How much a clock's offset may grow within a chunk. */

#define NO_WORK NP_WORK_KINDS

static const NpNextTask no_task = {INT64_MIN, {NPUPROF_UNKNOWN}, NP_LAUNCH_UNKNOWN};

NpSweep np_sweep(const NpReading *reading)
{
    bool starts_late = reading->window.start_ns > reading->capture->start_ns;
    return (NpSweep){
        .window = {starts_late ? reading->window.start_ns : INT64_MIN, reading->window.end_ns},
        .clock = np_launch_clock(reading->capture->start_ns),
        .latest = no_task,
        .beginnings = g_array_new(FALSE, FALSE, sizeof(NpSweptSums)),
        .may_start_up = !starts_late,
        .kernels_seen = np_row_set(2 * sizeof(npuprof_cell), 2 * sizeof(npuprof_cell)),
        .first_calls = np_first_calls(),
        .steps = np_step_log_new(),
    };
}

void np_sweep_clear(NpSweep *sweep)
{
    for (size_t i = 0; i < sweep->gap_count; i++)
        np_host_activity_free(sweep->gaps[i].host);
    np_host_activity_free(sweep->open.host);
    np_row_set_clear(&sweep->kernels_seen);
    np_first_calls_clear(&sweep->first_calls);
    g_queue_clear_full(&sweep->holes, g_free);
    np_step_log_free(sweep->steps);
    g_array_unref(sweep->beginnings);
    g_free(sweep->curve.points);
}

static bool is_among_longest(const NpSweep *sweep, NpSpan span)
{
    return sweep->gap_count < NP_SWEEP_GAPS ||
           np_span_ns(span) > np_span_ns(sweep->gaps[NP_SWEEP_GAPS - 1].span);
}

static void keep_gap(NpSweep *sweep, NpSweptGap gap)
{
    if (sweep->gap_count == NP_SWEEP_GAPS)
        np_host_activity_free(sweep->gaps[--sweep->gap_count].host);
    if (sweep->open.host && sweep->open.span.start_ns == gap.span.start_ns) {
        gap.host = g_steal_pointer(&sweep->open.host);
        gap.clock_offset_ns = sweep->open.clock_offset_ns;
    }
    size_t place = sweep->gap_count++;
    for (; place > 0 && np_span_ns(sweep->gaps[place - 1].span) < np_span_ns(gap.span); place--)
        sweep->gaps[place] = sweep->gaps[place - 1];
    sweep->gaps[place] = gap;
}

void np_sweep_add_hole(NpSweep *sweep, int64_t end_ns)
{
    int64_t *hole = g_new(int64_t, 1);
    *hole = end_ns;
    g_queue_push_tail(&sweep->holes, hole);
}

static bool is_hole(NpSweep *sweep, NpSpan gap)
{
    bool found = false;
    for (int64_t *end_ns; (end_ns = g_queue_peek_head(&sweep->holes)) && *end_ns <= gap.end_ns;) {
        found |= *end_ns > gap.start_ns;
        g_free(g_queue_pop_head(&sweep->holes));
    }
    return found;
}

static void add_gap(NpSweep *sweep, NpSpan span)
{
    if (is_hole(sweep, span)) {
        sweep->sums.left_out_ns += np_span_ns(span);
        return;
    }
    const NpNextTask *next = sweep->latest.start_ns == span.end_ns ? &sweep->latest : &no_task;
    if (next->launch == NP_LAUNCH_LATE) {
        sweep->sums.starved_ns += np_span_ns(span);
        sweep->sums.starved_gaps++;
    }
    if (is_among_longest(sweep, span))
        keep_gap(sweep, (NpSweptGap){span, sweep->offset_before_latest_ns, *next});
}

/* Shares out the time up to `ns`, in which no work begins. */
static void advance(NpSweep *sweep, int64_t ns)
{
    NpCurvePoint *now = &sweep->sums.now;
    while (now->time_ns < ns) {
        NpWork work = 0;
        while (work < NO_WORK && sweep->until_ns[work] <= now->time_ns)
            work++;
        NpSpan span = {now->time_ns, ns};
        if (work == NO_WORK) {
            add_gap(sweep, span);
        } else {
            span.end_ns = MIN(ns, sweep->until_ns[work]);
            now->done_ns[work] += np_span_ns(span);
        }
        now->time_ns = span.end_ns;
        np_curve_add(&sweep->curve, now);
    }
}

static int64_t busy_until(const NpSweep *sweep)
{
    int64_t ns = sweep->sums.now.time_ns;
    for (NpWork work = 0; work < NO_WORK; work++)
        ns = MAX(ns, sweep->until_ns[work]);
    return ns;
}

static void begin(NpSweep *sweep, int64_t ns)
{
    if (sweep->curve.count > 0)
        return;
    sweep->sums.now.time_ns = ns;
    for (NpWork work = 0; work < NO_WORK; work++)
        sweep->until_ns[work] = ns;
    np_curve_add(&sweep->curve, &sweep->sums.now);
}

static void add_work(NpSweep *sweep, NpWork work, NpSpan span, npuprof_cell step,
                     bool after_first_call_wait)
{
    int64_t gap_ns = MAX(np_elapsed(busy_until(sweep), span.start_ns), 0);
    advance(sweep, span.start_ns);
    np_step_log_add_work(sweep->steps, step, &sweep->sums.now, gap_ns);
    if (sweep->beginnings->len == 0 || after_first_call_wait)
        g_array_append_val(sweep->beginnings, sweep->sums);
    if (work == NP_WORK_COMMUNICATION && span.end_ns > sweep->until_ns[work])
        sweep->sums.communication_ns +=
            np_span_ns((NpSpan){MAX(span.start_ns, sweep->until_ns[work]), span.end_ns});
    sweep->until_ns[work] = MAX(sweep->until_ns[work], span.end_ns);
}

/* The tasks of a collective are left to it, since it also covers the time between them. */
static NpWork work_of(int64_t flags)
{
    if (flags & NP_TASK_COMPUTING)
        return NP_WORK_COMPUTE;
    if (flags & NP_TASK_BEFORE_COLLECTIVE)
        return NP_WORK_COMMUNICATION;
    if (flags & (NP_TASK_PARENT | NP_TASK_COMMUNICATION))
        return NO_WORK;
    if (flags & NP_TASK_COMPUTE)
        return NP_WORK_COMMUNICATION;
    if (flags & (NP_TASK_AI_CORE | NP_TASK_AI_CPU | NP_TASK_UNEXPLAINED))
        return NP_WORK_COMPUTE;
    return flags & NP_TASK_COPY ? NP_WORK_COPY : NO_WORK;
}

/* `wait` is the long one that the kernel ended, or NULL. */
static bool note_first_call(NpSweep *sweep, const npuprof_cell *task, const NpFirstCallWait *wait)
{
    if (sweep->sums.kernels == 0 && task[NP_TASK_TASK_ID].integer >= FIRST_TASK_IDS)
        sweep->may_start_up = false;
    if (!sweep->may_start_up || sweep->sums.kernels >= MOST_START_UP_KERNELS)
        return false;
    np_first_calls_add(&sweep->first_calls, np_type_or_name(task), wait);
    guint known = sweep->kernels_seen.rows->len;
    return np_row_set_add(&sweep->kernels_seen,
                          (npuprof_cell[]){np_type_or_name(task), task[NP_TASK_INPUT_SHAPES]}) ==
           known;
}

static NpSpan within_window(const NpSweep *sweep, npuprof_cell start, npuprof_cell end)
{
    return (NpSpan){MAX(start.integer, sweep->window.start_ns),
                    MIN(end.integer, sweep->window.end_ns)};
}

void np_sweep_add_task(NpSweep *sweep, const npuprof_cell *task)
{
    int64_t flags = task[NP_TASK_FLAGS].integer;
    NpWork work = work_of(flags);
    NpSpan span = within_window(sweep, task[NP_TASK_START_NS], task[NP_TASK_END_NS]);
    sweep->tasks += !(flags & NP_TASK_PARENT);
    if (span.start_ns > span.end_ns || flags & NP_TASK_PROFILER)
        return;
    begin(sweep, span.start_ns);
    if (work == NO_WORK && !(flags & NP_TASK_COMMUNICATION))
        return;
    int64_t idle_since_ns = MIN(busy_until(sweep), span.start_ns);
    if (span.start_ns > sweep->latest.start_ns) {
        bool named = npuprof_is_known(task[NP_TASK_NAME]);
        sweep->offset_before_latest_ns = sweep->clock.offset_ns;
        sweep->latest = (NpNextTask){span.start_ns, task[named ? NP_TASK_NAME : NP_TASK_SHOWN_TYPE],
                                     np_launch_clock_judge(&sweep->clock, task, idle_since_ns)};
    }
    if (work == NO_WORK)
        return;
    const NpFirstCallWait wait = {{idle_since_ns, span.start_ns},
                                  sweep->latest.launch == NP_LAUNCH_LATE};
    bool waited =
        np_span_ns(wait.span) >= FIRST_CALL_WAIT_NS && sweep->latest.launch != NP_LAUNCH_QUEUED;
    add_work(sweep, work, span, task[NP_TASK_STEP],
             work == NP_WORK_COMPUTE && note_first_call(sweep, task, waited ? &wait : NULL) &&
                 waited);
    sweep->sums.kernels += work == NP_WORK_COMPUTE;
    if (flags & NP_TASK_OPERATOR) {
        sweep->sums.now.operator_ns += np_span_ns(span);
        np_step_log_add_operator(sweep->steps, np_type_or_name(task), np_span_ns(span));
    }
}

void np_sweep_add_collective(NpSweep *sweep, const npuprof_cell *collective)
{
    NpSpan span =
        within_window(sweep, collective[NP_COLLECTIVE_START_NS], collective[NP_COLLECTIVE_END_NS]);
    if (span.start_ns >= span.end_ns)
        return;
    begin(sweep, span.start_ns);
    add_work(sweep, NP_WORK_COMMUNICATION, span, collective[NP_COLLECTIVE_STEP], false);
}

/* `until_ns` is on the host's clock. */
static void watch_host(NpSweptGap *gap, const NpRecentCalls *calls, int64_t until_ns)
{
    if (!gap->host)
        gap->host = np_host_activity_new(np_elapsed(gap->clock_offset_ns, gap->span.start_ns));
    np_host_activity_extend(gap->host, calls,
                            MIN(np_elapsed(gap->clock_offset_ns, gap->span.end_ns), until_ns));
}

int64_t np_sweep_end_chunk(NpSweep *sweep, const NpRecentCalls *calls, int64_t until_ns)
{
    int64_t idle_since_ns = busy_until(sweep);
    if (until_ns == NP_END_OF_TIME)
        advance(sweep, idle_since_ns);
    for (size_t i = 0; i < sweep->gap_count; i++)
        watch_host(&sweep->gaps[i], calls, until_ns);
    if (!sweep->open.host || sweep->open.span.start_ns != idle_since_ns) {
        np_host_activity_free(sweep->open.host);
        sweep->open = (NpSweptGap){{idle_since_ns}, sweep->clock.offset_ns};
    }
    sweep->open.span.end_ns = until_ns;
    if (sweep->curve.count > 0 && idle_since_ns < until_ns && until_ns != NP_END_OF_TIME)
        watch_host(&sweep->open, calls, until_ns);
    int64_t offset_ns = sweep->clock.offset_ns;
    return offset_ns > 0 ? np_elapsed(offset_ns + CLOCK_MARGIN_NS, until_ns) : until_ns;
}

const NpSweptSums *np_sweep_steady_start(const NpSweep *sweep)
{
    const NpSweptSums *steady = NULL;
    NP_EACH (const NpSweptSums, sums, sweep->beginnings) {
        if ((double)sums->kernels <= START_UP_SHARE * (double)sweep->sums.kernels)
            steady = sums;
    }
    return steady && steady->now.time_ns < sweep->sums.now.time_ns ? steady : NULL;
}
