/* Turns rows into records as SQLite would store them, and numbers texts in the order of their use.
 */
#include "export/sinks.h"

#include <math.h>

#include "export/database/database.h"

/* How SQLite would convert a value for a column. INTEGER converts as NUMERIC does. */
typedef enum {
    COLUMN_NUMERIC,
    COLUMN_REAL,
    COLUMN_TEXT,
    COLUMN_KEY, /* An INTEGER PRIMARY KEY. */
} ColumnKind;

typedef struct {
    const NpView *view;
    NpDatabaseTable *table;
    ColumnKind *kinds; /* The kind of column that each field of the view becomes. */
} Projection;

typedef struct {
    NpNames *names;
    NpOutputFolder *folder;
    char *name;
    bool needs_rows;        /* The file is not made without one. */
    NpDatabase *database;   /* NULL until it is made. */
    NpRecordBuffer *buffer; /* The database owns it. */
    GPtrArray *views;
    GArray *projections; /* The projections onto one table are together. */
    GString *room;

    NpDatabaseTable *strings;
    GArray *ids, *quoted_ids; /* uint32_t by name: its id in STRING_IDS, or 0 if it has none yet. */
    GPtrArray *new_texts;     /* They have ids, but no rows yet. */
    GStringChunk *unshared;   /* Holds those of them that are no name. */
    uint32_t stored_count;
} DatabaseSink;

static inline uint32_t *id_slot(GArray *ids, NpName name)
{
    if (G_UNLIKELY(name >= ids->len))
        g_array_set_size(ids, name + 1);
    return &g_array_index(ids, uint32_t, name);
}

static inline uint32_t new_id(DatabaseSink *sink, const char *text)
{
    g_ptr_array_add(sink->new_texts, (char *)text);
    return sink->stored_count + sink->new_texts->len;
}

static inline uint32_t id_of_name(DatabaseSink *sink, NpName name)
{
    uint32_t *id = id_slot(sink->ids, name);
    if (G_UNLIKELY(!*id))
        *id = new_id(sink, np_names_text(sink->names, name));
    return *id;
}

static inline uint32_t id_of_text(DatabaseSink *sink, npuprof_cell cell, const char *text,
                                  bool quoted)
{
    NpName name =
        cell.integer == NP_COMPOSED ? np_names_add(sink->names, text) : (NpName)cell.integer;
    if (!quoted || name == NP_NO_NAME)
        return id_of_name(sink, name);
    uint32_t *id = id_slot(sink->quoted_ids, name);
    if (G_UNLIKELY(!*id)) {
        g_autofree char *with_quotes = g_strconcat("\"", text, "\"", NULL);
        *id = id_of_name(sink, np_names_add(sink->names, with_quotes));
    }
    return *id;
}

static void store_new_names(DatabaseSink *sink)
{
    for (guint i = 0; i < sink->new_texts->len; i++) {
        const char *text = sink->new_texts->pdata[i];
        np_database_insert(
            sink->database, sink->strings, ++sink->stored_count,
            np_record_text(sink->buffer, np_record_null(np_record_begin(sink->buffer)), text));
    }
    g_ptr_array_set_size(sink->new_texts, 0);
    g_string_chunk_clear(sink->unshared);
}

static NpRecord put_number_as_text(NpRecordBuffer *buffer, NpRecord record, npuprof_cell number,
                                   npuprof_type type)
{
    char text[NP_NUMBER_ROOM];
    *np_format_number(text, number, type, &(npuprof_field){.style = NPUPROF_STYLE_SHORTEST}, 0) =
        '\0';
    return np_record_text(buffer, record, text);
}

static inline bool is_whole(double value)
{
    return fabs(value) < 0x1p63 && (double)(int64_t)value == value;
}

static inline NpRecord put_value(DatabaseSink *sink, NpRecord record, const NpField *field,
                                 ColumnKind kind, const npuprof_cell *row)
{
    NpDatum datum = np_field_value(field, row, sink->room);
    npuprof_cell cell = datum.cell;
    npuprof_style style = field->declared.style;
    if (!npuprof_is_known(cell))
        return np_record_null(record);
    if (datum.text && style == NPUPROF_STYLE_UNSHARED_ID)
        return np_record_integer(record,
                                 new_id(sink, g_string_chunk_insert(sink->unshared, datum.text)));
    if (datum.text && (style == NPUPROF_STYLE_STRING_ID || style == NPUPROF_STYLE_QUOTED))
        return np_record_integer(record,
                                 id_of_text(sink, cell, datum.text, style == NPUPROF_STYLE_QUOTED));
    if (datum.text)
        return np_record_text(sink->buffer, record, datum.text);
    if (kind == COLUMN_TEXT)
        return put_number_as_text(sink->buffer, record, cell, datum.type);
    if (datum.type != NPUPROF_TYPE_REAL)
        return np_record_integer(record, cell.integer);
    return kind == COLUMN_NUMERIC && is_whole(cell.real)
               ? np_record_integer(record, (int64_t)cell.real)
               : np_record_real(record, cell);
}

static inline void store_row(DatabaseSink *sink, const Projection *projection,
                             const npuprof_cell *row)
{
    const NpField *field = projection->view->fields, *end = field + projection->view->field_count;
    NpRecord record = np_record_begin(sink->buffer);
    int64_t key = NPUPROF_UNKNOWN;
    for (const ColumnKind *kind = projection->kinds; field < end; field++, kind++) {
        if (*kind == COLUMN_KEY)
            key = np_evaluate_integer(field->value, row);
        record = *kind == COLUMN_KEY ? np_record_null(record)
                                     : put_value(sink, record, field, *kind, row);
    }
    np_database_insert(sink->database, projection->table, key, record);
}

/* Row by row, so that the records that several views make of one row stay together. */
static void store_rows(DatabaseSink *sink, const Projection *first, const Projection *end,
                       npuprof_rows rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        const char *where = NULL;
        bool holds = true;
        for (const Projection *projection = first; projection < end; projection++) {
            if (projection->view->declared.where != where)
                holds = np_holds(projection->view->where, row);
            where = projection->view->declared.where;
            if (holds)
                store_row(sink, projection, row);
        }
    }
}

static void store_chunk(DatabaseSink *sink, const NpChunk *chunk)
{
    const Projection *first = (const Projection *)sink->projections->data;
    for (const Projection *end = first + sink->projections->len, *next = first; first < end;
         first = next) {
        while (next < end && next->view->table == first->view->table)
            next++;
        store_rows(sink, first, next, np_chunk_rows(chunk, first->view->table));
    }
    store_new_names(sink);
    if (chunk->until_ns == NP_END_OF_TIME)
        g_clear_pointer(&sink->database, np_database_finish);
}

static ColumnKind kind_of_column(const char *type)
{
    if (strstr(type, "PRIMARY KEY"))
        return COLUMN_KEY;
    if (strstr(type, "TEXT"))
        return COLUMN_TEXT;
    return strstr(type, "REAL") ? COLUMN_REAL : COLUMN_NUMERIC;
}

static void add_projection(DatabaseSink *sink, const NpView *view)
{
    Projection projection = {view, .kinds = g_new(ColumnKind, view->field_count)};
    g_autoptr(GString) columns = g_string_new(NULL);
    for (size_t i = 0; i < view->field_count; i++) {
        const char *heading = view->fields[i].declared.heading;
        int length = (int)strcspn(heading, " ");
        /* In quotes, a name may be one of SQL's own words, such as "index". */
        g_string_append_printf(columns, "%s\"%.*s\"%s", i ? ", " : "", length, heading,
                               heading + length);
        projection.kinds[i] = kind_of_column(heading + length);
    }
    projection.table =
        np_database_table(sink->database, view->declared.name, columns->str, view->declared.index);
    g_array_append_val(sink->projections, projection);
}

static int compare_tables(const void *left, const void *right)
{
    return (int)((const Projection *)left)->view->table -
           (int)((const Projection *)right)->view->table;
}

static bool has_string_ids(const GPtrArray *views)
{
    for (guint v = 0; v < views->len; v++) {
        const NpView *view = views->pdata[v];
        for (size_t i = 0; i < view->field_count; i++) {
            if (view->fields[i].declared.style == NPUPROF_STYLE_STRING_ID)
                return true;
        }
    }
    return false;
}

static void make_database(DatabaseSink *sink)
{
    sink->database = np_database_new(sink->folder, sink->name);
    sink->buffer = np_database_buffer(sink->database);
    sink->strings =
        np_database_table(sink->database, "STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT", NULL);
    for (guint i = 0; i < sink->views->len; i++)
        add_projection(sink, sink->views->pdata[i]);
    g_array_sort(sink->projections, compare_tables);
    /* So that the table is there for a join, even if nothing has a name. */
    if (has_string_ids(sink->views))
        id_of_name(sink, NP_NO_NAME);
}

static bool start(void *self, NpPipeline *pipeline)
{
    DatabaseSink *sink = self;
    if (!sink->needs_rows)
        make_database(sink);
    np_views_want(sink->views, pipeline);
    return true;
}

static bool has_rows(const NpView *view, const NpChunk *chunk)
{
    npuprof_rows rows = np_chunk_rows(chunk, view->table);
    for (size_t i = 0; i < rows.count; i++) {
        if (np_holds(view->where, npuprof_row_at(rows, i)))
            return true;
    }
    return false;
}

static void take(void *self, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    DatabaseSink *sink = self;
    for (guint i = 0; !sink->database && i < sink->views->len; i++) {
        if (has_rows(sink->views->pdata[i], chunk))
            make_database(sink);
    }
    if (sink->database)
        store_chunk(sink, chunk);
}

static void free_sink(void *self)
{
    DatabaseSink *sink = self;
    g_clear_pointer(&sink->database, np_database_finish);
    for (guint i = 0; i < sink->projections->len; i++)
        g_free(g_array_index(sink->projections, Projection, i).kinds);
    g_array_unref(sink->projections);
    g_ptr_array_unref(sink->views);
    g_array_unref(sink->ids);
    g_array_unref(sink->quoted_ids);
    g_ptr_array_unref(sink->new_texts);
    g_string_chunk_free(sink->unshared);
    g_string_free(sink->room, TRUE);
    g_free(sink->name);
    g_free(sink);
}

void np_add_database_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file)
{
    static const NpNodeOps ops = {.start = start, .take = take, .free = free_sink};
    int rank = file->file.flags & NPUPROF_FILE_BY_RANK ? target->reading->capture->rank : -1;
    g_autofree char *stem =
        rank < 0 ? g_strdup(file->file.name) : g_strdup_printf("%s_%d", file->file.name, rank);
    g_autofree char *name =
        np_output_file_name(folder, stem, !(file->file.flags & NPUPROF_FILE_UNSTAMPED), "db");
    DatabaseSink *sink = g_new(DatabaseSink, 1);
    *sink = (DatabaseSink){
        .names = np_pipeline_names(target->pipeline),
        .folder = folder,
        .name = g_steal_pointer(&name),
        .needs_rows = file->file.flags & NPUPROF_FILE_ANALYSIS,
        .views = g_ptr_array_ref(file->views),
        .projections = g_array_new(FALSE, FALSE, sizeof(Projection)),
        .room = g_string_new(NULL),
        .ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .quoted_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .new_texts = g_ptr_array_new(),
        .unshared = g_string_chunk_new(4096),
    };
    np_pipeline_add(target->pipeline, &ops, sink);
}
