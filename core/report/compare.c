#include "report/compare.h"

#include <math.h>

#include "report/digest/digest.h"
#include "report/merge.h"
#include "report/statistics.h"
#include "report/words.h"

#define STANDARD_ERRORS 3
/* Many calls make any change certain, yet runs differ by this much. */
#define SMALLEST_CHANGE 0.01
#define FEWEST_CALLS 3
#define GATED_SHARE 0.01 /* Of operator time. A smaller operator cannot fail a comparison. */

typedef struct {
    json_object *result;
    double fail_over;
} Comparison;

static double mean_of(json_object *totals)
{
    return np_json_number(totals, "total_ns") / np_json_number(totals, "count");
}

static double variance_of_mean(json_object *totals)
{
    double count = np_json_number(totals, "count");
    return count >= FEWEST_CALLS ? pow(np_json_number(totals, "spread_ns"), 2) / count : NAN;
}

/* The relative change of the mean that chance explains. */
static double noise_between(json_object *before, json_object *after)
{
    double noise = STANDARD_ERRORS * sqrt(variance_of_mean(before) + variance_of_mean(after)) /
                   mean_of(before);
    return isfinite(noise) ? MAX(noise, SMALLEST_CHANGE) : NAN;
}

static const char *verdict_for(double change, double noise)
{
    if (isnan(noise) || !isfinite(change))
        return "unsure";
    if (fabs(change) <= noise)
        return "same";
    return change > 0 ? "slower" : "faster";
}

/* A change whose spread is unknown counts: a gate must not pass for lack of calls. */
static void gate(const Comparison *comparison, const char *name, double change, double noise)
{
    if (!(change > comparison->fail_over) || change <= noise)
        return;
    json_object *regression = np_json_add_object(np_json_get(comparison->result, "regressions"));
    np_json_set_text(regression, "name", name);
    np_json_set_real(regression, "change", change);
}

static void set_side(json_object *row, const char *key, json_object *totals)
{
    static const char *const keys[] = {"count", "total_ns", "mean_ns", "median_ns", "spread_ns"};
    json_object *side = np_json_set(row, key, totals ? json_object_new_object() : NULL);
    for (size_t i = 0; side && i < G_N_ELEMENTS(keys); i++)
        np_json_set_whole(side, keys[i], np_json_number(totals, keys[i]));
}

/* One of the two may be NULL, with `absence` as the verdict. */
static void add_operator(const Comparison *comparison, json_object *before, json_object *after,
                         const char *absence, double gated_ns)
{
    json_object *row = np_json_add_object(np_json_get(comparison->result, "operators")),
                *either = after ? after : before;
    double change = mean_of(after) / mean_of(before) - 1, noise = noise_between(before, after);
    double effect_ns =
        after ? np_json_number(after, "total_ns") : -np_json_number(before, "total_ns");
    if (before && after)
        effect_ns -= mean_of(before) * np_json_number(after, "count");
    np_json_set_text(row, "name", np_json_text(either, "name"));
    np_json_set_text(row, "core", np_json_text(either, "core"));
    np_json_set_text(row, "verdict", before && after ? verdict_for(change, noise) : absence);
    np_json_set_real(row, "change", change);
    np_json_set_real(row, "noise", noise);
    np_json_set_whole(row, "effect_ns", effect_ns);
    set_side(row, "before", before);
    set_side(row, "after", after);
    if (np_json_number(after, "total_ns") >= gated_ns)
        gate(comparison, np_or_unknown(np_json_text(either, "name")), change, noise);
}

static bool is_same(json_object *row)
{
    return g_str_equal(np_json_text(row, "verdict"), "same");
}

static int most_telling_first(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = is_same(a) - is_same(b);
    if (!order)
        order = np_compare_descending(fabs(np_json_number(a, "effect_ns")),
                                      fabs(np_json_number(b, "effect_ns")));
    if (order)
        return order;
    g_autofree char *a_key = np_row_key(a), *b_key = np_row_key(b);
    return strcmp(a_key, b_key);
}

static void compare_operators(const Comparison *comparison, json_object *before, json_object *after)
{
    json_object *rows = np_json_set_list(comparison->result, "operators");
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    NP_JSON_EACH (row, np_json_get(before, "rows"))
        g_hash_table_insert(unmatched, np_row_key(row), row);
    double gated_ns = GATED_SHARE * np_json_number(after, "total_ns");
    NP_JSON_EACH (row, np_json_get(after, "rows")) {
        g_autofree char *key = np_row_key(row);
        add_operator(comparison, g_hash_table_lookup(unmatched, key), row,
                     np_json_flag(before, "truncated") ? "unlisted" : "new", gated_ns);
        g_hash_table_remove(unmatched, key);
    }
    g_autoptr(GList) gone = g_hash_table_get_values(unmatched);
    for (const GList *link = gone; link; link = link->next)
        add_operator(comparison, link->data, NULL,
                     np_json_flag(after, "truncated") ? "unlisted" : "vanished", gated_ns);
    json_object_array_sort(rows, most_telling_first);
}

/* Of all devices together. */
typedef struct {
    json_object *steps; /* count, total_ns and spread_ns; NULL if there are none. */
    double compute_ns, exposed_ns, idle_ns, operator_ns;
} Overall;

static void add_device(Overall *overall, json_object *device)
{
    json_object *time = np_json_get(device, "time"), *steps = np_json_get(device, "steps");
    if (time) {
        overall->compute_ns = fmax(overall->compute_ns, 0) + np_json_number(time, "compute_ns");
        overall->exposed_ns = fmax(overall->exposed_ns, 0) + np_json_number(time, "exposed_ns");
        overall->idle_ns = fmax(overall->idle_ns, 0) + np_json_number(time, "idle_ns");
    }
    if (!json_object_is_type(steps, json_type_object))
        return;
    if (overall->steps)
        np_row_pool(overall->steps, steps);
    else
        json_object_deep_copy(steps, &overall->steps, NULL);
}

static Overall overall_of(json_object *report)
{
    json_object *operators = np_json_get(report, "operators");
    Overall overall = {
        NULL, NAN, NAN, NAN,
        np_json_number(operators, "count") > 0 ? np_json_number(operators, "total_ns") : NAN};
    NP_JSON_EACH (capture, np_json_get(report, "captures")) {
        NP_JSON_EACH (device, np_json_get(capture, "devices"))
            add_device(&overall, device);
    }
    return overall;
}

static double add_total(const Comparison *comparison, const char *name, double before_ns,
                        double after_ns, double noise)
{
    if (isnan(before_ns) && isnan(after_ns))
        return NAN;
    double change = before_ns == after_ns ? 0 : after_ns / before_ns - 1;
    json_object *row = np_json_add_object(np_json_get(comparison->result, "totals"));
    np_json_set_text(row, "name", name);
    np_json_set_whole(row, "before_ns", before_ns);
    np_json_set_whole(row, "after_ns", after_ns);
    np_json_set_real(row, "change", change);
    np_json_set_real(row, "noise", noise);
    np_json_set_text(row, "verdict", isnan(noise) ? NULL : verdict_for(change, noise));
    return change;
}

static void compare_totals(const Comparison *comparison, json_object *before_report,
                           json_object *after_report)
{
    Overall before = overall_of(before_report), after = overall_of(after_report);
    bool per_step = before.steps && after.steps;
    double steps_before = per_step ? np_json_number(before.steps, "count") : 1;
    double steps_after = per_step ? np_json_number(after.steps, "count") : 1;
    double noise = noise_between(before.steps, after.steps);
    np_json_set_flag(comparison->result, "per_step", per_step);
    np_json_set_list(comparison->result, "totals");
    gate(comparison, "Step time",
         add_total(comparison, "Step time", mean_of(before.steps), mean_of(after.steps), noise),
         noise);
    gate(comparison, "Operator time",
         add_total(comparison, "Operator time", before.operator_ns / steps_before,
                   after.operator_ns / steps_after, NAN),
         NAN);
    add_total(comparison, "Compute", before.compute_ns / steps_before,
              after.compute_ns / steps_after, NAN);
    add_total(comparison, "Exposed communication", before.exposed_ns / steps_before,
              after.exposed_ns / steps_after, NAN);
    add_total(comparison, "Idle", before.idle_ns / steps_before, after.idle_ns / steps_after, NAN);
    json_object_put(before.steps);
    json_object_put(after.steps);
}

static bool any_capture_is(json_object *report, const char *flag)
{
    NP_JSON_EACH (capture, np_json_get(report, "captures")) {
        if (np_json_flag(capture, flag))
            return true;
    }
    return false;
}

/* The operators by their names alone. */
static json_object *without_cores(json_object *report)
{
    g_autoptr(json_object) list = NULL;
    json_object *names = np_json_get(report, "operator_names");
    if (names)
        json_object_deep_copy(names, &list, NULL);
    NP_JSON_EACH (row, np_json_get(list, "rows")) {
        if (json_object_is_type(row, json_type_object))
            json_object_object_del(row, "core");
    }
    NpMerge *merge = np_merge_new();
    np_merge_add(merge, list);
    json_object *merged = np_merge_result(merge);
    np_merge_free(merge);
    return merged;
}

static void describe_input(json_object *object, json_object *report)
{
    json_object *capture = np_json_at(np_json_get(report, "captures"), 0);
    np_json_set_flag(object, "simulated", np_json_flag(report, "simulated"));
    np_json_set_flag(object, "complete", np_json_flag(report, "complete"));
    np_json_set_flag(object, "filtered", any_capture_is(report, "filtered"));
    np_json_set_text(object, "chip", np_json_text(capture, "chip"));
    np_json_set_whole(object, "captures", (double)np_json_length(np_json_get(report, "captures")));
    np_json_set_whole(object, "operators",
                      np_json_number(np_json_get(report, "operators"), "count"));
}

json_object *np_compare(json_object *before, json_object *after, bool by_name, double fail_over)
{
    const Comparison comparison = {json_object_new_object(), fail_over};
    const char *list = by_name ? "operator_names" : "operators";
    np_json_set_whole(comparison.result, "diff_schema", NP_REPORT_SCHEMA);
    describe_input(np_json_set_object(comparison.result, "before"), before);
    describe_input(np_json_set_object(comparison.result, "after"), after);
    np_json_set_real(comparison.result, "fail_over", fail_over);
    np_json_set_list(comparison.result, "regressions");
    compare_totals(&comparison, before, after);

    /* Level 0 has no types, and other words for the kinds of core. */
    bool names_only = any_capture_is(before, "has_types") != any_capture_is(after, "has_types");
    np_json_set_flag(comparison.result, "names_only", names_only);
    g_autoptr(json_object) old_list =
        names_only ? without_cores(before) : json_object_get(np_json_get(before, list));
    g_autoptr(json_object) new_list =
        names_only ? without_cores(after) : json_object_get(np_json_get(after, list));
    compare_operators(&comparison, old_list, new_list);
    return comparison.result;
}
