#include "report/ranks/usual.h"

#include <math.h>

#include "report/statistics.h"
#include "report/words.h"

#define GROWN_LISTED 3
#define GROWN_SHARE 0.05 /* A share of the time for which the rank held the others up. */

/* NaN where it is not known. */
typedef double Figure(const NpReport *report, const NpRank *rank, const void *which);

static double usual_of(const NpReport *report, const NpRank *except, Figure *figure,
                       const void *which)
{
    g_autoptr(GArray) values = np_doubles_new();
    NP_EACH (const NpRank, rank, report->ranks->rows) {
        double value = rank == except ? NAN : figure(report, rank, which);
        if (!isnan(value))
            np_doubles_add(values, value);
    }
    return np_median(values);
}

static double in_a_step(const NpReport *report, const NpRank *rank, const void *offset)
{
    const NpDeviceDigest *device = np_rank_device(report, rank);
    const NpSteps *steps = device ? device->steps : NULL;
    return steps ? G_STRUCT_MEMBER(double, steps, *(const size_t *)offset) / steps->count : NAN;
}

static double longest_gap(const NpReport *report, const NpRank *rank,
                          const void *unused G_GNUC_UNUSED)
{
    const NpDeviceDigest *device = np_rank_device(report, rank);
    const NpGap *gap = device ? np_list_at(device->gaps, 0) : NULL;
    return gap ? gap->duration_ns : NAN;
}

/* The lists are those of a capture, so they are a rank's only if it has the capture to itself. */
static const GArray *operators_of(const NpReport *report, const NpRank *rank)
{
    const NpDigest *capture = np_list_at(report->captures, rank->capture);
    return capture && capture->devices->len == 1 ? capture->lists[NP_LIST_OPERATORS].rows : NULL;
}

static double mean_call(const NpReport *report, const NpRank *rank, const void *wanted)
{
    const GArray *rows = operators_of(report, rank);
    for (guint i = 0; rows && i < rows->len; i++) {
        const NpTotalsRow *row = np_list_at(rows, i), *same = wanted;
        if (g_strcmp0(row->name, same->name) == 0 && g_strcmp0(row->kind, same->kind) == 0)
            return row->total_ns / row->count;
    }
    return NAN;
}

static void add_operators(const NpReport *report, const NpRank *rank, const GArray *rows)
{
    GArray *grown = report->ranks->grown;
    NP_EACH (const NpTotalsRow, row, rows) {
        double usual_ns = usual_of(report, rank, mean_call, row) * row->count;
        if (row->total_ns - usual_ns >= GROWN_SHARE * rank->delay_ns)
            np_contrast_add(grown, row->name, row->total_ns, usual_ns);
    }
    np_contrasts_keep_grown(grown, GROWN_LISTED);
}

void np_contrast_rank(NpReport *report, const NpRank *rank)
{
    static const struct {
        const char *name;
        Figure *figure;
        size_t offset;
    } figures[] = {
        {"Compute in a step", in_a_step, offsetof(NpSteps, compute_ns)},
        {"Exposed communication in a step", in_a_step, offsetof(NpSteps, exposed_ns)},
        {"Idle in a step", in_a_step, offsetof(NpSteps, idle_ns)},
        {"Operators in a step", in_a_step, offsetof(NpSteps, operator_ns)},
        {"Longest gap", longest_gap},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        double ns = figures[i].figure(report, rank, &figures[i].offset);
        double usual_ns = usual_of(report, rank, figures[i].figure, &figures[i].offset);
        if (!isnan(ns + usual_ns))
            np_contrast_add(report->ranks->against_usual, figures[i].name, ns, usual_ns);
    }
    if (operators_of(report, rank))
        add_operators(report, rank, operators_of(report, rank));
}
