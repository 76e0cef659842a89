/* The rank that keeps the others waiting. */
#include "report/findings/rules.h"

#define STRAGGLER_SHARE 0.02 /* Of the usual compute time. */
#define STRAGGLER_FACTOR 3   /* Times the usual rank's delay. */

/* Of the member at that offset. It is the lower median, so that of two ranks it is the other. */
static double usual(const GArray *rows, size_t offset)
{
    g_autoptr(GArray) values = np_doubles_new();
    NP_EACH (const NpRank, row, rows) {
        if (!isnan(G_STRUCT_MEMBER(double, row, offset)))
            np_doubles_add(values, G_STRUCT_MEMBER(double, row, offset));
    }
    return np_percentile(values, 50);
}
#define USUAL(rows, member) usual(rows, offsetof(NpRank, member))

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
    np_finding_add(report->findings, rule, row->delay_ns, row->delay_ns / USUAL(rows, span_ns),
                   "Rank %s (device %s of %s) kept the others waiting for %s. It came last to %s "
                   "of %s collectives. It computed for %s and idled for %s; the usual rank, %s and "
                   "%s.",
                   np_whole(row->rank).text, np_whole(row->device).text, np_or_unknown(row->host),
                   np_duration(row->delay_ns).text, np_whole(row->came_last).text,
                   np_whole(row->compared).text, np_duration(row->compute_ns).text,
                   np_duration(row->idle_ns).text, np_duration(USUAL(rows, compute_ns)).text,
                   np_duration(USUAL(rows, idle_ns)).text);
}

const NpRule np_rule_straggler = {
    .id = "straggler",
    .title = "Straggler",
    .advice = "Compare it with another rank: report --rank N shows each alone.",
    .check_job = check,
};
