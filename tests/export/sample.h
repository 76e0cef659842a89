/* A small made-up capture with known contents, and ways to look at its export. */
#pragma once

#include "analysis/builder.h"
#include "export/content.h"
#include "support/support.h"

#define US INT64_C(1000)

/* The keypoints that bound a step. */
enum {
    SAMPLE_STEP_START = 60000,
    SAMPLE_STEP_END = 60001
};

/*
 * In `folder`, which is made: steps 1 to `steps`, 100 us each. Step s launches `Op<s>`, which runs
 * with counters on stream 1, from 20 us into the step and for s times 10 us, up to 60.
 */
Builder sample_begin(const char *folder, unsigned steps);
char *sample_write(const char *folder, unsigned steps);

/* The text of KIND_<stamp>.EXTENSION in `output`. */
char *output_text(const char *output, const char *kind, const char *extension);
sqlite3 *output_timeline(const char *output);
sqlite3 *output_database(const char *output);

/* Every path below `folder`, hidden ones too, with its size and time of change. */
char *folder_listing(const char *folder);
