/* What the terminal's sections share. */
#pragma once

#include <math.h>

#include "report/terminal/grid.h"
#include "report/terminal/terminal.h"
#include "report/words.h"

#define NP_INDENT 2

void np_show_device(NpScreen *screen, json_object *device);
void np_show_gaps(NpScreen *screen, json_object *report, int top); /* Of all devices. */
void np_show_ranks(NpScreen *screen, json_object *ranks, int top);

static inline NpWord np_duration_of(json_object *object, const char *key)
{
    return np_duration(np_json_number(object, key));
}

static inline NpWord np_whole_of(json_object *object, const char *key)
{
    return np_whole(np_json_number(object, key));
}

static inline NpWord np_share_of(json_object *object, const char *key, double whole)
{
    return np_percent(np_json_number(object, key) / whole);
}

/* A whole line, whose further lines are indented. */
#define np_show_line(screen, style, ...)                                                           \
    (np_screen_words(screen, style, NP_INDENT, __VA_ARGS__), np_screen_end_line(screen))

/* How many rows of a list come after the first `shown`. */
static inline void np_show_rest(NpScreen *screen, size_t count, size_t shown, bool truncated)
{
    if (count > shown)
        np_show_line(screen, NP_STYLE_FAINT, "and %s%zu more; see --top", truncated ? "over " : "",
                     count - shown);
}
