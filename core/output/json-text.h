/* Any text as a string of JSON. */
#pragma once

#include "output/output.h"

/* These two are private to np_json_put_string. */
extern const bool np_json_needs_escape[256];
const char *np_json_put_escaped(NpOutput *output, const char *text);

/* Plain text is examined and copied in one pass, a piece at a time. */
static inline void np_json_put_string(NpOutput *output, const char *text)
{
    enum {
        PIECE = 256
    };
    np_output_char(output, '"');
    for (;;) {
        char *at = np_output_room(output, PIECE);
        size_t length = 0;
        for (; length < PIECE && !np_json_needs_escape[(uint8_t)text[length]]; length++)
            at[length] = text[length];
        output->at = at + length;
        text += length;
        if (G_LIKELY(!*text))
            break;
        if (length < PIECE)
            text = np_json_put_escaped(output, text);
    }
    np_output_char(output, '"');
}
