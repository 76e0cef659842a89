/* The command's temporary folder, which goes however the command ends, even by SIGKILL. */
#pragma once

#include <glib.h>

/* Made in TMPDIR at the first call, which must come before the command starts any thread. */
const char *np_scratch_folder(GError **error);

/* Returns once it is gone. Exit and the signals that end a command call it. Safe in a handler. */
void np_scratch_remove(void);
