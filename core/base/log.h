/* Messages to the user. GLib's logger is not used: the host's environment controls it. */
#pragma once

#include <glib.h>

/*
 * Writes "npuprof: MESSAGE" as one line on stderr, with control characters made harmless.
 * Any thread. Keeps errno, and raises no SIGPIPE.
 */
void np_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
