/* The tests' side of job.h. */
#pragma once

#include "collect/numbered-check.h"
#include "faults/job.h"
#include "support/support.h"

typedef struct {
    char *output;
    _Atomic uint64_t *returned; /* By thread; it goes on counting while the job runs. */
    GPid pid;
    int input; /* The job's standard input, open until the job is cleared. */
    TestRun run;
} Job;

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Runs it to its end. FALSE, and the test is skipped, if the machine cannot set the scenario up. */
gboolean job_run(Job *job, const char *scenario, int status);

/* Returns once each thread has made `reports` reports. */
void job_start(Job *job, const char *scenario, uint64_t reports);
void job_kill(Job *job);

char *job_capture(const Job *job);

/* Every report that had returned is in the finished capture, and at most `slack` others a thread.
 */
void job_assert_returned_present(const Job *job, const char *capture, uint64_t slack);

void assert_no_pools(void);
