#include "report/csv.h"

#include <math.h>

#include "base/log.h"
#include "export/csv/cell.h"
#include "output/print.h"
#include "report/model/grouping.h"
#include "report/words.h"

typedef struct {
    NpOutput *output;
    const char *remark; /* Says whether the data is simulated or incomplete, as in an export. */
    bool is_heading;
} Table;

static void put_value(const Table *table, const NpSchema *schema, const void *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (schema->kind == NP_FIELD_TEXT) {
        np_csv_put_text(table->output, np_or_unknown(value ? *(char *const *)value : NULL));
        return;
    }
    if (schema->kind == NP_FIELD_FLAG)
        np_output_text(table->output, value && *(const bool *)value ? "true" : "false");
    else if (value && isfinite(*(const double *)value))
        np_output_text(table->output,
                       g_ascii_formatd(number, sizeof number,
                                       schema->kind == NP_FIELD_WHOLE ? "%.0f" : "%.6f",
                                       *(const double *)value));
    else
        np_output_text(table->output, np_or_unknown(NULL));
    np_output_char(table->output, ',');
}

/* An optional record is spread out, with its key before those of its members. It may be NULL. */
static void put_record(const Table *table, const NpSchema *schema, const char *record,
                       const char *prefix)
{
    for (const NpMember *field = schema->fields; field->key; field++) {
        NpFieldKind kind = field->schema->kind;
        if (field->use != NP_WRITE_ALWAYS || kind == NP_FIELD_LIST || kind == NP_FIELD_RECORD)
            continue;
        const char *value = record ? record + field->offset : NULL;
        g_autofree char *key = g_strconcat(prefix, *prefix ? "_" : "", field->key, NULL);
        if (kind == NP_FIELD_OPTIONAL)
            put_record(table, field->schema->element, value ? *(char *const *)value : NULL, key);
        else if (table->is_heading)
            np_csv_put_text(table->output, key);
        else
            put_value(table, field->schema, value);
    }
}

/* `first` is a cell before the record's own, or NULL. Without a record it is the headings. */
static void put_line(Table *table, const char *first, const NpSchema *schema, const void *record)
{
    table->is_heading = !record;
    if (first)
        np_csv_put_text(table->output, first);
    put_record(table, schema, record, "");
    g_autofree char *ending =
        np_csv_ending(table->remark && !record ? "Remark" : table->remark, false);
    np_csv_end_line(table->output, ending, strlen(ending));
}

static void put_rows(Table *table, const char *first, const NpSchema *schema, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        put_line(table, first, schema, np_list_at(rows, i));
}

static void put_list(Table *table, const NpSchema *schema, const GArray *rows)
{
    put_line(table, NULL, schema, NULL);
    put_rows(table, NULL, schema, rows);
}

static Table table_new(bool simulated, bool complete)
{
    static const char *const remarks[] = {NULL, "simulated", "incomplete",
                                          "simulated and incomplete"};
    return (Table){np_output_in_memory(), remarks[simulated + 2 * !complete]};
}

static gboolean print_table(Table *table, GError **error)
{
    g_autoptr(NpOutput) output = table->output;
    np_output_char(output, '\0');
    return np_print(output->buffer, error);
}

gboolean np_print_report_csv(const NpReport *report, NpListId list, GError **error)
{
    Table table = table_new(report->simulated, report->complete);
    const NpSchema *row = list == NP_LIST_GROUPS ? &np_group_row_schema : &np_totals_row_schema;
    bool truncated = false;
    if (report->runs->len == 0) {
        put_list(&table, row, report->lists[list].rows);
        truncated = report->lists[list].truncated;
    } else if (!report->grouped_by) {
        put_list(&table, &np_run_schema, report->runs);
    } else {
        put_line(&table, "run", row, NULL);
        NP_EACH (const NpRun, run, report->runs) {
            const NpTotals *rows = list == NP_LIST_GROUPS ? &run->groups : &run->operator_rows;
            put_rows(&table, np_or_unknown(run->label), row, rows->rows);
            truncated |= rows->truncated;
        }
    }
    if (truncated)
        np_log("the table has only the longest rows; select less, or use 'npuprof query'");
    return print_table(&table, error);
}

gboolean np_print_comparison_csv(const NpComparison *comparison, GError **error)
{
    Table table = table_new(comparison->before.simulated || comparison->after.simulated,
                            comparison->before.complete && comparison->after.complete);
    if (comparison->metrics->len > 0)
        put_list(&table, &np_metric_change_schema, comparison->metrics);
    else
        put_list(&table, &np_operator_change_schema, comparison->operators);
    return print_table(&table, error);
}
