#include "report/kernels.h"

#include <math.h>

#include "base/path-alias.h"
#include "dump/summary.h"
#include "dump/table.h"
#include "operator/folder.h"

/* The exported CSV files have all of both. A kernel's first launch has its tables in any case. */
#define LAUNCHES_WITH_TABLES 50
#define ROWS_LISTED 150

static void add_loads(GArray *loads, const NpOperatorProfile *profile, const GArray *gauges)
{
    NP_EACH (const NpGauge, gauge, gauges) {
        const char *prefix = profile->chip->definitions->kinds[gauge->side].prefix;
        *(NpKernelLoad *)np_list_add(loads, &np_kernel_load_schema) =
            (NpKernelLoad){g_strconcat(prefix, "_", gauge->name, NULL), gauge->share,
                           gauge->gib_per_s, g_strdup(gauge->work)};
    }
}

static void add_rooflines(GArray *list, const GArray *rooflines)
{
    NP_EACH (const NpRoofline, point, rooflines)
        *(NpKernelRoofline *)np_list_add(list, &np_kernel_roofline_schema) = (NpKernelRoofline){
            .unit = g_strdup(point->unit),
            .flops = point->operations,
            .bytes = point->bytes,
            .flops_per_byte = point->bytes > 0 ? point->operations / point->bytes : NAN,
            .flops_per_s = point->operations_per_s,
            .peak_flops_per_s = point->peak_operations_per_s,
            .peak_bytes_per_s = point->peak_bytes_per_s,
            .share = point->share,
        };
}

static void add_cell(GArray *cells, NpMixed cell)
{
    g_array_append_val(cells, cell);
}

static void add_cells(GArray *cells, const NpOperatorProfile *profile, const NpOperatorTable *table,
                      const NpOperatorRow *row, const double *values)
{
    if (profile->chip->traits->two_core_kinds) {
        add_cell(cells, (NpMixed){.number = row->block, .whole = true});
        add_cell(cells, (NpMixed){np_operator_row_name(profile, row), NAN});
    }
    NP_EACH (const NpOperatorColumn, column, table->columns)
        add_cell(cells, (NpMixed){NULL, *values++, column->whole});
}

static void add_text(GArray *texts, const char *text)
{
    *(char **)np_list_add(texts, &np_text_schema) = g_strdup(text);
}

static void describe_table(NpKernelTable *described, const NpOperatorProfile *profile,
                           const NpOperatorTable *table)
{
    described->name = g_strdup(table->name);
    if (profile->chip->traits->two_core_kinds) {
        add_text(described->columns, "block_id");
        add_text(described->columns, "sub_block_id");
    }
    NP_EACH (const NpOperatorColumn, column, table->columns)
        add_text(described->columns, column->heading);
    described->truncated = profile->rows->len > ROWS_LISTED;
    size_t width = table->columns->len;
    g_autofree double *values = g_new0(double, 3 * width + 1);
    double *sums = values + width, *counts = sums + width;
    for (guint i = 0; i < profile->rows->len; i++) {
        np_operator_table_row(profile, table, profile->rows->pdata[i], values);
        for (size_t k = 0; k < width; k++) {
            sums[k] += isnan(values[k]) ? 0 : values[k];
            counts[k] += !isnan(values[k]);
        }
        if (i < ROWS_LISTED)
            add_cells(*(GArray **)np_list_add(described->rows, &np_kernel_row_schema), profile,
                      table, profile->rows->pdata[i], values);
    }
    while (described->means->len + width < described->columns->len)
        add_cell(described->means, (NpMixed){NULL, NAN});
    for (size_t k = 0; k < width; k++)
        add_cell(described->means, (NpMixed){NULL, counts[k] > 0 ? sums[k] / counts[k] : NAN});
}

static void set_tables(NpKernel *kernel, const NpOperatorProfile *profile)
{
    kernel->tables = np_record_new(&np_kernel_tables_schema);
    for (guint i = 0; i < profile->tables->len; i++)
        describe_table(np_list_add(*kernel->tables, &np_kernel_table_schema), profile,
                       profile->tables->pdata[i]);
}

static void describe_launch(NpKernel *kernel, const NpOperatorProfile *profile, const char *path)
{
    const NpLaunchFacts *facts = &profile->facts;
    g_auto(NpKernelSummary) summary = np_kernel_summarize(profile);
    kernel->path = np_paths_as_shown(path);
    kernel->name = g_strdup(facts->name);
    kernel->core = g_strdup(profile->type);
    kernel->soc = g_strdup(facts->soc);
    kernel->simulated = profile->record->simulation;
    kernel->blocks = facts->blocks == NP_UNKNOWN ? NAN : (double)facts->blocks;
    kernel->duration_ns = (double)profile->duration_us * 1000;
    kernel->verdict = np_kernel_summary_text(profile, &summary);
    add_loads(kernel->pipes, profile, summary.pipes);
    add_loads(kernel->paths, profile, summary.paths);
    add_rooflines(kernel->roofline, summary.rooflines);
    kernel->imbalance = summary.imbalance;
    kernel->complete = profile->problems->len == 0;
    for (guint i = 0; i < profile->problems->len; i++)
        add_text(kernel->problems, profile->problems->pdata[i]);
    np_record_settle(&np_kernel_schema, kernel);
}

gboolean np_report_kernels(GArray *kernels, const char *folder,
                           const NpOperatorReaderOptions *options, GError **error)
{
    g_autoptr(NpOperatorReader) reader = np_operator_reader_new(options, error);
    if (!reader)
        return FALSE;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    for (char **launch = launches; *launch; launch++) {
        g_autoptr(NpOperatorProfile) profile = np_operator_profile_read(reader, *launch);
        NpKernel *kernel = np_list_add(kernels, &np_kernel_schema);
        describe_launch(kernel, profile, *launch);
        if (g_hash_table_add(names, g_strdup(kernel->name ?: "")) ||
            kernels->len <= LAUNCHES_WITH_TABLES)
            set_tables(kernel, profile);
    }
    return TRUE;
}

void np_kernel_add_to(NpTotalsMerge *merge, const NpKernel *kernel)
{
    double ns = kernel->duration_ns;
    if (isnan(ns))
        return;
    const NpKernelLoad *busiest = np_list_at(kernel->pipes, 0);
    g_autofree char *histogram = g_strdup_printf("%.0f", ns);
    NpTotalsRow row = {
        .name = kernel->name,
        .kind = kernel->core,
        .count = 1,
        .total_ns = ns,
        .min_ns = ns,
        .max_ns = ns,
        .median_ns = ns,
        .p99_ns = ns,
        .spread_ns = NAN,
        .pipe = busiest ? busiest->name : NULL,
        .pipe_busy = busiest ? busiest->share : NAN,
        .histogram = histogram,
    };
    /* A launch has its roofline in place of these. */
    for (size_t i = 0; i < G_N_ELEMENTS(row.rates); i++)
        row.rates[i] = NAN;
    np_totals_merge_add_row(merge, &row);
}
