/* The table of settings, printed on stdout. */
#pragma once

#include "config/settings.h"

/* The settings as an INI file that gives them again, each with its origin. */
void np_print_settings(const NpSettings *settings);

/* Prints conf/npuprof.ini: every default, commented out and explained. */
void np_print_settings_template(const NpSettings *settings);

/* Prints docs/settings.md. */
void np_print_settings_reference(const NpSettings *settings);
