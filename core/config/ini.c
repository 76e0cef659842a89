/*
 * inih cuts lines at 199 bytes, and takes an indented line for a continuation. Its options are
 * shared with the host process, so we leave them alone: inih gets each line without indentation
 * and without the value, which the reader keeps for the handler.
 */
#include "config/ini.h"

#include "base/error.h"
#include "config/source.h"

#include <ini.h>
#include <string.h>

#define BLANKS " \t"
#define LONGEST_SECTION 49 /* inih silently cuts longer names. */

typedef struct {
    const char *path;
    char *rest; /* The lines not yet read; NULL at the end. */
    int line;
    char *value; /* The value on the current line. */
    NpIniHandler handler;
    void *data;
    GError *error; /* It belongs to the current line, and ends the reading. */
} Reader;

/* Text copied from a page or a chat has these where it had blanks. Inside a word they stay. */
static void blank_no_break_spaces(char *line)
{
    static const char space[] = "\xc2\xa0";
    for (char *at = line; (at = strstr(at, space)); at += strlen(space))
        if (at == line || strchr(BLANKS "=,", at[-1]) || strchr(BLANKS "=,#;", at[strlen(space)]))
            memset(at, ' ', strlen(space));
}

static char *next_line(Reader *reader)
{
    char *line = reader->rest;
    char *end = line + strcspn(line, "\r\n");
    reader->rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    reader->line++;
    *end = '\0';
    blank_no_break_spaces(line);
    return g_strstrip(line);
}

static bool is_blank_or_comment(const char *text)
{
    return strchr("#;", text[strspn(text, BLANKS)]) != NULL;
}

static char *unquote(char *value, GError **error)
{
    char *closing = strchr(value + 1, *value);
    if (!closing || !is_blank_or_comment(closing + 1)) {
        np_fail(error, NP_ERROR_INVALID, "a value that begins with %c must end with it", *value);
        return NULL;
    }
    *closing = '\0';
    return value + 1;
}

/* A comment begins only after a blank, so that "a;b" and "run#2" stay whole. */
static char *bare_value(char *value, GError **error)
{
    char *start = value + strspn(value, BLANKS);
    if (*start == '"' || *start == '\'')
        return unquote(start, error);
    for (char *mark = value; (mark = strpbrk(mark, "#;")); mark++) {
        if (mark > value && strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return g_strstrip(value);
}

static size_t section_length(const char *line, GError **error)
{
    size_t length = strcspn(line, "]");
    if (!line[length] || !is_blank_or_comment(line + length + 1))
        np_fail(error, NP_ERROR_INVALID, "a [section] stands alone on its line, in both brackets");
    else if (length - 1 > LONGEST_SECTION)
        np_fail(error, NP_ERROR_INVALID, "a section's name has at most %d bytes", LONGEST_SECTION);
    return length + 1;
}

/* How much of the line inih gets to see. */
static size_t head_length(Reader *reader, char *line)
{
    if (is_blank_or_comment(line))
        return 0;
    if (*line == '[')
        return section_length(line, &reader->error);
    size_t length = strcspn(line, "=:");
    if (length && line[length])
        reader->value = bare_value(line + length + 1, &reader->error);
    else
        np_fail(&reader->error, NP_ERROR_INVALID, "'%.80s' is not of the form key = value", line);
    return length + 1;
}

static char *read_line(char *buffer, int size, void *stream)
{
    Reader *reader = stream;
    if (!reader->rest || reader->error)
        return NULL;
    char *line = next_line(reader);
    size_t length = head_length(reader, line);
    if (reader->error)
        return NULL;
    /* Blanks that pad a key to line up with others would count against the limit, so they go. */
    size_t kept = length ? length - 1 : 0;
    while (kept && g_ascii_isspace(line[kept - 1]))
        kept--;
    if (kept + sizeof "=\n" > (size_t)size) {
        np_fail(&reader->error, NP_ERROR_INVALID, "the key is too long");
        return NULL;
    }
    char *end = mempcpy(buffer, line, kept);
    if (length)
        *end++ = line[length - 1];
    memcpy(end, "\n", sizeof "\n");
    return buffer;
}

static int take_entry(void *user, const char *section, const char *key, const char *cut_value)
{
    (void)cut_value;
    Reader *reader = user;
    g_autofree char *lower_section = g_strstrip(g_ascii_strdown(section, -1));
    g_autofree char *lower_key = g_ascii_strdown(key, -1);
    NpIniEntry entry = {reader->path, reader->line, lower_section, lower_key, reader->value,
                        section,      key};
    return reader->handler(&entry, reader->data, &reader->error);
}

gboolean np_ini_parse(const char *path, const char *text, size_t size, NpIniHandler handler,
                      void *data, GError **error)
{
    if (memchr(text, '\0', size))
        return np_fail(error, NP_ERROR_INVALID, "%s is not UTF-8 text; save it as that", path);
    g_autofree char *lines = g_strndup(text, size);
    Reader reader = {
        .path = path,
        .rest = lines + (g_str_has_prefix(lines, NP_BYTE_ORDER_MARK) ? 3 : 0),
        .handler = handler,
        .data = data,
    };
    int bad_line = ini_parse_stream(read_line, &reader, take_entry, &reader);
    if (bad_line && (!reader.error || bad_line < reader.line)) {
        g_clear_error(&reader.error);
        return np_fail(error, NP_ERROR_INVALID, "%s:%d: the line is not of the form key = value",
                       path, bad_line);
    }
    if (!reader.error)
        return TRUE;
    g_propagate_prefixed_error(error, reader.error, "%s:%d: ", path, reader.line);
    return FALSE;
}

gboolean np_ini_read(const char *path, NpIniHandler handler, void *data, GError **error)
{
    size_t size = 0;
    g_autofree char *text = np_source_read(path, &size, error);
    return text && np_ini_parse(path, text, size, handler, data, error);
}
