/* A program that reports through libprofapi.so while things go wrong: job SCENARIO LIBRARY OUTPUT.
 */
#pragma once

enum {
    JOB_THREADS = 3,
    JOB_FEW = 5000,    /* Reports a thread: they fit the pool. */
    JOB_MANY = 200000, /* These do not. */
    JOB_CANNOT_SET_UP = 77,
};

/* In OUTPUT: a uint64_t for each thread, the reports whose calls have returned. */
#define JOB_PROGRESS_FILE "returned"
