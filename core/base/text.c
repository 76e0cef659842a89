#include "base/text.h"

#include <glib.h>

bool np_text_is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

char *np_text_printable(const char *text)
{
    if (np_text_is_plain(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_sized_new(strlen(valid));
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        GUnicodeType type = g_unichar_type(character);
        gboolean harmless = type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT;
        g_string_append_unichar(printable, harmless ? character : '?');
    }
    return g_string_free(printable, FALSE);
}
