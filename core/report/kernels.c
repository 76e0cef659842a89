#include "report/kernels.h"

#include <math.h>

#include "base/path-alias.h"
#include "export/operator/table.h"
#include "export/operator/verdict.h"
#include "operator/folder.h"

/* The exported CSV files have all of both. */
#define LAUNCHES_WITH_TABLES 50
#define ROWS_LISTED 150

static void add_loads(GArray *loads, const GArray *gauges)
{
    NP_EACH (const NpGauge, gauge, gauges)
        *(NpKernelLoad *)np_list_add(loads, &np_kernel_load_schema) =
            (NpKernelLoad){g_strconcat(np_side_prefix(gauge->side), "_", gauge->name, NULL),
                           gauge->share, gauge->gib_per_s};
}

static void add_cell(GArray *cells, NpMixed cell)
{
    g_array_append_val(cells, cell);
}

static void add_cells(GArray *cells, const NpOperatorProfile *profile, const NpOperatorTable *table,
                      const NpOperatorRow *row)
{
    if (profile->chip->traits->two_core_kinds) {
        add_cell(cells, (NpMixed){.number = row->block, .whole = true});
        add_cell(cells, (NpMixed){np_operator_row_name(row), NAN});
    }
    NP_EACH (const NpOperatorColumn, column, table->columns) {
        NpDatum value = np_operator_cell(profile, column, row);
        add_cell(cells,
                 (NpMixed){NULL, np_value_number(value), value.type == NPUPROF_TYPE_UNSIGNED});
    }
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
    for (guint i = 0; i < MIN(profile->rows->len, ROWS_LISTED); i++)
        add_cells(*(GArray **)np_list_add(described->rows, &np_kernel_row_schema), profile, table,
                  profile->rows->pdata[i]);
}

static gboolean set_tables(NpKernel *kernel, const NpOperatorProfile *profile, GError **error)
{
    g_autoptr(GPtrArray) tables = np_operator_tables(profile, error);
    kernel->tables = np_record_new(&np_kernel_tables_schema);
    for (guint i = 0; tables && i < tables->len; i++)
        describe_table(np_list_add(*kernel->tables, &np_kernel_table_schema), profile,
                       tables->pdata[i]);
    return tables != NULL;
}

static void describe_launch(NpKernel *kernel, const NpOperatorProfile *profile, const char *path)
{
    const NpLaunchFacts *facts = &profile->facts;
    g_auto(NpVerdict) verdict = np_verdict_reach(profile);
    kernel->path = np_paths_as_shown(path);
    kernel->name = g_strdup(facts->name);
    kernel->core = g_strdup(profile->type);
    kernel->soc = g_strdup(facts->soc);
    kernel->simulated = profile->record->simulation;
    kernel->blocks = facts->blocks == NP_UNKNOWN ? NAN : (double)facts->blocks;
    kernel->duration_ns = (double)profile->duration_us * 1000;
    kernel->verdict = np_verdict_text(profile);
    add_loads(kernel->pipes, verdict.pipes);
    add_loads(kernel->paths, verdict.paths);
    kernel->imbalance = verdict.slowest ? verdict.imbalance : NAN;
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
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    for (char **launch = launches; *launch; launch++) {
        g_autoptr(NpOperatorProfile) profile = np_operator_profile_read(reader, *launch);
        NpKernel *kernel = np_list_add(kernels, &np_kernel_schema);
        describe_launch(kernel, profile, *launch);
        if (kernels->len <= LAUNCHES_WITH_TABLES && !set_tables(kernel, profile, error))
            return FALSE;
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
    const NpTotalsRow row = {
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
    np_totals_merge_add_row(merge, &row);
}
