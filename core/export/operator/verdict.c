#include "export/operator/verdict.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define SMALLEST_SHOWN 0.0005
#define GIB_PER_S_OF_BYTE_PER_US (1e6 / 1073741824.0)

/* Over the rows of a side that have a value. NaN if none has. */
static double mean_of(const NpOperatorProfile *profile, const char *text, npuprof_side side)
{
    g_autoptr(NpFormula) formula =
        np_formula_new(text, profile->chip, &profile->record->table, side, NULL);
    double sum = 0;
    unsigned count = 0;
    for (unsigned i = 0; formula && i < profile->rows->len; i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        const NpFormulaInput input = np_operator_row_input(profile, row);
        double value =
            row->side == side ? np_value_number(np_formula_evaluate(formula, &input)) : NAN;
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count ? sum / count : NAN;
}

static npuprof_side longer_side(const NpOperatorProfile *profile)
{
    double cube = mean_of(profile, "cycles", NPUPROF_SIDE_CUBE);
    return isnan(cube) || mean_of(profile, "cycles", NPUPROF_SIDE_VECTOR) > cube
               ? NPUPROF_SIDE_VECTOR
               : NPUPROF_SIDE_CUBE;
}

static NpGauge measure(const NpOperatorProfile *profile, const npuprof_operator_term *term,
                       npuprof_side side, double whole)
{
    double value = whole > 0 ? mean_of(profile, term->formula, side) / whole : NAN;
    if (term->role == NPUPROF_TERM_PIPE)
        return (NpGauge){term->name, side, value, NAN, NAN};
    g_autofree char *constant = g_strconcat("peak_", term->name, NULL);
    double peak = np_operator_chip_constant(profile->chip, constant);
    double gib_per_s = value * GIB_PER_S_OF_BYTE_PER_US;
    return (NpGauge){term->name, side, peak > 0 ? gib_per_s / peak : NAN, gib_per_s, peak};
}

static double height_of(const NpGauge *gauge)
{
    return isnan(gauge->share) ? gauge->gib_per_s : gauge->share;
}

static int highest_first(const void *a, const void *b)
{
    return (height_of(a) < height_of(b)) - (height_of(a) > height_of(b));
}

static GArray *measure_all(const NpOperatorProfile *profile, npuprof_term_role role,
                           NpMetric metric, const char *whole_formula)
{
    GArray *gauges = g_array_new(FALSE, FALSE, sizeof(NpGauge));
    if (!profile->rows->len || !(profile->record->metrics & NP_METRIC_BIT(metric)))
        return gauges;
    double whole = mean_of(profile, whole_formula, longer_side(profile));
    bool gaps = false;
    for (const npuprof_operator_term *term = profile->chip->formulas->terms; term->name; term++)
        for (npuprof_side side = 0; term->role == role && side < NPUPROF_SIDE_COUNT; side++) {
            if (!(term->sides & 1U << side) || !profile->rows_on[side])
                continue;
            NpGauge gauge = measure(profile, term, side, whole);
            if (isnan(height_of(&gauge)))
                gaps = true;
            else
                g_array_append_val(gauges, gauge);
        }
    /* In a complete dump, a gap is an estimate that came out negative. */
    if (gaps && profile->problems->len)
        g_array_set_size(gauges, 0);
    g_array_sort(gauges, highest_first);
    return gauges;
}

NpVerdict np_verdict_reach(const NpOperatorProfile *profile)
{
    NpVerdict verdict = {
        .pipes = measure_all(profile, NPUPROF_TERM_PIPE, NP_METRIC_PIPE, "cycles"),
        .paths = measure_all(profile, NPUPROF_TERM_PATH, NP_METRIC_MEMORY, "time(cycles)"),
    };
    if (profile->rows->len < 2)
        return verdict;
    npuprof_side side = longer_side(profile);
    double mean = mean_of(profile, "cycles", side);
    for (unsigned i = 0; mean > 0 && profile->rows_on[side] > 1 && i < profile->rows->len; i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        if (row->side == side && (!verdict.slowest || row->cycles > verdict.slowest->cycles))
            verdict.slowest = row;
    }
    verdict.imbalance = verdict.slowest ? (double)verdict.slowest->cycles / mean - 1 : NAN;
    return verdict;
}

void np_verdict_clear(NpVerdict *verdict)
{
    g_clear_pointer(&verdict->pipes, g_array_unref);
    g_clear_pointer(&verdict->paths, g_array_unref);
}

static void describe_launch(const NpOperatorProfile *profile, GString *text)
{
    const NpLaunchFacts *facts = &profile->facts;
    g_autofree char *name = np_text_printable(facts->name ? facts->name : "(no name)");
    g_autofree char *soc = np_text_printable(facts->soc ? facts->soc : "an unnamed chip");
    g_string_append_printf(text, "%s: %s kernel", name, profile->type ? profile->type : "a");
    if (facts->blocks != NP_UNKNOWN)
        g_string_append_printf(text, ", %" PRId64 " block%s", facts->blocks,
                               facts->blocks == 1 ? "" : "s");
    if (!isnan(profile->duration_us))
        g_string_append_printf(text, ", %.2f us", profile->duration_us);
    g_string_append_printf(text, " on %s%s\n", soc,
                           profile->record->simulation ? " (simulated)" : "");
}

static void describe_absence(const NpOperatorProfile *profile, NpMetric metric, GString *text)
{
    NpMetrics collected = profile->record->metrics;
    if (!collected || collected & NP_METRIC_BIT(metric))
        g_string_append(text, "N/A\n");
    else
        g_string_append_printf(text, "N/A without %s\n", np_metric_name(metric));
}

static void describe_pipes(const NpOperatorProfile *profile, const GArray *pipes, GString *text)
{
    g_string_append(text, "  Busiest pipe  ");
    if (!pipes->len)
        describe_absence(profile, NP_METRIC_PIPE, text);
    for (unsigned i = 0; i < MIN(pipes->len, 2); i++) {
        const NpGauge *pipe = &g_array_index(pipes, NpGauge, i);
        g_string_append_printf(text, i ? "; then %s_%s, %.1f%%" : "%s_%s, %.1f%% of the time",
                               np_side_prefix(pipe->side), pipe->name, pipe->share * 100);
    }
    if (pipes->len)
        g_string_append_c(text, '\n');
}

static void describe_paths(const NpOperatorProfile *profile, const GArray *paths, GString *text)
{
    g_string_append(text, "  Bandwidth     ");
    if (!paths->len) {
        describe_absence(profile, NP_METRIC_MEMORY, text);
        return;
    }
    const NpGauge *path = &g_array_index(paths, NpGauge, 0);
    g_string_append_printf(text, "%s, %.1f GB/s %s", path->name, path->gib_per_s,
                           profile->chip->traits->two_core_kinds ? "per core" : "over all cores");
    if (isnan(path->share))
        g_string_append(text, "; this part's peak is unknown\n");
    else
        g_string_append_printf(text, ", %.1f%% of the peak of %.1f\n", path->share * 100,
                               path->peak);
}

static void describe_balance(const NpOperatorProfile *profile, const NpVerdict *verdict,
                             GString *text)
{
    g_string_append(text, "  Imbalance     ");
    if (verdict->slowest && verdict->imbalance < SMALLEST_SHOWN)
        g_string_append(text, "none: all blocks take the same time\n");
    else if (verdict->slowest)
        g_string_append_printf(text, "the slowest block, %u, takes %.1f%% longer than the mean\n",
                               verdict->slowest->block, verdict->imbalance * 100);
    else if (profile->facts.blocks == 1)
        g_string_append(text, "none: there is one block\n");
    else if (profile->chip && !profile->chip->traits->two_core_kinds)
        g_string_append(text, "N/A: this chip counts all blocks together\n");
    else
        g_string_append(text, "N/A\n");
}

char *np_verdict_text(const NpOperatorProfile *profile)
{
    g_auto(NpVerdict) verdict = np_verdict_reach(profile);
    GString *text = g_string_new(NULL);
    describe_launch(profile, text);
    describe_pipes(profile, verdict.pipes, text);
    describe_paths(profile, verdict.paths, text);
    describe_balance(profile, &verdict, text);
    return g_string_free(text, FALSE);
}
