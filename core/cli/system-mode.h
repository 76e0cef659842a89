/* Recording without a program: the samplers of some devices, or of the host, for a period. */
#pragma once

#include "config/settings.h"

/*
 * Checks the values of --sys-period and --sys-devices (which may be NULL), and turns off in
 * `settings` what needs a program. Returns the command that takes the program's place.
 */
GStrv np_system_mode_prepare(NpSettings *settings, const char *period, const char *devices,
                             GError **error);
