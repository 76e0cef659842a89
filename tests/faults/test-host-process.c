/* The job goes on whatever happens to it or to its disk, and every loss is counted. */
#include "faults/run-job.h"

typedef struct {
    const char *scenario;
    uint64_t reports;    /* A thread. */
    const char *message; /* A part of what npuprof must say, or NULL. */
} Case;

static const Case lossless[] = {
    {"fork", JOB_MANY},       {"dlclose", JOB_FEW},      {"manners", JOB_FEW},
    {"memory-cap", JOB_MANY}, {"small-tmpfs", JOB_MANY},
};

static const Case lossy[] = {
    {"file-size-limit", JOB_MANY, "File too large"},
    {"full-disk", JOB_MANY, "No space left on device"},
    {"stall-for-a-while", JOB_MANY, "records were dropped"},
    {"stall-for-good", JOB_MANY, "is stalled"},
    {"out-of-descriptors", JOB_MANY, "Too many open files"},
};

static const Case unprofiled[] = {
    {"start-without-descriptors", 0, "Too many open files"},
    {"start-under-memory-cap", 0, "cannot reserve"},
};

static gboolean run_case(Job *job, const Case *fault)
{
    if (!job_run(job, fault->scenario, 0))
        return FALSE;
    if (fault->message)
        test_assert_contains(job->run.err, fault->message);
    return TRUE;
}

static void test_lossless(const void *data)
{
    const Case *fault = data;
    g_auto(Job) job = {0};
    if (!run_case(&job, fault))
        return;
    g_autofree char *capture = job_capture(&job);
    g_assert_cmpuint(assert_numbered_accounted(capture, JOB_THREADS, fault->reports).kept, ==,
                     JOB_THREADS * fault->reports);
    assert_no_pools();
}

static void test_lossy(const void *data)
{
    const Case *fault = data;
    g_auto(Job) job = {0};
    if (!run_case(&job, fault))
        return;
    g_autofree char *capture = job_capture(&job), *output = test_folder();
    g_auto(TestRun) exported = test_npuprof("export", capture, "-o", output, "--only", "summary");
    test_assert_status(exported, 3);
    g_autofree char *said = g_strconcat(exported.out, exported.err, NULL);
    test_assert_contains(said, "dropped");

    g_auto(TestRun) recovered = test_npuprof("recover", capture);
    test_assert_status(recovered, 0);
    g_assert_cmpuint(assert_numbered_accounted(capture, JOB_THREADS, fault->reports).dropped, >, 0);
    assert_no_pools();
}

static void test_unprofiled(const void *fault)
{
    g_auto(Job) job = {0};
    if (run_case(&job, fault))
        assert_no_pools();
}

static void test_exit_while_reporting(void)
{
    g_auto(Job) job = {0};
    job_run(&job, "exit-while-reporting", 0);
    g_autofree char *capture = job_capture(&job);
    const uint64_t before_exit[JOB_THREADS] = {JOB_FEW, JOB_FEW, JOB_FEW};
    assert_numbered_present(capture, before_exit, JOB_THREADS, JOB_MANY);
    assert_no_pools();
}

static void add_cases(const Case *cases, size_t count, GTestDataFunc test)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat("/host-process/", cases[i].scenario, NULL);
        g_test_add_data_func(path, &cases[i], test);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    add_cases(lossless, G_N_ELEMENTS(lossless), test_lossless);
    add_cases(unprofiled, G_N_ELEMENTS(unprofiled), test_unprofiled);
    g_test_add_func("/host-process/exit-while-reporting", test_exit_while_reporting);
    add_cases(lossy, G_N_ELEMENTS(lossy), test_lossy);
    return g_test_run();
}
