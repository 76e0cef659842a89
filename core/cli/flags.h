/* --config, -o and msprof's collection flags, made from the table of settings. */
#pragma once

#include "config/table.h"

#define NP_FLAG_ORIGIN "command line"

typedef struct NpFlags NpFlags;

/* Adds them to a parser. Keep the result for as long as the parser is used. */
NpFlags *np_flags_new(GOptionContext *options);
/* The same, for a command whose `own` entries serve some flags that the others ignore. */
NpFlags *np_flags_new_beside(GOptionContext *options, const GOptionEntry *own);
void np_flags_free(NpFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpFlags, np_flags_free)

/* After parsing: the INI files, the environment, then the flags. A bad flag is NP_ERROR_USAGE. */
NpSettings *np_flags_settings(const NpFlags *flags, GError **error);

/* After parsing: makes a program read the file of --config too. Takes `environment`. */
GStrv np_flags_pass_config(const NpFlags *flags, GStrv environment);

/* A setting's flag without its dashes. The caller frees it. */
char *np_flag_name(const NpSetting *setting);

/* Whether the parser takes a flag of msprof's by this name, which has no dashes in front. */
gboolean np_flag_exists(const char *name);
