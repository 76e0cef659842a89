/* `npuprof attach`, for the msprof command. */
#pragma once

/* As with --wait, and with a prompt on standard output. Returns one of our exit statuses. */
int np_attach_run_with_prompt(int argc, char **argv, const char *prompt);
