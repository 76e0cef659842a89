/* The tables that plugins add. */
#include "export/summary/summary.h"

#include "base/strv.h"
#include "export/csv.h"

typedef struct {
    NpOutputFolder *folder;
    GHashTable *files; /* A table's name to its NpCsv. */
} Tables;

static gboolean is_table_name(const char *name)
{
    return *name && name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
}

static NpCsv *file_of(Tables *tables, const npuprof_v1_table *table)
{
    NpCsv *csv = g_hash_table_lookup(tables->files, table->name);
    if (csv)
        return csv;
    if (!is_table_name(table->name)) {
        np_output_folder_fail(tables->folder, table->name,
                              "a plugin's table name may have only a-z, 0-9 and '_'");
        return NULL;
    }
    g_autoptr(GPtrArray) list = np_strv_new();
    np_strv_add(list, "Device_id");
    np_strv_addv(list, (const char **)table->columns);
    g_auto(GStrv) columns = np_strv_end(list);
    csv = np_csv_new_summary(tables->folder, table->name, (const char *const *)columns);
    g_hash_table_insert(tables->files, csv->name, csv);
    return csv;
}

static void put_cell(NpCsv *csv, const npuprof_v1_cell *cell)
{
    switch (cell->kind) {
    case NPUPROF_CELL_TEXT:
        np_csv_text(csv, cell->text);
        break;
    case NPUPROF_CELL_INTEGER:
        np_csv_integer(csv, cell->integer);
        break;
    case NPUPROF_CELL_REAL:
        np_csv_real(csv, cell->real, CLAMP(cell->decimals, 0, 9), NP_ZEROS_ONE);
        break;
    case NPUPROF_CELL_TIME:
        np_csv_time(csv, cell->integer);
        break;
    case NPUPROF_CELL_DURATION:
        np_csv_duration(csv, cell->integer, NP_ZEROS_NONE);
        break;
    default:
        np_csv_missing(csv);
    }
}

static void write_row(void *tables, int device, const npuprof_v1_table *table,
                      const npuprof_v1_cell *cells)
{
    NpCsv *csv = file_of(tables, table);
    if (!csv)
        return;
    if (device == NP_HOST_FOLDER)
        np_csv_text(csv, "host");
    else
        np_csv_integer(csv, device);
    /* The file has the columns of its first row, and a later one may have fewer. */
    size_t given = 0;
    for (char **column = csv->columns + 1; *column; column++) {
        if (table->columns[given])
            put_cell(csv, &cells[given++]);
        else
            np_csv_missing(csv);
    }
    np_csv_end_row(csv);
}

void np_write_plugin_tables(G_GNUC_UNUSED const NpProfile *profile, const NpReadings *readings,
                            NpOutputFolder *folder)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)np_csv_close);
    np_readings_visit(readings,
                      &(NpReadingSink){.row = write_row, .user = &(Tables){folder, files}});
}
