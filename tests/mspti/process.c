/* Fork, exit, loading and the examples, each in a process of its own. */
#include "client.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* True in the new process. The test's own waits for that to succeed and to print `output`. */
static bool in_new_process(const char *output)
{
    if (g_test_subprocess())
        return true;
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout(output);
    return false;
}

static void print_count(void)
{
    printf("%zu records\n", (size_t)client.count);
    fflush(stdout);
}

static void *mark_for_ever(void *unused)
{
    for (;;) {
        mstxMarkA("again", NULL);
        g_usleep(1);
    }
    return unused;
}

static void start_marking_threads(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        OK(pthread_create(&thread, NULL, mark_for_ever, NULL));
        pthread_detach(thread);
    }
}

static void test_exit_flushes(void)
{
    if (!in_new_process("*9 records*"))
        return;
    atexit(print_count);
    client_start(MIB, KIND(MARKER) | KIND(KERNEL));
    mstxMarkA("last words", NULL);
    job_run(job_open(0), 8);
    exit(0);
}

static void test_exit_while_marking(void)
{
    if (!in_new_process("* records*"))
        return;
    atexit(print_count);
    client_start(1024, KIND(MARKER));
    start_marking_threads();
    WAIT_FOR(client.count > 100);
    exit(0);
}

static atomic_bool stuck;

static void never_return(void)
{
    stuck = true;
    for (;;)
        pause();
}

static void test_exit_with_a_stuck_client(void)
{
    if (!in_new_process("*0 records*"))
        return;
    atexit(print_count);
    client_start(sizeof(msptiActivityMarker), KIND(MARKER));
    client.on_complete = never_return;
    mstxMarkA("unseen", NULL);
    WAIT_FOR(stuck);
    exit(0);
}

static void test_record_before_callbacks(void)
{
    if (!in_new_process("*1 records*"))
        return;
    msptiSubscriberHandle subscriber;
    OK(msptiSubscribe(&subscriber, NULL, NULL));
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_MARKER));
    mstxMarkA("early", NULL);
    OK(msptiActivityFlushAll(1));
    client_reset(MIB);
    OK(msptiActivityRegisterCallbacks(client_request, client_complete));
    OK(msptiActivityFlushAll(1));
    print_count();
}

static void end_child(void)
{
    _exit(0); /* Sanitizers' own exit handlers do not work in a child of threads. */
}

static void fail_child(void)
{
    _exit(1);
}

static void assert_quiet_child(msptiSubscriberHandle subscriber)
{
    pid_t child = fork();
    if (child == 0) {
        client.on_complete = fail_child;
        mstxMarkA("child", NULL);
        OK(msptiActivityFlushAll(1));
        OK(msptiUnsubscribe(subscriber));
        OK(msptiActivityFlushAll(1));
        exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
}

static void test_fork(void)
{
    if (!in_new_process("*forked*"))
        return;
    atexit(end_child);
    msptiSubscriberHandle subscriber = client_start(MIB, KIND(MARKER));
    mstxMarkA("parent", NULL);
    assert_quiet_child(subscriber);
    OK(msptiActivityFlushAll(1));
    g_assert_cmpuint(client.count, ==, 1);

    client.declines = true;
    mstxMarkA("waiting", NULL);
    OK(msptiUnsubscribe(subscriber));
    OK(msptiActivityFlushAll(1));
    client.declines = false;
    assert_quiet_child(subscriber);

    subscriber = client_start(1024, KIND(MARKER));
    start_marking_threads();
    for (int i = 0; i < 10; i++)
        assert_quiet_child(subscriber);
    puts("forked");
    fflush(stdout);
}

static unsigned own_threads(void)
{
    g_auto(GStrv) paths = test_glob("/proc/self/task/*/comm");
    unsigned count = 0;
    for (char **path = paths; *path; path++) {
        g_autofree char *name = NULL;
        count +=
            g_file_get_contents(*path, &name, NULL, NULL) && g_str_has_prefix(name, "npuprof-");
    }
    return count;
}

static void assert_two_threads_at_most(void)
{
    g_assert_cmpuint(own_threads(), <=, 2);
}

static void test_threads(void)
{
    if (!in_new_process("*100 records*"))
        return;
    client_start(sizeof(msptiActivityMarker), 0);
    g_assert_cmpuint(own_threads(), ==, 0);
    client.on_complete = assert_two_threads_at_most;
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_MARKER));
    for (int i = 0; i < 100; i++)
        mstxMarkA("one to a buffer", NULL);
    WAIT_FOR(client.count == 100 && own_threads() == 2);
    client_stop();
    WAIT_FOR(own_threads() == 0);
    print_count();
}

static void test_exports(void)
{
    g_autofree char *library = test_installed("lib/npuprof/compat/libmspti.so");
    g_auto(TestRun) run =
        test_run(NULL, (const char *const[]){"nm", "-Dj", "--defined-only", library, NULL});
    test_assert_status(run, 0);
    g_auto(GStrv) names = g_strsplit(g_strstrip(run.out), "\n", 0);
    unsigned own = 0, runtime = 0, hccl = 0;
    for (char **name = names; *name; name++) {
        own += g_str_has_prefix(*name, "mspti");
        runtime += g_str_has_prefix(*name, "aclrt");
        hccl += g_str_has_prefix(*name, "Hccl");
    }
    g_assert_cmpuint(own, ==, 16);
    g_assert_cmpuint(runtime, ==, 34);
    g_assert_cmpuint(hccl, ==, 12);
    g_assert_cmpuint(g_strv_length(names), ==, own + runtime + hccl);
}

static void test_loading(gconstpointer way)
{
    g_autofree char *mspti = test_installed("lib/npuprof/compat/libmspti.so");
    g_autofree char *runtime = test_installed("lib/npuprof/sim/libascendcl.so");
    g_autofree char *preload =
        g_strconcat("LD_PRELOAD=", strcmp(way, "local-runtime") == 0 ? mspti : "", NULL);
    g_auto(TestRun) run =
        test_run((const char *const[]){preload, "LD_LIBRARY_PATH=", "ASCEND_HOME_PATH=", NULL},
                 (const char *const[]){LOADER, way, mspti, runtime, NULL});
    test_assert_status(run, 0);
}

static guint count_of(const char *text, const char *part)
{
    g_auto(GStrv) pieces = g_strsplit(text, part, 0);
    return g_strv_length(pieces) - 1;
}

static void test_tracer(void)
{
    g_autofree char *tracer = test_installed("lib/npuprof/examples/tracer.so");
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", tracer, NULL);
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run =
        test_run((const char *const[]){preload, "NPUPROF_SIM_SOC=Ascend910B3", NULL},
                 (const char *const[]){job, "--steps", "2", "--layers", "3", NULL});
    test_assert_status(run, 0);
    g_assert_cmpuint(count_of(run.err, " kernel "), ==, 2 * (1 + 3 * 15));
    g_assert_cmpuint(count_of(run.err, " collective "), ==, 2 * 3);
    g_assert_cmpuint(count_of(run.err, " mark "), ==, 2 * 4);
    g_assert_cmpuint(count_of(run.err, "npuprof:"), ==, 0);
}

static void test_kernel_timer(void)
{
    g_autofree char *timer = test_installed("lib/npuprof/examples/kernel-timer");
    g_auto(TestRun) run = test_run((const char *const[]){"NPUPROF_SIM_SOC=Ascend910B3", NULL},
                                   (const char *const[]){timer, NULL});
    test_assert_status(run, 0);
    g_assert_cmpuint(count_of(run.out, "blocks: 10 kernels"), ==, 6);
    test_assert_contains(run.out, "simulator: 40 blocks"); /* One for each vector core. */
}

void add_process_tests(void)
{
    g_test_add_func("/examples/tracer", test_tracer);
    g_test_add_func("/examples/kernel-timer", test_kernel_timer);
    g_test_add_func("/process/exit-flushes", test_exit_flushes);
    g_test_add_func("/process/exit-while-marking", test_exit_while_marking);
    g_test_add_func("/process/exit-with-a-stuck-client", test_exit_with_a_stuck_client);
    g_test_add_func("/process/record-before-callbacks", test_record_before_callbacks);
    g_test_add_func("/process/fork", test_fork);
    g_test_add_func("/process/threads", test_threads);
    g_test_add_func("/process/exports", test_exports);
    g_test_add_data_func("/process/without-cann", "without-cann", test_loading);
    g_test_add_data_func("/process/local-runtime", "local-runtime", test_loading);
}
