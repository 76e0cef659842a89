/* The processes that a launched program left running, as a daemon does. */
#pragma once

#include "config/settings.h"

/*
 * Whether any process still runs with the environment of the launch that `settings` were prepared
 * for. Those that end within `patience_s` do not count.
 */
gboolean np_runs_in_background(const NpSettings *settings, int patience_s);
