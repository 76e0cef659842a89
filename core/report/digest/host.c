#include "report/digest/host.h"

#include "report/words.h"
#include "table/row-set.h"

/* A call explains a gap if it fills this much of it. */
#define MOST 0.5

typedef struct {
    NpSpan span;
    npuprof_cell name;
} Call;

typedef struct {
    int64_t id;
    int64_t covered_until_ns;
    double in_calls_ns;
} Thread;

struct NpHostActivity {
    NpSpan span;        /* The time that has been examined so far. */
    NpRowSet threads;   /* Holds Thread. */
    GArray *long_calls; /* Call: those that fill most of the span. */
};

NpRecentCalls np_recent_calls(void)
{
    return (NpRecentCalls){g_array_new(FALSE, FALSE, NP_CALL_WIDTH * sizeof(npuprof_cell))};
}

void np_recent_calls_clear(NpRecentCalls *calls)
{
    g_array_unref(calls->earlier);
}

void np_recent_calls_begin_chunk(NpRecentCalls *calls, const NpChunk *chunk)
{
    calls->present = np_chunk_rows(chunk, NP_TABLE_CALLS);
    calls->any |= calls->present.count > 0;
}

static npuprof_rows earlier_rows(const NpRecentCalls *calls)
{
    return (npuprof_rows){(npuprof_cell *)calls->earlier->data, calls->earlier->len, NP_CALL_WIDTH};
}

void np_recent_calls_end_chunk(NpRecentCalls *calls, int64_t seen_ns)
{
    const npuprof_rows batches[] = {earlier_rows(calls), calls->present};
    G_GNUC_UNUSED g_autoptr(GArray) earlier = calls->earlier;
    calls->earlier = np_recent_calls().earlier;
    for (size_t batch = 0; batch < G_N_ELEMENTS(batches); batch++) {
        for (size_t i = 0; i < batches[batch].count; i++) {
            const npuprof_cell *call = npuprof_row_at(batches[batch], i);
            if (call[NP_CALL_END_NS].integer > seen_ns)
                g_array_append_vals(calls->earlier, call, 1);
        }
    }
}

NpHostActivity *np_host_activity_new(int64_t start_ns)
{
    NpHostActivity *activity = g_new(NpHostActivity, 1);
    *activity = (NpHostActivity){{start_ns, start_ns},
                                 np_row_set(sizeof(Thread), sizeof(int64_t)),
                                 g_array_new(FALSE, FALSE, sizeof(Call))};
    return activity;
}

void np_host_activity_free(NpHostActivity *activity)
{
    if (!activity)
        return;
    np_row_set_clear(&activity->threads);
    g_array_unref(activity->long_calls);
    g_free(activity);
}

static double share_of(const NpHostActivity *activity, NpSpan call)
{
    NpSpan part = {MAX(call.start_ns, activity->span.start_ns),
                   MIN(call.end_ns, activity->span.end_ns)};
    return np_span_ns(part) / np_span_ns(activity->span);
}

/* `piece` is the newest part of the activity's span. */
static void look_at_calls(NpHostActivity *activity, npuprof_rows calls, NpSpan piece)
{
    for (size_t i = 0; i < calls.count; i++) {
        const npuprof_cell *call = npuprof_row_at(calls, i);
        NpSpan span = {call[NP_CALL_START_NS].integer, call[NP_CALL_END_NS].integer};
        if (span.start_ns >= piece.end_ns || span.end_ns <= piece.start_ns)
            continue;
        Thread *thread = np_row_set_get(&activity->threads, &call[NP_CALL_THREAD].integer);
        NpSpan added = {MAX(MAX(span.start_ns, piece.start_ns), thread->covered_until_ns),
                        MIN(span.end_ns, piece.end_ns)};
        if (added.start_ns < added.end_ns) {
            thread->in_calls_ns += np_span_ns(added);
            thread->covered_until_ns = added.end_ns;
        }
        if (share_of(activity, span) >= MOST)
            g_array_append_vals(activity->long_calls, &(Call){span, call[NP_CALL_NAME]}, 1);
    }
}

void np_host_activity_extend(NpHostActivity *activity, const NpRecentCalls *calls, int64_t until_ns)
{
    NpSpan piece = {activity->span.end_ns, until_ns};
    if (piece.start_ns >= piece.end_ns)
        return;
    activity->span.end_ns = until_ns;
    /* A call that reaches into the piece is about to be added again. */
    guint kept = 0;
    NP_EACH (const Call, call, activity->long_calls) {
        if (call->span.end_ns <= piece.start_ns && share_of(activity, call->span) >= MOST)
            g_array_index(activity->long_calls, Call, kept++) = *call;
    }
    g_array_set_size(activity->long_calls, kept);
    look_at_calls(activity, earlier_rows(calls), piece);
    look_at_calls(activity, calls->present, piece);
}

void np_host_activity_explain(const NpHostActivity *activity, const NpDigesting *digesting,
                              bool queued, NpGap *gap)
{
    const Call *innermost = NULL;
    NP_EACH (const Call, call, activity->long_calls) {
        if (!innermost || np_span_ns(call->span) <= np_span_ns(innermost->span))
            innermost = call;
    }
    gap->in_calls_ns = 0;
    NP_EACH (const Thread, thread, activity->threads.rows)
        gap->in_calls_ns = MAX(gap->in_calls_ns, thread->in_calls_ns);
    double in_calls = gap->in_calls_ns / np_span_ns(activity->span);
    if (innermost)
        gap->host_call = g_strdup(np_or_unknown(np_cell_text(digesting, innermost->name)));
    if (queued)
        gap->host = g_strdup("ahead: the next task was queued");
    else if (innermost)
        gap->host = g_strdup_printf("in %s (%s)", gap->host_call,
                                    np_percent(share_of(activity, innermost->span)).text);
    else if (in_calls >= MOST)
        gap->host = g_strdup_printf("in several short calls (%s)", np_percent(in_calls).text);
    else
        gap->host =
            g_strdup_printf("outside any recorded call (%s)", np_percent(1 - in_calls).text);
}
