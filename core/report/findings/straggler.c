/* The rank that keeps the others waiting. */
#include "report/findings/rules.h"
#include "report/ranks/usual.h"

#define STRAGGLER_SHARE 0.02 /* A share of the usual compute time. */
#define STRAGGLER_FACTOR 3   /* Times the usual rank's delay. */

/*
 * The ranks' median of the member at `offset`, or of its share of the span, since their windows can
 * differ. It is the lower median, so that with two ranks it is not the slow one's.
 */
static double usual(const GArray *rows, size_t offset, bool as_share)
{
    g_autoptr(GArray) values = np_doubles_new();
    NP_EACH (const NpRank, row, rows) {
        double value = G_STRUCT_MEMBER(double, row, offset) / (as_share ? row->span_ns : 1);
        if (!isnan(value))
            np_doubles_add(values, value);
    }
    return np_percentile(values, 50);
}
#define USUAL(rows, member) usual(rows, offsetof(NpRank, member), false)
#define USUAL_SHARE(rows, member) usual(rows, offsetof(NpRank, member), true)

static const NpRank *find_straggler(const GArray *rows)
{
    const NpRank *worst = NULL;
    NP_EACH (const NpRank, row, rows) {
        if (row->delay_ns > (worst ? worst->delay_ns : 0))
            worst = row;
    }
    double least_ns =
        fmax(STRAGGLER_SHARE * USUAL(rows, compute_ns), STRAGGLER_FACTOR * USUAL(rows, delay_ns));
    return worst && worst->delay_ns >= least_ns ? worst : NULL;
}

static void check(const NpRule *rule, NpReport *report)
{
    const NpRank *row = report->ranks ? find_straggler(report->ranks->rows) : NULL;
    if (!row)
        return;
    const GArray *rows = report->ranks->rows;
    report->ranks->straggler = row->rank;
    np_contrast_rank(report, row);
    g_autofree char *basis =
        report->ranks->unmatched
            ? g_strdup_printf("That is estimated from how little it waited in %s collectives.",
                              np_whole(row->compared).text)
            : g_strdup_printf("It came last to %s of %s collectives.",
                              np_whole(row->came_last).text, np_whole(row->compared).text);
    np_finding_add(report->findings, rule, row->delay_ns, row->delay_ns / USUAL(rows, span_ns),
                   "Rank %s (device %s of %s) kept the others waiting for %s. %s It computed for "
                   "%s of its time and idled for %s; the usual rank, %s and %s.",
                   np_whole(row->rank).text, np_whole(row->device).text, np_or_unknown(row->host),
                   np_duration(row->delay_ns).text, basis,
                   np_percent(row->compute_ns / row->span_ns).text,
                   np_percent(row->idle_ns / row->span_ns).text,
                   np_percent(USUAL_SHARE(rows, compute_ns)).text,
                   np_percent(USUAL_SHARE(rows, idle_ns)).text);
}

const NpRule np_rule_straggler = {
    .id = "straggler",
    .title = "Straggler",
    .advice = "Compare it with another rank: diff --rank M --vs-rank N.",
    .check_job = check,
};
