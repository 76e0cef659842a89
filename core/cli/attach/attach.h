/* `npuprof attach`, for the msprof command. */
#pragma once

/* Runs `attach` as with --wait, with a prompt on stdout. Returns one of our exit statuses. */
int np_attach_run_with_prompt(int argc, char **argv, const char *prompt);
