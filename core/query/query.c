/*
 * Each input declares its own tables, and opening one can take a pass over it. So the statement is
 * planned as soon as the inputs opened so far know all its names, and again when one brings more.
 * The inputs are read one after another, which keeps the order of the rows the same in every run.
 */
#include "query/query.h"

#include "base/error.h"
#include "base/log.h"
#include "base/strv.h"
#include "export/summaries/find.h"
#include "operator/folder.h"
#include "output/progress.h"

typedef struct {
    const NpQueryOptions *options;
    GPtrArray *paths; /* The paths of the captures, and after them of the launches. */
    guint capture_count;
    NpOperatorReader *reader;
    GPtrArray *catalog;
    sqlite3 *db;
    GPtrArray *messages; /* They wait for the progress bar to go. */
    bool is_complete, is_simulated, has_devices;
} Query;

static void query_clear(Query *query)
{
    for (guint i = 0; i < query->messages->len; i++)
        np_log("%s", (char *)query->messages->pdata[i]);
    g_ptr_array_unref(query->messages);
    sqlite3_close(query->db);
    g_ptr_array_unref(query->catalog);
    g_clear_pointer(&query->reader, np_operator_reader_free);
    g_ptr_array_unref(query->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

static gboolean look_into(Query *query, const char *path, GPtrArray *launches, GError **error)
{
    g_autoptr(GPtrArray) captures = np_input_find_with_summaries(
        query->options->reader.plugins, query->options->reader.fallback, path, true, error);
    if (!captures)
        return FALSE;
    g_auto(GStrv) found = np_op_folder_launches(path);
    if (captures->len == 0 && !found[0])
        return np_fail(error, NP_ERROR_INVALID,
                       "no capture in %s; give a PROF_* or OPPROF_* folder, the vendor's "
                       "op_summary or kernel_details, or a folder above some",
                       path);
    bool is_partial = np_selection_is_partial(&query->options->selection);
    if (captures->len == 0 && is_partial)
        return np_fail(error, NP_ERROR_USAGE, "%s holds operator dumps, which take no selection",
                       path);
    for (guint i = 0; i < captures->len; i++)
        np_strv_add(query->paths, captures->pdata[i]);
    if (!is_partial)
        np_strv_addv(launches, (const char *const *)found);
    return TRUE;
}

static gboolean find_inputs(Query *query, const char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) launches = np_strv_new();
    for (; *paths; paths++) {
        if (!look_into(query, *paths, launches, error))
            return FALSE;
    }
    np_capture_drop_copies(query->paths);
    query->capture_count = query->paths->len;
    if (launches->len == 0)
        return TRUE;
    g_ptr_array_extend_and_steal(query->paths, g_steal_pointer(&launches));
    query->reader = np_operator_reader_new(&query->options->reader, error);
    return query->reader != NULL;
}

/* As in a report, replayed launches stand for the operators only where no capture has them. */
static NpQueryInput *open_input(const Query *query, guint index, GError **error)
{
    const char *path = query->paths->pdata[index];
    return index < query->capture_count
               ? np_query_open_capture(path, query->options, error)
               : np_query_open_launch(path, query->reader, query->capture_count == 0);
}

/*
 * Fills the catalog until it knows the statement's names; without a statement, from all inputs.
 * Hands back the first input if that was enough.
 */
static gboolean find_tables(Query *query, const char *sql, NpQueryInput **first, GError **error)
{
    g_autoptr(GError) unreadable = NULL, unplanned = NULL;
    for (guint i = 0; i < query->paths->len; i++) {
        g_autoptr(NpQueryInput) input = open_input(query, i, unreadable ? NULL : &unreadable);
        if (!input || !np_catalog_add(query->catalog, input->pipeline) || !sql)
            continue;
        g_clear_error(&unplanned);
        if (np_sql_plan(query->catalog, sql, &unplanned) && i == 0)
            *first = g_steal_pointer(&input);
        if (!unplanned || unplanned->code != NP_ERROR_INVALID)
            break;
    }
    GError **cause = query->catalog->len == 0 ? &unreadable : &unplanned;
    if (!*cause)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(cause));
    return FALSE;
}

static void note_outcome(Query *query, const NpQueryInput *input)
{
    query->is_complete &= input->facts.is_complete;
    query->is_simulated |= input->facts.is_simulated;
    query->has_devices |= input->reading && input->reading->device_count > 0;
    if (!input->facts.is_complete)
        g_ptr_array_add(query->messages, g_strdup_printf("%s is incomplete:", input->facts.path));
    g_auto(GStrv) lines = g_strsplit(input->messages->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        g_ptr_array_add(query->messages, g_strconcat("  ", *line, NULL));
}

/* Takes over `first`, which may be NULL. */
static gboolean read_inputs(Query *query, const char *sql, NpQueryInput *first, GError **error)
{
    g_autoptr(NpProgress) progress = np_progress_new("Reading", query->paths->len);
    for (guint i = 0; i < query->paths->len; np_progress_add(progress, 1), i++) {
        g_autoptr(GError) unreadable = NULL;
        g_autoptr(NpQueryInput) input = i == 0 && first ? first : open_input(query, i, &unreadable);
        if (!input) {
            g_ptr_array_add(query->messages, g_strconcat("left out: ", unreadable->message, NULL));
            query->is_complete = false;
            continue;
        }
        input->origin.capture = i + 1;
        if ((np_catalog_add(query->catalog, input->pipeline) &&
             !np_sql_plan(query->catalog, sql, error)) ||
            !np_store_rows(query->db, query->catalog, input->pipeline, input->origin, error))
            return FALSE;
        note_outcome(query, input);
    }
    if (query->options->selection.filter.device_count > 0 && !query->has_devices)
        return np_fail(error, NP_ERROR_INVALID, "no capture here has the devices asked for");
    if (query->is_simulated)
        np_strv_add(query->messages, "these rows are from the simulator, not from a device");
    return np_store_end(query->db, query->catalog, error);
}

static gboolean answer(Query *query, const char *sql, NpQueryInput *first, GError **error)
{
    if (!read_inputs(query, sql, first, error))
        return FALSE;
    g_autoptr(sqlite3_stmt) statement = np_sql_prepare(query->db, sql, query->catalog, error);
    return statement && np_print_rows(statement, query->options->form, error);
}

gboolean np_query(const char *const *paths, const char *sql, const NpQueryOptions *options,
                  bool *complete, GError **error)
{
    g_auto(Query) query = {options, np_strv_new(), .catalog = np_catalog_new(),
                           .messages = np_strv_new(), .is_complete = true};
    NpQueryInput *first = NULL;
    query.db = np_sql_open(error);
    if (!query.db || !np_store_begin(query.db, error) || !find_inputs(&query, paths, error) ||
        !find_tables(&query, sql, &first, error) ||
        !(sql ? answer(&query, sql, first, error)
              : np_print_catalog(query.db, query.catalog, options->form, error)))
        return FALSE;
    *complete = query.is_complete;
    return TRUE;
}
