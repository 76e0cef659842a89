/*
 * The framework's rows and the device's come from different sources, so either may be ahead. Each
 * row is therefore kept until the watermark has passed it.
 */
#include "report/digest/gap-sources.h"

#include <npuprof/framework.h>

#define MOST 0.5 /* An operator explains a gap if it fills this much of it. */

typedef struct {
    NpGapOperator of;
    bool is_needed; /* It may yet explain a gap that is still open. */
} Call;

typedef struct {
    int64_t device;
    NpGapOperator owner; /* The operator that launched it, but with the task's span. */
} Task;

struct NpGapSources {
    NpTableId operator_table, task_table;
    GArray *calls, *tasks;
    int64_t earlier_until_ns, until_ns; /* The watermarks of the last chunk and of this one. */
    double shortest_ns,
        next_shortest_ns; /* No shorter gap can be listed any more, on any device. */
};

NpGapSources *np_gap_sources_new(const NpDigesting *digesting)
{
    NpGapSources sources = {np_want_table(digesting, "framework_operators"),
                            np_want_table(digesting, "framework_tasks"), .until_ns = INT64_MIN};
    if (sources.operator_table == NP_NO_TABLE || sources.task_table == NP_NO_TABLE)
        return NULL;
    sources.calls = g_array_new(FALSE, FALSE, sizeof(Call));
    sources.tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    return memcpy(g_new(NpGapSources, 1), &sources, sizeof sources);
}

void np_gap_sources_free(NpGapSources *sources)
{
    g_array_unref(sources->calls);
    g_array_unref(sources->tasks);
    g_free(sources);
}

void np_gap_sources_begin_chunk(NpGapSources *sources, const NpChunk *chunk)
{
    sources->earlier_until_ns = sources->until_ns;
    sources->until_ns = chunk->until_ns;
    sources->next_shortest_ns = INFINITY;
    NP_EACH_ROW (row, chunk, sources->operator_table) {
        NpSpan span = {row[NPUPROF_OPERATOR_START_NS].integer,
                       row[NPUPROF_OPERATOR_END_NS].integer};
        if (np_span_ns(span) >= MOST * sources->shortest_ns &&
            !(row[NPUPROF_OPERATOR_FLAGS].integer & NPUPROF_OPERATOR_IS_STEP))
            g_array_append_vals(
                sources->calls,
                &(Call){{true, span, row[NPUPROF_OPERATOR_NAME], row[NPUPROF_OPERATOR_SOURCE]}}, 1);
    }
    NP_EACH_ROW (row, chunk, sources->task_table) {
        NpSpan span = {row[NPUPROF_OWNED_START_NS].integer, row[NPUPROF_OWNED_END_NS].integer};
        const Task task = {
            row[NPUPROF_OWNED_DEVICE].integer,
            {true, span, row[NPUPROF_OWNED_OPERATOR_NAME], row[NPUPROF_OWNED_SOURCE]}};
        if (row[NPUPROF_OWNED_IS_EVENT].integer != 1)
            g_array_append_val(sources->tasks, task);
    }
}

static bool fills(const NpGapOperator *call, NpSpan gap)
{
    NpSpan part = {MAX(call->span.start_ns, gap.start_ns), MIN(call->span.end_ns, gap.end_ns)};
    return np_span_ns(part) >= MOST * np_span_ns(gap);
}

static void explain_gap(const NpGapSources *sources, NpSweptGap *gap, int64_t device)
{
    NpSpan on_host = {np_elapsed(gap->clock_offset_ns, gap->span.start_ns),
                      np_elapsed(gap->clock_offset_ns, gap->span.end_ns)};
    if (MAX(gap->span.end_ns, on_host.end_ns) < sources->earlier_until_ns)
        return;
    NP_EACH (const Call, call, sources->calls) {
        if (fills(&call->of, on_host) &&
            (!gap->during.is_known || np_span_ns(call->of.span) <= np_span_ns(gap->during.span)))
            gap->during = call->of;
    }
    NP_EACH (const Task, task, sources->tasks) {
        if (task->device == device && task->owner.span.start_ns == gap->span.end_ns)
            gap->next_owner = task->owner;
    }
}

void np_gap_sources_explain(NpGapSources *sources, NpSweep *sweep, int64_t device)
{
    for (size_t i = 0; i < sweep->gap_count; i++)
        explain_gap(sources, &sweep->gaps[i], device);
    double shortest_ns =
        sweep->gap_count == NP_SWEEP_GAPS ? np_span_ns(sweep->gaps[NP_SWEEP_GAPS - 1].span) : 0;
    sources->next_shortest_ns = MIN(sources->next_shortest_ns, shortest_ns);
    if (sweep->curve.count == 0 || sources->until_ns == INT64_MIN)
        return;
    NpSpan open = {np_elapsed(sweep->open.clock_offset_ns, sweep->open.span.start_ns),
                   np_elapsed(sweep->open.clock_offset_ns, sources->until_ns)};
    NP_EACH (Call, call, sources->calls)
        call->is_needed |= call->of.span.end_ns >= open.end_ns ||
                           (open.start_ns < open.end_ns && fills(&call->of, open));
}

void np_gap_sources_end_chunk(NpGapSources *sources)
{
    sources->shortest_ns = sources->next_shortest_ns;
    guint kept = 0;
    NP_EACH (const Call, call, sources->calls) {
        if (call->is_needed || call->of.span.end_ns >= sources->until_ns)
            g_array_index(sources->calls, Call, kept++) = (Call){call->of};
    }
    g_array_set_size(sources->calls, kept);
    kept = 0;
    NP_EACH (const Task, task, sources->tasks) {
        if (task->owner.span.start_ns >= sources->until_ns)
            g_array_index(sources->tasks, Task, kept++) = *task;
    }
    g_array_set_size(sources->tasks, kept);
}
