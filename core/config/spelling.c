#include "config/spelling.h"

#include <glib.h>
#include <string.h>

#define LONGEST_WORD 80 /* Longer words are compared by their beginning. */

size_t np_spelling_distance(const char *typed, const char *valid)
{
    size_t rows = strnlen(typed, LONGEST_WORD);
    size_t columns = strnlen(valid, LONGEST_WORD);
    size_t edits[LONGEST_WORD + 1];
    for (size_t column = 0; column <= columns; column++)
        edits[column] = column;
    for (size_t row = 1; row <= rows; row++) {
        size_t diagonal = edits[0];
        edits[0] = row;
        for (size_t column = 1; column <= columns; column++) {
            size_t replaced =
                diagonal + (g_ascii_tolower(typed[row - 1]) != g_ascii_tolower(valid[column - 1]));
            size_t inserted_or_deleted = MIN(edits[column], edits[column - 1]) + 1;
            diagonal = edits[column];
            edits[column] = MIN(replaced, inserted_or_deleted);
        }
    }
    return edits[columns];
}

const char *np_spelling_nearest(const char *typed, char *const *valid)
{
    const char *nearest = valid[0];
    for (char *const *word = valid + 1; *word; word++)
        if (np_spelling_distance(typed, *word) < np_spelling_distance(typed, nearest))
            nearest = *word;
    return nearest;
}
