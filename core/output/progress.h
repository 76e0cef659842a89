/* A bar on stderr, when that is a terminal. */
#pragma once

#include <glib.h>

typedef struct NpProgress NpProgress;

/* Makes a bar that is labelled with `verb`. If that is NULL, nothing is drawn. */
NpProgress *np_progress_new(const char *verb, unsigned captures);

/* Advances the bar, from any thread. An `amount` of 1 is one whole capture. */
void np_progress_add(NpProgress *progress, double amount);

/* Wipes the bar from the terminal, and frees it. */
void np_progress_free(NpProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProgress, np_progress_free)
