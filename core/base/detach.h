/* Starting a program from inside a job, which must not notice. */
#pragma once

#include <stdbool.h>

/*
 * Runs `arguments[0]` as a grandchild in a session of its own: the job gets no SIGCHLD, its fork
 * handlers do not run, and its wait() does not find it. Only a job that adopts orphans, as process
 * 1 does, becomes its parent. `input` is its standard input, and it has the job's stderr where we
 * may write there. False with errno.
 */
bool np_run_detached(char *const *arguments, char *const *environment, int input);
