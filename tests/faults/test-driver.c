/* A misbehaving driver: the job goes on, the rest is kept, and the loss is named. */
#include "capture/write/account.h"
#include "support/support.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *variable;
    const char *said; /* By `export`. */
    bool keeps_all_tasks;
} Fault;

static const Fault faults[] = {
    {"busy-channel", "NPUPROF_SIM_FAULTS=start@53=-10", "another profiler may hold it", true},
    {"positive-error", "NPUPROF_SIM_FAULTS=start@53=115", "channel 53", true},
    {"task-log-refused", "NPUPROF_SIM_FAULTS=start@50=16", "channel 50"},
    {"read-fails-once", "NPUPROF_SIM_FAULTS=read@53#2", "a read failed", true},
    {"flush-times-out", "NPUPROF_SIM_FAULTS=flush@53=16", "cannot flush", true},
    {"stop-fails", "NPUPROF_SIM_FAULTS=stop@53=7", "did not stop cleanly", true},
    {"listing-fails", "NPUPROF_SIM_FAULTS=list", "cannot list its channels"},
    {"record-lost", "NPUPROF_SIM_FAULTS=drop@50#40", "stars_soc.data"},
    /* Whole laps of these rings leave the sequence numbers unbroken. */
    {"lap-leaves-some", "NPUPROF_SIM_RING=32768", "launched but not in the task log"},
    {"lap-leaves-no-kernel", "NPUPROF_SIM_RING=8192",
     "counters of tasks that are not in the task log"},
};

typedef struct {
    char *capture;
    char *log;
    TestRun job, export;
    guint tasks[2]; /* By device. */
} Outcome;

static void outcome_clear(Outcome *outcome)
{
    g_free(outcome->capture);
    g_free(outcome->log);
    test_run_clear(&outcome->job);
    test_run_clear(&outcome->export);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

static void count_tasks(Outcome *outcome, const char *exported)
{
    g_auto(GStrv) tables = test_glob("%s/task_time_*.csv", exported);
    g_autofree char *table = tables[0] ? test_read(tables[0], NULL) : g_strdup("");
    for (const char *line = table; (line = strchr(line, '\n')); line++)
        if (line[1] == '0' || line[1] == '1')
            outcome->tasks[line[1] - '0']++;
}

static Outcome profile(const char *variable, const char *another, const char *devices)
{
    g_autofree char *folder = test_folder(), *exported = test_folder();
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_autofree char *ini = g_strconcat(folder, "/on.ini", NULL);
    g_autofree char *settings =
        g_strdup_printf("[collect]\nenabled = on\n[output]\ndir = %s\n", folder);
    test_write(ini, settings, -1);
    g_autofree char *config = g_strconcat("NPUPROF_CONFIG=", ini, NULL);
    g_autofree char *log = g_strconcat("NPUPROF_SIM_LOG=", folder, "/log", NULL);

    Outcome outcome = {0};
    outcome.job =
        test_run((const char *[]){config, log, "NPUPROF_SIM_DEVICES=2", variable, another, NULL},
                 (const char *[]){job, "--devices", devices, NULL});
    outcome.capture = test_glob_one("%s/PROF_*", folder);
    outcome.log = test_read(strchr(log, '=') + 1, NULL);
    outcome.export = test_npuprof("export", outcome.capture, "-o", exported, "--only", "summary");
    count_tasks(&outcome, exported);
    return outcome;
}

static guint healthy_tasks(void)
{
    static guint count;
    if (count == 0) {
        g_auto(Outcome) outcome = profile(NULL, NULL, "1");
        test_assert_status(outcome.export, 0);
        count = outcome.tasks[0];
    }
    g_assert_cmpuint(count, >, 100);
    return count;
}

/* One of the simulator's counts for the task log of device 0. */
static uint64_t task_log_bytes(const Outcome *outcome, const char *count)
{
    const char *stop = strstr(outcome->log, "stop device=0 channel=50 ");
    g_assert_nonnull(stop);
    return g_ascii_strtoull(strstr(stop, count) + strlen(count), NULL, 10);
}

/* Whatever the driver handed over is on disk. */
static void assert_read_is_kept(const Outcome *outcome)
{
    g_autoptr(NpAccount) account = np_account_read(outcome->capture, NULL);
    for (guint i = 0; i < account->streams->len; i++) {
        const NpAccountStream *stream = &g_array_index(account->streams, NpAccountStream, i);
        g_assert_cmpuint(stream->dropped, ==, 0);
        if (!g_str_equal(stream->name, "device_0/data/stars_soc.data.0"))
            continue;
        g_assert_cmpuint(stream->kept, ==, task_log_bytes(outcome, "read="));
    }
}

static void test_fault(const void *data)
{
    const Fault *fault = data;
    gboolean overflows = g_str_has_prefix(fault->variable, "NPUPROF_SIM_RING");
    g_auto(Outcome) outcome =
        profile(fault->variable, overflows ? "NPUPROF_SIM_FAULTS=hold@50" : NULL, "1");
    test_assert_status(outcome.job, 0);
    test_assert_status(outcome.export, 3);
    test_assert_contains(outcome.export.err, fault->said);
    g_autofree char *as_note = g_strconcat("note: .*", fault->said, NULL);
    g_assert_false(g_regex_match_simple(as_note, outcome.export.err, 0, 0));
    assert_read_is_kept(&outcome);
    if (fault->keeps_all_tasks)
        g_assert_cmpuint(outcome.tasks[0], ==, healthy_tasks());
    else
        g_assert_cmpuint(outcome.tasks[0], <, healthy_tasks());
}

static void test_device_lost(void)
{
    g_auto(Outcome) outcome = profile("NPUPROF_SIM_FAULTS=lost/1#100", NULL, "2");
    g_assert_cmpint(outcome.job.status, <, 128);
    test_assert_status(outcome.export, 3);
    test_assert_contains(outcome.job.err, "device 1: it failed or was lost");
    /* The job gives up at the loss, so the healthy device has done only a part of its work. */
    g_assert_cmpuint(task_log_bytes(&outcome, "read="), ==, task_log_bytes(&outcome, "produced="));
    assert_read_is_kept(&outcome);
    g_assert_cmpuint(outcome.tasks[1], <, 100);
}

static guint count_of(const char *text, const char *part)
{
    guint count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Two devices' threads fork in turn, while a capture and an MSPTI client are both recording. */
static void test_fork_with_devices(void)
{
    g_autofree char *tracer = test_installed("lib/npuprof/examples/tracer.so");
    g_autofree char *plain = g_strconcat("LD_PRELOAD=", tracer, NULL);
    g_autofree char *forking = g_strconcat("LD_PRELOAD=" FORKER ":", tracer, NULL);
    g_auto(Outcome) expected = profile(plain, NULL, "2");
    /* In a child, what the parent's other threads held looks lost to the leak checker. */
    g_auto(Outcome) outcome = profile(forking, "LSAN_OPTIONS=detect_leaks=0", "2");
    test_assert_status(outcome.job, 0);
    test_assert_status(outcome.export, 0);
    test_assert_contains(outcome.job.out, "forked");
    g_assert_cmpuint(outcome.tasks[0], >=, healthy_tasks());
    g_assert_cmpmem(outcome.tasks, sizeof outcome.tasks, expected.tasks, sizeof expected.tasks);
    test_assert_contains(outcome.job.err, " kernel ");
    g_assert_cmpuint(count_of(outcome.job.err, "\n"), ==, count_of(expected.job.err, "\n"));
}

static void test_optional_queries_fail(void)
{
    g_auto(Outcome) outcome = profile("NPUPROF_SIM_FAULTS=query", NULL, "1");
    test_assert_status(outcome.job, 0);
    test_assert_status(outcome.export, 0);
    test_assert_contains(outcome.job.err, "the driver does not give");
    g_assert_cmpuint(outcome.tasks[0], ==, healthy_tasks());
}

static void test_optional_functions_absent(void)
{
    g_autofree char *driver = test_installed("lib/npuprof/sim/minimal");
    g_autofree char *path = g_strconcat("LD_LIBRARY_PATH=", driver, NULL);
    g_auto(Outcome) outcome = profile(path, NULL, "1");
    test_assert_status(outcome.job, 0);
    test_assert_status(outcome.export, 0);
    test_assert_contains(outcome.job.err, "the driver does not give");
    g_assert_cmpuint(outcome.tasks[0], ==, healthy_tasks());
}

static void test_chip_without_plugin(void)
{
    g_auto(Outcome) outcome = profile("NPUPROF_SIM_SOC=Ascend610", NULL, "1");
    test_assert_status(outcome.job, 0);
    test_assert_contains(outcome.job.err, "recording the host only");
    g_assert_cmpstr(strchr(outcome.job.err, '\n'), ==, "\n");
    g_assert_null(strstr(outcome.log, "start device"));
    g_free(test_glob_one("%s/host/data/aging.api_event.data.slice_0", outcome.capture));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *path = g_strconcat("/driver/", faults[i].name, NULL);
        g_test_add_data_func(path, &faults[i], test_fault);
    }
    g_test_add_func("/driver/device-lost", test_device_lost);
    g_test_add_func("/driver/fork-with-devices", test_fork_with_devices);
    g_test_add_func("/driver/optional-queries-fail", test_optional_queries_fail);
    g_test_add_func("/driver/optional-functions-absent", test_optional_functions_absent);
    g_test_add_func("/driver/chip-without-plugin", test_chip_without_plugin);
    return g_test_run();
}
