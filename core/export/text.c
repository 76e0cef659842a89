/* Plain text: a line for each row, in which each field gives its heading and then its value. */
#include "export/sinks.h"

#include "base/queue.h"
#include "base/text.h"

typedef struct {
    NpOutputFolder *folder;
    char *name;
    GPtrArray *views;
    NpOutput *output; /* NULL until there is a line. */
    NpQueue spare;    /* NpOutput in memory, whose buffers are used again. */
} TextSink;

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

/* `printable` holds the chunk's texts by name, since most come many times. */
static void put_text(NpOutput *lines, NpDatum datum, GHashTable *printable)
{
    void *name = GSIZE_TO_POINTER(datum.cell.integer);
    GString *text = datum.cell.integer == NP_COMPOSED ? NULL : g_hash_table_lookup(printable, name);
    if (!text) {
        g_autofree char *cleaned = np_text_printable(datum.text);
        text = g_string_new(cleaned);
        g_hash_table_insert(printable, name, text);
    }
    np_output_bytes(lines, text->str, text->len);
}

static void put_line(NpOutput *lines, const NpView *view, const npuprof_cell *row, GString *room,
                     GHashTable *printable)
{
    np_output_char(lines, '\n');
    for (size_t i = 0; i < view->field_count; i++) {
        const NpField *field = &view->fields[i];
        np_output_text(lines, field->declared.heading);
        NpDatum datum = np_field_value(field, row, room);
        if (datum.text)
            put_text(lines, datum, printable);
        else if (npuprof_is_known(datum.cell))
            lines->at = np_format_number(np_output_room(lines, NP_NUMBER_ROOM), datum.cell,
                                         datum.type, &field->declared, 3);
        else
            np_output_text(lines, "N/A");
    }
}

static void *prepare(void *self, const NpChunk *chunk)
{
    TextSink *sink = self;
    NpOutput *lines = np_queue_pop(&sink->spare, false) ?: np_output_in_memory();
    g_autoptr(GString) room = g_string_new(NULL);
    g_autoptr(GHashTable) printable = g_hash_table_new_full(NULL, NULL, NULL, free_string);
    for (guint v = 0; v < sink->views->len; v++) {
        const NpView *view = sink->views->pdata[v];
        npuprof_rows rows = np_chunk_rows(chunk, view->table);
        for (size_t i = 0; i < rows.count; i++) {
            if (np_holds(view->where, npuprof_row_at(rows, i)))
                put_line(lines, view, npuprof_row_at(rows, i), room, printable);
        }
    }
    return lines;
}

static void take(void *self, const NpChunk *chunk, void *prepared)
{
    TextSink *sink = self;
    NpOutput *lines = prepared;
    if (np_output_size(lines) > 0) {
        size_t first_break = !sink->output;
        if (!sink->output)
            sink->output = np_output_open(sink->folder, sink->name);
        np_output_bytes(sink->output, lines->buffer + first_break,
                        np_output_size(lines) - first_break);
    }
    lines->at = lines->buffer;
    np_queue_push(&sink->spare, lines);
    if (chunk->until_ns == NP_END_OF_TIME)
        g_clear_pointer(&sink->output, np_output_close);
}

static bool start(void *self, NpPipeline *pipeline)
{
    np_views_want(((TextSink *)self)->views, pipeline);
    return true;
}

static void free_sink(void *self)
{
    TextSink *sink = self;
    for (NpOutput *spare; (spare = np_queue_pop(&sink->spare, false));)
        np_output_close(spare);
    g_ptr_array_unref(sink->views);
    g_free(sink->name);
    g_free(sink);
}

void np_add_text_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file)
{
    static const NpNodeOps ops = {
        .start = start, .prepare = prepare, .take = take, .free = free_sink};
    g_autofree char *name =
        np_output_file_name(folder, file->file.name, !(file->file.flags & NPUPROF_FILE_UNSTAMPED),
                            file->file.extension ?: "txt");
    if (file->file.flags & NPUPROF_FILE_MARKS_THE_END) {
        np_output_folder_mark_end(folder, name);
        return;
    }
    TextSink *sink = g_new(TextSink, 1);
    *sink = (TextSink){folder, g_steal_pointer(&name), g_ptr_array_ref(file->views)};
    np_pipeline_add(target->pipeline, &ops, sink);
}
