/* Large made-up 910B captures at level 1, with counters, mixed kernels, collectives and wraps. */
#pragma once

typedef struct {
    const char *title;
    unsigned tasks; /* About a kilobyte of records each. */
    unsigned threads;
    unsigned streams;
    unsigned names;
    unsigned graph; /* Not 0: only so many tasks are launched, and then replayed. */
} Workload;

/* Writes a capture inside `folder`, and returns its path. */
char *workload_write(const Workload *workload, const char *folder);
