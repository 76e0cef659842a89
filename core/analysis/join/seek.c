#include "analysis/join/seek.h"

#include "analysis/device/log-survey.h"
#include "analysis/host/cursor.h"
#include "analysis/join/earlier-collectives.h"
#include "base/parallel.h"

/* A capture that is smaller is read whole in a few milliseconds, and then has a whole account. */
#define MIN_BYTES_TO_SEEK ((uint64_t)32 << 20)

/* Each trial has a margin of one part in this many of the capture, in time and again in bytes. */
static const unsigned divisors[] = {1024, 256, 64, 16};

/* A stream's queue holds 2,048 tasks, so a launch is often that many before its task. */
#define QUEUED_LOG_BYTES ((uint64_t)384 * 1024)

static uint64_t bytes_of(const NpCapture *capture)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < capture->completeness->streams->len; i++)
        bytes += ((NpStreamCounts *)capture->completeness->streams->pdata[i])->bytes;
    return bytes;
}

/* The time that the capture's records span, which its metadata may not tell. */
static NpSpan recorded_span(const NpJoinSetup *setup)
{
    NpSpan span = {setup->input->capture->start_ns, setup->input->seen.end_ns};
    for (guint i = 0; i < setup->outlines->len; i++)
        span.end_ns =
            MAX(span.end_ns, ((NpDeviceOutline *)setup->outlines->pdata[i])->input.seen.end_ns);
    span.end_ns = MAX(span.end_ns, span.start_ns);
    return span;
}

/* About how long the host may run ahead of the devices, by the size of their task logs. */
static int64_t usual_lead_ns(const NpJoinSetup *setup, int64_t length_ns)
{
    uint64_t bytes = QUEUED_LOG_BYTES;
    for (guint i = 0; i < setup->outlines->len; i++) {
        const NpDeviceOutline *outline = setup->outlines->pdata[i];
        const NpStream *log = np_device_input_stream(&outline->input, NPUPROF_STREAM_TASK_LOG);
        bytes = MAX(bytes, log ? log->counts->bytes : 0);
    }
    return length_ns / (int64_t)MAX(bytes / QUEUED_LOG_BYTES, 64);
}

static bool can_skip_start(const NpJoinSetup *setup)
{
    for (guint i = 0; i < setup->outlines->len; i++) {
        const NpDeviceOutline *outline = setup->outlines->pdata[i];
        if (outline->counter_order == NP_COUNTERS_IN_TURN)
            return false;
    }
    return true;
}

typedef struct {
    const NpJoinSetup *setup;
    int64_t start_ns; /* When the first of the window's tasks starts, at the earliest. */
} FirstStart;

static void *find_first_start(void *user)
{
    FirstStart *first = user;
    const NpJoinSetup *setup = first->setup;
    for (guint i = 0; i < setup->outlines->len; i++) {
        const NpDeviceOutline *outline = setup->outlines->pdata[i];
        NpDeviceInput input = outline->input;
        if (outline->window.start_ns > outline->window.end_ns)
            continue;
        do {
            int64_t ns = np_log_find_spanning_start(&input, outline->window, setup->input->names);
            first->start_ns = MIN(first->start_ns, ns);
        } while (np_device_input_next_log(&input));
    }
    return NULL;
}

static bool has_anchors(const NpJoinSetup *setup)
{
    for (guint i = 0; i < setup->outlines->len; i++)
        if (!((NpDeviceOutline *)setup->outlines->pdata[i])->info.folder->device_anchored)
            return false;
    return setup->input->folder->host_anchored;
}

typedef struct {
    bool needs_more, needs_start, keeps_collectives;
} Findings;

static Findings try_pass(const NpJoinSetup *setup, NpPass pass)
{
    pass.quiet = true;
    NpMerge *merge = np_merge_new(setup, &pass);
    const NpJoinState *state = np_merge_state(merge);
    NpRowWriter nowhere = {.filter = &setup->filter};
    while (np_merge_read(merge, &nowhere) != NP_END_OF_TIME && !state->needs_more)
        ;
    Findings findings = {state->needs_more, state->needs_start, state->keeps_collectives};
    np_merge_free(merge);
    return findings;
}

/*
 * Collectives are numbered from the start. The host's records do not tell which device's an earlier
 * one was, nor whether one in a graph ever runs.
 */
static void number_collectives(NpJoinSetup *setup, NpPass *pass, Findings findings)
{
    if (pass->span.start_ns == INT64_MIN || !findings.keeps_collectives)
        return;
    if (findings.needs_start || setup->input->capture->devices->len > 1 ||
        setup->input->captured_streams->len > 0)
        pass->span.start_ns = INT64_MIN;
    else
        setup->earlier_collectives = np_count_earlier_collectives(setup->input, pass);
}

/* The shortest pass from about `start_ns` that has all which the window needs; or else `whole`. */
static NpPass try_margins(NpJoinSetup *setup, int64_t start_ns, NpPass whole)
{
    const NpCapture *capture = setup->input->capture;
    NpSpan window = setup->window, recorded = recorded_span(setup);
    int64_t length_ns = recorded.end_ns - recorded.start_ns;
    bool threaded = whole.threaded;
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++) {
        int64_t margin_ns = length_ns / divisors[i];
        int64_t from_ns = start_ns - margin_ns - usual_lead_ns(setup, length_ns);
        NpPass pass = {NP_ALL_TIME, .partial = true, .slack_divisor = divisors[i]};
        if (can_skip_start(setup) && from_ns > recorded.start_ns)
            pass.span.start_ns = from_ns;
        if (window.end_ns < recorded.end_ns - margin_ns)
            pass.span.end_ns = window.end_ns + margin_ns;
        /* Threads read ahead past the window's end, which would cost a short pass most. */
        double share = (double)(MIN(pass.span.end_ns, recorded.end_ns) -
                                MAX(pass.span.start_ns, recorded.start_ns)) /
                       (double)MAX(length_ns, 1);
        pass.threaded = threaded && share * (double)bytes_of(capture) > MIN_BYTES_TO_SEEK;
        Findings findings = try_pass(setup, pass);
        if (!findings.needs_more) {
            number_collectives(setup, &pass, findings);
            pass.threaded |=
                threaded && pass.span.start_ns == INT64_MIN && from_ns > recorded.start_ns;
            return pass;
        }
    }
    return whole;
}

NpPass np_plan_pass(NpJoinSetup *setup, bool threaded)
{
    const NpCapture *capture = setup->input->capture;
    NpSpan window = setup->window, recorded = recorded_span(setup);
    NpPass whole = {NP_ALL_TIME, .threaded = threaded};
    bool is_narrowed = window.start_ns > capture->start_ns || window.end_ns != INT64_MAX;
    if (!is_narrowed || window.start_ns > window.end_ns || bytes_of(capture) < MIN_BYTES_TO_SEEK ||
        !has_anchors(setup))
        return whole;
    /* A survey has read everything, and knows the calls by the ids that a whole pass gives them. */
    if (capture->survey)
        return whole;
    whole.partial = window.end_ns < recorded.end_ns;

    /* A trial costs as much as the window, so it does not pay for a large one. */
    int64_t length_ns = recorded.end_ns - recorded.start_ns;
    if (MIN(window.end_ns, recorded.end_ns) - window.start_ns > length_ns / 3)
        return whole;
    if (!can_skip_start(setup))
        return try_margins(setup, window.start_ns, whole);

    /* Few windows lie within a long task, so the trials need not wait for the search. */
    FirstStart first = {setup, window.start_ns};
    pthread_t search;
    bool searching = threaded && np_worker_start(&search, "npuprof-seek", find_first_start, &first);
    NpPass pass = try_margins(setup, window.start_ns, whole);
    if (searching) {
        /* The search takes longer than the trials, which leaves time for this. */
        pass.calls_end = np_host_find_calls_end(setup->input, &pass);
        pthread_join(search, NULL);
    } else {
        find_first_start(&first);
    }
    if (first.start_ns >= pass.span.start_ns)
        return pass;
    g_clear_pointer(&setup->earlier_collectives, g_array_unref);
    return try_margins(setup, first.start_ns, whole);
}
