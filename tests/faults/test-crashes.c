/* Jobs that die. With "-m thorough" the kill test runs 1,000 rounds. */
#include "capture/write/recover.h"
#include "capture/write/unfinished.h"
#include "faults/run-job.h"

#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void recover(const char *capture, NpRecoverResult expected)
{
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(np_recover(capture, &error), ==, expected);
    g_assert_no_error(error);
}

static void interrupt_a_recovery(const char *capture)
{
    pid_t child = fork();
    if (child == 0)
        _exit(np_recover(capture, NULL));
    g_usleep(g_test_rand_int_range(0, 8000));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void test_kill_at_random(void)
{
    for (int round = 0; round < (g_test_thorough() ? 1000 : 12); round++) {
        g_auto(Job) job = {0};
        job_start(&job, "endless", 1);
        g_usleep(g_test_rand_int_range(0, 40000));
        job_kill(&job);

        g_autofree char *capture = job_capture(&job);
        interrupt_a_recovery(capture);
        g_assert_cmpint(np_recover(capture, NULL), !=, NP_RECOVER_FAILED);
        recover(capture, NP_RECOVER_NOT_NEEDED);
        job_assert_returned_present(&job, capture, 1);
        np_sweep_pools(TRUE); /* A recovery that is killed before its last step leaves the pool. */
        assert_no_pools();
    }
}

static void test_kill_while_starting(void)
{
    for (int round = 0; round < (g_test_thorough() ? 300 : 12); round++) {
        g_auto(Job) job = {0};
        job_start(&job, "endless", 0);
        g_usleep(g_test_rand_int_range(0, 10000));
        job_kill(&job);
        g_auto(GStrv) captures = test_glob("%s/PROF_*", job.output);
        if (!captures[0])
            continue;
        g_assert_cmpint(np_recover(captures[0], NULL), !=, NP_RECOVER_FAILED);
        job_assert_returned_present(&job, captures[0], 1);
    }
    g_auto(GStrv) pools = test_glob("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    for (char **pool = pools; *pool; pool++)
        test_remove(*pool);
}

typedef struct {
    const char *scenario;
    int status;
} Death;

static void test_death(const void *data)
{
    const Death *death = data;
    g_auto(Job) job = {0};
    job_run(&job, death->scenario, death->status);
    g_auto(TestRun) run = test_npuprof("recover", job.output);
    test_assert_status(run, 0);
    test_assert_contains(run.out, ": recovered");

    g_autofree char *capture = job_capture(&job);
    job_assert_returned_present(&job, capture, 0);
    g_assert_cmpuint(assert_numbered_accounted(capture, JOB_THREADS, JOB_FEW).dropped, ==, 0);
    g_free(test_glob_one("%s/host/end_info", capture));
    assert_no_pools();
}

static char *export_api_statistic(const char *capture)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output, "--only", "summary");
    test_assert_status(run, 3);
    g_autofree char *path = test_glob_one("%s/api_statistic_*.csv", output);
    return test_read(path, NULL);
}

static void test_export_as_it_is(void)
{
    g_auto(Job) job = {0};
    job_start(&job, "endless", JOB_MANY / 4);
    job_kill(&job);
    g_autofree char *capture = job_capture(&job);
    g_autofree char *files = test_list_files(capture);
    g_autofree char *before = export_api_statistic(capture);
    g_autofree char *files_after = test_list_files(capture);
    g_assert_cmpstr(files, ==, files_after);

    recover(capture, NP_RECOVER_DONE);
    g_autofree char *after = export_api_statistic(capture);
    g_assert_cmpstr(before, ==, after);
    g_autoptr(GByteArray) calls = read_finished_stream(capture, numbered_streams[0].name, 40);
    g_autofree char *count = g_strdup_printf(",%u,", calls->len / 40);
    test_assert_contains(before, count);
}

static void test_running_job_is_left_alone(void)
{
    g_auto(Job) job = {0};
    job_start(&job, "waits", JOB_FEW);
    g_auto(TestRun) run = test_npuprof("recover", job.output);
    test_assert_status(run, 1);
    test_assert_contains(run.err, "still being written");
    g_assert_false(np_sweep_pools(FALSE));

    job_kill(&job);
    g_autofree char *capture = job_capture(&job);
    recover(capture, NP_RECOVER_DONE);
    job_assert_returned_present(&job, capture, 0);
}

static void test_child_does_not_keep_it_alive(void)
{
    g_auto(Job) job = {0};
    job_start(&job, "dies-before-child", JOB_FEW);
    g_assert_no_errno(waitpid(job.pid, NULL, 0));
    g_autofree char *capture = job_capture(&job);
    recover(capture, NP_RECOVER_DONE);
    job_assert_returned_present(&job, capture, 0);
}

static void test_next_job_recovers_the_dead(void)
{
    g_auto(Job) dead = {0}, next = {0};
    job_run(&dead, "_exit", 0);
    g_autofree char *capture = job_capture(&dead);
    g_autofree char *mark = g_build_filename(capture, "host/npuprof_unfinished", NULL);
    job_start(&next, "waits", JOB_FEW);
    WAIT_FOR(!g_file_test(mark, G_FILE_TEST_EXISTS));
    job_assert_returned_present(&dead, capture, 0);
    job_kill(&next);
    np_sweep_pools(TRUE);
    assert_no_pools();
}

/* The recovery of another job may be stuck on that job's disk. */
static void test_job_waits_for_no_recovery(void)
{
    g_auto(Job) dead = {0}, next = {0};
    job_run(&dead, "_exit", 0);
    g_autofree char *capture = job_capture(&dead);
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    NpDeadPool claimed = {0};
    g_assert_cmpint(np_pool_file_open(mark->pool, NP_POOL_CLAIM, &claimed, NULL), ==, NP_POOL_DEAD);
    job_start(&next, "waits", JOB_FEW);
    job_kill(&next);
    np_dead_pool_clear(&claimed);
    np_sweep_pools(TRUE);
    job_assert_returned_present(&dead, capture, 0);
    assert_no_pools();
}

static void test_long_job_keeps_its_pool(void)
{
    g_auto(Job) job = {0};
    job_run(&job, "_exit", 0);
    g_autofree char *pool = test_glob_one("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    g_assert_no_errno(utimes(pool, (struct timeval[2]){{.tv_sec = 1}, {.tv_sec = 1}}));
    g_autofree char *capture = job_capture(&job);
    g_autofree char *moved = g_build_filename(job.output, "moved", NULL);
    g_assert_no_errno(rename(capture, moved));
    np_sweep_pools(TRUE);
    recover(moved, NP_RECOVER_DONE);
    assert_no_pools();
}

static void test_copy_leaves_the_pool_to_the_original(void)
{
    g_auto(Job) job = {0};
    job_run(&job, "_exit", 0);
    g_autofree char *capture = job_capture(&job);
    g_autofree char *copy = g_build_filename(job.output, "copy", NULL);
    g_auto(TestRun) run = test_run(NULL, (const char *[]){"cp", "-r", capture, copy, NULL});
    test_assert_status(run, 0);
    for (const char **folder = (const char *[]){copy, capture, NULL}; *folder; folder++) {
        recover(*folder, NP_RECOVER_DONE);
        job_assert_returned_present(&job, *folder, 0);
    }
    assert_no_pools();
}

static void test_pool_lost(void)
{
    g_auto(Job) job = {0};
    job_start(&job, "endless", JOB_MANY);
    job_kill(&job);
    g_autofree char *pool = test_glob_one("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    test_remove(pool);
    g_autofree char *capture = job_capture(&job);
    g_autofree char *first = test_glob_one("%s/%s.slice_0", capture, numbered_streams[2].name);
    g_assert_no_errno(truncate(first, 1000));

    g_auto(TestRun) run = test_npuprof("recover", capture);
    test_assert_status(run, 3);
    test_assert_contains(run.out, "last records are missing");
    g_autoptr(GByteArray) whole = read_finished_stream(capture, numbered_streams[2].name, 256);
    g_assert_cmpuint(whole->len, >=, 768);
    g_free(export_api_statistic(capture));
}

static void test_stray_pools_are_bounded(void)
{
    for (int i = 0; i < 20; i++) {
        g_auto(Job) job = {0};
        job_run(&job, "_exit", 0);
    }
    np_sweep_pools(TRUE);
    g_auto(GStrv) pools = test_glob("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    g_assert_cmpuint(g_strv_length(pools), ==, 16);
}

int main(int argc, char **argv)
{
    static const Death deaths[] = {
        {"_exit", 0}, {"exec", 0}, {"abort", 128 + SIGABRT}, {"segfault", 128 + SIGSEGV}};
    test_init(&argc, &argv);
    g_test_add_func("/crashes/kill-at-random", test_kill_at_random);
    g_test_add_func("/crashes/kill-while-starting", test_kill_while_starting);
    for (size_t i = 0; i < G_N_ELEMENTS(deaths); i++) {
        g_autofree char *path = g_strconcat("/crashes/by-", deaths[i].scenario, NULL);
        g_test_add_data_func(path, &deaths[i], test_death);
    }
    g_test_add_func("/crashes/export-as-it-is", test_export_as_it_is);
    g_test_add_func("/crashes/running-job-is-left-alone", test_running_job_is_left_alone);
    g_test_add_func("/crashes/child-does-not-keep-it-alive", test_child_does_not_keep_it_alive);
    g_test_add_func("/crashes/next-job-recovers-the-dead", test_next_job_recovers_the_dead);
    g_test_add_func("/crashes/job-waits-for-no-recovery", test_job_waits_for_no_recovery);
    g_test_add_func("/crashes/long-job-keeps-its-pool", test_long_job_keeps_its_pool);
    g_test_add_func("/crashes/copy", test_copy_leaves_the_pool_to_the_original);
    g_test_add_func("/crashes/pool-lost", test_pool_lost);
    g_test_add_func("/crashes/stray-pools-are-bounded", test_stray_pools_are_bounded);
    return g_test_run();
}
