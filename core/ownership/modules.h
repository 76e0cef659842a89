/* Runs the module plugins for the time of a file capture. Under the control lock. */
#pragma once

#include "collect/file-capture.h"

/* Both arguments must last until np_modules_stop. A module that cannot load is logged and left. */
void np_modules_start(const NpSettings *settings, NpFileCapture *capture);

/* Does nothing if none run. In a forked child, it stops those that the parent had started. */
void np_modules_stop(void);
