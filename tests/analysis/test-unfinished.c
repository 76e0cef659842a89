/* The capture of a job that still runs, or was killed, is read as it is. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/check.h"
#include "base/strv.h"
#include "capture/write/recover.h"
#include "collect/client.h"

enum {
    CALLS = 70000
}; /* More than one slice holds. */

/* Reports, with the name of the last call new, then stops until it is killed. */
static int run_job(const char *library, const char *output)
{
    client_load(library);
    if (client_start(output) != 0 ||
        client.MsprofRegTypeInfo(NP_LEVEL_NODE, TYPE_LAUNCH, "launch") != 0)
        return EXIT_FAILURE;
    for (int i = 1; i <= CALLS; i++) {
        uint64_t now = client.MsprofSysCycleTime();
        uint64_t record[] = {0x5A5A | (uint64_t)NP_LEVEL_NODE << 16 | (uint64_t)TYPE_LAUNCH << 32,
                             1, now, now, client.MsprofGetHashId(i < CALLS ? "some" : "last", 4)};
        if (client.MsprofReportApi(1, record) != 0)
            return EXIT_FAILURE;
    }
    return raise(SIGSTOP);
}

static void assert_all_calls(const char *path)
{
    g_autoptr(Dump) dump = analyse(path);
    assert_problem(dump, "the job died: all that it reported is here");
    const NpStreamCounts *counts = counts_of(dump, "host/aging.api_event.data");
    g_assert_cmpint(counts->kept, ==, CALLS);
    g_assert_cmpint(counts->reported, ==, CALLS);
    g_assert_cmpint(counts->damaged, ==, 0);
    g_assert_cmpuint(count_rows(dump, "calls"), ==, CALLS);
    assert_fields(row_of(dump, "calls", CALLS - 1), "item=last name=launch");
}

static void test_killed_job(const void *program)
{
    g_autofree char *folder = test_folder();
    g_autofree char *library = test_installed("lib/npuprof/compat/libprofapi.so");
    g_autoptr(GPtrArray) words = np_strv_new();
    np_strv_add(words, program, "job", library, folder);
    g_auto(GStrv) argv = np_strv_end(words);
    GPid job;
    int status;
    g_assert_true(
        g_spawn_async(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &job, NULL));
    g_assert_cmpint(waitpid(job, &status, WUNTRACED), ==, job);
    g_assert_true(WIFSTOPPED(status));
    g_autofree char *path = test_glob_one("%s/PROF_*", folder);
    g_autoptr(Dump) running = analyse(path);
    kill(job, SIGKILL);
    g_assert_cmpint(waitpid(job, &status, 0), ==, job);
    assert_problem(running, "the job is still running");

    g_autofree char *before = test_list_files(path);
    assert_all_calls(path);
    g_autofree char *after = test_list_files(path);
    g_assert_cmpstr(after, ==, before);

    g_assert_cmpint(np_recover(path, NULL), ==, NP_RECOVER_DONE);
    assert_all_calls(path);
}

int main(int argc, char **argv)
{
    if (argc == 4 && g_str_equal(argv[1], "job"))
        return run_job(argv[2], argv[3]);
    test_init(&argc, &argv);
    g_test_add_data_func("/unfinished/killed-job", argv[0], test_killed_job);
    return g_test_run();
}
