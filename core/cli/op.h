/* `op`, for the msprof command. */
#pragma once

#include <glib.h>

/* Whether we serve this command line. It reorders `argv`. */
gboolean np_op_check_arguments(int argc, char **argv, GError **error);

/* Returns our own exit status. `program_status` is set only if the program has run. */
int np_op_run(int argc, char **argv, int *program_status);
