/* npuprof record, attach and demo, as a user runs them. */
#include "support/support.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOC "Ascend910B3"
#define record(output, ...) test_npuprof("record", "-o", output, "--sim", SOC, __VA_ARGS__)

static guint count_matches(const char *folder, const char *pattern)
{
    g_auto(GStrv) paths = test_glob("%s/%s", folder, pattern);
    return g_strv_length(paths);
}

static char *read_one(const char *folder, const char *pattern)
{
    g_autofree char *path = test_glob_one("%s/%s", folder, pattern);
    return test_read(path, NULL);
}

static void wait_for_matches(const char *folder, const char *pattern, guint count)
{
    WAIT_FOR(count_matches(folder, pattern) >= count);
}

typedef struct {
    GPid pid;
    int input, output;
} Background;

static Background start(const char *const *argv)
{
    Background process;
    g_assert_true(g_spawn_async_with_pipes(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                           NULL, NULL, &process.pid, &process.input,
                                           &process.output, NULL, NULL));
    return process;
}

/* The pid that a job prints once it waits. */
static char *await_job(const Background *process)
{
    char line[32] = "";
    g_assert_cmpint(read(process->output, line, sizeof line - 1), >, 0);
    return g_strchomp(g_strdup(line));
}

static int await_exit(const Background *process)
{
    int status = 0;
    g_assert_cmpint(waitpid(process->pid, &status, 0), ==, process->pid);
    close(process->output);
    g_assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int finish(const Background *process)
{
    close(process->input);
    return await_exit(process);
}

static void test_summary(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *train = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run = record(out, "--aic-metrics=Memory", train, "--steps", "1");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "MatMul");
    g_autofree char *operators =
        read_one(out, "PROF_*/mindstudio_profiler_output/op_summary_*.csv");
    test_assert_contains(operators, "main_mem_read_bw");
    g_assert_cmpuint(count_matches(out, "*"), ==, 1);
}

static void test_children_and_status(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) earlier = record(out, "--no-summary", JOB);
    g_auto(TestRun) run =
        record(out, "--no-summary", "--", "sh", "-c", "cd /; \"$0\" & \"$0\"; wait; exit 7", JOB);
    test_assert_status(run, 7);
    g_auto(GStrv) listed = g_strsplit(g_strchomp(run.out), "\n", -1);
    g_assert_cmpuint(g_strv_length(listed), ==, 2);
    g_assert_false(g_strv_contains((const char *const *)listed, g_strchomp(earlier.out)));
    g_assert_cmpuint(count_matches(out, "PROF_*/host/end_info"), ==, 3);
}

static void test_recovers(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = record(out, JOB, "kill");
    test_assert_status(run, 128 + SIGKILL);
    test_assert_contains(run.err, "recovered");
    g_autofree char *names = read_one(out, "PROF_*/host/data/*hash_dic.slice_0");
    test_assert_contains(names, "last_words");
    g_assert_cmpuint(count_matches(out, "PROF_*/host/data/*model_exeom.slice_0.done"), ==, 1);
}

static void test_passes_signals(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *npuprof = test_installed("bin/npuprof");
    Background launcher =
        start((const char *[]){npuprof, "record", "-o", out, "--sim", SOC, JOB, "wait", NULL});
    g_free(await_job(&launcher));
    kill(launcher.pid, SIGTERM);
    g_assert_cmpint(await_exit(&launcher), ==, 128 + SIGTERM);
    close(launcher.input);
    g_assert_cmpuint(count_matches(out, "PROF_*/host/end_info"), ==, 1);
}

static void test_no_capture(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) idle = record(out, "true");
    test_assert_status(idle, 1);
    test_assert_contains(idle.err, "true never started profiling");
    g_auto(TestRun) early = record(out, "--delay=3600", JOB);
    test_assert_status(early, 0);
    test_assert_contains(early.err, "within the delay of 3600 s");
    g_assert_cmpuint(count_matches(out, "*"), ==, 0);
}

static void test_refusals(void)
{
    static const struct {
        const char *arguments[4];
        int status;
        const char *message;
    } rows[] = {
        {{"--"}, 2, "name the program"},
        {{"--task-time=l9", "true"}, 2, "--task-time: 'l9' is not valid"},
        {{"--aic-metrics=Memroy", "true"}, 2, "did you mean 'Memory'?"},
        {{"--aiv-metrics=pipeutilisation", "true"}, 2, "did you mean 'PipeUtilization'?"},
        {{"--aic-metrics=Custom:zz", "true"}, 2, "must list events"},
        {{"--duration=5", "true"}, 1, "no device within the 5 s"},
        {{"--pid=1", "true"}, 2, "--pid is not served"},
        {{"--mstx-domain-include=a", "--mstx-domain-exclude=b", "true"}, 2, "not both"},
        {{"--application=true", "true"}, 2, "name the program once"},
        {{"--environment=A", "true"}, 2, "is not NAME=VALUE"},
        {{"--config=/no/such.ini", "true"}, 1, "cannot read /no/such.ini"},
        {{"--output=/dev/null/prof", "true"}, 1, "cannot write to the output folder"},
    };
    g_autofree char *out = test_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *const *given = rows[i].arguments;
        g_auto(TestRun) run = record(out, given[0], given[1], given[2]);
        test_assert_status(run, rows[i].status);
        test_assert_contains(run.err, rows[i].message);
    }
}

static void test_missing_program(void)
{
    if (test_is_emulated()) {
        g_test_skip("QEMU cannot tell posix_spawn that the exec failed");
        return;
    }
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = record(out, "/no/such/program", NULL, NULL);
    test_assert_status(run, 1);
    test_assert_contains(run.err, "cannot run /no/such/program: No such file");
}

/* The program here is `npuprof config`, which prints what it was given. */
static void test_flags_reach_the_program(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *file = g_build_filename(out, "job.ini", NULL);
    const char *text = "[collect]\ntask_time=l2\nhccl=on\ndynamic=on\n[module.mstx]\nenabled=off";
    test_write(file, text, -1);
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *variables = g_strconcat("A=1; COMMAND=", npuprof, NULL);
    g_auto(TestRun) run = record(out, "--config", file, "--task-trace=l0", "--dvpp-freq=20",
                                 "--ai-core=off", "--aic-metrics", "Memory", "--environment",
                                 variables, "--application=sh -c '\"$COMMAND\" config'");
    const char *const lines[] = {
        "\nenabled = on ",  "\ntask_time = l0 ",       "\nhccl = on ",
        "\ndynamic = off ", "\ndvpp_profiling = on ",  "\ndvpp_freq = 20 ",
        "\nai_core = off ", "\naic_metrics = Memory ", "[module.mstx]\nenabled = off"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        test_assert_contains(run.out, lines[i]);
}

static void test_delay_and_duration(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *npuprof = test_installed("bin/npuprof");
    Background launcher =
        start((const char *[]){npuprof, "record", "-o", out, "--sim", SOC, "--no-summary",
                               "--delay=1", "--duration=1", JOB, "wait", NULL});
    wait_for_matches(out, "PROF_*/host/end_info", 1);
    g_assert_cmpint(waitpid(launcher.pid, NULL, WNOHANG), ==, 0);
    g_assert_cmpint(finish(&launcher), ==, 0);
}

static void test_beyond_the_chip(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = test_npuprof("record", "-o", out, "--sim", "Ascend310P3", "--no-summary",
                                       "--task-time=l3", "--sys-hardware-mem-freq=5000", JOB);
    test_assert_status(run, 0);
    test_assert_contains(run.err, "this chip has no task_time l3");
    test_assert_contains(run.err, "sys_hardware_mem_freq is above 100 Hz");
}

static void test_attach(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *npuprof = test_installed("bin/npuprof");
    Background server = start((const char *[]){npuprof, "record", "-o", out, "--sim", SOC,
                                               "--dynamic=on", JOB, "wait", NULL});
    g_autofree char *pid = await_job(&server);
    g_assert_cmpuint(count_matches(out, "*"), ==, 0);

    g_auto(TestRun) timed =
        test_npuprof("attach", pid, "-o", out, "--duration=1", "--task-time=l0");
    test_assert_status(timed, 0);
    g_autofree char *parameters = read_one(out, "PROF_*/host/sample.json");
    test_assert_contains(parameters, "level0");

    Background interrupted = start((const char *[]){npuprof, "attach", pid, "-o", out, NULL});
    wait_for_matches(out, "PROF_*/host/start_info", 2);
    g_auto(TestRun) second = test_npuprof("attach", pid, "-o", out);
    test_assert_status(second, 1);
    test_assert_contains(second.err, "busy with another client");
    kill(interrupted.pid, SIGTERM);
    g_assert_cmpint(finish(&interrupted), ==, 0);

    Background outlasting = start((const char *[]){npuprof, "attach", pid, "-o", out, NULL});
    wait_for_matches(out, "PROF_*/host/start_info", 3);
    g_assert_cmpint(finish(&server), ==, 0);
    g_assert_cmpint(finish(&outlasting), ==, 0);
    g_assert_cmpuint(count_matches(out, "PROF_*/host/end_info"), ==, 3);
}

static void test_attach_refusals(void)
{
    g_autofree char *own_pid = g_strdup_printf("%d", getpid());
    g_auto(TestRun) deaf = test_npuprof("attach", own_pid);
    test_assert_status(deaf, 1);
    test_assert_contains(deaf.err, "start it with PROFILING_MODE=dynamic");
    g_auto(TestRun) absent = test_npuprof("attach", "2147483647");
    test_assert_status(absent, 1);
    test_assert_contains(absent.err, "there is no process 2147483647");
    g_auto(TestRun) wrong = test_npuprof("attach", "python3");
    test_assert_status(wrong, 2);
}

static void test_demo(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = test_npuprof("demo", "-o", out);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "MatMul");
    g_assert_cmpuint(count_matches(out, "PROF_*/*_output/op_summary_*.csv"), ==, 1);
    g_assert_cmpuint(count_matches(out, "PROF_*/*_output/msprof_[0-9]*.json"), ==, 1);
    g_assert_cmpuint(count_matches(out, "PROF_*/msprof_*.db"), ==, 1);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_autofree char *sockets = test_folder();
    g_setenv("NPUPROF_SOCKET_DIR", sockets, TRUE);
    g_test_add_func("/record/summary", test_summary);
    g_test_add_func("/record/children-and-status", test_children_and_status);
    g_test_add_func("/record/recovers", test_recovers);
    g_test_add_func("/record/passes-signals", test_passes_signals);
    g_test_add_func("/record/no-capture", test_no_capture);
    g_test_add_func("/record/refusals", test_refusals);
    g_test_add_func("/record/flags-reach-the-program", test_flags_reach_the_program);
    g_test_add_func("/record/delay-and-duration", test_delay_and_duration);
    g_test_add_func("/record/beyond-the-chip", test_beyond_the_chip);
    g_test_add_func("/attach/repeatedly", test_attach);
    g_test_add_func("/attach/refusals", test_attach_refusals);
    g_test_add_func("/demo/default", test_demo);
    g_test_add_func("/record/missing-program", test_missing_program);
    return g_test_run();
}
