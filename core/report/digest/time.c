/* Where a device's time went, when, and the longest gaps in it. */
#include "report/digest/parts.h"

#include "analysis/overlap.h"

#define ACTIVITY_BINS 120
#define GAPS_KEPT 10

typedef struct {
    NpSpan span;
    const NpTask *next;
} Gap;

typedef struct {
    const NpProfile *profile;
    const NpDevice *device;
    NpSpan window;
    double total_ns[NP_OVERLAP_KINDS];
    double bins_ns[NP_OVERLAP_KINDS][ACTIVITY_BINS];
    uint32_t next_task;
    double starved_ns, longest_starved_ns;
    uint32_t starved_gaps;
    Gap gaps[GAPS_KEPT + 1]; /* The longest first. The last is spare. */
    size_t gap_count;
} Split;

static void widen_window(NpOverlapKind kind, NpSpan span, void *user)
{
    NpSpan *window = user;
    if (kind != NP_OVERLAP_COMMUNICATION)
        *window = (NpSpan){MIN(window->start_ns, span.start_ns), MAX(window->end_ns, span.end_ns)};
}

static void add_to_bins(const Split *split, double *bins_ns, NpSpan span)
{
    double width = np_span_ns(split->window) / ACTIVITY_BINS;
    double from = np_span_ns((NpSpan){split->window.start_ns, span.start_ns});
    double to = from + np_span_ns(span);
    for (int bin = (int)CLAMP(from / width, 0, ACTIVITY_BINS);
         bin < ACTIVITY_BINS && bin * width < to; bin++)
        bins_ns[bin] += MIN(to, (bin + 1) * width) - MAX(from, bin * width);
}

/* The first work from that time on. The times asked for never go back. */
static const NpTask *next_work(Split *split, int64_t time_ns)
{
    for (; split->next_task < split->device->task_count; split->next_task++) {
        const NpTask *task = &split->device->tasks[split->next_task];
        if (task->start_ns >= time_ns &&
            np_task_info(split->profile, task)->roles & (NP_TASK_COMPUTING | NP_TASK_COMMUNICATION))
            return task;
    }
    return NULL;
}

static void add_gap(Split *split, NpSpan span)
{
    Gap gap = {span, next_work(split, span.end_ns)};
    if (np_launched_late(split->profile, gap.next, span.start_ns)) {
        split->starved_ns += np_span_ns(span);
        split->longest_starved_ns = MAX(split->longest_starved_ns, np_span_ns(span));
        split->starved_gaps++;
    }
    size_t place = split->gap_count;
    for (; place > 0 && np_span_ns(split->gaps[place - 1].span) < np_span_ns(span); place--)
        split->gaps[place] = split->gaps[place - 1];
    split->gaps[place] = gap;
    split->gap_count = MIN(split->gap_count + 1, GAPS_KEPT);
}

static void add_span(NpOverlapKind kind, NpSpan span, void *user)
{
    Split *split = user;
    split->total_ns[kind] += np_span_ns(span);
    if (kind == NP_OVERLAP_FREE)
        add_gap(split, span);
    else if (kind != NP_OVERLAP_COMMUNICATION)
        add_to_bins(split, split->bins_ns[kind], span);
}

static void set_time(json_object *time, const Split *split)
{
    np_json_set_whole(time, "start_ns", np_since_start(split->profile, split->window.start_ns));
    np_json_set_whole(time, "span_ns", np_span_ns(split->window));
    np_json_set_whole(time, "compute_ns", split->total_ns[NP_OVERLAP_COMPUTING]);
    np_json_set_whole(time, "exposed_ns", split->total_ns[NP_OVERLAP_EXPOSED]);
    np_json_set_whole(time, "idle_ns", split->total_ns[NP_OVERLAP_FREE]);
    np_json_set_whole(time, "communication_ns", split->total_ns[NP_OVERLAP_COMMUNICATION]);
    np_json_set_whole(time, "starved_ns", split->starved_ns);
    np_json_set_whole(time, "longest_starved_ns", split->longest_starved_ns);
    np_json_set_whole(time, "starved_gaps", split->starved_gaps);
}

static void set_activity(json_object *activity, const char *key, const Split *split,
                         NpOverlapKind kind)
{
    json_object *list = np_json_set_list(activity, key);
    double width = np_span_ns(split->window) / ACTIVITY_BINS;
    for (int bin = 0; bin < ACTIVITY_BINS; bin++)
        json_object_array_add(list, np_json_new_whole(100 * split->bins_ns[kind][bin] / width));
}

static void describe_gap(json_object *object, const NpProfile *profile, const Gap *gap)
{
    const NpTaskInfo *next = gap->next ? np_task_info(profile, gap->next) : NULL;
    np_json_set_whole(object, "start_ns", np_since_start(profile, gap->span.start_ns));
    np_json_set_whole(object, "duration_ns", np_span_ns(gap->span));
    np_json_set_text(
        object, "next",
        next ? np_name(profile, next->name != NP_NO_NAME ? next->name : next->shown_type) : NULL);
    np_digest_host_activity(object, profile, gap->span, gap->next);
}

void np_digest_time(json_object *object, const NpProfile *profile, const NpDevice *device)
{
    Split split = {profile, device, {INT64_MAX, INT64_MIN}};
    np_overlap_visit(profile, device, widen_window, &split.window);
    bool ran = split.window.start_ns < split.window.end_ns;
    json_object *time = np_json_set(object, "time", ran ? json_object_new_object() : NULL);
    json_object *activity = np_json_set(object, "activity", ran ? json_object_new_object() : NULL);
    json_object *gaps = np_json_set_list(object, "gaps");
    if (!ran)
        return;
    np_overlap_visit(profile, device, add_span, &split);
    set_time(time, &split);
    set_activity(activity, "compute", &split, NP_OVERLAP_COMPUTING);
    set_activity(activity, "exposed", &split, NP_OVERLAP_EXPOSED);
    for (size_t i = 0; i < split.gap_count; i++)
        describe_gap(np_json_add_object(gaps), profile, &split.gaps[i]);
}
