#include "query/result.h"

#include <math.h>

#include "base/text.h"
#include "export/csv/cell.h"
#include "output/json-text.h"
#include "report/terminal/screen.h"

#define UNKNOWN "N/A"
#define FLUSHED_BYTES 65536
#define MEASURED_ROWS 1000 /* These set the widths of a table's columns. */
#define WIDEST_PADDING 100 /* One long name must not push all other rows apart. */

typedef struct {
    int width;
    bool has_text;
} Layout;

typedef struct {
    sqlite3_stmt *statement;
    int count; /* How many columns there are. */
    uint64_t rows;
    NpOutput *output;

    /* Only text output uses the rest. */
    Layout *layouts;
    GPtrArray *held; /* The cells of the rows that are not printed yet. */
} Printer;

/* Both are NULL for what is unknown or infinite. */
typedef struct {
    const char *digits, *text;
} Cell;

static Cell cell_at(const Printer *printer, int column, bool rounded, char room[NP_NUMBER_ROOM])
{
    int type = sqlite3_column_type(printer->statement, column);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        return (Cell){.text = (const char *)sqlite3_column_text(printer->statement, column) ?: ""};
    if (type == SQLITE_INTEGER) {
        *np_format_signed(room, sqlite3_column_int64(printer->statement, column)) = '\0';
        return (Cell){room};
    }
    double real = type == SQLITE_FLOAT ? sqlite3_column_double(printer->statement, column) : NAN;
    if (!isfinite(real))
        return (Cell){0};
    if (rounded && fabs(real) >= 1)
        *np_format_real(room, real, 3, NPUPROF_ZEROS_NONE) = '\0';
    else
        *np_format_significant(room, real, rounded ? 4 : 15) = '\0';
    return (Cell){room};
}

static void begin_csv(Printer *printer)
{
    for (int i = 0; i < printer->count; i++)
        np_csv_put_text(printer->output, sqlite3_column_name(printer->statement, i));
    np_csv_end_line(printer->output, "\n", 1);
}

static void add_csv_row(Printer *printer)
{
    for (int i = 0; i < printer->count; i++) {
        char room[NP_NUMBER_ROOM];
        Cell cell = cell_at(printer, i, false, room);
        if (cell.text) {
            np_csv_put_text(printer->output, cell.text);
        } else {
            np_output_text(printer->output, cell.digits ?: UNKNOWN);
            np_output_char(printer->output, ',');
        }
    }
    np_csv_end_line(printer->output, "\n", 1);
}

static void begin_json(Printer *printer)
{
    np_output_char(printer->output, '[');
}

static void add_json_row(Printer *printer)
{
    NpOutput *output = printer->output;
    np_output_text(output, printer->rows > 0 ? ",\n{" : "\n{");
    for (int i = 0; i < printer->count; i++) {
        char room[NP_NUMBER_ROOM];
        Cell cell = cell_at(printer, i, false, room);
        np_output_text(output, i > 0 ? ", " : "");
        np_json_put_string(output, sqlite3_column_name(printer->statement, i));
        np_output_text(output, ": ");
        if (cell.text)
            np_json_put_string(output, cell.text);
        else
            np_output_text(output, cell.digits ?: "null");
    }
    np_output_char(output, '}');
}

static void end_json(Printer *printer)
{
    np_output_text(printer->output, printer->rows > 0 ? "\n]\n" : "]\n");
}

static void hold_cell(Printer *printer, int column, const char *text)
{
    g_ptr_array_add(printer->held, np_text_printable(text));
    Layout *layout = &printer->layouts[column];
    int width = printer->rows < MEASURED_ROWS ? np_screen_measure(text) : 0;
    layout->width = MAX(layout->width, MIN(width, WIDEST_PADDING));
}

static void pad(NpOutput *output, int spaces)
{
    for (; spaces > 0; spaces--)
        np_output_char(output, ' ');
}

/* Numbers go to the right. */
static void print_held(Printer *printer)
{
    for (guint i = 0; i < printer->held->len; i++) {
        const char *cell = printer->held->pdata[i];
        const Layout *layout = &printer->layouts[i % (guint)printer->count];
        bool is_last = layout == &printer->layouts[printer->count - 1];
        int spaces = layout->width - np_screen_measure(cell);
        pad(printer->output, layout->has_text ? 0 : spaces);
        np_output_text(printer->output, cell);
        pad(printer->output, layout->has_text && !is_last ? spaces : 0);
        np_output_text(printer->output, is_last ? "\n" : "  ");
    }
    g_ptr_array_set_size(printer->held, 0);
}

static void begin_text(Printer *printer)
{
    for (int i = 0; i < printer->count; i++)
        hold_cell(printer, i, sqlite3_column_name(printer->statement, i));
}

static void add_text_row(Printer *printer)
{
    for (int i = 0; i < printer->count; i++) {
        char room[NP_NUMBER_ROOM];
        Cell cell = cell_at(printer, i, true, room);
        printer->layouts[i].has_text |= cell.text && printer->rows < MEASURED_ROWS;
        hold_cell(printer, i, cell.text ?: cell.digits ?: UNKNOWN);
    }
    if (printer->rows >= MEASURED_ROWS)
        print_held(printer);
}

static const struct {
    void (*begin)(Printer *printer);
    void (*add_row)(Printer *printer);
    void (*end)(Printer *printer);
} forms[] = {
    [NP_RESULT_TEXT] = {begin_text, add_text_row, print_held},
    [NP_RESULT_CSV] = {begin_csv, add_csv_row},
    [NP_RESULT_JSON] = {begin_json, add_json_row, end_json},
};

/* False once stdout takes no more. The command's main function says why, if that is an error. */
static bool flush(NpOutput *output)
{
    size_t size = np_output_size(output);
    output->at = output->buffer;
    return fwrite(output->buffer, 1, size, stdout) == size && fflush(stdout) == 0;
}

gboolean np_print_rows(sqlite3_stmt *statement, NpResultForm form, GError **error)
{
    int count = sqlite3_column_count(statement), status;
    g_autoptr(NpOutput) output = np_output_in_memory();
    g_autofree Layout *layouts = g_new0(Layout, count);
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    Printer printer = {statement, count, 0, output, layouts, held};
    forms[form].begin(&printer);
    for (; (status = sqlite3_step(statement)) == SQLITE_ROW; printer.rows++) {
        forms[form].add_row(&printer);
        if (np_output_size(output) >= FLUSHED_BYTES && !flush(output))
            return TRUE;
    }
    if (status != SQLITE_DONE)
        return np_sql_fail(sqlite3_db_handle(statement), error);
    if (forms[form].end)
        forms[form].end(&printer);
    flush(output);
    return TRUE;
}

static gboolean print_catalog_text(const GPtrArray *catalog, GError **error)
{
    g_auto(NpScreen) screen = np_screen();
    for (guint t = 0; t < catalog->len; t++) {
        const NpSqlTable *table = catalog->pdata[t];
        if (!np_catalog_lists(table))
            continue;
        np_screen_words(&screen, NP_STYLE_HEADING, 0, "%s", table->name);
        np_screen_end_line(&screen);
        np_screen_field(&screen, NP_STYLE_PLAIN, "", 2, false);
        for (guint c = 0; c < table->columns->len; c++)
            np_screen_words(&screen, NP_STYLE_PLAIN, 2, "%s%s%s", c > 0 ? " " : "",
                            np_catalog_column_at(table, c)->name,
                            c + 1 < table->columns->len ? "," : "");
        np_screen_end_line(&screen);
    }
    return np_print(screen.text->str, error);
}

gboolean np_print_catalog(sqlite3 *db, const GPtrArray *catalog, NpResultForm form, GError **error)
{
    if (form == NP_RESULT_TEXT)
        return print_catalog_text(catalog, error);
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendall(sql,
                          "SELECT column1 AS \"table\", column2 AS \"column\", column3 AS type,"
                          " column4 AS unit FROM (VALUES ");
    const char *separator = "";
    for (guint t = 0; t < catalog->len; t++) {
        const NpSqlTable *table = catalog->pdata[t];
        for (guint c = 0; np_catalog_lists(table) && c < table->columns->len; c++) {
            const NpSqlColumn *column = np_catalog_column_at(table, c);
            sqlite3_str_appendf(sql, "%s(%Q, %Q, %Q, %Q)", separator, table->name, column->name,
                                np_sql_type(column), np_sql_unit(column));
            separator = ", ";
        }
    }
    sqlite3_str_appendall(sql, ")");
    g_autoptr(sqlite3_stmt) statement = NULL;
    sqlite3_prepare_v2(db, sqlite3_str_value(sql), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(sql));
    return statement ? np_print_rows(statement, form, error) : np_sql_fail(db, error);
}
