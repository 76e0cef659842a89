#include "output/json-text.h"

/* '<' and '>' are escaped as well, so that the text can stand inside a web page. */
const bool np_json_needs_escape[256] = {
    [0 ... 31] = true, ['"'] = true, ['\\'] = true,
    ['<'] = true,      ['>'] = true, [127 ... 255] = true,
};

/* Writes the character at which plain text stops, and returns what follows it. */
const char *np_json_put_escaped(NpOutput *output, const char *text)
{
    static const char letters[128] = {['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    static const char digits[] = "0123456789abcdef";
    gunichar character =
        (uint8_t)*text < 128 ? (uint8_t)*text : g_utf8_get_char_validated(text, -1);
    if (character > 0x10FFFF) {
        np_output_text(output, "\uFFFD");
        return text + 1;
    }
    const char *next = g_utf8_next_char(text);
    if (character >= 0xA0)
        np_output_bytes(output, text, (size_t)(next - text));
    else if (character < 128 && letters[character])
        np_output_bytes(output, (char[]){'\\', letters[character]}, 2);
    else
        np_output_bytes(
            output, (char[]){'\\', 'u', '0', '0', digits[character >> 4], digits[character & 15]},
            6);
    return next;
}
