#include "dump/summary.h"

#include "dump/table.h"
#include "plugin/peaks.h"

#include <math.h>

#define GIB_PER_S_OF_BYTE_PER_US (1e6 / 1073741824.0)
#define PEAK_SUFFIX "_peak"
/* A kind of core that runs for less of the kernel's time does not limit it. */
#define NEGLIGIBLE_SHARE 0.05

/* One formula's values over the rows of one side. */
typedef struct {
    const NpDefinition *definition;
    npuprof_side side;
    size_t result;             /* The index of its result in that side's program. */
    const char *absent_metric; /* A metric that was not collected, and whose column it needs. */
    double sum, most;
    unsigned known;
} Measure;

/*
 * The formulas work on the tables' columns, so that they serve alike where those were computed and
 * where they were read from the vendor's files.
 */
typedef struct {
    const NpOperatorProfile *profile;
    GHashTable *columns;
    size_t input_count;
    NpProgram *programs[NPUPROF_MAX_SIDES];
    GArray *pipes, *paths, *roofline, *times; /* Measure */
    double cycles[NPUPROF_MAX_SIDES];         /* The mean of each side's rows. */
    npuprof_side longest;
} Survey;

static void add_measures(Survey *survey, GArray *list, const NpDefinition *definition,
                         const NpDefinition *formula)
{
    const NpOperatorProfile *profile = survey->profile;
    for (npuprof_side side = 0; side < profile->chip->kind_count; side++) {
        NpRowScope scope = {profile->chip, side, &profile->record->table, survey->columns};
        Measure measure = {definition, side, np_program_result_count(survey->programs[side])};
        if (!profile->rows_on[side] || !np_operator_chip_applies(profile->chip, definition, side) ||
            !np_operator_chip_compile(&scope, formula, survey->programs[side], NULL))
            continue;
        measure.absent_metric = scope.absent_metric;
        g_array_append_val(list, measure);
    }
}

static void add_list(Survey *survey, GArray *list, const GArray *definitions)
{
    for (guint i = 0; i < definitions->len; i++) {
        const NpDefinition *definition = &g_array_index(definitions, NpDefinition, i);
        add_measures(survey, list, definition, definition);
    }
}

static bool has_pipe(const GArray *pipes, const NpDefinition *pipe)
{
    for (guint i = 0; i < pipes->len; i++) {
        const NpDefinition *known = g_array_index(pipes, Measure, i).definition;
        if (g_str_equal(known->pipe, pipe->pipe) && known->sides & pipe->sides)
            return true;
    }
    return false;
}

/* Returns the first metric with pipes that was not collected. */
static const char *add_pipes(Survey *survey)
{
    const GPtrArray *metrics = survey->profile->chip->definitions->metrics;
    const char *absent = NULL;
    for (guint i = 0; i < metrics->len; i++) {
        const NpMetric *metric = metrics->pdata[i];
        for (guint k = 0; k < metric->columns->len; k++) {
            const NpDefinition *column = &g_array_index(metric->columns, NpDefinition, k);
            if (!np_definition_is_pipe_ratio(column) || has_pipe(survey->pipes, column))
                continue;
            /* A mixed kernel's ratio may be of the task's duration, so the time is preferred. */
            g_autofree char *cycles =
                g_strdup_printf("first(column[%s_time(us)] / core_time, column[%s_ratio]) * cycles",
                                column->pipe, column->pipe);
            if (np_metrics_have(survey->profile->record->metrics, metric->name))
                add_measures(survey, survey->pipes, column,
                             &(NpDefinition){.formula = {cycles, "npuprof"}});
            else if (!absent)
                absent = metric->name;
        }
    }
    return absent;
}

static void take_results(GArray *list, npuprof_side side, const double *results)
{
    for (guint i = 0; i < list->len; i++) {
        Measure *measure = &g_array_index(list, Measure, i);
        if (measure->side != side || isnan(results[measure->result]))
            continue;
        measure->sum += results[measure->result];
        measure->most = MAX(measure->most, results[measure->result]);
        measure->known++;
    }
}

static void measure_rows(Survey *survey)
{
    const NpOperatorProfile *profile = survey->profile;
    GArray *const lists[] = {survey->pipes, survey->paths, survey->roofline, survey->times};
    size_t result_count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        result_count += lists[i]->len;
    g_autofree double *inputs = g_new(double, survey->input_count);
    g_autofree double *results = g_new(double, result_count);
    for (guint r = 0; r < profile->rows->len; r++) {
        const NpOperatorRow *row = profile->rows->pdata[r];
        np_operator_row_inputs(profile, row, inputs);
        double *values = inputs + NP_ROW_INPUTS;
        for (guint i = 0; i < profile->tables->len; i++) {
            const NpOperatorTable *table = profile->tables->pdata[i];
            np_operator_table_row(profile, table, row, values);
            values += table->columns->len;
        }
        np_program_run(survey->programs[row->side], inputs, results);
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            take_results(lists[i], row->side, results);
        survey->cycles[row->side] += (double)row->cycles / profile->rows_on[row->side];
    }
    survey->longest = ((const NpOperatorRow *)profile->rows->pdata[0])->side;
    for (npuprof_side side = 0; side < profile->chip->kind_count; side++)
        if (survey->cycles[side] > survey->cycles[survey->longest])
            survey->longest = side;
}

static double mean_of(const Measure *measure)
{
    return measure->known ? measure->sum / measure->known : NAN;
}

static NpGauge gauge_pipe(const Survey *survey, const Measure *measure)
{
    const char *name = measure->definition->pipe;
    const npuprof_pipe *pipe = np_definitions_pipe(survey->profile->chip->definitions, name);
    double whole = survey->cycles[survey->longest];
    return (NpGauge){g_strdup(name),
                     measure->side,
                     whole > 0 ? mean_of(measure) / whole : NAN,
                     NAN,
                     NAN,
                     pipe ? pipe->work : NULL};
}

static NpGauge gauge_path(const Survey *survey, const Measure *measure)
{
    double us = NAN;
    for (guint i = 0; i < survey->times->len; i++)
        if (g_array_index(survey->times, Measure, i).side == survey->longest)
            us = mean_of(&g_array_index(survey->times, Measure, i));
    g_autofree char *constant = g_strconcat("peak_", measure->definition->name, NULL);
    double peak = survey->profile->facts.soc
                      ? np_operator_chip_constant(survey->profile->chip, constant)
                      : NAN;
    double gib_per_s = us > 0 ? mean_of(measure) / us * GIB_PER_S_OF_BYTE_PER_US : NAN;
    return (NpGauge){g_strdup(measure->definition->name), measure->side,
                     peak > 0 ? gib_per_s / peak : NAN, gib_per_s, peak};
}

static double height_of(const NpGauge *gauge)
{
    return isnan(gauge->share) ? gauge->gib_per_s : gauge->share;
}

static int highest_first(const void *a, const void *b)
{
    return (height_of(a) < height_of(b)) - (height_of(a) > height_of(b));
}

/* Whether a measure without a value could be the highest. */
static bool may_hide_highest(const Survey *survey, const Measure *measure, bool is_pipe)
{
    const NpOperatorProfile *profile = survey->profile;
    if (profile->problems->len)
        return true;
    /* With all of its side's events, a path without a value is an estimate that was negative. */
    bool lacks_events = is_pipe || profile->assumed_table;
    return lacks_events &&
           survey->cycles[measure->side] > NEGLIGIBLE_SHARE * survey->cycles[survey->longest];
}

/* Returns a metric that they need, and that was not collected. */
static const char *add_gauges(const Survey *survey, const GArray *measures, GArray *gauges)
{
    const char *absent = NULL;
    bool is_pipe = measures == survey->pipes, unsure = false;
    for (guint i = 0; i < measures->len; i++) {
        const Measure *measure = &g_array_index(measures, Measure, i);
        NpGauge gauge = is_pipe ? gauge_pipe(survey, measure) : gauge_path(survey, measure);
        absent = absent ?: measure->absent_metric;
        if (!isnan(height_of(&gauge))) {
            g_array_append_val(gauges, gauge);
            continue;
        }
        unsure |= may_hide_highest(survey, measure, is_pipe);
        g_free(gauge.name);
    }
    if (unsure)
        g_array_set_size(gauges, 0);
    g_array_sort(gauges, highest_first);
    return absent;
}

/* Over all sides. NaN unless every row to which it applies has a value. */
static double total_of(const Survey *survey, const char *name, bool takes_most)
{
    double total = NAN;
    for (guint i = 0; i < survey->roofline->len; i++) {
        const Measure *measure = &g_array_index(survey->roofline, Measure, i);
        if (!g_str_equal(measure->definition->name, name))
            continue;
        if (measure->known < survey->profile->rows_on[measure->side])
            return NAN;
        total = (isnan(total) ? 0 : total) + (takes_most ? measure->most : measure->sum);
    }
    return total;
}

static int highest_share_first(const void *a, const void *b)
{
    double left = ((const NpRoofline *)a)->share, right = ((const NpRoofline *)b)->share;
    return (left < right) - (left > right);
}

/* Returns a metric that it needs, and that was not collected. */
static const char *add_rooflines(const Survey *survey, GArray *rooflines)
{
    const NpOperatorProfile *profile = survey->profile;
    const GArray *definitions = profile->chip->definitions->roofline;
    for (guint i = 0; i < survey->roofline->len; i++)
        if (g_array_index(survey->roofline, Measure, i).absent_metric)
            return g_array_index(survey->roofline, Measure, i).absent_metric;
    /* Counters of a part of the kernel say nothing about its whole duration. */
    if (profile->problems->len || !(profile->duration_us > 0) ||
        np_metrics_have(profile->record->metrics, NP_METRIC_KERNEL_SCALE))
        return NULL;
    for (guint i = 0; i < definitions->len; i++) {
        const char *unit = g_array_index(definitions, NpDefinition, i).name;
        if (g_str_equal(unit, "bytes") || g_str_has_suffix(unit, PEAK_SUFFIX))
            continue;
        g_autofree char *peak = g_strconcat(unit, PEAK_SUFFIX, NULL);
        NpRoofline point = {
            .unit = unit,
            .operations = round(total_of(survey, unit, false)),
            .bytes = round(total_of(survey, "bytes", false)),
            .peak_operations_per_s = total_of(survey, peak, true) * np_operator_mhz(profile) * 1e6,
            .peak_bytes_per_s =
                np_peak_memory_bytes_per_s(profile->chip->plugin, profile->facts.soc),
        };
        point.operations_per_s = point.operations / profile->duration_us * 1e6;
        double memory_roof =
            point.bytes > 0 ? point.operations / point.bytes * point.peak_bytes_per_s : NAN;
        point.memory_is_roof = memory_roof < point.peak_operations_per_s;
        point.share = point.operations_per_s /
                      (point.memory_is_roof ? memory_roof : point.peak_operations_per_s);
        if (point.operations > 0)
            g_array_append_val(rooflines, point);
    }
    g_array_sort(rooflines, highest_share_first);
    return NULL;
}

static void find_slowest(const Survey *survey, NpKernelSummary *summary)
{
    const NpOperatorProfile *profile = survey->profile;
    double mean = survey->cycles[survey->longest];
    for (guint i = 0; mean > 0 && profile->rows_on[survey->longest] > 1 && i < profile->rows->len;
         i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        if (row->side == survey->longest &&
            (!summary->slowest || row->cycles > summary->slowest->cycles))
            summary->slowest = row;
    }
    if (summary->slowest)
        summary->imbalance = MAX((double)summary->slowest->cycles / mean - 1, 0);
}

static void clear_gauge(void *gauge)
{
    g_free(((NpGauge *)gauge)->name);
}

static GArray *new_gauges(void)
{
    GArray *gauges = g_array_new(FALSE, FALSE, sizeof(NpGauge));
    g_array_set_clear_func(gauges, clear_gauge);
    return gauges;
}

NpKernelSummary np_kernel_summarize(const NpOperatorProfile *profile)
{
    static const NpDefinition core_time = {"", {"core_time", "npuprof"}, UINT32_MAX};
    NpKernelSummary summary = {new_gauges(), new_gauges(),
                               g_array_new(FALSE, FALSE, sizeof(NpRoofline)), .imbalance = NAN};
    if (!profile->rows->len)
        return summary;
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) pipes = g_array_new(FALSE, FALSE, sizeof(Measure));
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Measure));
    g_autoptr(GArray) roofline = g_array_new(FALSE, FALSE, sizeof(Measure));
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(Measure));
    Survey survey = {profile, columns, NP_ROW_INPUTS, {NULL}, pipes, paths, roofline, times};
    for (guint i = 0; i < profile->tables->len; i++) {
        const GArray *own = ((const NpOperatorTable *)profile->tables->pdata[i])->columns;
        for (guint k = 0; k < own->len; k++)
            g_hash_table_insert(columns, g_array_index(own, NpOperatorColumn, k).heading,
                                GSIZE_TO_POINTER(survey.input_count++));
    }
    for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++)
        survey.programs[side] = np_program_new(NP_ARITHMETIC_DOUBLE);
    summary.pipes_need = add_pipes(&survey);
    add_list(&survey, paths, profile->chip->definitions->paths);
    add_list(&survey, roofline, profile->chip->definitions->roofline);
    add_measures(&survey, times, &core_time, &core_time);
    measure_rows(&survey);

    add_gauges(&survey, pipes, summary.pipes);
    summary.paths_need = add_gauges(&survey, paths, summary.paths);
    summary.rooflines_need = add_rooflines(&survey, summary.rooflines);
    find_slowest(&survey, &summary);
    for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++)
        np_program_free(survey.programs[side]);
    return summary;
}

void np_kernel_summary_clear(NpKernelSummary *summary)
{
    g_clear_pointer(&summary->pipes, g_array_unref);
    g_clear_pointer(&summary->paths, g_array_unref);
    g_clear_pointer(&summary->rooflines, g_array_unref);
}
