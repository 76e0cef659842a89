/* What job.c and its tests agree on. */
#pragma once

enum {
    JOB_CALLS = 1000
};
