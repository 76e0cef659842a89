/* What the tests of the analysis share. */
#pragma once

#include "analysis/builder.h"
#include "support/support.h"

/* With the staged plugins. NULL if the capture is refused. */
NpProfile *try_analyse(const char *path, NpFilter filter, GError **error);
NpProfile *analyse(const char *path);

/* In a new test folder. */
Builder new_builder(void);
NpProfile *close_and_analyse(Builder *builder);

/* A copy that can be changed. */
char *copy_capture(const char *original);

/* NULL, and the test is skipped, without the reference material. */
char *copy_reference_capture(const char *name);
char *find_reference_capture(const char *name);

void run_script(const char *folder, const char *script);
void remove_files(const char *capture, const char *pattern);

/* The problems, one on each line. */
char *problems_of(const NpProfile *profile);
void assert_complete(const NpProfile *profile);
void assert_problem(const NpProfile *profile, const char *part);

const NpTally *tally_of(const NpProfile *profile, const char *stream);
const char *name_of(const NpProfile *profile, uint32_t task);

/* A task's value in the column with that heading; NAN if it has none. */
double counter_of(const NpProfile *profile, uint32_t task, const char *heading);

/* Of what a task of the first device is, and of its counters. */
guint digest_of(const NpProfile *profile, const NpTask *task);

/* What must hold for the first device, whatever the bytes were. */
void assert_consistent(const NpProfile *profile);
