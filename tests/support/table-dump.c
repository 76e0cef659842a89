#include "support/table-dump.h"

#include <inttypes.h>

typedef struct {
    const NpPipeline *pipeline;
    int64_t origin_ns;
    GString *text;
    GPtrArray *lines; /* A GString for each table. */
} Dump;

static void print_cell(const Dump *dump, GString *line, const npuprof_column *column,
                       npuprof_cell cell)
{
    g_string_append_printf(line, " %s=", column->key);
    if (column->type == NPUPROF_TYPE_TEXT) {
        g_autofree char *escaped =
            g_strescape(np_names_text(np_pipeline_names(dump->pipeline), np_cell_name(cell)), NULL);
        g_string_append_printf(line, "\"%s\"", escaped);
    } else if (column->type == NPUPROF_TYPE_REAL) {
        g_string_append_printf(line, "%.15g", cell.real);
    } else if (column->type == NPUPROF_TYPE_UNSIGNED) {
        g_string_append_printf(line, "%" PRIu64, (uint64_t)cell.integer);
    } else {
        int64_t origin = column->unit == NPUPROF_UNIT_UNIX_NS ? dump->origin_ns : 0;
        g_string_append_printf(line, "%" PRId64, cell.integer - origin);
    }
}

static void print_rows(const Dump *dump, GString *lines, const npuprof_table *table,
                       npuprof_rows rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        g_string_append(lines, table->name);
        for (size_t column = 0; column < rows.width; column++)
            if (npuprof_is_known(row[column]))
                print_cell(dump, lines, &table->columns[column], row[column]);
        g_string_append_c(lines, '\n');
    }
}

static void take(void *self, const NpChunk *chunk, void *prepared G_GNUC_UNUSED)
{
    const Dump *dump = self;
    for (NpTableId table = 0; table < dump->lines->len; table++) {
        GString *lines = dump->lines->pdata[table];
        print_rows(dump, lines, np_pipeline_table(dump->pipeline, table),
                   np_chunk_rows(chunk, table));
        if (chunk->until_ns == NP_END_OF_TIME)
            g_string_append(dump->text, lines->str);
    }
}

static void free_dump(void *self)
{
    Dump *dump = self;
    for (guint i = 0; i < dump->lines->len; i++)
        g_string_free(dump->lines->pdata[i], TRUE);
    g_ptr_array_unref(dump->lines);
    g_free(dump);
}

void np_pipeline_add_dump(NpPipeline *pipeline, int64_t origin_ns, GString *text)
{
    static const NpNodeOps ops = {.take = take, .free = free_dump};
    Dump *dump = g_new(Dump, 1);
    *dump = (Dump){pipeline, origin_ns, text, g_ptr_array_new()};
    for (NpTableId table = 0; table < np_pipeline_table_count(pipeline); table++) {
        g_ptr_array_add(dump->lines, g_string_new(NULL));
        for (size_t column = 0; column < np_pipeline_table(pipeline, table)->column_count; column++)
            np_pipeline_want_column(pipeline, table, column);
    }
    np_pipeline_add(pipeline, &ops, dump);
}
