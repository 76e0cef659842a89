/* The words of the settings that only the installed plugins know: metric groups and modules. */
#pragma once

#include "config/settings.h"

/*
 * Refuses a metric group that no chip has, and a module that does not exist, with the origin and
 * the nearest valid spelling. It opens no plugin's library.
 */
gboolean np_vocabulary_check(const NpSettings *settings, GError **error);

/* np_settings_load(), and then that check. */
NpSettings *np_vocabulary_load_settings(const char *config_file, GError **error);
