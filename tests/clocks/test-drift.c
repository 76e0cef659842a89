/*
 * Jobs on a device whose counter drifts. It drifts far more than a real one, so that a fraction of
 * a second shows what would take a real one a minute.
 */
#include "base/clock.h"
#include "host-api/rig.h"

#include <mspti.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    PAUSE_US = 300000, /* In which the counter gains or loses 1.5 ms. */
    KERNELS = 10,
    SLACK_NS = 100000, /* Covers a wall clock that is being slewed. */
};

static void set_drift(const char *ppm)
{
    g_setenv("NPUPROF_SIM_DRIFT_PPM", ppm, TRUE);
    npuprof_sim_reset();
}

static aclrtStream open_device(void)
{
    aclrtStream stream;
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    g_assert_cmpint(aclrtCreateStream(&stream), ==, 0);
    return stream;
}

static void run_kernel(aclrtStream stream)
{
    static const npuprof_sim_kernel kernel = {"k", NPUPROF_SIM_VECTOR, 20000};
    static const npuprof_sim_op op = {"probe", "Probe", &kernel, 8};
    g_assert_cmpint(npuprof_sim_op_execute(&op, stream), ==, 0);
    g_assert_cmpint(aclrtSynchronizeStream(stream), ==, 0);
}

/* `count` prints how many kernels the export has. */
static void check_warm_up(const char *count)
{
    set_drift("-5000");
    aclrtStream stream = open_device();
    aclprofConfig *config = aclprofCreateConfig((uint32_t[]){0}, 1, ACL_AICORE_NONE, NULL,
                                                ACL_PROF_ACL_API | ACL_PROF_TASK_TIME);
    g_assert_cmpint(aclprofInit(rig_output, strlen(rig_output)), ==, 0);
    g_assert_cmpint(aclprofWarmup(config), ==, 0);
    run_kernel(stream);
    g_usleep(PAUSE_US);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    for (int i = 0; i < KERNELS; i++)
        run_kernel(stream);
    g_assert_cmpint(aclprofStop(config), ==, 0);
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    g_assert_cmpint(aclprofDestroyConfig(config), ==, 0);

    g_autofree char *script =
        g_strconcat("npuprof export . -o out --only summary >&2\n", count, NULL);
    g_auto(TestRun) run = test_script(rig_output, script);
    test_assert_status(run, 0);
    g_assert_cmpint(g_ascii_strtoll(run.out, NULL, 10), ==, KERNELS);
}

static void test_warm_up(void)
{
    check_warm_up("grep -c ,probe, out/op_summary_*.csv");
}

static void test_warm_up_on_host_counter(void)
{
    g_setenv("NPUPROF_SIM_HOST_COUNTER", "1", TRUE);
    check_warm_up("grep -c ^0, out/op_summary_*.csv");
}

static void test_finding(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, "NPUPROF_SIM_DRIFT_PPM=5000 npuprof record -o prof --no-summary --sim Ascend910B3 "
                "-- \"$PREFIX/lib/npuprof/sim/sample-train\" --tasks 5000 --launch-rate 10000 >&2\n"
                "npuprof report prof --json");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "\"launch-bound\"");
}

/* Prints when the last task began, counted from the start of the capture in the folder $1. */
#define LAST_START                                                                                 \
    "last_start() {\n"                                                                             \
    "  npuprof export $1 -o $1.out --only summary >&2\n"                                           \
    "  task=$(grep -hoE '[0-9]{16}\\.[0-9]{3}' $1.out/op_summary_*.csv | sort | tail -1)\n"        \
    "  start=$(grep -hoE '[0-9]{16}' $1/PROF_*/host/start_info | head -1)\n"                       \
    "  echo $((${task%.*} - start))\n"                                                             \
    "}\n"

/* The last of the job's tasks is 500 microseconds from where the stated frequency would put it. */
static void test_replay(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, LAST_START
        "NPUPROF_SIM_DRIFT_PPM=5000 npuprof record -o prof --no-summary --sim Ascend910B3 "
        "-- \"$PREFIX/lib/npuprof/sim/sample-train\" --tasks 100 --launch-rate 1000 >&2\n"
        "npuprof replay prof -o again >&2\n"
        "echo $(($(last_start again) - $(last_start prof)))");
    test_assert_status(run, 0);
    g_assert_true(g_regex_match_simple("^-?[0-2]$", run.out, 0, 0));
}

/*
 * A real capture is made an hour old: its clocks were first compared an hour earlier, and the
 * device's counter has since run `ppm` faster than stated. Prints how far the kernels have moved at
 * most, in microseconds, without anchors and with them.
 */
static void test_aged_real_capture(const void *ppm)
{
    static const char script[] =
        "cp -r \"$original\"/PROF_* aged; chmod -R u+w aged; cd aged/device_0\n"
        "value() { sed -n \"s/^$1: *//p\" $2.log.0; }\n"
        "hz() { grep -oE \"\\\"$1\\\": *\\\"[0-9.]+\" info.json.0 | head -1 | tr -dc 0-9. |\n"
        "       awk '{ printf \"%.0f\", $1 * 1e6 }'; }\n"
        "host=$(value cntvct host_start) raw=$(value clock_monotonic_raw host_start)\n"
        "later=$(value cntvct_diff host_start) device=$(value cntvct dev_start)\n"
        "host_hz=$(hz Frequency) device_hz=$(hz hwts_frequency)\n"
        "anchor() { echo $((host + later + $1 * host_hz)) $((raw + $1 * 1000000000)) \\\n"
        "                $((device + $1 * device_hz * (1000000 + $2) / 1000000)) 0 0; }\n"
        "{ anchor -3600 $ppm; anchor 0 0; anchor 60 0; } >../../anchors\n"
        "read then_host then_raw then_device rest <../../anchors\n"
        "sed -i \"s/$host/$((then_host - later))/; s/$raw/$then_raw/\" host_start.log.0\n"
        "sed -i s/$device/$then_device/ dev_start.log.0; rm -f *_start.log.0.done; cd ../..\n"
        "starts() { npuprof export \"$1\" -o $2 --only summary >&2 || true\n"
        "           grep -hoE '[0-9]{16}\\.[0-9]{3}' $2/op_summary_*.csv | cut -c8- >$2.txt; }\n"
        "moved() { starts aged $1; paste was.txt $1.txt | awk '{ d = $1 > $2 ? $1 - $2 : $2 - $1 "
        "}\n"
        "          d > most { most = d } END { print NR ? int(most) : \"none\" }'; }\n"
        "starts \"$original\" was; moved straight\n"
        "mv anchors aged/device_0/npuprof_anchors.0; moved followed";
    g_autofree char *original = test_reference("captures/real/910B-div");
    if (!original)
        return;
    g_autofree char *folder = test_folder();
    g_autofree char *whole =
        g_strdup_printf("original='%s' ppm=%s\n%s", original, (const char *)ppm, script);
    g_auto(TestRun) run = test_script(folder, whole);
    test_assert_status(run, 0);
    g_test_message("%s", run.out);
    g_assert_true(g_regex_match_simple("^[0-9]{6,}\n[0-4]\n$", run.out, 0, 0));
}

static void die_after_a_kernel(void)
{
    set_drift("5000");
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\"}"), ==, 0);
    aclrtStream stream = open_device();
    g_usleep(PAUSE_US);
    WAIT_FOR(rig_count("%s/PROF_*/device_0/npuprof_anchors.0", rig_output) == 1);
    g_autofree char *path = g_build_filename(rig_output, "bounds", NULL);
    int64_t bounds_ns[2] = {np_clock_ns(CLOCK_REALTIME)};
    run_kernel(stream);
    bounds_ns[1] = np_clock_ns(CLOCK_REALTIME);
    test_write(path, bounds_ns, sizeof bounds_ns);
    for (int i = 0; i < KERNELS; i++) /* They push the first one's records off the device. */
        run_kernel(stream);
    WAIT_FOR(rig_count("%s/PROF_*/device_0/data/stars_soc.*", rig_output) == 1);
    g_usleep(PAUSE_US);
    raise(SIGKILL);
}

static void test_killed_job(void)
{
    pid_t child = fork();
    if (child == 0)
        die_after_a_kernel();
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(test_exit_status(status), ==, 128 + SIGKILL);

    g_auto(TestRun) run = test_script(
        rig_output,
        "npuprof recover PROF_* >&2 || true\n"
        "npuprof export PROF_* -o out --only summary >&2 || true\n"
        "grep -h -m 1 ,probe, out/op_summary_*.csv | grep -oE '[0-9]{16}\\.[0-9]{3}' | tr -d .");
    g_autofree char *path = g_build_filename(rig_output, "bounds", NULL);
    g_autofree int64_t *bounds_ns = (int64_t *)test_read(path, NULL);
    int64_t start_ns = g_ascii_strtoll(run.out, NULL, 10);
    g_assert_cmpint(start_ns, >=, bounds_ns[0] - SLACK_NS);
    g_assert_cmpint(start_ns, <=, bounds_ns[1] + SLACK_NS);
}

static msptiActivityKernel live_kernel;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *size = 1 << 20;
    *buffer = g_malloc(*size);
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t size G_GNUC_UNUSED, size_t valid)
{
    for (msptiActivity *record = NULL; msptiActivityGetNextRecord(buffer, valid, &record) == 0;)
        live_kernel = *(msptiActivityKernel *)record;
    g_free(buffer);
}

static void check_live(const char *drift_ppm)
{
    set_drift(drift_ppm);
    aclrtStream stream = open_device();
    msptiSubscriberHandle subscriber;
    g_assert_cmpint(msptiSubscribe(&subscriber, NULL, NULL), ==, 0);
    g_assert_cmpint(msptiActivityRegisterCallbacks(give_buffer, take_buffer), ==, 0);
    g_assert_cmpint(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL), ==, 0);
    g_usleep(PAUSE_US);
    int64_t before_ns = np_clock_ns(CLOCK_REALTIME);
    run_kernel(stream);
    int64_t after_ns = np_clock_ns(CLOCK_REALTIME);
    g_assert_cmpint(msptiActivityFlushAll(1), ==, 0);
    g_assert_cmpint(msptiUnsubscribe(subscriber), ==, 0);
    g_assert_cmpint((int64_t)live_kernel.start, >=, before_ns - SLACK_NS);
    g_assert_cmpint((int64_t)live_kernel.end, <=, after_ns + SLACK_NS);
}

static void test_live_fast(void)
{
    check_live("5000");
}

static void test_live_slow(void)
{
    check_live("-5000");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/drift/warmup-loses-first-kernels", test_warm_up, NULL);
    rig_add("/drift/warm-up-on-host-counter", test_warm_up_on_host_counter, NULL);
    g_test_add_func("/drift/drift-hides-finding", test_finding);
    g_test_add_func("/drift/replay", test_replay);
    g_test_add_data_func("/drift/aged-real-capture/fast", "100", test_aged_real_capture);
    g_test_add_data_func("/drift/aged-real-capture/slow", "-100", test_aged_real_capture);
    rig_add("/drift/killed-job", test_killed_job, NULL);
    rig_add("/drift/live-fast", test_live_fast, NULL);
    rig_add("/drift/live-slow", test_live_slow, NULL);
    return g_test_run();
}
