/*
 * Finishes the captures of a process that ends without exit handlers: by _exit or quick_exit, or by
 * a SIGTERM from its own job. These can come at any instruction, so a thread stands by for them.
 */
#pragma once

/*
 * Another process asks by sending this signal, which Linux never raises, to the thread of this
 * name. The thread keeps it blocked, and ends when the captures are finished. See
 * api/preload/kill.c.
 */
#define NP_EXIT_THREAD_NAME "npuprof-exit"
#define NP_EXIT_REQUEST_SIGNAL SIGSTKFLT

/*
 * Call these at the start and end of each capture, under the control lock. The thread exists while
 * any capture does.
 */
void np_quick_exit_add_capture(void);
void np_quick_exit_remove_capture(void);
