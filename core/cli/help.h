/* A --help whose flags stand in groups. GLib's own groups would hide all but the first. */
#pragma once

#include <glib.h>

typedef struct NpHelp NpHelp;

NpHelp *np_help_new(void);
void np_help_free(NpHelp *help);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpHelp, np_help_free)

/* Groups are in the order of their first entries. Of two flags with one name, the first stays. */
void np_help_add(NpHelp *help, const char *heading, GOptionEntry entry);

/* Gives a parser the entries, and lists them before its description. */
void np_help_install(const NpHelp *help, GOptionContext *options);
