#include "query/catalog.h"

static void clear_column(void *column)
{
    g_free(((NpSqlColumn *)column)->name);
}

static void free_table(void *data)
{
    NpSqlTable *table = data;
    g_free(table->name);
    g_array_unref(table->columns);
    g_free(table);
}

GPtrArray *np_catalog_new(void)
{
    return g_ptr_array_new_with_free_func(free_table);
}

NpSqlTable *np_catalog_table(const GPtrArray *catalog, const char *name)
{
    for (guint i = 0; i < catalog->len; i++) {
        NpSqlTable *table = catalog->pdata[i];
        if (g_ascii_strcasecmp(table->name, name) == 0)
            return table;
    }
    return NULL;
}

NpSqlColumn *np_catalog_column(const NpSqlTable *table, const char *name)
{
    for (guint i = 0; i < table->columns->len; i++) {
        if (g_ascii_strcasecmp(np_catalog_column_at(table, i)->name, name) == 0)
            return np_catalog_column_at(table, i);
    }
    return NULL;
}

static void add_column(NpSqlTable *table, const char *name, npuprof_type type, npuprof_unit unit)
{
    if (name && !np_catalog_column(table, name))
        g_array_append_vals(table->columns, &(NpSqlColumn){g_strdup(name), type, unit}, 1);
}

static bool add_table(GPtrArray *catalog, const npuprof_table *declared)
{
    NpSqlTable *table = np_catalog_table(catalog, declared->name);
    if (!table) {
        table = g_new(NpSqlTable, 1);
        *table =
            (NpSqlTable){g_strdup(declared->name), g_array_new(FALSE, FALSE, sizeof(NpSqlColumn))};
        g_array_set_clear_func(table->columns, clear_column);
        g_ptr_array_add(catalog, table);
    }
    guint known = table->columns->len;
    for (size_t i = 0; i < declared->column_count; i++)
        add_column(table, declared->columns[i].key, declared->columns[i].type,
                   declared->columns[i].unit);
    if (np_column_by_role(declared, NPUPROF_ROLE_START) != NP_NO_COLUMN &&
        np_column_by_role(declared, NPUPROF_ROLE_END) != NP_NO_COLUMN)
        add_column(table, NP_SQL_DURATION, NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NS);
    add_column(table, NP_SQL_RANK, NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NONE);
    add_column(table, NP_SQL_CAPTURE, NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NONE);
    return table->columns->len > known;
}

bool np_catalog_add(GPtrArray *catalog, const NpPipeline *pipeline)
{
    bool has_grown = false;
    for (NpTableId id = 0; id < np_pipeline_table_count(pipeline); id++)
        has_grown |= add_table(catalog, np_pipeline_table(pipeline, id));
    return has_grown;
}

const char *np_sql_type(const NpSqlColumn *column)
{
    if (column->type == NPUPROF_TYPE_TEXT)
        return "TEXT";
    return column->type == NPUPROF_TYPE_REAL && column->unit != NPUPROF_UNIT_COUNT ? "REAL"
                                                                                   : "INTEGER";
}

const char *np_sql_unit(const NpSqlColumn *column)
{
    static const char *const units[] = {
        [NPUPROF_UNIT_UNIX_NS] = "ns since 1970",
        [NPUPROF_UNIT_NS] = "ns",
        [NPUPROF_UNIT_BYTES] = "bytes",
        [NPUPROF_UNIT_BYTES_PER_S] = "bytes/s",
        [NPUPROF_UNIT_MHZ] = "MHz",
        [NPUPROF_UNIT_RATIO] = "ratio",
        [NPUPROF_UNIT_PERCENT] = "percent",
    };
    return (size_t)column->unit < G_N_ELEMENTS(units) ? units[column->unit] : NULL;
}
