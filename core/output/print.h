/* What a command prints as its result. */
#pragma once

#include <glib.h>

/* Writes to stdout. A reader that has left is no error. */
gboolean np_print(const char *text, GError **error);
