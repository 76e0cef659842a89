#include "report/kernels.h"

#include <math.h>

#include "export/operator/table.h"
#include "export/operator/verdict.h"
#include "operator/folder.h"

/* The exported CSV files have all of both. */
#define LAUNCHES_WITH_TABLES 50
#define ROWS_LISTED 150

static void set_gauges(json_object *kernel, const char *key, const GArray *gauges)
{
    json_object *list = np_json_set_list(kernel, key);
    for (guint i = 0; i < gauges->len; i++) {
        const NpGauge *gauge = &g_array_index(gauges, NpGauge, i);
        g_autofree char *name = g_strconcat(np_side_prefix(gauge->side), "_", gauge->name, NULL);
        json_object *object = np_json_add_object(list);
        np_json_set_text(object, "name", name);
        np_json_set_real(object, "share", gauge->share);
        np_json_set_real(object, "gb_per_s", gauge->gib_per_s);
    }
}

static json_object *table_row(const NpOperatorProfile *profile, const NpOperatorTable *table,
                              const NpOperatorRow *row)
{
    json_object *cells = json_object_new_array();
    if (profile->chip->traits->two_core_kinds) {
        g_autofree char *name = np_operator_row_name(row);
        json_object_array_add(cells, np_json_new_whole(row->block));
        json_object_array_add(cells, np_json_new_text(name));
    }
    for (guint i = 0; i < table->columns->len; i++) {
        NpValue value =
            np_operator_cell(profile, &g_array_index(table->columns, NpOperatorColumn, i), row);
        json_object_array_add(cells, value.kind == NP_VALUE_COUNT
                                         ? json_object_new_uint64(value.count)
                                         : np_json_new_real(np_value_number(value)));
    }
    return cells;
}

static void describe_table(json_object *object, const NpOperatorProfile *profile,
                           const NpOperatorTable *table)
{
    np_json_set_text(object, "name", table->name);
    json_object *columns = np_json_set_list(object, "columns");
    if (profile->chip->traits->two_core_kinds) {
        json_object_array_add(columns, np_json_new_text("block_id"));
        json_object_array_add(columns, np_json_new_text("sub_block_id"));
    }
    for (guint i = 0; i < table->columns->len; i++)
        json_object_array_add(
            columns, np_json_new_text(g_array_index(table->columns, NpOperatorColumn, i).heading));
    np_json_set_flag(object, "truncated", profile->rows->len > ROWS_LISTED);
    json_object *rows = np_json_set_list(object, "rows");
    for (guint i = 0; i < MIN(profile->rows->len, ROWS_LISTED); i++)
        json_object_array_add(rows, table_row(profile, table, profile->rows->pdata[i]));
}

static gboolean set_tables(json_object *kernel, const NpOperatorProfile *profile, GError **error)
{
    g_autoptr(GPtrArray) tables = np_operator_tables(profile, error);
    json_object *list = np_json_set_list(kernel, "tables");
    for (guint i = 0; tables && i < tables->len; i++)
        describe_table(np_json_add_object(list), profile, tables->pdata[i]);
    return tables != NULL;
}

static void describe_launch(json_object *kernel, const NpOperatorProfile *profile, const char *path)
{
    const NpLaunchFacts *facts = &profile->facts;
    g_auto(NpVerdict) verdict = np_verdict_reach(profile);
    g_autofree char *text = np_verdict_text(profile);
    np_json_set_text(kernel, "path", path);
    np_json_set_text(kernel, "name", facts->name);
    np_json_set_text(kernel, "core", profile->type);
    np_json_set_text(kernel, "soc", facts->soc);
    np_json_set_flag(kernel, "simulated", profile->record->simulation);
    np_json_set_whole(kernel, "blocks", facts->blocks == NP_UNKNOWN ? NAN : (double)facts->blocks);
    np_json_set_whole(kernel, "duration_ns", (double)profile->duration_us * 1000);
    np_json_set_text(kernel, "verdict", text);
    set_gauges(kernel, "pipes", verdict.pipes);
    set_gauges(kernel, "paths", verdict.paths);
    np_json_set_real(kernel, "imbalance", verdict.slowest ? verdict.imbalance : NAN);
    np_json_set_flag(kernel, "complete", profile->problems->len == 0);
    json_object *problems = np_json_set_list(kernel, "problems");
    for (guint i = 0; i < profile->problems->len; i++)
        json_object_array_add(problems, np_json_new_text(profile->problems->pdata[i]));
    np_json_set(kernel, "tables", NULL);
}

gboolean np_report_kernels(json_object *kernels, const char *folder,
                           const NpOperatorReaderOptions *options, GError **error)
{
    g_autoptr(NpOperatorReader) reader = np_operator_reader_new(options, error);
    if (!reader)
        return FALSE;
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    for (char **launch = launches; *launch; launch++) {
        g_autoptr(NpOperatorProfile) profile = np_operator_profile_read(reader, *launch);
        json_object *kernel = np_json_add_object(kernels);
        describe_launch(kernel, profile, *launch);
        if (np_json_length(kernels) <= LAUNCHES_WITH_TABLES && !set_tables(kernel, profile, error))
            return FALSE;
    }
    return TRUE;
}

json_object *np_kernel_row(json_object *kernel)
{
    static const char *const durations[] = {"total_ns", "mean_ns",   "min_ns",
                                            "max_ns",   "median_ns", "p99_ns"};
    double ns = np_json_number(kernel, "duration_ns");
    if (isnan(ns))
        return NULL;
    json_object *row = json_object_new_object(),
                *pipe = np_json_at(np_json_get(kernel, "pipes"), 0);
    np_json_set_text(row, "name", np_json_text(kernel, "name"));
    np_json_set_text(row, "core", np_json_text(kernel, "core"));
    np_json_set_whole(row, "count", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        np_json_set_whole(row, durations[i], ns);
    np_json_set(row, "spread_ns", NULL);
    np_json_set_text(row, "pipe", np_json_text(pipe, "name"));
    np_json_set_real(row, "pipe_busy", np_json_number(pipe, "share"));
    return row;
}
