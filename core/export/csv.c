#include "export/csv.h"

#include "base/text.h"

/* Spreadsheets stop a little above this. */
#define ROWS_PER_FILE 1000000

enum {
    NEEDS_QUOTES = 1,
    NEEDS_CLEANING = 2,
};

static const uint8_t byte_needs[256] = {
    [0 ... 31] = NEEDS_CLEANING,
    ['"'] = NEEDS_QUOTES,
    [','] = NEEDS_QUOTES,
    [127 ... 255] = NEEDS_CLEANING,
};

NpCsv *np_csv_new(NpOutputFolder *folder, const char *name, const char *const *columns)
{
    NpCsv *csv = g_new0(NpCsv, 1);
    csv->folder = folder;
    csv->name = g_strdup(name);
    csv->columns = g_strdupv((char **)columns);
    return csv;
}

NpCsv *np_csv_new_summary(NpOutputFolder *folder, const char *kind, const char *const *columns)
{
    NpCsv *csv = np_csv_new(folder, kind, columns);
    csv->is_summary = TRUE;
    return csv;
}

void np_csv_close(NpCsv *csv)
{
    g_clear_pointer(&csv->output, np_output_close);
    g_strfreev(csv->columns);
    g_free(csv->name);
    g_free(csv);
}

static char *file_name(const NpCsv *csv)
{
    const char *stamp = np_output_folder_stamp(csv->folder);
    if (!csv->is_summary)
        return g_strdup(csv->name);
    if (csv->rows == 0)
        return g_strdup_printf("%s_%s.csv", csv->name, stamp);
    return g_strdup_printf("%s_slice_%" G_GUINT64_FORMAT "_%s.csv", csv->name,
                           csv->rows / ROWS_PER_FILE, stamp);
}

void np_csv_open_file(NpCsv *csv)
{
    g_autofree char *name = file_name(csv);
    csv->output = np_output_open(csv->folder, name);
    for (char **column = csv->columns; *column; column++)
        np_csv_text(csv, *column);
    if (np_output_folder_remark(csv->folder))
        np_csv_text(csv, "Remark");
    csv->output->at[-1] = '\n';
}

void np_csv_end_row(NpCsv *csv)
{
    const char *remark = np_output_folder_remark(csv->folder);
    if (remark)
        np_csv_text(csv, remark);
    csv->output->at[-1] = '\n';
    if (++csv->rows % ROWS_PER_FILE == 0 && csv->is_summary)
        g_clear_pointer(&csv->output, np_output_close);
}

static gboolean starts_a_formula(const char *text)
{
    while (*text == ' ')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}

static void put_doubling_quotes(NpOutput *output, const char *text)
{
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        np_output_bytes(output, text, (size_t)(quote - text) + 1);
        np_output_char(output, '"');
    }
    np_output_text(output, text);
}

static unsigned text_needs(const char *text, size_t *length)
{
    unsigned needs = 0;
    const char *end = text;
    for (; *end; end++)
        needs |= byte_needs[(uint8_t)*end];
    *length = (size_t)(end - text);
    return needs;
}

static void put_enclosed(NpCsv *csv, const char *opening, const char *text, unsigned needs,
                         const char *closing)
{
    g_autofree char *clean = needs & NEEDS_CLEANING ? np_text_printable(text) : NULL;
    np_output_text(csv->output, opening);
    put_doubling_quotes(csv->output, clean ? clean : text);
    np_output_text(csv->output, closing);
    np_output_char(csv->output, ',');
}

void np_csv_text(NpCsv *csv, const char *text)
{
    if (!text) {
        np_csv_missing(csv);
        return;
    }
    size_t length;
    unsigned needs = text_needs(text, &length);
    np_csv_begin_cell(csv);
    if (G_UNLIKELY(starts_a_formula(text))) {
        put_enclosed(csv, "\"'", text, needs, "\"");
    } else if (needs) {
        put_enclosed(csv, "\"", text, needs, "\"");
    } else {
        np_output_bytes(csv->output, text, length);
        np_output_char(csv->output, ',');
    }
}

void np_csv_quoted(NpCsv *csv, const char *text)
{
    if (!text) {
        np_csv_missing(csv);
        return;
    }
    size_t length;
    np_csv_begin_cell(csv);
    put_enclosed(csv, "\"\"\"", text, text_needs(text, &length), "\"\"\"");
}
