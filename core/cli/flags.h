/* The flags that are made from the table of settings. */
#pragma once

#include "config/settings.h"
#include "config/table.h"

/*
 * A flag for an entry in `own`, which --help then lists last. GLib ignores this bit for a command's
 * own options.
 */
#define NP_OPTION_RARE G_OPTION_FLAG_NOALIAS

typedef struct NpFlags NpFlags;

/*
 * Adds to a parser the command's `own` entries (or NULL), --config, -o and the collection flags,
 * and groups them in its --help. `argv` is searched for --config, whose plugins may have flags too;
 * if flags stop at the first other word, make the parser strict first. Keep the result for as long
 * as the parser is used.
 */
NpFlags *np_flags_new(GOptionContext *options, const GOptionEntry *own, char *const *argv);

/* Adds the flags of [op]. */
NpFlags *np_flags_new_for_op(GOptionContext *options);

void np_flags_free(NpFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpFlags, np_flags_free)

/* After parsing: sets what the flags say. A bad one is NP_ERROR_USAGE. */
gboolean np_flags_apply(const NpFlags *flags, NpSettings *settings, GError **error);

/* After parsing: the INI files, the environment, then the collection flags. */
NpSettings *np_flags_settings(const NpFlags *flags, GError **error);

/* After parsing: makes a program read the file of --config too. Takes `environment`. */
GStrv np_flags_pass_config(const NpFlags *flags, GStrv environment);

/* Whether the parser takes a flag of msprof's by this name, which has no dashes in front. */
gboolean np_flag_exists(const char *name);
