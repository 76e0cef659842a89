#include "faults/run-job.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_SIZE (JOB_THREADS * sizeof(uint64_t))

static GStrv prepare(Job *job, const char *scenario)
{
    job->output = test_folder();
    g_autofree char *path = g_build_filename(job->output, JOB_PROGRESS_FILE, NULL);
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    g_assert_no_errno(ftruncate(fd, PROGRESS_SIZE));
    job->returned = mmap(NULL, PROGRESS_SIZE, PROT_READ, MAP_SHARED, fd, 0);
    g_assert_true(job->returned != MAP_FAILED);
    close(fd);
    g_autofree char *library = test_installed("lib/npuprof/compat/libprofapi.so");
    return g_strdupv((char **)(const char *[]){JOB, scenario, library, job->output, NULL});
}

gboolean job_run(Job *job, const char *scenario, int status)
{
    g_auto(GStrv) argv = prepare(job, scenario);
    /* As a host with its own use for GLib might have them. */
    const char *environment[] = {"G_DEBUG=fatal-warnings", "G_MESSAGES_DEBUG=all", NULL};
    job->run = test_run(environment, (const char *const *)argv);
    if (job->run.status == JOB_CANNOT_SET_UP) {
        g_test_skip("this build or machine cannot set the fault up");
        return FALSE;
    }
    test_assert_status(job->run, status);
    g_assert_cmpstr(job->run.out, ==, "");
    return TRUE;
}

void job_start(Job *job, const char *scenario, uint64_t reports)
{
    g_auto(GStrv) argv = prepare(job, scenario);
    g_autoptr(GError) error = NULL;
    g_spawn_async_with_pipes(NULL, argv, NULL,
                             G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                             &job->pid, &job->input, NULL, NULL, &error);
    g_assert_no_error(error);
    for (int thread = 0; thread < JOB_THREADS; thread++)
        WAIT_FOR(job->returned[thread] >= reports);
}

void job_kill(Job *job)
{
    g_assert_no_errno(kill(job->pid, SIGKILL));
    g_assert_no_errno(waitpid(job->pid, NULL, 0));
}

char *job_capture(const Job *job)
{
    return test_glob_one("%s/PROF_*", job->output);
}

void job_assert_returned_present(const Job *job, const char *capture, uint64_t slack)
{
    uint64_t expected[JOB_THREADS];
    for (int thread = 0; thread < JOB_THREADS; thread++)
        expected[thread] = job->returned[thread];
    assert_numbered_present(capture, expected, JOB_THREADS, slack);
}

void job_clear(Job *job)
{
    if (job->pid)
        close(job->input);
    munmap((void *)job->returned, PROGRESS_SIZE);
    test_remove(job->output);
    g_free(job->output);
    test_run_clear(&job->run);
}

void assert_no_pools(void)
{
    g_auto(GStrv) pools = test_glob("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    g_assert_cmpstr(pools[0], ==, NULL);
}
