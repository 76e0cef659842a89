/* The export command: where its files go, what it refuses, and how it fails. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/sample.h"

static void test_leaves_the_capture_alone(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 3);
    g_autofree char *parent = test_folder();
    g_autofree char *output = g_build_filename(parent, "new", "folder", NULL);
    g_autofree char *before = folder_listing(folder);
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.err, ==, "");
    test_assert_contains(run.out, "1 device, 3 tasks, 3 host calls. The capture is complete.");
    g_autofree char *after = folder_listing(folder);
    g_assert_cmpstr(after, ==, before);

    g_auto(GStrv) files = test_glob("%s/*", output);
    g_assert_cmpuint(g_strv_length(files), ==, 10);
    for (char **file = files; *file; file++) {
        GStatBuf status;
        g_assert_no_errno(g_stat(*file, &status));
        g_assert_cmpuint(status.st_mode & 0777 & ~0640, ==, 0);
        test_assert_contains(run.out, strrchr(*file, '/') + 1);
    }
}

static void test_inside_the_capture(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 3);
    g_auto(TestRun) run = test_npuprof("export", folder);
    test_assert_status(run, 0);
    g_free(test_glob_one("%s/mindstudio_profiler_output/op_summary_*.csv", capture));
    g_free(test_glob_one("%s/msprof_*.db", capture));
}

static void test_only(void)
{
    static const char *const cases[][2] = {
        {"db", "db"}, {"perfetto", "pftrace"}, {"timeline", "json"}, {"summary", "csv"}};
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *output = test_folder();
        g_auto(TestRun) run = test_npuprof("export", capture, "-o", output, "--only", cases[i][0]);
        test_assert_status(run, 0);
        g_auto(GStrv) wanted = test_glob("%s/*_[0-9]*.%s", output, cases[i][1]);
        g_auto(GStrv) all = test_glob("%s/*", output);
        g_assert_nonnull(wanted[0]);
        g_free(test_glob_one("%s/completeness_*.txt", output));
        g_assert_cmpuint(g_strv_length(all), ==, g_strv_length(wanted) + 2);
    }
}

static void test_wrong_usage(void)
{
    static const char *const cases[][2] = {
        {"--only=csv", "--only takes"},     {"--only=", "--only takes"},
        {"--from=soon", "--from takes"},    {"--from=-1", "--from takes"},
        {"--to=1e30", "--to takes"},        {"--to=0", "--to must be later"},
        {"--step=5-3", "--step takes"},     {"--step=", "--step takes"},
        {"--device=0,x", "--device takes"}, {"--device=", "--device takes"},
        {"--shard=2/2", "--shard takes"},   {"--shard=", "--shard takes"},
        {"--output=", "-o needs"},          {"--fast", "--fast"},
    };
    g_autofree char *folder = test_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = test_npuprof("export", folder, cases[i][0]);
        test_assert_status(run, 2);
        test_assert_contains(run.err, cases[i][1]);
    }
    g_auto(TestRun) bare = test_npuprof("export");
    test_assert_status(bare, 2);
}

static void assert_fails(const char *capture, const char *output, const char *flag,
                         const char *message)
{
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output, flag);
    test_assert_status(run, 1);
    test_assert_contains(run.err, message);
    g_assert_cmpstr(run.out, ==, "");
}

static void test_failures(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *output = test_folder();
    g_autofree char *absent = g_build_filename(folder, "absent", NULL);
    assert_fails(absent, output, NULL, "absent: No such file or directory");
    assert_fails(folder, output, NULL, "no capture in ");

    g_autofree char *capture = sample_write(folder, 1);
    g_autofree char *below_a_file = g_build_filename(capture, "host", "info.json", "out", NULL);
    assert_fails(capture, below_a_file, NULL, "choose another folder with -o");
    assert_fails(capture, output, "--step=7", "step");
    assert_fails(capture, output, "--device=5", "--device");
    g_autofree char *listing = folder_listing(output);
    g_assert_cmpstr(listing, ==, "");
}

static void test_failed_write_leaves_nothing(void)
{
    static const char *const formats[] = {"summary", "timeline", "db"};
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 200);
    g_autofree char *npuprof = test_installed("bin/npuprof");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *output = test_folder();
        g_auto(TestRun) run =
            test_run(NULL, (const char *[]){"prlimit", "--fsize=20000", npuprof, "export", capture,
                                            "-o", output, "--only", formats[i], NULL});
        test_assert_status(run, 1);
        test_assert_contains(run.err, "cannot write ");
        g_autofree char *listing = folder_listing(output);
        g_assert_cmpstr(listing, ==, "");
    }
}

/* There the database lies apart from the other files, and only it is larger than this limit. */
static void test_failed_write_inside_the_capture(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 1);
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_auto(TestRun) run = test_run(
        NULL, (const char *[]){"prlimit", "--fsize=100000", npuprof, "export", capture, NULL});
    test_assert_status(run, 1);
    test_assert_contains(run.err, ".db: ");
    g_autofree char *listing = folder_listing(capture);
    g_assert_null(strstr(listing, "msprof_"));
    g_assert_null(strstr(listing, ".csv"));
}

static void test_progress_on_a_terminal(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 1);
    g_autofree char *npuprof = test_installed("bin/npuprof");
    int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    g_assert_no_errno(unlockpt(screen));
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
    g_auto(GStrv) environment = test_environment((const char *[]){"TERM=xterm", NULL});
    const char *argv[] = {npuprof, "export", capture, NULL};
    GPid pid;
    g_assert_true(g_spawn_async_with_fds(NULL, (char **)argv, environment,
                                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                         NULL, NULL, &pid, -1, -1, terminal, NULL));
    close(terminal);
    g_autoptr(GString) shown = g_string_new(NULL);
    char piece[256];
    for (ssize_t size; (size = read(screen, piece, sizeof piece)) > 0;)
        g_string_append_len(shown, piece, size);
    close(screen);
    int status;
    g_assert_no_errno(waitpid(pid, &status, 0));
    g_assert_cmpint(test_exit_status(status), ==, 0);
    g_assert_true(g_str_has_suffix(shown->str, "#] 100%\r\033[K"));
}

/* host0/PROF_*, host1/PROF_* and so on, all of one name. Host h has h + 1 steps. */
static char *write_hosts(unsigned count)
{
    char *root = test_folder();
    for (unsigned host = 0; host < count; host++) {
        g_autofree char *folder = g_strdup_printf("%s/host%u", root, host);
        g_free(sample_write(folder, host + 1));
    }
    return root;
}

static void assert_host_exported(const char *output, unsigned host)
{
    g_autofree char *folder = test_glob_one("%s/host%u/PROF_*", output, host);
    g_autoptr(sqlite3) database = output_database(folder);
    g_autofree char *tasks = g_strdup_printf("%u\n", host + 1);
    assert_query(database, "SELECT count(*) FROM TASK", tasks);
}

static void test_many_captures(void)
{
    g_autofree char *root = write_hosts(5);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", root, "-o", output);
    test_assert_status(run, 0);
    for (unsigned host = 0; host < 5; host++)
        assert_host_exported(output, host);
    g_assert_true(strstr(run.out, "/host1/") < strstr(run.out, "/host2/"));
}

static void test_one_failure_costs_only_itself(void)
{
    g_autofree char *root = write_hosts(3);
    g_autofree char *output = test_folder();
    test_write_in(output, "host1", "in the way");
    g_auto(TestRun) run = test_npuprof("export", root, "-o", output);
    test_assert_status(run, 1);
    test_assert_contains(run.err, "1 of 3 captures were not exported");
    assert_host_exported(output, 0);
    assert_host_exported(output, 2);
}

static void test_captures_of_one_name(void)
{
    g_autofree char *root = write_hosts(2);
    g_auto(GStrv) captures = test_glob("%s/*/PROF_*", root);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", captures[0], captures[1], "-o", output);
    test_assert_status(run, 0);
    g_auto(GStrv) databases = test_glob("%s/PROF_*/*.db", output);
    g_assert_cmpuint(g_strv_length(databases), ==, 2);
}

static void test_operator_dump_among_captures(void)
{
    g_autofree char *root = write_hosts(1);
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-kernels");
    g_auto(TestRun) op = test_npuprof("op", "-o", root, "--sim", "Ascend910B3", "--", job);
    test_assert_status(op, 0);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", root, "-o", output);
    test_assert_status(run, 0);
    assert_host_exported(output, 0);
    g_free(test_glob_one("%s/OPPROF_*/PipeUtilization.csv", output));

    g_auto(TestRun) wrong =
        test_npuprof("export", root, "-o", output, "--pass-table", "absent.ini");
    test_assert_status(wrong, 1);
    test_assert_contains(wrong.err, "absent.ini");
}

static void test_shards(void)
{
    static const struct {
        const char *environment[5];
        guint exported_so_far;
    } launches[] = {
        {{"SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=3"}, 2},
        {{"PMI_RANK=1", "PMI_SIZE=3"}, 3},
        {{"OMPI_COMM_WORLD_RANK=2", "OMPI_COMM_WORLD_SIZE=3", "SLURM_PROCID=0",
          "SLURM_STEP_NUM_TASKS=1"},
         4},
        {{"PMI_RANK=7", "PMI_SIZE=8"}, 4},
    };
    g_autofree char *root = write_hosts(4);
    g_autofree char *output = test_folder();
    g_autofree char *npuprof = test_installed("bin/npuprof");
    const char *argv[] = {npuprof, "export", root, "-o", output, "--shard", "auto", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        g_auto(TestRun) run = test_run(launches[i].environment, argv);
        test_assert_status(run, 0);
        g_auto(GStrv) databases = test_glob("%s/*/*/*.db", output);
        g_assert_cmpuint(g_strv_length(databases), ==, launches[i].exported_so_far);
    }
    for (unsigned host = 0; host < 4; host++)
        assert_host_exported(output, host);

    g_auto(TestRun) alone = test_run(NULL, argv);
    test_assert_status(alone, 2);
    test_assert_contains(alone.err, "srun or mpirun");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_unsetenv("OMPI_COMM_WORLD_RANK");
    g_unsetenv("PMI_RANK");
    g_unsetenv("SLURM_PROCID");
    g_test_add_func("/export/command/leaves-the-capture-alone", test_leaves_the_capture_alone);
    g_test_add_func("/export/command/inside-the-capture", test_inside_the_capture);
    g_test_add_func("/export/command/only", test_only);
    g_test_add_func("/export/command/wrong-usage", test_wrong_usage);
    g_test_add_func("/export/command/failures", test_failures);
    g_test_add_func("/export/command/failed-write-leaves-nothing",
                    test_failed_write_leaves_nothing);
    g_test_add_func("/export/command/failed-write-inside-the-capture",
                    test_failed_write_inside_the_capture);
    g_test_add_func("/export/command/progress-on-a-terminal", test_progress_on_a_terminal);
    g_test_add_func("/export/command/many-captures", test_many_captures);
    g_test_add_func("/export/command/one-failure-costs-only-itself",
                    test_one_failure_costs_only_itself);
    g_test_add_func("/export/command/captures-of-one-name", test_captures_of_one_name);
    g_test_add_func("/export/command/operator-dump-among-captures",
                    test_operator_dump_among_captures);
    g_test_add_func("/export/command/shards", test_shards);
    return g_test_run();
}
