/* Consumers do not disturb each other or the job, whenever they start and however the job ends. */
#include "support/support.h"

#include <string.h>

#define RECORD "npuprof record -o prof --sim Ascend910B3 "
#define PLAIN "eval \"$(npuprof env --sim Ascend910B3)\"; "
#define EXPORT " && npuprof export prof"

typedef struct {
    const char *path;
    const char *script; /* $JOB is the program, which checks what its own clients get. */
    int status;
    unsigned operators;     /* Rows of the exported op_summary files. */
    const char *message;    /* A part of what must be printed; NULL for no word from the library. */
    const char *not_called; /* A function that must not be in the captures, or NULL. */
} Case;

static const Case cases[] = {
    {"/stop-silences-others", RECORD "-- $JOB client_comes_and_goes", 0, 8},
    {"/stop-silences-others/capture-ends", PLAIN "$JOB capture_comes_and_goes"},
    {"/refused-start/capture", "NPUPROF_SIM_FAULTS=refuse " RECORD "-- $JOB run_kernels", 3, 8,
     "module 7 (runtime) refused to start profiling, with code 507000"},
    {"/refused-start/mspti", PLAIN "$JOB refused_client", 0, 0, "module 7 (runtime) refused"},
    {"/refused-start/subscription", "export NPUPROF_SIM_FAULTS=refuse; " PLAIN "$JOB subscription",
     0, 0, "module 7 (runtime) refused"},
    {"/mspti-misses-graph-beside-capture", PLAIN "$JOB late_client"},
    {"/loaded-graphs/late-kind", PLAIN "$JOB late_kind"},
    {"/loaded-graphs/late-capture", PLAIN "$JOB late_capture" EXPORT, 0, 8},
    {"/loaded-graphs/late-subscription", PLAIN "$JOB late_subscription"},
    {"/loaded-graphs/too-many/capture", PLAIN "$JOB capture_after_overflow" EXPORT, 3, 0, "graphs"},
    {"/loaded-graphs/too-many/mspti", PLAIN "$JOB client_after_overflow", 0, 0, "graphs"},
    {"/maintenance-is-no-kernel", PLAIN "$JOB maintenance"},
    {"/dropped-ranges-are-counted", RECORD "--msproftx=on -- $JOB leak_ranges", 3, 0,
     "mstx ranges were dropped"},
    {"/mspti-reports-own-calls", RECORD "-- $JOB own_calls", .not_called = "aclrtGetDevice"},
    {"/mspti-python-exit", PLAIN "$JOB exit_after_python", 0, 0, "8 MSPTI records were never"},
    {"/mspti-python-exit/unsubscribed", PLAIN "$JOB exit_after_unsubscribing", 0, 0,
     "8 MSPTI records were never"},
    {"/unsubscribe-awaits-callback", PLAIN "$JOB unsubscribe_during_callback"},
    {"/forked-workers-lose-kernels", RECORD "-- $JOB workers", 0, 24},
    {"/quick-exit/vfork", RECORD "-- $JOB failed_exec", 0, 8},
    {"/quick-exit/signal-handler", RECORD "-- $JOB exit_in_signal_handler", 0, 8},
    {"/quick-exit/outlives-sigterm", RECORD "-- $JOB terminate_worker_with_handler", 0, 16},
    {"/forked-after-init", RECORD "-- $JOB fork_after_probe", 0, 16},
    {"/forked-after-init/delay", RECORD "--delay 1 -- $JOB fork_during_delay", 0, 16},
    {"/forked-after-init/named", RECORD "-- $JOB fork_and_launch", 3, 8, "is not recorded"},
    {"/forked-after-init/named-under-mspti", PLAIN "$JOB fork_under_client", 0, 0,
     "is not recorded"},
    {"/forked-after-init/data-loader", RECORD "-- $JOB fork_data_loader", 0, 8},
};

static TestRun run_in(const char *folder, const char *script)
{
    /*
     * In a forked child, what the parent's threads held looks lost to the leak checker.
     */
    g_autofree char *whole =
        g_strconcat("export PREFIX; "
                    "export JOB=" JOB " NPUPROF_SIM_DEVICES=3 LSAN_OPTIONS=detect_leaks=0; ",
                    script, NULL);
    return test_script(folder, whole);
}

static unsigned count_in_exports(const char *folder, const char *table, const char *part)
{
    g_auto(GStrv) paths = test_glob("%s/prof/*/mindstudio_profiler_output/%s_*.csv", folder, table);
    unsigned count = 0;
    for (char **path = paths; *path; path++) {
        g_autofree char *text = test_read(*path, NULL);
        for (const char *at = text; (at = strstr(at, part)); at++)
            count++;
    }
    return count;
}

static void test_case(const void *data)
{
    const Case *expected = data;
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_in(folder, expected->script);
    test_assert_status(run, expected->status);
    g_assert_cmpuint(count_in_exports(folder, "op_summary", ",simulated"), ==, expected->operators);
    if (expected->message)
        test_assert_contains(run.err, expected->message);
    else if (strstr(run.err, "npuprof:"))
        g_assert_cmpstr(run.err, ==, "");
    if (expected->not_called) {
        g_assert_cmpuint(count_in_exports(folder, "api_statistic", "aclrtMemcpyAsync"), ==, 1);
        g_assert_cmpuint(count_in_exports(folder, "api_statistic", expected->not_called), ==, 0);
    }
}

/* The runtime turns AI CPU profiling off at the client's STOP. Two of the job's kernels run there.
 */
static void test_stop_leaves_aicpu_on(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_in(folder, RECORD "--aicpu=on -- $JOB client_comes_and_goes");
    test_assert_status(run, 0);
    g_assert_cmpuint(count_in_exports(folder, "aicpu", "layer/unique"), ==, 2);
}

static void test_terminated(void)
{
    if (!test_skip_if_emulated("QEMU catches SIGTERM itself, so the worker seems to handle it"))
        test_case(&(Case){.script = RECORD "-- $JOB terminate_worker", .operators = 8});
}

/* The runtime may be what crashed, so the capture is left for recovery. */
static void test_exit_in_crash_handler(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_in(folder, RECORD "-- $JOB exit_in_crash_handler");
    test_assert_status(run, 3);
    test_assert_contains(run.err, "which its process did not finish");
}

/* With a real interpreter, the client also gets its last records, before that ends. */
static void test_real_python(void)
{
    static const char program[] =
        "import ctypes as C\n"
        "C.CDLL('libascendcl.so', C.RTLD_GLOBAL)\n"
        "mspti, mstx = C.CDLL('libmspti.so'), C.CDLL('libms_tools_ext.so')\n"
        "memory = C.create_string_buffer(1 << 20)\n"
        "@C.CFUNCTYPE(None, C.POINTER(C.c_void_p), C.POINTER(C.c_size_t), C.c_void_p)\n"
        "def lend(buffer, size, most): buffer[0], size[0] = C.addressof(memory), len(memory)\n"
        "@C.CFUNCTYPE(None, C.c_void_p, C.c_size_t, C.c_size_t)\n"
        "def take(buffer, size, valid): print('delivered', valid > 0)\n"
        "mspti.msptiActivityRegisterCallbacks(lend, take)\n"
        "mspti.msptiSubscribe(C.byref(C.c_void_p()), None, None)\n"
        "mspti.msptiActivityEnable(1)\n"
        "mstx.mstxMarkA(b'last words', None)\n"
        "raise SystemExit(7)\n";
    g_autofree char *python = g_find_program_in_path("python3");
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    g_clear_pointer(&python, g_free);
#endif
    if (!python || test_is_emulated()) {
        g_test_skip("there is no Python that can load these libraries");
        return;
    }
    g_autofree char *folder = test_folder();
    test_write_in(folder, "client.py", program);
    g_auto(TestRun) run = run_in(folder, PLAIN "python3 client.py");
    test_assert_status(run, 7);
    g_assert_cmpstr(run.out, ==, "delivered True\n");
    g_assert_cmpstr(run.err, ==, "");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    g_test_add_func("/stop-silences-others/aicpu", test_stop_leaves_aicpu_on);
    g_test_add_func("/quick-exit/terminated", test_terminated);
    g_test_add_func("/quick-exit/crash-handler", test_exit_in_crash_handler);
    g_test_add_func("/mspti-python-exit/real-python", test_real_python);
    return g_test_run();
}
