/* What job.c and its tests agree on. */
#pragma once

enum {
    JOB_CALLS = 1000,
    JOB_UNAGING_CALLS = 300000, /* 12 MB, more than the smallest ring holds. */
};
