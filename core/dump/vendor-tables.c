#include "dump/vendor-tables.h"

#include "base/error.h"
#include "base/strv.h"
#include "capture/read/csv.h"
#include "dump/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BLOCK "block_id"
#define SUB_BLOCK "sub_block_id"
#define COLUMNS_MAX 512

/* "Memory" for Memory.csv and Memory_20250304172135123.csv. NULL for any other kind of file. */
static char *metric_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) parts = g_regex_split_simple("^(\\w+?)(?:_\\d+)?\\.csv$", name, G_REGEX_RAW, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

/* A table of blocks is known by their ids, and any other by a column that the chip defines. */
static NpCsv *open_table(const NpOperatorChip *chip, const char *path, GError **error)
{
    g_autofree char *name = metric_of(path);
    const NpMetric *metric = np_definitions_metric(chip->definitions, name);
    g_autoptr(GPtrArray) list = np_strv_new();
    np_strv_add(list, SUB_BLOCK);
    for (guint i = 0; chip->kind_count == 1 && metric && i < metric->columns->len; i++)
        g_ptr_array_add(list,
                        g_strconcat(chip->definitions->kinds[0].prefix, "_",
                                    g_array_index(metric->columns, NpDefinition, i).name, NULL));
    g_auto(GStrv) landmarks = np_strv_end(list);
    return np_csv_open(path, (const char *const *)landmarks, error);
}

GStrv np_vendor_tables_find(const NpOperatorChip *chip, const char *launch)
{
    /* If a metric has several files, the one with the latest time in its name counts. */
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GDir) folder = g_dir_open(launch, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(launch, name, NULL);
        g_autofree char *metric = metric_of(path);
        if (metric && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_strcmp0(path, g_hash_table_lookup(files, metric)) > 0)
            g_hash_table_insert(files, g_steal_pointer(&metric), g_steal_pointer(&path));
    }
    g_autoptr(GPtrArray) paths = np_strv_new();
    for (char **name = chip->offered; *name; name++) {
        if (np_definitions_metric(chip->definitions, *name))
            np_strv_add(paths, (const char *)g_hash_table_lookup(files, *name));
        g_hash_table_remove(files, *name);
    }
    g_autoptr(GList) others = g_list_sort(g_hash_table_get_values(files), (GCompareFunc)strcmp);
    for (const GList *other = others; other; other = other->next) {
        g_autoptr(NpCsv) csv = open_table(chip, other->data, NULL);
        if (csv)
            np_strv_add(paths, (const char *)other->data);
    }
    return np_strv_end(paths);
}

static NpOperatorRow *find_row(NpOperatorProfile *profile, const NpCsv *csv)
{
    const NpOperatorChip *chip = profile->chip;
    if (chip->kind_count == 1)
        return profile->rows->len ? profile->rows->pdata[0] : np_operator_row(profile, 0, 0, 0);
    const char *block_text = np_csv_text(csv, np_csv_column(csv, BLOCK)) ?: "";
    const char *name = np_csv_text(csv, np_csv_column(csv, SUB_BLOCK)) ?: "";
    guint64 block, sub_block;
    for (npuprof_side side = 0; side < chip->kind_count; side++) {
        const char *kind = chip->definitions->kinds[side].name;
        if (g_str_has_prefix(name, kind) &&
            g_ascii_string_to_unsigned(name + strlen(kind), 10, 0, UINT16_MAX, &sub_block, NULL) &&
            g_ascii_string_to_unsigned(block_text, 10, 0, UINT16_MAX, &block, NULL))
            return np_operator_row(profile, (uint32_t)block, side, (uint32_t)sub_block);
    }
    return NULL;
}

/* NaN where the cell is empty, NA or wrong. */
static double read_cell(NpOperatorProfile *profile, const char *path, const NpCsv *csv, int column)
{
    long double number;
    if (g_strcmp0(np_csv_text(csv, column), "NA") == 0)
        return NAN;
    if (np_csv_number(csv, column, &number) && !isinf((double)number))
        return (double)number;
    np_operator_profile_complain(profile, "%s:%" PRIu64 ": %.80s is '%.80s', which is not a number",
                                 path, np_csv_line(csv), np_csv_heading(csv, (guint)column),
                                 np_csv_text(csv, column));
    return NAN;
}

/* `sources` has the file's column for each of the table's. Returns why the row is unusable. */
static const char *read_row(NpOperatorProfile *profile, NpOperatorTable *table, const char *path,
                            const NpCsv *csv, const int *sources)
{
    NpOperatorRow *row = find_row(profile, csv);
    if (!row)
        return "it names no block, such as 0 and vector1";
    if (g_hash_table_contains(table->given, row))
        return "its block has a row already";
    double *values = g_new(double, table->columns->len + 1);
    for (guint i = 0; i < table->columns->len; i++) {
        values[i] = read_cell(profile, path, csv, sources[i]);
        NpOperatorColumn *column = &g_array_index(table->columns, NpOperatorColumn, i);
        if (isnan(values[i]))
            continue;
        column->whole &= values[i] >= 0 && !strpbrk(np_csv_text(csv, sources[i]), ".,eE");
        if (column->whole && values[i] < 0x1p63 &&
            g_str_has_suffix(column->heading, "_total_cycles"))
            row->cycles = (uint64_t)values[i];
    }
    g_hash_table_insert(table->given, row, values);
    return NULL;
}

static void read_table(NpOperatorProfile *profile, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpCsv) csv = open_table(profile->chip, path, &error);
    if (!csv || np_csv_width(csv) > COLUMNS_MAX) {
        if (csv)
            np_operator_profile_complain(profile, "%s has over %d columns", path, COLUMNS_MAX);
        else
            np_operator_profile_complain(profile, "%s", error->message);
        return;
    }
    g_autofree char *name = metric_of(path);
    NpOperatorTable *table = np_operator_table_add(profile, name);
    table->given = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    int sources[COLUMNS_MAX];
    for (int i = 0; i < (int)np_csv_width(csv); i++) {
        const char *heading = np_csv_heading(csv, (guint)i);
        if (!*heading || i == np_csv_column(csv, BLOCK) || i == np_csv_column(csv, SUB_BLOCK))
            continue;
        sources[table->columns->len] = i;
        g_array_append_vals(table->columns, &(NpOperatorColumn){g_strdup(heading), true}, 1);
    }
    for (NpCsvStatus status; (status = np_csv_next(csv)) != NP_CSV_END;) {
        const char *fault = status == NP_CSV_ROW ? read_row(profile, table, path, csv, sources)
                                                 : "its cells do not fit the headings";
        if (fault)
            np_operator_profile_complain(profile, "%s:%" PRIu64 ": the row is skipped: %s", path,
                                         np_csv_line(csv), fault);
    }
}

void np_vendor_tables_read(NpOperatorProfile *profile, char *const *paths)
{
    for (; *paths; paths++)
        read_table(profile, *paths);
    np_operator_sort_rows(profile);
    g_autoptr(GPtrArray) names = np_strv_new();
    for (guint i = 0; i < profile->tables->len; i++) {
        const NpOperatorTable *table = profile->tables->pdata[i];
        np_strv_add(names, table->name);
        if (g_hash_table_size(table->given) < profile->rows->len)
            np_operator_profile_complain(profile, "the CSV file of %s has only %u of the %u rows",
                                         table->name, g_hash_table_size(table->given),
                                         profile->rows->len);
    }
    profile->record->metrics = np_strv_end(names);
}

static int64_t read_fact(const NpCsv *csv, const char *heading)
{
    long double number;
    bool is_known = np_csv_number(csv, np_csv_column(csv, heading), &number) && number >= 0 &&
                    number <= UINT32_MAX;
    return is_known ? (int64_t)number : NP_UNKNOWN;
}

gboolean np_vendor_tables_read_facts(NpOperatorProfile *profile, const char *path, GError **error)
{
    NpLaunchFacts *facts = &profile->facts;
    g_autoptr(NpCsv) csv = np_csv_open(path, (const char *const[]){"Op Name", NULL}, error);
    if (!csv)
        return FALSE;
    if (np_csv_next(csv) != NP_CSV_ROW)
        return np_fail(error, NP_ERROR_INVALID, "%s has no whole row", path);
    facts->name = g_strdup(np_csv_text(csv, np_csv_column(csv, "Op Name")));
    facts->blocks = read_fact(csv, "Block Dim");
    facts->device = read_fact(csv, "Device Id");
    facts->pid = read_fact(csv, "Pid");
    facts->current_mhz = read_fact(csv, "Current Freq");
    facts->rated_mhz = read_fact(csv, "Rated Freq");
    double us = read_cell(profile, path, csv, np_csv_column(csv, "Task Duration(us)"));
    profile->duration_us = us >= 0 && us < 1e12 ? (float)us : NAN;
    return TRUE;
}

unsigned np_vendor_tables_match(const NpOperatorChip *chip, const char *launch)
{
    unsigned count = 0;
    g_auto(GStrv) paths = np_vendor_tables_find(chip, launch);
    for (char **path = paths; *path; path++) {
        g_autofree char *name = metric_of(*path);
        const NpMetric *metric = np_definitions_metric(chip->definitions, name);
        g_autoptr(NpCsv) csv = metric ? open_table(chip, *path, NULL) : NULL;
        if (!csv || (np_csv_column(csv, SUB_BLOCK) >= 0) != (chip->kind_count > 1))
            continue;
        for (guint i = 0; i < metric->columns->len; i++)
            for (npuprof_side side = 0; side < chip->kind_count; side++) {
                g_autofree char *heading =
                    g_strconcat(chip->definitions->kinds[side].prefix, "_",
                                g_array_index(metric->columns, NpDefinition, i).name, NULL);
                count += np_csv_column(csv, heading) >= 0;
            }
    }
    return count;
}
