/* Text for a terminal: it fits the width, and no name in it can drive the terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "output/print.h"
#include "report/display/style.h"

typedef struct {
    GString *text;
    int width;
    bool colour, unicode;
    int column;
} NpScreen;

/* A new screen, as wide and as rich as stdout, the locale, COLUMNS and NO_COLOR allow. */
NpScreen np_screen(void);
void np_screen_clear(NpScreen *screen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpScreen, np_screen_clear)

/* Adds to the line, and wraps between words to further lines that begin at `indent`. */
void np_screen_words(NpScreen *screen, NpStyle style, int indent, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Adds `text` in exactly `width` columns. One too long loses its middle: names differ at both ends.
 */
void np_screen_field(NpScreen *screen, NpStyle style, const char *text, int width,
                     bool to_the_right);

void np_screen_end_line(NpScreen *screen);

/* The columns that a text takes once it is made printable. */
int np_screen_measure(const char *text);
