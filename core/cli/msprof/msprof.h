/* The parts of the msprof command. */
#pragma once

#include "cli/msprof/request.h"

/* The vendor's status for any failure. */
#define NP_MSPROF_FAILED 255

/* `npuprof msprof`, which the installed msprof script calls. Returns the vendor's exit status. */
int np_msprof_run(int argc, char **argv);

/*
 * Becomes the next msprof on the PATH, with our libraries taken out of the environment, after
 * logging `reason`. Without one, it logs the reason as a refusal and returns.
 */
void np_msprof_pass_on(char *const *arguments, const char *reason);

/* Prints the table of --query=on. Returns one of our own exit statuses. */
int np_msprof_query(char *const *captures);
