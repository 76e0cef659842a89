/* The library as a guest: its host forks, exits, unloads it, and calls from many threads. */
#include "host-api/rig.h"

#include <pthread.h>
#include <stdatomic.h>

/* Runs guest-host on the simulated driver, asserts what it prints, and returns its output folder.
 */
static char *act(const char *name, const char *printed)
{
    g_autofree char *folder = test_folder();
    g_autofree char *library = test_installed("lib/npuprof/compat/libprofapi.so");
    g_autofree char *simulator = test_installed("lib/npuprof/sim");
    g_autofree char *work = g_strconcat("ASCEND_WORK_PATH=", folder, NULL);
    g_autofree char *search = g_strconcat("LD_LIBRARY_PATH=", simulator, NULL);
    /* In a forked child, what the parent's other threads held looks lost to the leak checker. */
    const char *leaks = g_str_equal(name, "fork") ? "LSAN_OPTIONS=detect_leaks=0" : NULL;
    g_auto(TestRun) run =
        test_run((const char *const[]){work, search, leaks, NULL},
                 (const char *const[]){GUEST_HOST, name, library, GUEST_CLIENT, NULL});
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, printed);
    if (g_str_equal(name, "fork"))
        g_assert_true(g_pattern_match_simple("npuprof: process * is not recorded: *", run.err));
    else
        g_assert_cmpstr(run.err, ==, "");
    return g_build_filename(folder, "profiling_data", NULL);
}

static void assert_finished_capture(const char *name, const char *printed, const char *items)
{
    g_autofree char *output = act(name, printed);
    g_autofree char *capture = test_glob_one("%s/PROF_*", output);
    rig_assert_items(capture, items);
    g_assert_cmpuint(rig_count("%s/*/end_info*.done", capture), ==, 2);
}

static void test_exit(void)
{
    assert_finished_capture("exit", "runtime:0 ge:0 runtime:1 ge:1 runtime:2 runtime:3 ", "1");
}

static void test_busy_exit(void)
{
    g_autofree char *output = act("busy-exit", "");
    g_autoptr(GByteArray) bytes = rig_stream(output, "PROF_*/host/data/aging.api_event.*");
    g_assert_cmpuint(bytes->len % sizeof(struct MsprofApi), ==, 0);
    g_assert_cmpuint(bytes->len / sizeof(struct MsprofApi), >=, 4000);
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", output), ==, 1);
}

static void test_fork(void)
{
    assert_finished_capture("fork", "", "1 2");
    assert_finished_capture("idle-fork", "", "7");
}

static void test_unload(void)
{
    g_autofree char *output = act("unload", "client:0 client:1 client:2 client:3 ");
    g_autofree char *second = test_glob_one("%s/PROF_000002_*", output);
    rig_assert_items(second, "7");
}

static void test_manners(void)
{
    assert_finished_capture("manners", "", "7");
}

static atomic_bool finished;

static void *report_and_notify(void *unused)
{
    while (!finished) {
        int32_t result = rig_report(1);
        g_assert_true(result == 0 || result == MSPROF_ERROR_UNINITIALIZE);
        rig_open(0);
        aclprofDestroyStamp(aclprofCreateStamp());
        MsprofCheckOpSwitch(0, MsprofGetPath(), 1);
        g_usleep(50);
    }
    return unused;
}

static void test_cycles_among_threads(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_assert_cmpint(pthread_create(&threads[i], NULL, report_and_notify, NULL), ==, 0);
    for (int round = 0; round < 15; round++) {
        g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"msproftx\":\"on\"}"), ==, 0);
        WAIT_FOR(*MsprofGetPath());
        g_assert_cmpint(MsprofFinalize(), ==, 0);
    }
    finished = true;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", rig_output), ==, 15);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("1");
    g_test_add_func("/guest/exit", test_exit);
    g_test_add_func("/guest/busy-exit", test_busy_exit);
    g_test_add_func("/guest/fork", test_fork);
    g_test_add_func("/guest/unload", test_unload);
    g_test_add_func("/guest/manners", test_manners);
    rig_add("/guest/cycles-among-threads", test_cycles_among_threads, NULL);
    return g_test_run();
}
