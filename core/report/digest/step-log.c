#include "report/digest/step-log.h"

#include "table/aggregate.h"

#define MOST_ENTRIES (1 << 15)
#define MOST_TYPE_SUMS (1 << 17)
#define GROWN_LISTED 3
#define GROWN_SHARE 0.05 /* A share of the time that a step lost against the usual one. */

typedef struct {
    npuprof_cell step;
    NpCurvePoint start;
    int64_t gap_before_ns, longest_gap_ns; /* The first may lie partly before the step. */
    /* The index of its first sum in `sums`. They run up to the next entry's first. */
    guint first_sum;
    bool lacks_sums;
} Entry;

typedef struct {
    NpName type;
    uint32_t count;
    double ns;
} TypeSum;

struct NpStepLog {
    GArray *entries; /* Once there are MOST_ENTRIES, the last holds all the rest. */
    GArray *sums;
    GArray *places; /* guint, by NpName: where in `sums` the type last was. */
};

NpStepLog *np_step_log_new(void)
{
    NpStepLog *log = g_new(NpStepLog, 1);
    *log = (NpStepLog){g_array_new(FALSE, FALSE, sizeof(Entry)),
                       g_array_new(FALSE, FALSE, sizeof(TypeSum)),
                       g_array_new(FALSE, TRUE, sizeof(guint))};
    return log;
}

void np_step_log_free(NpStepLog *log)
{
    g_array_unref(log->entries);
    g_array_unref(log->sums);
    g_array_unref(log->places);
    g_free(log);
}

static Entry *latest(const NpStepLog *log)
{
    return log->entries->len ? &g_array_index(log->entries, Entry, log->entries->len - 1) : NULL;
}

void np_step_log_add_work(NpStepLog *log, npuprof_cell step, const NpCurvePoint *now,
                          int64_t gap_ns)
{
    Entry *entry = latest(log);
    if (entry && (entry->step.integer == step.integer || log->entries->len == MOST_ENTRIES))
        entry->longest_gap_ns = MAX(entry->longest_gap_ns, gap_ns);
    else
        g_array_append_vals(log->entries, &(Entry){step, *now, gap_ns, 0, log->sums->len}, 1);
}

void np_step_log_add_operator(NpStepLog *log, npuprof_cell type, double ns)
{
    Entry *entry = latest(log);
    entry->lacks_sums |= log->sums->len == MOST_TYPE_SUMS || !npuprof_is_known(entry->step);
    if (entry->lacks_sums)
        return;
    NpName name = np_cell_name(type);
    if (name >= log->places->len)
        g_array_set_size(log->places, name + 1);
    guint *place = &g_array_index(log->places, guint, name);
    if (*place < entry->first_sum || *place >= log->sums->len ||
        g_array_index(log->sums, TypeSum, *place).type != name) {
        *place = log->sums->len;
        g_array_append_vals(log->sums, &(TypeSum){name}, 1);
    }
    g_array_index(log->sums, TypeSum, *place).count++;
    g_array_index(log->sums, TypeSum, *place).ns += ns;
}

typedef struct {
    const NpStepLog *log;
    const NpDigesting *digesting;
    Entry end; /* Stands after the last entry. */
} Reading;

static void add_entry(const Reading *reading, NpStepDetail *step, NpAggregate *types,
                      const Entry *entry, const Entry *next)
{
    double first_ns = np_since_start(reading->digesting, entry->start.time_ns) - step->start_ns;
    double next_ns = np_since_start(reading->digesting, next->start.time_ns) - step->start_ns;
    bool is_first = entry == (const Entry *)reading->log->entries->data;
    double before_ns = is_first ? first_ns : MIN((double)entry->gap_before_ns, first_ns);
    double after_ns =
        (next == &reading->end ? step->duration_ns : MIN(next_ns, step->duration_ns)) -
        (next_ns - (double)next->gap_before_ns);
    step->longest_gap_ns =
        fmax(fmax(step->longest_gap_ns, (double)entry->longest_gap_ns), MAX(before_ns, after_ns));
    double *const shares[NP_WORK_KINDS] = {&step->compute_ns, &step->exposed_ns, &step->copy_ns};
    for (NpWork work = 0; work < NP_WORK_KINDS; work++)
        np_add_known(shares[work], next->start.done_ns[work] - entry->start.done_ns[work]);
    np_add_known(&step->operator_ns, next->start.operator_ns - entry->start.operator_ns);
    step->operators += entry->lacks_sums ? NAN : 0;
    for (guint i = entry->first_sum; i < next->first_sum; i++) {
        const TypeSum *sum = &g_array_index(reading->log->sums, TypeSum, i);
        step->operators += sum->count;
        np_aggregate_add(types, (npuprof_cell[]){np_name_cell(sum->type)}, (int64_t)sum->ns);
    }
}

/* Returns the step's time by operator type. Two models can use one id, so the time counts too. */
static NpAggregate *describe_step(const Reading *reading, NpStepDetail *step)
{
    NpAggregate *types = np_aggregate_new((NpAggregateLayout){1});
    const GArray *entries = reading->log->entries;
    const Entry *last = latest(reading->log);
    double end_ns = step->start_ns + step->duration_ns;
    if (entries->len == MOST_ENTRIES &&
        end_ns >= np_since_start(reading->digesting, last->start.time_ns))
        return types;
    /* If the window cuts a step, only a part of that step's work has been seen. */
    NpSpan window = reading->digesting->reading->window;
    if (reading->digesting->digest->filtered &&
        (step->start_ns < np_since_start(reading->digesting, MAX(window.start_ns, 0)) ||
         end_ns > np_since_start(reading->digesting, window.end_ns)))
        return types;
    step->operators = 0;
    NP_EACH (const Entry, entry, entries) {
        const Entry *next = entry == last ? &reading->end : entry + 1;
        if ((uint64_t)entry->step.integer == step->id &&
            np_since_start(reading->digesting, entry->start.time_ns) <= end_ns &&
            np_since_start(reading->digesting, next->start.time_ns) > step->start_ns)
            add_entry(reading, step, types, entry, next);
    }
    double idle_ns = step->duration_ns - step->compute_ns - step->exposed_ns - step->copy_ns;
    step->idle_ns = idle_ns < 0 ? 0 : idle_ns;
    step->operators = isnan(idle_ns) ? NAN : step->operators;
    return types;
}

static void find_grown(const Reading *reading, NpStepDetail *step, const NpAggregate *types,
                       const NpStepDetail *usual, const NpAggregate *usual_types)
{
    double lost_ns = step->duration_ns - usual->duration_ns;
    if (isnan(step->operators + usual->operators) || lost_ns <= 0)
        return;
    for (uint32_t i = 0; i < np_aggregate_count(types); i++) {
        const NpGroup *group = np_aggregate_at(types, i);
        const npuprof_cell *type = np_aggregate_key(types, group);
        const NpGroup *as_usual = np_aggregate_find(usual_types, type);
        double usual_ns = as_usual ? as_usual->total : 0;
        if (group->total - usual_ns >= GROWN_SHARE * lost_ns)
            np_contrast_add(step->grown, np_cell_text(reading->digesting, *type), group->total,
                            usual_ns);
    }
    np_contrasts_keep_grown(step->grown, GROWN_LISTED);
}

void np_step_log_describe(const NpStepLog *log, const NpDigesting *digesting,
                          const NpCurvePoint *end, NpSteps *steps)
{
    const Reading reading = {log, digesting, {.start = *end, .first_sum = log->sums->len}};
    g_autoptr(NpAggregate) usual_types = describe_step(&reading, steps->usual);
    NP_EACH (NpStepDetail, step, steps->details) {
        g_autoptr(NpAggregate) types = describe_step(&reading, step);
        find_grown(&reading, step, types, steps->usual, usual_types);
    }
}

NpCurvePoint np_step_log_between(const NpStepLog *log, NpSpan span)
{
    NpCurvePoint sums = {0};
    const Entry *last = latest(log);
    double scale = 1;
    if (log->entries->len == MOST_ENTRIES && last->start.time_ns > span.start_ns)
        scale =
            fmax(np_span_ns(span) / np_span_ns((NpSpan){span.start_ns, last->start.time_ns}), 1);
    NP_EACH (const Entry, entry, log->entries) {
        const NpCurvePoint *from = &entry->start;
        if (entry == last || npuprof_is_known(entry->step) || from->time_ns < span.start_ns ||
            from->time_ns >= span.end_ns)
            continue;
        sums.operator_ns += scale * (entry[1].start.operator_ns - from->operator_ns);
        for (NpWork work = 0; work < NP_WORK_KINDS; work++)
            sums.done_ns[work] += scale * (entry[1].start.done_ns[work] - from->done_ns[work]);
    }
    return sums;
}
