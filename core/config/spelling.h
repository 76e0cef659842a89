/* Suggestions for a misspelt word. */
#pragma once

#include <stddef.h>

/* How many edits turn one word into the other, whatever their case. */
size_t np_spelling_distance(const char *typed, const char *valid);

/* The closest of a non-empty, NULL-ended list. */
const char *np_spelling_nearest(const char *typed, char *const *valid);
