#include "report/compare.h"

#include <math.h>

#include "report/model/totals.h"
#include "report/ranks/runs.h"
#include "report/statistics.h"
#include "report/words.h"

#define STANDARD_ERRORS 3
/* Many calls make any change certain, yet runs differ by this much. */
#define SMALLEST_CHANGE 0.01
#define FEWEST_CALLS 3
/* A share of all operator time. A smaller operator cannot fail a comparison. */
#define GATED_SHARE 0.01

static const char *const outcome_names[] = {
    [NP_OUTCOME_SLOWER] = "slower", [NP_OUTCOME_FASTER] = "faster",
    [NP_OUTCOME_NEW] = "new",       [NP_OUTCOME_VANISHED] = "vanished",
    [NP_OUTCOME_UNSURE] = "unsure", [NP_OUTCOME_UNLISTED] = "unlisted",
    [NP_OUTCOME_SAME] = "same",     [NP_OUTCOME_NONE] = NULL,
};

static double mean_of(const NpComparedCalls *calls)
{
    return calls ? calls->total_ns / calls->count : NAN;
}

static double variance_of_mean(const NpComparedCalls *calls)
{
    return calls && calls->count >= FEWEST_CALLS ? pow(calls->spread_ns, 2) / calls->count : NAN;
}

/* The relative change of the mean that chance explains. */
static double noise_between(const NpComparedCalls *before, const NpComparedCalls *after,
                            double mean_ns)
{
    double noise =
        STANDARD_ERRORS * sqrt(variance_of_mean(before) + variance_of_mean(after)) / mean_ns;
    return isfinite(noise) ? MAX(noise, SMALLEST_CHANGE) : NAN;
}

static NpOutcome outcome_of(double change, double noise)
{
    if (isnan(noise) || !isfinite(change))
        return NP_OUTCOME_UNSURE;
    if (fabs(change) <= noise)
        return NP_OUTCOME_SAME;
    return change > 0 ? NP_OUTCOME_SLOWER : NP_OUTCOME_FASTER;
}

/* A change whose spread is unknown counts: a gate must not pass for lack of calls. */
static void gate(const NpComparison *comparison, const char *name, double change, double noise)
{
    if (change > comparison->fail_over && !(change <= noise))
        *(NpRegression *)np_list_add(comparison->regressions, &np_regression_schema) =
            (NpRegression){g_strdup(name), change};
}

static char *key_of(const NpTotalsRow *row)
{
    return g_strconcat(np_or_unknown(row->kind), "\n", np_or_unknown(row->name), NULL);
}

/* An operator type's calls with the input shapes that BEFORE has. */
typedef struct {
    double count_before, count_after;
    double expected_ns; /* What those after would have taken before. */
} Mix;

/* Returns a Mix for each type. */
static GHashTable *match_shapes(const NpTotals *before, const NpTotals *after)
{
    GHashTable *mixes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    NP_EACH (NpTotalsRow, row, after->rows)
        g_hash_table_insert(later, key_of(row), row);
    NP_EACH (const NpTotalsRow, row, before->rows) {
        g_autofree char *key = key_of(row);
        const NpTotalsRow *same = g_hash_table_lookup(later, key);
        Mix *mix = g_hash_table_lookup(mixes, np_or_unknown(row->name));
        if (!mix)
            g_hash_table_insert(mixes, (char *)np_or_unknown(row->name), mix = g_new0(Mix, 1));
        mix->count_before += row->count;
        mix->count_after += same ? same->count : 0;
        mix->expected_ns += same ? row->total_ns / row->count * same->count : 0;
    }
    return mixes;
}

/* A mean moves when one shape is merely called more often, so shapes are weighted as after. */
static double expected_mean(const NpOperatorChange *row, GHashTable *mixes)
{
    const Mix *mix = mixes ? g_hash_table_lookup(mixes, np_or_unknown(row->name)) : NULL;
    bool has_all_calls = mix && row->before && row->after &&
                         mix->count_before == row->before->count &&
                         mix->count_after == row->after->count;
    return has_all_calls ? mix->expected_ns / mix->count_after : mean_of(row->before);
}

static NpComparedCalls *calls_of(const NpTotalsRow *row)
{
    if (!row)
        return NULL;
    NpComparedCalls *calls = np_record_new(&np_compared_calls_schema);
    *calls =
        (NpComparedCalls){row->count, row->total_ns, row->mean_ns, row->median_ns, row->spread_ns};
    return calls;
}

/* One of the two may be NULL, with `absence` as the outcome. */
static void add_operator(const NpComparison *comparison, const NpTotalsRow *before,
                         const NpTotalsRow *after, NpOutcome absence, GHashTable *mixes)
{
    NpOperatorChange *row = np_list_add(comparison->operators, &np_operator_change_schema);
    const NpTotalsRow *either = after ? after : before;
    row->name = g_strdup(either->name);
    row->core = g_strdup(either->kind);
    row->before = calls_of(before);
    row->after = calls_of(after);
    row->expected_ns = expected_mean(row, mixes);
    row->change = mean_of(row->after) / row->expected_ns - 1;
    row->noise = noise_between(row->before, row->after, row->expected_ns);
    row->outcome = before && after ? outcome_of(row->change, row->noise) : absence;
    row->verdict = g_strdup(outcome_names[row->outcome]);
    row->effect_ns = after ? after->total_ns : -either->total_ns;
    if (before && after)
        row->effect_ns = round(row->effect_ns - row->expected_ns * after->count);
}

static int most_telling_first(const void *left, const void *right)
{
    const NpOperatorChange *a = left, *b = right;
    int order = (a->outcome == NP_OUTCOME_SAME) - (b->outcome == NP_OUTCOME_SAME);
    order = order ? order : np_compare_descending(fabs(a->effect_ns), fabs(b->effect_ns));
    order = order ? order : strcmp(np_or_unknown(a->core), np_or_unknown(b->core));
    return order ? order : strcmp(np_or_unknown(a->name), np_or_unknown(b->name));
}

/* `mixes` is NULL unless the rows are of types. */
static void compare_operators(const NpComparison *comparison, const NpTotals *before,
                              const NpTotals *after, GHashTable *mixes)
{
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    NP_EACH (NpTotalsRow, row, before->rows)
        g_hash_table_insert(unmatched, key_of(row), row);
    NP_EACH (const NpTotalsRow, row, after->rows) {
        g_autofree char *key = key_of(row);
        add_operator(comparison, g_hash_table_lookup(unmatched, key), row,
                     before->truncated ? NP_OUTCOME_UNLISTED : NP_OUTCOME_NEW, mixes);
        g_hash_table_remove(unmatched, key);
    }
    g_autoptr(GList) gone = g_hash_table_get_values(unmatched);
    for (const GList *link = gone; link; link = link->next)
        add_operator(comparison, link->data, NULL,
                     after->truncated ? NP_OUTCOME_UNLISTED : NP_OUTCOME_VANISHED, NULL);
    g_array_sort(comparison->operators, most_telling_first);
}

typedef struct {
    double compute_ns, exposed_ns, idle_ns, operator_ns;
} Times;

/* The times of all devices together. */
typedef struct {
    NpComparedCalls steps;
    Times whole;
    double iterations; /* How many the calls suggest, or NaN. */
    Times in_steps;    /* Unknown in the results of 0.1.0. */
} Overall;

static void add_steps(Overall *overall, NpGroup *durations, const NpSteps *steps)
{
    NpGroup more = np_group_of(steps->count, steps->total_ns, steps->spread_ns);
    np_group_merge(durations, &more, false);
    overall->in_steps.compute_ns += steps->compute_ns;
    overall->in_steps.exposed_ns += steps->exposed_ns;
    overall->in_steps.idle_ns += steps->idle_ns;
    overall->in_steps.operator_ns += steps->operator_ns;
}

static Overall overall_of(const NpReport *report)
{
    const NpTotals *operators = &report->lists[NP_LIST_OPERATORS];
    Overall overall = {.whole = {NAN, NAN, NAN, operators->count > 0 ? operators->total_ns : NAN}};
    overall.iterations = np_iterations_by_calls(&report->lists[NP_LIST_OPERATOR_NAMES]);
    Times *whole = &overall.whole;
    NpGroup steps = {0};
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            if (device->time) {
                whole->compute_ns = fmax(whole->compute_ns, 0) + device->time->compute_ns;
                whole->exposed_ns = fmax(whole->exposed_ns, 0) + device->time->exposed_ns;
                whole->idle_ns = fmax(whole->idle_ns, 0) + device->time->idle_ns;
            }
            if (device->steps)
                add_steps(&overall, &steps, device->steps);
        }
    }
    overall.steps = (NpComparedCalls){.count = (double)steps.count,
                                      .total_ns = steps.total,
                                      .spread_ns = np_group_spread(&steps)};
    return overall;
}

static double add_total(const NpComparison *comparison, const char *name, double before_ns,
                        double after_ns, double noise)
{
    if (isnan(before_ns) && isnan(after_ns))
        return NAN;
    double change = before_ns == after_ns ? 0 : after_ns / before_ns - 1;
    NpOutcome outcome = isnan(noise) ? NP_OUTCOME_NONE : outcome_of(change, noise);
    *(NpTotalChange *)np_list_add(comparison->totals, &np_total_change_schema) =
        (NpTotalChange){g_strdup(name),
                        before_ns,
                        after_ns,
                        change,
                        noise,
                        outcome,
                        g_strdup(outcome_names[outcome])};
    return change;
}

/*
 * What operator time would have been before, with as many calls as after. Operators that only one
 * side has are scaled like those that both have. Two implementations may share none, and one call
 * may do the work of many: then the ratio of their iterations is the scale, if that is known.
 */
static double at_equal_calls(const NpComparison *comparison, double before_ns, double iterations)
{
    double shared_ns = 0, scaled_ns = 0;
    NP_EACH (const NpOperatorChange, row, comparison->operators) {
        if (row->before && row->after) {
            shared_ns += row->before->total_ns;
            scaled_ns += row->expected_ns * row->after->count;
        }
    }
    if (shared_ns > 0)
        return before_ns * scaled_ns / shared_ns;
    return isnan(iterations) ? before_ns : before_ns * iterations;
}

static void compare_totals(NpComparison *comparison, Overall before, Overall after)
{
    comparison->per_step = before.steps.count > 0 && after.steps.count > 0;
    double steps_before = comparison->per_step ? before.steps.count : 1;
    double steps_after = comparison->per_step ? after.steps.count : 1;
    bool in_steps =
        comparison->per_step && before.in_steps.operator_ns > 0 && after.in_steps.operator_ns > 0;
    const Times *old = in_steps ? &before.in_steps : &before.whole;
    const Times *new = in_steps ? &after.in_steps : &after.whole;
    double noise = noise_between(&before.steps, &after.steps, mean_of(&before.steps));
    gate(comparison, "Step time",
         add_total(comparison, "Step time", mean_of(&before.steps), mean_of(&after.steps), noise),
         noise);
    double change = add_total(comparison, "Operator time", old->operator_ns / steps_before,
                              new->operator_ns / steps_after, NAN);
    double expected_ns =
        at_equal_calls(comparison, old->operator_ns, after.iterations / before.iterations);
    if (!comparison->per_step && fabs(expected_ns - old->operator_ns) >= 1)
        change = add_total(comparison, "Operator time at equal calls", expected_ns,
                           new->operator_ns, NAN);
    gate(comparison, "Operator time", change, NAN);
    add_total(comparison, "Compute", old->compute_ns / steps_before, new->compute_ns / steps_after,
              NAN);
    add_total(comparison, "Exposed communication", old->exposed_ns / steps_before,
              new->exposed_ns / steps_after, NAN);
    add_total(comparison, "Idle", old->idle_ns / steps_before, new->idle_ns / steps_after, NAN);
}

static void gate_operators(const NpComparison *comparison, double operator_ns)
{
    NP_EACH (const NpOperatorChange, row, comparison->operators) {
        if (row->after && row->after->total_ns >= GATED_SHARE * operator_ns)
            gate(comparison, np_or_unknown(row->name), row->change, row->noise);
    }
}

static bool has_types(const NpReport *report)
{
    NP_EACH (const NpDigest, capture, report->captures) {
        if (capture->has_types)
            return true;
    }
    return false;
}

static NpTotals by_name_alone(const NpReport *report)
{
    g_autoptr(NpTotalsMerge) merge = np_totals_merge_new(true);
    np_totals_merge_add(merge, &report->lists[NP_LIST_OPERATOR_NAMES]);
    NpTotals totals;
    np_record_init(&np_totals_schema, &totals);
    np_totals_merge_finish(merge, &totals);
    return totals;
}

static NpComparedInput describe_input(const NpReport *report)
{
    const NpDigest *first = np_list_at(report->captures, 0);
    NpComparedInput input = {.simulated = report->simulated,
                             .complete = report->complete,
                             .chip = first ? g_strdup(first->chip) : NULL,
                             .selection = g_strdup(report->selection),
                             .captures = report->captures->len,
                             .runs = MAX(report->runs->len, 1),
                             .operators = report->lists[NP_LIST_OPERATORS].count};
    NP_EACH (const NpDigest, capture, report->captures)
        input.filtered |= capture->filtered;
    return input;
}

static double longest_gap_of(const NpReport *report)
{
    double longest_ns = NAN;
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            NP_EACH (const NpGap, gap, device->gaps)
                longest_ns = fmax(longest_ns, gap->duration_ns);
        }
    }
    return longest_ns;
}

/*
 * A group of mixed operators has no mean call to speak of, and fusing two would seem to slow it.
 * So each step counts as one call of the group, or else the whole run does.
 */
static NpTotals as_sums(const NpReport *report, double steps)
{
    const NpTotals *groups = &report->lists[NP_LIST_GROUPS];
    NpTotals sums = {.truncated = groups->truncated,
                     .rows = g_array_new(FALSE, FALSE, sizeof(NpTotalsRow))};
    NP_EACH (const NpTotalsRow, group, groups->rows) {
        NpTotalsRow *row = np_list_add(sums.rows, &np_totals_row_schema);
        row->name = g_strdup(group->name);
        row->count = steps;
        row->total_ns = group->total_ns;
        row->mean_ns = group->total_ns / steps;
        row->spread_ns = group->spread_ns * sqrt(group->count / steps);
    }
    return sums;
}

static void compare_sums(NpComparison *comparison, const NpReport *before, const NpReport *after,
                         const NpGrouping *by)
{
    bool per_step = comparison->per_step && by != &np_groupings[NP_BY_STEP];
    g_auto(NpTotals) old_sums = as_sums(before, per_step ? overall_of(before).steps.count : 1);
    g_auto(NpTotals) new_sums = as_sums(after, per_step ? overall_of(after).steps.count : 1);
    np_list_cut(comparison->operators, &np_operator_change_schema, 0);
    compare_operators(comparison, &old_sums, &new_sums, NULL);
}

NpComparison *np_compare(const NpReport *before, const NpReport *after,
                         const NpCompareOptions *options)
{
    const NpGrouping *by = options->by ? options->by : &np_groupings[NP_BY_TYPE];
    NpListId list = by->kind ? by->list : NP_LIST_OPERATORS;
    NpComparison *comparison = np_record_new(&np_comparison_schema);
    comparison->diff_schema = NP_REPORT_SCHEMA;
    comparison->before = describe_input(before);
    comparison->after = describe_input(after);
    comparison->fail_over = options->fail_over;
    comparison->grouped_by = g_strdup(by->name);

    /* Level 0 has no types, and other words for the kinds of core. */
    comparison->names_only = has_types(before) != has_types(after);
    if (comparison->names_only) {
        g_auto(NpTotals) old_list = by_name_alone(before), new_list = by_name_alone(after);
        compare_operators(comparison, &old_list, &new_list, NULL);
    } else {
        g_autoptr(GHashTable) mixes = match_shapes(&before->lists[NP_LIST_OPERATOR_SHAPES],
                                                   &after->lists[NP_LIST_OPERATOR_SHAPES]);
        compare_operators(comparison, &before->lists[list], &after->lists[list],
                          list == NP_LIST_OPERATORS ? mixes : NULL);
    }
    compare_totals(comparison, overall_of(before), overall_of(after));
    gate_operators(comparison, after->lists[list].total_ns);
    if (options->of_one_job)
        add_total(comparison, "Longest gap of all", longest_gap_of(before), longest_gap_of(after),
                  NAN);
    if (!by->kind)
        compare_sums(comparison, before, after, by);
    np_compare_metrics(comparison, before, after);
    np_record_settle(&np_comparison_schema, comparison);
    return comparison;
}
