/* The end of the commands that record. */
#pragma once

#include "config/settings.h"
#include "export/export.h"

/* Exports the captures into their own folders and prints their report. An exit status. */
int np_summarize(const NpSettings *settings, char *const *captures, NpFormats formats);

/* The same status with no file written. It reads the captures: some losses show only then. */
int np_judge_captures(const NpSettings *settings, char *const *captures);
