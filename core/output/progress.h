/* A bar on stderr, when that is a terminal. */
#pragma once

#include <glib.h>

typedef struct NpProgress NpProgress;

/* Without a verb, nothing is drawn. */
NpProgress *np_progress_new(const char *verb, unsigned captures);

/* Any thread. One whole capture is 1. */
void np_progress_add(NpProgress *progress, double amount);

/* Also wipes the bar. */
void np_progress_free(NpProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProgress, np_progress_free)
