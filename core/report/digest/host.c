/* What the host was doing while a device was idle. */
#include "report/digest/parts.h"

#include "report/words.h"

/* A call explains a gap if it fills this much of it. */
#define MOST 0.5

typedef struct {
    const NpCall *call; /* The innermost one that explains the gap, or NULL. */
    double call_ns;     /* Its part of the gap. */
    double in_calls_ns; /* The part of the gap that the busiest thread spent in any call. */
} Activity;

static double call_ns(const NpCall *call)
{
    return np_span_ns((NpSpan){call->start_ns, call->end_ns});
}

static void look_at_thread(Activity *activity, const NpThread *thread, NpSpan idle)
{
    double in_calls_ns = 0;
    int64_t covered_ns = idle.start_ns;
    for (uint32_t i = 0; i < thread->call_count && thread->calls[i].start_ns < idle.end_ns; i++) {
        const NpCall *call = &thread->calls[i];
        if (call->end_ns <= idle.start_ns)
            continue;
        NpSpan part = {MAX(call->start_ns, idle.start_ns), MIN(call->end_ns, idle.end_ns)};
        if (part.end_ns > covered_ns) {
            in_calls_ns += np_span_ns((NpSpan){MAX(part.start_ns, covered_ns), part.end_ns});
            covered_ns = part.end_ns;
        }
        if (np_span_ns(part) >= MOST * np_span_ns(idle) &&
            (!activity->call || call_ns(call) <= call_ns(activity->call))) {
            activity->call = call;
            activity->call_ns = np_span_ns(part);
        }
    }
    activity->in_calls_ns = MAX(activity->in_calls_ns, in_calls_ns);
}

static char *explain(const NpProfile *profile, const Activity *activity, NpSpan idle,
                     const NpTask *next)
{
    double in_calls = activity->in_calls_ns / np_span_ns(idle);
    if (profile->call_count == 0)
        return NULL;
    if (next && next->call != NP_NONE && !np_launched_late(profile, next, idle.start_ns))
        return g_strdup("ahead: the next task was queued");
    if (activity->call)
        return g_strdup_printf("in %s (%s)",
                               np_name(profile, np_call_name(profile, activity->call)),
                               np_percent(activity->call_ns / np_span_ns(idle)).text);
    if (in_calls >= MOST)
        return g_strdup_printf("in several short calls (%s)", np_percent(in_calls).text);
    return g_strdup_printf("outside any recorded call (%s)", np_percent(1 - in_calls).text);
}

void np_digest_host_activity(json_object *gap, const NpProfile *profile, NpSpan idle,
                             const NpTask *next)
{
    Activity activity = {0};
    for (uint32_t t = 0; t < profile->thread_count; t++)
        look_at_thread(&activity, &profile->threads[t], idle);
    g_autofree char *text = explain(profile, &activity, idle, next);
    np_json_set_text(gap, "host", text);
    np_json_set_text(gap, "host_call",
                     activity.call ? np_name(profile, np_call_name(profile, activity.call)) : NULL);
    np_json_set_whole(gap, "in_calls_ns", text ? activity.in_calls_ns : NAN);
}
