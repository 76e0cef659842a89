#include "faults/steps.h"

#include "base/fd.h"
#include "support/support.h"

#include <fcntl.h>
#include <unistd.h>

static const char functions[] =
    "set -ex\n"
    "JOB=" STEPS_JOB "\n"
    "record() { npuprof record -o p --sim Ascend910B3 \"$@\"; }\n"
    "exits() { local s=0; \"${@:2}\" || s=$?; [ $s = $1 ]; }\n"
    "kernels() { rm -rf o; npuprof export p -o o --only summary || true\n"
    "  [ $(find o -name 'op_summary*' -exec cat {} + | grep -c ,Op,) = $1 ]; }\n"
    "await() { for i in $(seq 3000); do \"$@\" && return; sleep 0.02; done 2>/dev/null; false; }\n"
    "ready() { [ $(ls | grep -c ^ready) = $1 ]; }\n";

static const char *const preparations[] = {
    [NEEDS_NOTHING] = "",
    [NEEDS_MOUNTS] = "unset NPUPROF_POOL_DIR; mount -t tmpfs -o size=64m shm /dev/shm\n"
                     "mkdir disk; mount --bind disk /var/tmp\n",
    [NEEDS_ROOT] = "chmod 711 ..; chmod 777 . $NPUPROF_POOL_DIR; mkdir installed\n"
                   "cp -r $PREFIX/{bin,lib} $JOB installed; chmod -R a+rX installed\n"
                   "PATH=$PWD/installed/bin:$PATH JOB=$PWD/installed/steps-job\n"
                   "as_user() { setpriv --reuid 65534 --regid 65534 --clear-groups \"$@\"; }\n",
    [NEEDS_OWN_TABLE] = "",
};

static void *loses_stdout(void *unused G_GNUC_UNUSED)
{
    np_thread_own_descriptors();
    return GINT_TO_POINTER(fcntl(STDOUT_FILENO, F_GETFD) < 0);
}

static gboolean is_met(StepsNeed need)
{
    if (need == NEEDS_MOUNTS) {
        g_auto(TestRun) run = test_script("/", "unshare -rm mount -t tmpfs shm /dev/shm");
        return run.status == 0;
    }
    if (need == NEEDS_OWN_TABLE)
        return g_thread_join(g_thread_new("probe", loses_stdout, NULL)) != NULL;
    if (need == NEEDS_ROOT) {
        /* The root of a user namespace may have no other user to become. */
        g_auto(TestRun) run = test_script("/", "setpriv --reuid 65534 true");
        return geteuid() == 0 && run.status == 0;
    }
    return TRUE;
}

static void run_case(const void *data)
{
    const StepsCase *test = data;
    if (test->emulator_limit && test_skip_if_emulated(test->emulator_limit))
        return;
    if (!is_met(test->need)) {
        g_test_skip("this user or kernel cannot set the case up");
        return;
    }
    g_autofree char *folder = test_folder();
    g_autofree char *script = g_strconcat(functions, preparations[test->need], test->script, NULL);
    test_write_in(folder, "script", script);
    g_auto(TestRun) run =
        test_script(folder, test->need == NEEDS_MOUNTS ? "unshare -rm bash script" : "bash script");
    test_assert_status(run, 0);
}

void steps_add_cases(const char *group, const StepsCase *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("/%s/%s", group, cases[i].name);
        g_test_add_data_func(path, &cases[i], run_case);
    }
}
