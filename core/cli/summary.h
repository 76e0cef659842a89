/* The end of the commands that record. */
#pragma once

#include "config/settings.h"
#include "export/export.h"

/* Exports the captures into their own folders and prints their report. Returns an exit status. */
int np_summarize(const NpSettings *settings, char *const *captures, NpFormats formats);

/*
 * Returns the status that np_summarize would, but writes no file. It reads the captures, since some
 * losses show only then.
 */
int np_judge_captures(const NpSettings *settings, char *const *captures);
