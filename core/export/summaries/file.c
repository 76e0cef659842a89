#include "export/summaries/file.h"

#include <math.h>

#include "base/error.h"
#include "export/vendor/vendor.h"

#define DURATION_CELL SIZE_MAX
#define LARGEST_NUMBER 4e18L /* Small enough that a start and a duration can be added. */

typedef struct {
    int column;  /* The column of the CSV file. */
    size_t cell; /* The cell of the row that it fills, or DURATION_CELL. */
    npuprof_type type;
    int scale;
    int64_t none; /* The number by which the vendor says that there is none; else -1. */
} Binding;

/* What torch_npu, and older releases of CANN, call a column of op_summary. */
static const char *const other_headings[][2] = {
    {"Op Name", "Name"},
    {"OP Type", "Type"},
    {"Task Type", "Accelerator Core"},
    {"Task Start Time(us)", "Start Time(us)"},
    {"Task Duration(us)", "Duration(us)"},
    {"Block Num", "Block Dim"},
    {"Mix Block Num", "Mix Block Dim"},
};
static const npuprof_field step_field = {"Step Id", "step"};

static const char *other_heading(const char *heading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_headings); i++) {
        if (g_str_equal(other_headings[i][0], heading))
            return other_headings[i][1];
    }
    return NULL;
}

static bool is_duration(const npuprof_field *field)
{
    return g_str_equal(field->value, "duration_ns") ||
           g_str_equal(field->value, "end_ns - start_ns");
}

/* Only a field that shows one column as it is, or else a stand-in for it, can be read back. */
static void bind_field(NpSummaryFile *file, const npuprof_field *field, const npuprof_table *table)
{
    if (!field->heading)
        return;
    Binding binding = {np_csv_column(file->csv, field->heading), DURATION_CELL,
                       NPUPROF_TYPE_INTEGER, 1, -1};
    if (binding.column < 0 && other_heading(field->heading))
        binding.column = np_csv_column(file->csv, other_heading(field->heading));
    g_autofree char *key = g_strchomp(g_strndup(field->value, strcspn(field->value, "|")));
    size_t cell = np_column_by_key(table, key);
    if (binding.column < 0 || (cell == NP_NO_COLUMN && !is_duration(field)))
        return;
    if (!is_duration(field)) {
        binding.cell = cell;
        binding.type = table->columns[cell].type;
    }
    if (field->style == NPUPROF_STYLE_TIME || field->style == NPUPROF_STYLE_DURATION)
        binding.scale = 1000;
    if (field->style == NPUPROF_STYLE_TIME || g_str_equal(key, "blocks"))
        binding.none = 0;
    else if (g_str_has_suffix(field->value, OR_NONE) || g_str_equal(key, "context"))
        binding.none = UINT32_MAX;
    if (g_str_equal(key, "start_ns"))
        file->start = binding.column;
    g_array_append_val(file->bindings, binding);
}

NpSummaryFile *np_summary_file_open(const char *path, const char *summary,
                                    const npuprof_table *table, GError **error)
{
    const npuprof_view *view = np_summary_view(summary);
    const npuprof_field *duration = view->fields;
    while (!is_duration(duration))
        duration++;
    const char *const landmarks[] = {duration->heading, other_heading(duration->heading), NULL};
    NpCsv *csv = np_csv_open(path, landmarks, error);
    if (!csv)
        return NULL;
    NpSummaryFile *file = g_new(NpSummaryFile, 1);
    *file =
        (NpSummaryFile){g_path_get_basename(path), csv, g_array_new(FALSE, FALSE, sizeof(Binding)),
                        -1, np_csv_column(csv, "Remark")};
    for (size_t i = 0; i < view->field_count - view->repeated; i++)
        bind_field(file, &view->fields[i], table);
    bind_field(file, &step_field, table);
    return file;
}

void np_summary_file_free(NpSummaryFile *file)
{
    g_free(file->name);
    np_csv_free(file->csv);
    g_array_unref(file->bindings);
    g_free(file);
}

static const char *keep(NpNames *names, const char *text)
{
    return text ? np_names_text(names, np_names_add(names, text)) : NULL;
}

/* A group has the same headings whatever events were collected. */
static GArray *counters_of(const NpSummaryFile *file, const NpPlugin *plugin, const char *group,
                           NpNames *names)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(NpColumn));
    g_autoptr(NpColumns) columns =
        np_columns_new(plugin, &(NpColumnSetup){{group, group}, {"0", "0"}});
    size_t count = 0;
    const NpColumn *list = columns ? np_columns_list(columns, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        NpColumn column = list[i];
        if (!column.heading || np_csv_column(file->csv, column.heading) < 0)
            continue;
        column.heading = keep(names, column.heading);
        column.name = keep(names, column.name);
        column.pipe.name = keep(names, column.pipe.name);
        column.pipe.work = keep(names, column.pipe.work);
        g_array_append_val(found, column);
    }
    return found;
}

/* No summary names its chip, so the group of any chip that has the most of its headings wins. */
GArray *np_summary_file_find_counters(const NpSummaryFile *file, NpRegistry *plugins,
                                      NpNames *names)
{
    GArray *best = g_array_new(FALSE, FALSE, sizeof(NpColumn));
    for (NpPlugin *const *plugin = np_registry_all(plugins); *plugin; plugin++) {
        if (np_plugin_kind(*plugin) != NP_PLUGIN_SOC || !np_plugin_load(*plugin, NULL) ||
            !np_plugin_task_metrics(*plugin, NULL))
            continue;
        g_auto(GStrv) groups = np_plugin_list(*plugin, "soc", "metric_groups");
        for (char **group = groups; group && *group; group++) {
            GArray *found = counters_of(file, *plugin, *group, names);
            bool is_better = found->len > best->len;
            g_array_unref(is_better ? best : found);
            best = is_better ? found : best;
        }
    }
    return best;
}

void np_summary_file_bind_counters(NpSummaryFile *file, const GArray *counters, size_t first)
{
    for (guint i = 0; i < counters->len; i++) {
        const NpColumn *counter = &g_array_index(counters, NpColumn, i);
        Binding binding = {np_csv_column(file->csv, counter->heading), first + i, NPUPROF_TYPE_REAL,
                           counter->unit == NP_COLUMN_TIME ? 1000 : 1};
        g_array_append_val(file->bindings, binding);
    }
}

/* Without the quotes around shapes, and the apostrophe that keeps a name from being a formula. */
static npuprof_cell text_cell(NpNames *names, const char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && text[0] == '"' && text[length - 1] == '"')
        return length == 2 ? npuprof_unknown()
                           : np_name_cell(np_names_add_bytes(names, text + 1, length - 2));
    bool is_guarded = length >= 2 && text[0] == '\'' && strchr("=+-@", text[1]);
    return np_name_cell(np_names_add(names, text + is_guarded));
}

static bool read_number(const NpCsv *csv, const Binding *binding, npuprof_cell *cell)
{
    long double number;
    if (!np_csv_number(csv, binding->column, &number))
        return false;
    if (isnan(number))
        return true;
    number *= binding->scale;
    if (binding->type == NPUPROF_TYPE_REAL) {
        *cell = npuprof_real((double)number);
        return true;
    }
    if (number < 0 || number > LARGEST_NUMBER)
        return binding->scale == 1; /* Some releases write -1 for no id. */
    int64_t whole = llroundl(number);
    if (whole != binding->none)
        *cell = npuprof_integer(whole);
    return true;
}

int np_summary_file_read(const NpSummaryFile *file, NpNames *names, npuprof_cell *row,
                         npuprof_cell *duration)
{
    int wrong = -1;
    *duration = npuprof_unknown();
    for (guint i = 0; i < file->bindings->len; i++) {
        const Binding *binding = &g_array_index(file->bindings, Binding, i);
        npuprof_cell *cell = binding->cell == DURATION_CELL ? duration : &row[binding->cell];
        bool is_wanted =
            names || (binding->type != NPUPROF_TYPE_TEXT && binding->type != NPUPROF_TYPE_REAL);
        const char *text = is_wanted ? np_csv_text(file->csv, binding->column) : NULL;
        if (!text)
            continue;
        if (binding->type == NPUPROF_TYPE_TEXT)
            *cell = text_cell(names, text);
        else if (!read_number(file->csv, binding, cell) && wrong < 0)
            wrong = binding->column;
    }
    return wrong;
}
