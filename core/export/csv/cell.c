#include "export/csv/cell.h"

#include "base/text.h"

enum {
    HAS_COMMA = 1,
    HAS_QUOTE = 2,
    HAS_CONTROL = 4,
    HAS_NON_ASCII = 8,
    IS_FORMULA = 16,
};

static const uint8_t byte_needs[256] = {
    [0 ... 31] = HAS_CONTROL,      ['"'] = HAS_QUOTE, [','] = HAS_COMMA, [127] = HAS_CONTROL,
    [128 ... 255] = HAS_NON_ASCII,
};

NpCsvText np_csv_examine(const char *text)
{
    const char *end = text + strspn(text, " ");
    uint8_t needs = *end == '=' || *end == '+' || *end == '-' || *end == '@' ? IS_FORMULA : 0;
    for (; *end; end++)
        needs |= byte_needs[(uint8_t)*end];
    return (NpCsvText){(uint32_t)MIN(end - text, NP_CSV_MAX_LENGTH), needs};
}

static void put_cleaned(NpOutput *output, const char *text)
{
    g_autofree char *clean = np_text_printable(text);
    const char *rest = clean;
    for (const char *quote; (quote = strchr(rest, '"')); rest = quote + 1) {
        np_output_bytes(output, rest, (size_t)(quote - rest) + 1);
        np_output_char(output, '"');
    }
    np_output_text(output, rest);
}

static void put_lines(NpOutput *output, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    for (char **line = lines; *line; line++) {
        put_cleaned(output, *line);
        np_output_text(output, line[1] ? "\r\n" : "");
    }
}

/* Whether CR LF is all that is special in a text, as in each of PyTorch's call stacks. */
static bool only_breaks_lines(const char *text, uint8_t needs)
{
    for (const char *at = text; *at && !(needs & (HAS_QUOTE | HAS_NON_ASCII)); at++) {
        if (at[0] == '\r' && at[1] == '\n')
            at++;
        else if (byte_needs[(uint8_t)*at] & HAS_CONTROL)
            return false;
    }
    return !(needs & (HAS_QUOTE | HAS_NON_ASCII));
}

void np_csv_put_examined(NpOutput *output, const char *text, NpCsvText examined, bool quoted,
                         bool python)
{
    if (!examined.needs && !quoted) {
        np_output_bytes(output, text, examined.length);
        np_output_char(output, ',');
        return;
    }
    np_output_text(output, quoted ? "\"\"\"" : examined.needs & IS_FORMULA ? "\"'" : "\"");
    if (!(examined.needs & (HAS_QUOTE | HAS_CONTROL | HAS_NON_ASCII)) ||
        (python && only_breaks_lines(text, examined.needs)))
        np_output_bytes(output, text, examined.length);
    else if (python)
        put_lines(output, text);
    else
        put_cleaned(output, text);
    np_output_text(output, quoted ? "\"\"\"," : "\",");
}

void np_csv_put_text(NpOutput *output, const char *text)
{
    np_csv_put_examined(output, text, np_csv_examine(text), false, false);
}

char *np_csv_ending(const char *remark, bool python)
{
    return g_strconcat(remark ? "," : "", remark ? remark : "", python ? "\r\n" : "\n", NULL);
}
