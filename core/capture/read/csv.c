#include "capture/read/csv.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define MOST_TITLE_LINES 100
#define LONGEST_NUMBER 63

struct NpCsv {
    FILE *file;
    char separator;
    GPtrArray *headings;
    GString *row;   /* The present row's cells, each with its NUL. */
    GArray *starts; /* guint: where each cell begins in `row`. */
    uint64_t offset, line, row_offset, row_line;
};

static int next_byte(NpCsv *csv)
{
    int byte = getc_unlocked(csv->file);
    csv->offset += byte != EOF;
    return byte;
}

static bool takes(NpCsv *csv, int wanted)
{
    int byte = getc_unlocked(csv->file);
    if (byte == wanted)
        csv->offset++;
    else
        ungetc(byte, csv->file);
    return byte == wanted;
}

static void end_cell(NpCsv *csv, guint start)
{
    GString *row = csv->row;
    while (row->len > start && g_ascii_isspace(row->str[row->len - 1]))
        row->len--;
    while (start < row->len && g_ascii_isspace(row->str[start]))
        start++;
    g_array_append_val(csv->starts, start);
    g_string_append_c(row, '\0');
}

/* Any row, even an empty one. A quote counts only at the start of a cell. */
static NpCsvStatus read_row(NpCsv *csv)
{
    g_string_truncate(csv->row, 0);
    g_array_set_size(csv->starts, 0);
    csv->row_offset = csv->offset;
    csv->row_line = csv->line;
    bool is_quoted = false, is_sound = true;
    guint start = 0;
    for (int byte; (byte = next_byte(csv)) != EOF;) {
        bool ends_line = byte == '\n' || byte == '\r';
        if (byte == '\r')
            takes(csv, '\n');
        csv->line += ends_line;
        if (ends_line && !is_quoted)
            break;
        if (byte == '\0' || csv->row->len >= NP_CSV_ROW_MAX) {
            is_sound = is_quoted = false;
        } else if (byte == '"' && (is_quoted ? !takes(csv, '"') : csv->row->len == start)) {
            is_quoted = !is_quoted;
        } else if (byte == csv->separator && !is_quoted) {
            end_cell(csv, start);
            start = (guint)csv->row->len;
        } else if (byte != ' ' || is_quoted || csv->row->len > start) {
            g_string_append_c(csv->row, ends_line ? '\n' : (char)byte);
        }
    }
    end_cell(csv, start);
    if (csv->offset == csv->row_offset)
        return NP_CSV_END;
    return is_sound && !is_quoted ? NP_CSV_ROW : NP_CSV_DAMAGED;
}

static const char *cell_at(const NpCsv *csv, guint column)
{
    return csv->row->str + g_array_index(csv->starts, guint, column);
}

/* The number of cells without the empty ones at the end. */
static guint filled_width(const NpCsv *csv)
{
    guint width = csv->starts->len;
    while (width > 0 && !*cell_at(csv, width - 1))
        width--;
    return width;
}

static bool is_same_heading(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \n");
        b += strspn(b, " \n");
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b) || !*a)
            return *a == *b;
    }
}

static bool has_landmark(const NpCsv *csv, const char *const *landmarks)
{
    for (guint i = 0; i < csv->starts->len; i++) {
        for (const char *const *landmark = landmarks; *landmark; landmark++) {
            if (is_same_heading(cell_at(csv, i), *landmark))
                return true;
        }
    }
    return false;
}

static bool find_headings(NpCsv *csv, uint64_t start, const char *const *landmarks)
{
    np_csv_seek(csv, start);
    for (csv->line = 1; csv->line <= MOST_TITLE_LINES && read_row(csv) != NP_CSV_END;) {
        if (has_landmark(csv, landmarks)) {
            for (guint i = 0, width = filled_width(csv); i < width; i++)
                g_ptr_array_add(csv->headings, g_strdup(cell_at(csv, i)));
            return true;
        }
    }
    return false;
}

NpCsv *np_csv_open(const char *path, const char *const *landmarks, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        np_fail(error, NP_ERROR_INVALID, "%s is not an ordinary file", path);
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        np_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    g_autoptr(NpCsv) csv = g_new(NpCsv, 1);
    *csv = (NpCsv){file, ',', g_ptr_array_new_with_free_func(g_free), g_string_new(NULL),
                   g_array_new(FALSE, FALSE, sizeof(guint))};
    char head[sizeof NP_BYTE_ORDER_MARK] = "";
    csv->offset = fread(head, 1, sizeof head - 1, file);
    uint64_t start = g_str_equal(head, NP_BYTE_ORDER_MARK) ? csv->offset : 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        csv->separator = *separator;
        if (find_headings(csv, start, landmarks))
            return g_steal_pointer(&csv);
    }
    np_fail(error, NP_ERROR_INVALID,
            "%s has no column '%s'; it must have the vendor's headings, and be saved as CSV in "
            "UTF-8",
            path, landmarks[0]);
    return NULL;
}

void np_csv_free(NpCsv *csv)
{
    if (!csv)
        return;
    fclose(csv->file);
    g_ptr_array_unref(csv->headings);
    g_string_free(csv->row, TRUE);
    g_array_unref(csv->starts);
    g_free(csv);
}

guint np_csv_width(const NpCsv *csv)
{
    return csv->headings->len;
}

const char *np_csv_heading(const NpCsv *csv, guint column)
{
    return csv->headings->pdata[column];
}

int np_csv_column(const NpCsv *csv, const char *heading)
{
    for (guint i = 0; i < csv->headings->len; i++) {
        if (is_same_heading(csv->headings->pdata[i], heading))
            return (int)i;
    }
    return -1;
}

NpCsvStatus np_csv_next(NpCsv *csv)
{
    NpCsvStatus status;
    while ((status = read_row(csv)) == NP_CSV_ROW && filled_width(csv) == 0)
        continue;
    if (status != NP_CSV_ROW)
        return status;
    guint width = np_csv_width(csv);
    return csv->starts->len < width || filled_width(csv) > width ? NP_CSV_DAMAGED : NP_CSV_ROW;
}

const char *np_csv_text(const NpCsv *csv, int column)
{
    const char *text = (guint)column < csv->starts->len ? cell_at(csv, (guint)column) : "";
    return *text && !g_str_equal(text, "N/A") && !g_str_equal(text, "#N/A") ? text : NULL;
}

/*
 * The last mark is the decimal one unless it is repeated, and the others must group thousands. A
 * lone comma before three digits is decimal only between semicolons.
 */
static bool to_plain_number(const char *text, char separator, char *plain)
{
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    const char *decimal = !comma || (point && point > comma) ? point : comma;
    if (decimal && strchr(text, *decimal) != decimal)
        decimal = NULL;
    if (decimal && !point && separator != ';' && strlen(decimal + 1) == 3 && *text != '0')
        return false;
    for (const char *at = text; *at; at++) {
        if (at == decimal)
            *plain++ = '.';
        else if (*at != '.' && *at != ',')
            *plain++ = *at;
        else if (strspn(at + 1, "0123456789") != 3)
            return false;
    }
    *plain = '\0';
    return true;
}

bool np_csv_number(const NpCsv *csv, int column, long double *number)
{
    const char *text = np_csv_text(csv, column);
    char plain[LONGEST_NUMBER + 1], *end = NULL;
    *number = NAN;
    if (!text || g_ascii_strcasecmp(text, "n/a") == 0 || g_ascii_strcasecmp(text, "nan") == 0)
        return true;
    size_t length = strspn(text, "0123456789.,+-eE");
    if (text[length] || length > LONGEST_NUMBER || !to_plain_number(text, csv->separator, plain))
        return false;
    long double value = strtold(plain, &end); /* The command leaves numbers in the C locale. */
    if (*end || end == plain || !isfinite(value))
        return false;
    *number = value;
    return true;
}

uint64_t np_csv_line(const NpCsv *csv)
{
    return csv->row_line;
}

uint64_t np_csv_offset(const NpCsv *csv)
{
    return csv->row_offset;
}

void np_csv_seek(NpCsv *csv, uint64_t offset)
{
    if (offset != csv->offset && fseeko(csv->file, (off_t)offset, SEEK_SET) == 0)
        csv->offset = offset;
}
