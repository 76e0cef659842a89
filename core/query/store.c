#include "query/store.h"

#include "analysis/tables.h"
#include "base/parallel.h"
#include "capture/read/capture.h"
#include "table/time.h"

/* A plugin's table cannot have such a name. */
#define STORED "\"rows of %w\""
#define GROUP_RANKS "\"ranks in groups\""

/* One INSERT of many rows costs half as much as one for each. */
#define ROWS_AT_ONCE 64
#define MOST_PARAMETERS 999 /* SQLite's limit before 3.32. */

/* Where a stored column's values come from. */
typedef struct {
    size_t column;       /* NP_NO_COLUMN for a constant. */
    size_t since;        /* For a duration, the column of its start; else NP_NO_COLUMN. */
    npuprof_cell always; /* The constant. */
    npuprof_type type;
} Feed;

typedef struct {
    NpTableId id;
    GArray *feeds; /* Feed */
    size_t rows_at_once;
    sqlite3_stmt *one, *many;
} Writer;

/* A device's place in the largest of its communication groups. */
typedef struct {
    int64_t device, rank, size;
} GroupRank;

typedef struct {
    sqlite3 *db;
    NpPipeline *pipeline;
    GArray *writers;     /* Writer */
    GArray *group_ranks; /* GroupRank; NULL unless they are needed. */
    GError *error;
} Sink;

static gboolean execute(sqlite3 *db, sqlite3_str *text, GError **error)
{
    char *sql = sqlite3_str_finish(text);
    int status = sqlite3_exec(db, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return status == SQLITE_OK || np_sql_fail(db, error);
}

gboolean np_store_begin(sqlite3 *db, GError **error)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendall(sql,
                          "BEGIN; CREATE TABLE " GROUP_RANKS
                          "(of_capture, of_device, group_rank, UNIQUE(of_capture, of_device))");
    return execute(db, sql, error);
}

static bool reads_rank(const NpSqlTable *table)
{
    return np_catalog_column(table, NP_SQL_RANK)->is_read;
}

/* A table needs some column for its rows, and a rank may have to be found from two others. */
static void read_needed_columns(const NpSqlTable *table)
{
    bool any = false;
    for (guint i = 0; i < table->columns->len; i++)
        any |= np_catalog_column_at(table, i)->is_read;
    NpSqlColumn *device = np_catalog_column(table, "device");
    np_catalog_column(table, NP_SQL_CAPTURE)->is_read |= !any || reads_rank(table);
    if (device)
        device->is_read |= reads_rank(table);
}

/* Makes the table, or adds the columns that a further input has brought. */
static gboolean make_room(sqlite3 *db, NpSqlTable *table, GError **error)
{
    read_needed_columns(table);
    sqlite3_str *sql = sqlite3_str_new(db);
    for (guint i = 0; i < table->columns->len; i++) {
        NpSqlColumn *column = np_catalog_column_at(table, i);
        if (!column->is_read || column->is_stored)
            continue;
        if (table->is_stored)
            sqlite3_str_appendf(sql, "ALTER TABLE " STORED " ADD ", table->name);
        else if (sqlite3_str_length(sql) == 0)
            sqlite3_str_appendf(sql, "CREATE TABLE " STORED "(", table->name);
        else
            sqlite3_str_appendall(sql, ", ");
        sqlite3_str_appendf(sql, "\"%w\" %s%s", column->name, np_sql_type(column),
                            table->is_stored ? ";" : "");
        column->is_stored = true;
    }
    sqlite3_str_appendall(sql, table->is_stored ? ";" : ")");
    table->is_stored = true;
    return execute(db, sql, error);
}

/* Whether the input only has a stand-in for the column. */
static bool is_lacking(const npuprof_column *column, unsigned lacks)
{
    if (column->role == NPUPROF_ROLE_DEVICE)
        return lacks & NP_LACKS_DEVICE_IDS;
    return lacks & NP_LACKS_START_TIMES &&
           (column->unit == NPUPROF_UNIT_UNIX_NS || g_str_equal(column->key, "wait_ns"));
}

static Feed find_feed(const npuprof_table *declared, const char *name, NpRowOrigin origin)
{
    Feed feed = {NP_NO_COLUMN, NP_NO_COLUMN, npuprof_unknown(), NPUPROF_TYPE_INTEGER};
    for (size_t i = 0; i < declared->column_count; i++) {
        if (declared->columns[i].key && g_ascii_strcasecmp(declared->columns[i].key, name) == 0)
            return is_lacking(&declared->columns[i], origin.lacks)
                       ? feed
                       : (Feed){i, NP_NO_COLUMN, .type = declared->columns[i].type};
    }
    if (g_str_equal(name, NP_SQL_CAPTURE)) {
        feed.always = npuprof_integer(origin.capture);
    } else if (g_str_equal(name, NP_SQL_RANK)) {
        feed.always = origin.rank;
    } else if (g_str_equal(name, NP_SQL_DURATION) &&
               np_column_by_role(declared, NPUPROF_ROLE_START) != NP_NO_COLUMN) {
        feed.column = np_column_by_role(declared, NPUPROF_ROLE_END);
        feed.since = np_column_by_role(declared, NPUPROF_ROLE_START);
    }
    return feed;
}

static sqlite3_stmt *prepare_insert(sqlite3 *db, const NpSqlTable *table, size_t rows)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendf(sql, "INSERT INTO " STORED, table->name);
    size_t width = 0;
    for (guint i = 0; i < table->columns->len; i++) {
        const NpSqlColumn *column = np_catalog_column_at(table, i);
        if (column->is_stored)
            sqlite3_str_appendf(sql, "%s\"%w\"", width++ ? ", " : "(", column->name);
    }
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < width; i++)
            sqlite3_str_appendall(sql, i ? ", ?" : row ? "), (?" : ") VALUES (?");
    }
    sqlite3_str_appendall(sql, ")");
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, sqlite3_str_value(sql), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(sql));
    return statement;
}

static void clear_writer(void *data)
{
    Writer *writer = data;
    g_array_unref(writer->feeds);
    sqlite3_finalize(writer->one);
    sqlite3_finalize(writer->many);
}

static gboolean add_writer(Sink *sink, NpTableId id, NpSqlTable *table, NpRowOrigin origin)
{
    if (!make_room(sink->db, table, &sink->error))
        return FALSE;
    Writer writer = {id, g_array_new(FALSE, FALSE, sizeof(Feed))};
    np_pipeline_want(sink->pipeline, id);
    for (guint i = 0; i < table->columns->len; i++) {
        const NpSqlColumn *column = np_catalog_column_at(table, i);
        if (!column->is_stored)
            continue;
        Feed feed = find_feed(np_pipeline_table(sink->pipeline, id), column->name, origin);
        g_array_append_val(writer.feeds, feed);
        if (feed.column != NP_NO_COLUMN)
            np_pipeline_want_column(sink->pipeline, id, feed.column);
        if (feed.since != NP_NO_COLUMN)
            np_pipeline_want_column(sink->pipeline, id, feed.since);
    }
    writer.rows_at_once = CLAMP(MOST_PARAMETERS / writer.feeds->len, 1, ROWS_AT_ONCE);
    writer.one = prepare_insert(sink->db, table, 1);
    writer.many = prepare_insert(sink->db, table, writer.rows_at_once);
    g_array_append_val(sink->writers, writer);
    return (writer.one && writer.many) || np_sql_fail(sink->db, &sink->error);
}

static npuprof_cell cell_of(const Feed *feed, const npuprof_cell *row)
{
    if (feed->column == NP_NO_COLUMN)
        return feed->always;
    npuprof_cell cell = row[feed->column];
    if (feed->since == NP_NO_COLUMN || !npuprof_is_known(cell))
        return cell;
    npuprof_cell start = row[feed->since];
    return npuprof_is_known(start) ? npuprof_integer(np_elapsed(start.integer, cell.integer))
                                   : start;
}

static void bind_row(sqlite3_stmt *statement, int place, const GArray *feeds,
                     const npuprof_cell *row, const NpNames *names)
{
    for (guint i = 0; i < feeds->len; i++, place++) {
        const Feed *feed = &g_array_index(feeds, Feed, i);
        npuprof_cell cell = cell_of(feed, row);
        if (!npuprof_is_known(cell))
            sqlite3_bind_null(statement, place);
        else if (feed->type == NPUPROF_TYPE_TEXT)
            sqlite3_bind_text(statement, place, np_names_text(names, np_cell_name(cell)), -1,
                              SQLITE_STATIC);
        else if (feed->type == NPUPROF_TYPE_REAL)
            sqlite3_bind_double(statement, place, cell.real);
        else
            sqlite3_bind_int64(statement, place, cell.integer);
    }
}

static gboolean write_rows(Sink *sink, const Writer *writer, npuprof_rows rows)
{
    const NpNames *names = np_pipeline_names(sink->pipeline);
    for (size_t next = 0; next < rows.count;) {
        size_t count = rows.count - next >= writer->rows_at_once ? writer->rows_at_once : 1;
        sqlite3_stmt *statement = count > 1 ? writer->many : writer->one;
        for (size_t i = 0; i < count; i++)
            bind_row(statement, (int)(1 + i * writer->feeds->len), writer->feeds,
                     npuprof_row_at(rows, next++), names);
        sqlite3_step(statement);
        if (sqlite3_reset(statement) != SQLITE_OK)
            return np_sql_fail(sink->db, &sink->error);
    }
    return TRUE;
}

static void note_group_rank(GArray *known, const npuprof_cell *collective)
{
    GroupRank found = {collective[NP_COLLECTIVE_DEVICE].integer,
                       collective[NP_COLLECTIVE_GROUP_RANK].integer,
                       collective[NP_COLLECTIVE_GROUP_SIZE].integer};
    if (found.size == NPUPROF_UNKNOWN || found.rank >= found.size)
        return;
    guint i = 0;
    while (i < known->len && g_array_index(known, GroupRank, i).device != found.device)
        i++;
    if (i == known->len)
        g_array_append_val(known, found);
    else if (found.size > g_array_index(known, GroupRank, i).size)
        g_array_index(known, GroupRank, i) = found;
}

static void take(void *self, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    Sink *sink = self;
    for (guint i = 0; i < sink->writers->len && !sink->error; i++) {
        const Writer *writer = &g_array_index(sink->writers, Writer, i);
        if (!write_rows(sink, writer, np_chunk_rows(chunk, writer->id)))
            np_pipeline_stop(sink->pipeline);
    }
    for (size_t i = 0; sink->group_ranks && i < chunk->batches[NP_TABLE_COLLECTIVES].count; i++)
        note_group_rank(sink->group_ranks,
                        npuprof_row_at(np_chunk_rows(chunk, NP_TABLE_COLLECTIVES), i));
}

/*
 * As in a report, the launcher's rank stands unless it is unknown or the process has several
 * devices. With one device, the host's rows get that device's rank too.
 */
static void store_group_ranks(Sink *sink, NpRowOrigin origin)
{
    const GArray *ranks = sink->group_ranks;
    sqlite3_str *sql = sqlite3_str_new(sink->db);
    for (guint i = 0; i < ranks->len; i++) {
        const GroupRank *rank = &g_array_index(ranks, GroupRank, i);
        const char *insert = "INSERT INTO " GROUP_RANKS " VALUES (%lld, %lld, %lld);";
        sqlite3_str_appendf(sql, insert, origin.capture, rank->device, rank->rank);
        if (origin.device_count == 1)
            sqlite3_str_appendf(sql, insert, origin.capture, INT64_C(-1), rank->rank);
    }
    sqlite3_str_appendall(sql, ";");
    execute(sink->db, sql, &sink->error);
}

gboolean np_store_rows(sqlite3 *db, GPtrArray *catalog, NpPipeline *pipeline, NpRowOrigin origin,
                       GError **error)
{
    static const NpNodeOps ops = {.take = take};
    g_autoptr(GArray) writers = g_array_new(FALSE, FALSE, sizeof(Writer));
    g_autoptr(GArray) group_ranks = g_array_new(FALSE, FALSE, sizeof(GroupRank));
    g_array_set_clear_func(writers, clear_writer);
    Sink sink = {db, pipeline, writers};
    bool lacks_ranks = origin.device_count > (npuprof_is_known(origin.rank) ? 1 : 0);
    for (NpTableId id = 0; id < np_pipeline_table_count(pipeline) && !sink.error; id++) {
        NpSqlTable *table = np_catalog_table(catalog, np_pipeline_table(pipeline, id)->name);
        if (origin.lacks & NP_LACKS_START_TIMES && g_str_equal(table->name, "overlap"))
            continue;
        if (table->is_read && add_writer(&sink, id, table, origin) && lacks_ranks &&
            reads_rank(table)) {
            sink.group_ranks = group_ranks;
            np_pipeline_want(pipeline, NP_TABLE_COLLECTIVES);
        }
    }
    if (!sink.error) {
        np_pipeline_add(pipeline, &ops, &sink);
        np_pipeline_run(pipeline, np_useful_threads());
    }
    if (!sink.error && sink.group_ranks)
        store_group_ranks(&sink, origin);
    if (!sink.error)
        return TRUE;
    g_propagate_error(error, sink.error);
    return FALSE;
}

static void append_rank_update(sqlite3_str *sql, const NpSqlTable *table)
{
    sqlite3_str_appendf(sql,
                        "UPDATE " STORED " SET rank = coalesce((SELECT group_rank FROM " GROUP_RANKS
                        " WHERE of_capture = +capture AND of_device = %s), rank)"
                        " WHERE capture IN (SELECT of_capture FROM " GROUP_RANKS ");",
                        table->name,
                        np_catalog_column(table, "device") ? "coalesce(device, -1)" : "-1");
}

static gboolean add_view(sqlite3 *db, const NpSqlTable *table, GError **error)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    if (table->is_stored && reads_rank(table))
        append_rank_update(sql, table);
    sqlite3_str_appendf(sql, "CREATE VIEW \"%w\" AS SELECT ", table->name);
    for (guint i = 0; i < table->columns->len; i++) {
        const NpSqlColumn *column = np_catalog_column_at(table, i);
        sqlite3_str_appendf(sql, "%s%s\"%w\"", i ? ", " : "", column->is_stored ? "" : "NULL AS ",
                            column->name);
    }
    sqlite3_str_appendf(sql, table->is_stored ? " FROM " STORED : " WHERE 0", table->name);
    return execute(db, sql, error);
}

gboolean np_store_end(sqlite3 *db, GPtrArray *catalog, GError **error)
{
    for (guint i = 0; i < catalog->len; i++) {
        const NpSqlTable *table = catalog->pdata[i];
        if (table->is_named && !add_view(db, table, error))
            return FALSE;
    }
    return TRUE;
}
