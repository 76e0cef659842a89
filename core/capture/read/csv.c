#include "capture/read/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

#define MOST_TITLE_LINES 100
#define LONGEST_NUMBER 63

/* Small, since the rows of a file that was sorted by another column are read in any order. */
#define PIECE_SIZE ((size_t)8192)

/* So many digits fit the 64 bits of a long double's mantissa. */
#define MOST_EXACT_DIGITS 19

struct NpCsv {
    int fd;
    char separator;
    bool is_special[256]; /* By byte: whether it can be more than a part of a cell's text. */
    GPtrArray *headings;
    uint64_t line, row_offset, row_line;

    /* The present row: its cells, each with its NUL, and where each begins. */
    char *row;
    size_t row_room;
    guint *starts;
    guint cell_count, cell_room;

    /* The piece of the file that is being read. A NUL follows it, which ends a run of text. */
    uint64_t piece_offset;
    const char *at, *end;
    char piece[PIECE_SIZE + 1];
};

static uint64_t offset_of(const NpCsv *csv)
{
    return csv->piece_offset + (uint64_t)(csv->at - csv->piece);
}

static void read_piece(NpCsv *csv, uint64_t offset)
{
    ssize_t got = TEMP_FAILURE_RETRY(pread(csv->fd, csv->piece, PIECE_SIZE, (off_t)offset));
    csv->piece_offset = offset;
    csv->at = csv->piece;
    csv->end = csv->piece + MAX(got, 0);
    csv->piece[MAX(got, 0)] = '\0';
}

static inline bool has_more(NpCsv *csv)
{
    if (csv->at == csv->end)
        read_piece(csv, offset_of(csv));
    return csv->at < csv->end;
}

static bool takes(NpCsv *csv, char wanted)
{
    bool is_next = has_more(csv) && *csv->at == wanted;
    csv->at += is_next;
    return is_next;
}

/* Ends the cell that lies between `start` and `length` in the row. Returns the row's new length. */
static inline guint end_cell(NpCsv *csv, guint start, guint length)
{
    while (length > start && g_ascii_isspace(csv->row[length - 1]))
        length--;
    while (start < length && g_ascii_isspace(csv->row[start]))
        start++;
    if (csv->cell_count == csv->cell_room) {
        csv->cell_room = 2 * csv->cell_room + 1;
        csv->starts = g_renew(guint, csv->starts, csv->cell_room);
    }
    csv->starts[csv->cell_count++] = start;
    csv->row[length] = '\0';
    return length + 1;
}

/* Adds the bytes up to the next special one to the row. Returns the row's new length. */
static inline guint copy_text(NpCsv *csv, guint length)
{
    const char *from = csv->at;
    char *to = csv->row + length;
    while (!csv->is_special[(uint8_t)*from])
        *to++ = *from++;
    csv->at = from;
    return (guint)(to - csv->row);
}

/* Any row, even an empty one. A quote counts only at the start of a cell. */
static NpCsvStatus read_row(NpCsv *csv)
{
    csv->cell_count = 0;
    csv->row_offset = offset_of(csv);
    csv->row_line = csv->line;
    bool is_quoted = false, is_sound = true;
    guint start = 0, length = 0;
    while (has_more(csv)) {
        if (length + PIECE_SIZE >= csv->row_room) {
            csv->row_room *= 2;
            csv->row = g_realloc(csv->row, csv->row_room);
        }
        if (length < NP_CSV_ROW_MAX)
            length = copy_text(csv, length);
        if (csv->at == csv->end)
            continue;
        char byte = *csv->at++;
        bool ends_line = byte == '\n' || byte == '\r';
        if (byte == '\r')
            takes(csv, '\n');
        csv->line += ends_line;
        if (ends_line && !is_quoted)
            break;
        if (byte == '\0' || length >= NP_CSV_ROW_MAX)
            is_sound = is_quoted = false;
        else if (byte == csv->separator && !is_quoted)
            start = length = end_cell(csv, start, length);
        else if (byte == '"' && (is_quoted ? !takes(csv, '"') : length == start))
            is_quoted = !is_quoted;
        else if (byte != ' ' || is_quoted || length > start)
            csv->row[length++] = (char)(ends_line ? '\n' : byte);
    }
    end_cell(csv, start, length);
    if (offset_of(csv) == csv->row_offset)
        return NP_CSV_END;
    return is_sound && !is_quoted ? NP_CSV_ROW : NP_CSV_DAMAGED;
}

static void set_separator(NpCsv *csv, char separator)
{
    csv->separator = separator;
    /* strchr finds the NUL too. */
    for (int byte = 0; byte < 256; byte++)
        csv->is_special[byte] = byte == separator || strchr("\n\r\" ", byte);
}

static const char *cell_at(const NpCsv *csv, guint column)
{
    return csv->row + csv->starts[column];
}

/* The number of cells without the empty ones at the end. */
static guint filled_width(const NpCsv *csv)
{
    guint width = csv->cell_count;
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
    for (guint i = 0; i < csv->cell_count; i++) {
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
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        np_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    g_autoptr(NpCsv) csv = g_new0(NpCsv, 1);
    csv->fd = fd;
    csv->headings = g_ptr_array_new_with_free_func(g_free);
    csv->row_room = 2 * PIECE_SIZE;
    csv->row = g_malloc(csv->row_room);
    read_piece(csv, 0);
    uint64_t start =
        g_str_has_prefix(csv->piece, NP_BYTE_ORDER_MARK) ? strlen(NP_BYTE_ORDER_MARK) : 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        set_separator(csv, *separator);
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
    close(csv->fd);
    g_ptr_array_unref(csv->headings);
    g_free(csv->row);
    g_free(csv->starts);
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
    return csv->cell_count < width || filled_width(csv) > width ? NP_CSV_DAMAGED : NP_CSV_ROW;
}

const char *np_csv_text(const NpCsv *csv, int column)
{
    const char *text = (guint)column < csv->cell_count ? cell_at(csv, (guint)column) : "";
    const char *word = text + (*text == '#');
    return !*text || (*word == 'N' && g_str_equal(word, "N/A")) ? NULL : text;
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

/*
 * Reads digits with at most one point, as nearly all cells are. Both sides of the division are
 * exact, so it rounds as strtold does.
 */
static bool read_usual_number(const char *text, long double *number)
{
    uint64_t digits = 0, divisor = 1;
    int count = 0;
    for (; g_ascii_isdigit(*text); count++)
        digits = 10 * digits + (uint64_t)(*text++ - '0');
    for (text += *text == '.'; g_ascii_isdigit(*text); count++, divisor *= 10)
        digits = 10 * digits + (uint64_t)(*text++ - '0');
    if (*text || count == 0 || count > MOST_EXACT_DIGITS)
        return false;
    *number = (long double)digits / (long double)divisor;
    return true;
}

bool np_csv_number(const NpCsv *csv, int column, long double *number)
{
    const char *text = np_csv_text(csv, column);
    char plain[LONGEST_NUMBER + 1], *end = NULL;
    if (text && read_usual_number(text, number))
        return true;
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
    if (offset - csv->piece_offset <= (uint64_t)(csv->end - csv->piece))
        csv->at = csv->piece + (offset - csv->piece_offset);
    else
        read_piece(csv, offset);
}
