/* The command's temporary folder, which goes however the command ends, even by SIGKILL. */
#pragma once

#include <glib.h>

/* The folder's path. The first call makes it in TMPDIR, and must precede any other thread. */
const char *np_scratch_folder(GError **error);

/*
 * Removes the folder, and returns once it is gone. Exit and the signals that end a command call it.
 * Safe in a handler.
 */
void np_scratch_remove(void);
