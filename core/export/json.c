/* Nested JSON objects, written as their rows come. An object is closed when a path leaves it. */
#include "export/sinks.h"

#include "output/json-text.h"

/* An object or array that is open. */
typedef struct {
    GString *key;
    char closer;
    bool has_members;
} Level;

typedef struct {
    NpOutputFolder *folder;
    char *name;
    GPtrArray *views;
    NpOutput *output; /* NULL until there is a row. */
    GString *room;
    Level levels[NP_MAX_PATH_KEYS + 1]; /* The first is the file's own object. */
    size_t depth;                       /* How many of the other levels are open. */
} JsonSink;

static void begin_member(JsonSink *sink, const char *key)
{
    Level *level = &sink->levels[sink->depth];
    if (level->has_members)
        np_output_bytes(sink->output, sink->depth == 0 ? ",\n" : ", ", 2);
    level->has_members = true;
    if (level->closer == '}') {
        np_json_put_string(sink->output, key);
        np_output_bytes(sink->output, ": ", 2);
    }
}

static void close_to(JsonSink *sink, size_t depth)
{
    for (; sink->depth > depth; sink->depth--)
        np_output_char(sink->output, sink->levels[sink->depth].closer);
}

static void open_level(JsonSink *sink, const char *key, bool is_array)
{
    begin_member(sink, key);
    Level *level = &sink->levels[++sink->depth];
    *level = (Level){g_string_assign(level->key, key), is_array ? ']' : '}'};
    np_output_char(sink->output, is_array ? '[' : '{');
}

static const char *key_of(const NpExpression *key, const npuprof_cell *row, GString *room)
{
    static const npuprof_field exact = {.style = NPUPROF_STYLE_SHORTEST};
    NpDatum datum = np_evaluate(key, row, room);
    if (datum.text || !npuprof_is_known(datum.cell))
        return datum.text ?: "N/A";
    char number[NP_NUMBER_ROOM];
    *np_format_number(number, datum.cell, datum.type, &exact, 0) = '\0';
    return g_string_assign(room, number)->str;
}

static void enter_path(JsonSink *sink, const NpView *view, const npuprof_cell *row)
{
    bool ends_in_array = view->field_count > 0 && !*view->fields->declared.heading;
    for (size_t i = 0; i < view->path_length; i++) {
        const char *key = key_of(view->path[i], row, sink->room);
        if (i < sink->depth && strcmp(key, sink->levels[i + 1].key->str) == 0)
            continue;
        close_to(sink, i);
        open_level(sink, key, ends_in_array && i + 1 == view->path_length);
    }
    close_to(sink, view->path_length);
}

static void put_row(JsonSink *sink, const NpView *view, const npuprof_cell *row)
{
    if (!sink->output) {
        sink->output = np_output_open(sink->folder, sink->name);
        np_output_char(sink->output, '{');
    }
    NpOutput *output = sink->output;
    enter_path(sink, view, row);
    for (size_t i = 0; i < view->field_count; i++) {
        const NpField *field = &view->fields[i];
        begin_member(sink, field->declared.heading);
        NpDatum datum = np_field_value(field, row, sink->room);
        if (datum.text)
            np_json_put_string(output, datum.text);
        else if (npuprof_is_known(datum.cell))
            output->at = np_format_number(np_output_room(output, NP_NUMBER_ROOM), datum.cell,
                                          datum.type, &field->declared, 6);
        else
            np_output_text(output, "null");
    }
}

/* Views of one table that follow each other take its rows in turns. */
static void take(void *self, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    JsonSink *sink = self;
    const NpView *const *views = (const NpView *const *)sink->views->pdata;
    for (guint first = 0, end = 0; first < sink->views->len; first = end) {
        while (end < sink->views->len && views[end]->table == views[first]->table)
            end++;
        npuprof_rows rows = np_chunk_rows(chunk, views[first]->table);
        for (size_t i = 0; i < rows.count; i++) {
            for (guint v = first; v < end; v++)
                if (np_holds(views[v]->where, npuprof_row_at(rows, i)))
                    put_row(sink, views[v], npuprof_row_at(rows, i));
        }
    }
    if (chunk->until_ns == NP_END_OF_TIME && sink->output) {
        close_to(sink, 0);
        np_output_text(sink->output, "}\n");
        g_clear_pointer(&sink->output, np_output_close);
    }
}

static bool start(void *self, NpPipeline *pipeline)
{
    np_views_want(((JsonSink *)self)->views, pipeline);
    return true;
}

static void free_sink(void *self)
{
    JsonSink *sink = self;
    for (size_t i = 0; i < G_N_ELEMENTS(sink->levels); i++)
        g_string_free(sink->levels[i].key, TRUE);
    g_string_free(sink->room, TRUE);
    g_ptr_array_unref(sink->views);
    g_free(sink->name);
    g_free(sink);
}

void np_add_json_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file)
{
    static const NpNodeOps ops = {.start = start, .take = take, .free = free_sink};
    JsonSink *sink = g_new(JsonSink, 1);
    *sink = (JsonSink){
        .folder = folder,
        .name = np_output_file_name(folder, file->file.name,
                                    !(file->file.flags & NPUPROF_FILE_UNSTAMPED), "json"),
        .views = g_ptr_array_ref(file->views),
        .room = g_string_new(NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sink->levels); i++)
        sink->levels[i] = (Level){g_string_new(NULL), '}'};
    np_pipeline_add(target->pipeline, &ops, sink);
}
