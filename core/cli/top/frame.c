#include "cli/top/frame.h"

#include <math.h>

#include "base/clock.h"
#include "report/ranks/device-state.h"
#include "report/words.h"

/* A device that stands still inside a step is hung after this many usual steps' time. */
#define HUNG_STEP_FACTOR 3
#define WRITING_DETAIL "its host is writing files, as for a checkpoint"

// clang-format off

static const NpSchema operator_schema = NP_RECORD(NpTopOperator,
    NP_TEXT(NpTopOperator, name),
    NP_WHOLE(NpTopOperator, count),
    NP_WHOLE(NpTopOperator, total_ns),
    NP_REAL(NpTopOperator, share));

const NpSchema np_top_rank_schema = NP_RECORD(NpTopRank,
    NP_WHOLE(NpTopRank, rank),
    NP_WHOLE(NpTopRank, pid),
    NP_WHOLE(NpTopRank, device),
    NP_TEXT(NpTopRank, job_id),
    NP_TEXT(NpTopRank, state),
    NP_FLAG(NpTopRank, hung),
    NP_FLAG(NpTopRank, checkpoint),
    NP_TEXT(NpTopRank, detail),
    NP_WHOLE(NpTopRank, stuck_ns),
    NP_FLAG(NpTopRank, simulated),
    NP_FLAG(NpTopRank, complete),
    NP_WHOLE(NpTopRank, window_ns),
    NP_REAL(NpTopRank, busy),
    NP_REAL(NpTopRank, compute),
    NP_REAL(NpTopRank, wait),
    NP_WHOLE(NpTopRank, step_ns),
    NP_LIST(NpTopRank, operators, operator_schema));

const NpSchema np_top_frame_schema = NP_RECORD(NpTopFrame,
    NP_WHOLE(NpTopFrame, schema),
    NP_INTEGER(NpTopFrame, time_unix_ns),
    NP_TEXT(NpTopFrame, host),
    NP_LIST(NpTopFrame, ranks, np_top_rank_schema));

// clang-format on

NpTopFrame *np_top_frame_new(void)
{
    NpTopFrame *frame = np_record_new(&np_top_frame_schema);
    frame->schema = NP_TOP_SCHEMA;
    frame->time_unix_ns = np_clock_ns(CLOCK_REALTIME);
    frame->host = g_strdup(g_get_host_name());
    return frame;
}

NpTopRank *np_top_frame_add_blank(NpTopFrame *frame, double rank, double pid, const char *state,
                                  const char *detail)
{
    NpTopRank *row = np_list_add(frame->ranks, &np_top_rank_schema);
    row->rank = rank;
    row->pid = pid;
    row->state = g_strdup(state);
    row->detail = g_strdup(detail);
    return row;
}

static void add_operator(NpTopRank *row, const char *name, double count, double total_ns)
{
    *(NpTopOperator *)np_list_add(row->operators, &operator_schema) =
        (NpTopOperator){g_strdup(np_or_unknown(name)), count, total_ns, total_ns / row->window_ns};
}

/* Records come up to a second late, so a working device's figures end with its last task. */
static void measure_work(NpTopRank *row, const NpDigest *capture, const NpDeviceDigest *device)
{
    const NpDeviceTime *time = device->time;
    if (!time)
        return;
    row->window_ns = time->span_ns;
    row->busy = 1 - time->idle_ns / row->window_ns;
    row->compute = time->compute_ns / row->window_ns;
    row->wait = device->collectives ? fmin(device->wait_ns / row->window_ns, 1) : 0;
    row->step_ns = device->steps ? device->steps->median_ns : NAN;
    /* A capture's list is of all its devices together. */
    double devices = capture->devices->len;
    NP_EACH (const NpTotalsRow, op, capture->lists[NP_LIST_OPERATORS].rows) {
        if (row->operators->len < NP_TOP_OPERATORS)
            add_operator(row, op->name, op->count / devices, op->total_ns / devices);
    }
}

/* The figures of a device that stands still cover only the time since it stopped. */
static void measure_standstill(NpTopRank *row, const NpDeviceState *state, double window_ns)
{
    row->stuck_ns = state->for_ns;
    if (state->kind == NP_DEVICE_UNKNOWN)
        return;
    row->window_ns = fmin(window_ns, state->for_ns);
    row->busy = state->kind != NP_DEVICE_IDLE;
    row->compute = state->kind == NP_DEVICE_IN_KERNEL;
    row->wait = state->kind == NP_DEVICE_IN_COLLECTIVE;
    if (state->kind == NP_DEVICE_IN_KERNEL)
        add_operator(row, state->name, 1, row->window_ns);
}

static bool has_not_joined(const NpReport *report, const NpDigest *capture,
                           const NpDeviceDigest *device)
{
    if (!report->hang)
        return false;
    NP_EACH (const NpHangDevice, listed, report->hang->devices) {
        if (np_list_at(report->captures, listed->capture) == capture &&
            listed->device == device->id)
            return listed->not_joined;
    }
    return false;
}

/* Judges a rank by itself, since the ranks that wait for it may all be on other machines. */
static bool has_stopped_in_step(const NpDeviceDigest *device, const NpDeviceState *state)
{
    const NpSteps *steps = device->steps;
    return !isnan(device->rank) && steps && device->quiet_since_ns > steps->end_ns &&
           state->for_ns >= HUNG_STEP_FACTOR * steps->median_ns;
}

static void set_state(NpTopRank *row, const char *state, bool hung, char *detail)
{
    row->state = g_strdup(state);
    row->hung = hung;
    row->detail = detail;
}

static void judge(NpTopRank *row, const NpDeviceDigest *device, const NpDeviceState *state,
                  const char *missed_collective, bool writes_files)
{
    const char *name = np_or_unknown(state->name);
    row->checkpoint = !device->lost && state->kind == NP_DEVICE_IDLE && writes_files;
    if (device->lost)
        set_state(row, "hung", true, g_strdup("its device has failed or was lost"));
    else if (state->kind == NP_DEVICE_IN_COLLECTIVE)
        set_state(row, "waiting", true, g_strdup_printf("stuck in %s", name));
    else if (state->task)
        set_state(row, "hung", true, g_strdup_printf("%s does not end", name));
    else if (row->checkpoint)
        set_state(row, np_device_state_names[state->kind], false, g_strdup(WRITING_DETAIL));
    else if (missed_collective)
        set_state(row, "hung", true, g_strdup_printf("has not joined %s", missed_collective));
    else if (state->kind == NP_DEVICE_IDLE && has_stopped_in_step(device, state))
        set_state(row, "hung", true, g_strdup_printf("idle within a step, after %s", name));
    else
        set_state(row, np_device_state_names[state->kind], false, NULL);
}

void np_top_frame_add(NpTopFrame *frame, const NpReport *report, const NpDigest *capture,
                      double window_ns, NpTopHost host)
{
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        NpTopRank *row = np_top_frame_add_blank(frame, device->rank, capture->pid, NULL, NULL);
        row->device = device->id;
        row->simulated = capture->simulated;
        row->complete = capture->complete;
        NpDeviceState state = np_device_state(capture, device, np_stuck_limit_ns(capture));
        bool is_absent = has_not_joined(report, capture, device);
        judge(row, device, &state, is_absent ? np_or_unknown(report->hang->collective) : NULL,
              host.writes_files);
        if (isnan(state.for_ns))
            measure_work(row, capture, device);
        else
            measure_standstill(row, &state, window_ns);
        if (isnan(state.for_ns) && isnan(row->step_ns))
            row->step_ns = host.step_ns;
    }
}

void np_top_frame_excuse_waiting(NpTopFrame *frame, guint first)
{
    bool has_writer = false;
    for (guint i = first; i < frame->ranks->len; i++) {
        const NpTopRank *row = np_list_at(frame->ranks, i);
        if (row->hung && !g_str_equal(row->state, "waiting"))
            return;
        has_writer |= row->checkpoint;
    }
    for (guint i = first; has_writer && i < frame->ranks->len; i++)
        ((NpTopRank *)np_list_at(frame->ranks, i))->hung = false;
}
