/*
 * Runs the module plugins for the time of a file capture. Under the control lock.
 *
 * A module serves one capture at a time. It serves the background capture only if its manifest
 * allows that. A main capture that needs it takes it over, and gives it
 * back at its end; the records that it reports meanwhile reach both.
 */
#pragma once

#include "collect/file-capture.h"

typedef enum {
    NP_MODULES_MAIN,
    NP_MODULES_BACKGROUND,
    NP_MODULE_SCOPE_COUNT
} NpModuleScope;

/*
 * Both arguments must last until np_modules_stop. A module that is needed and cannot load or start
 * makes the capture incomplete.
 */
void np_modules_start(const NpSettings *settings, NpFileCapture *capture, NpModuleScope scope);

/* Does nothing if none run. */
void np_modules_stop(NpModuleScope scope);

/* In a forked child, before it makes a capture: stops those that the parent had started. */
void np_modules_stop_inherited(void);
