/* How a device's time is shared out and its gaps explained, on captures with exact times. */
#include "export/sample.h"
#include "report/jobs.h"

#define MS (1000 * US)
#define DEVICE "/captures/0/devices/0"

static void add_kernel(Builder *builder, const char *name, uint16_t id, int64_t launch_ns,
                       NpSpan run)
{
    if (name)
        builder_launch(builder, launch_ns, (TaskId){1, id}, name);
    builder_run(builder, run, (TaskId){1, id});
    builder_counters(builder, run, (TaskId){1, id}, NP_NONE, 1000, false);
}

static json_object *report_on(Builder *builder)
{
    g_autofree char *capture = builder_close(builder);
    return report_of(0, capture);
}

static void test_start_up(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    builder_track(&builder, 5 * US, (TaskId){1, 0}, TRACK_COPY);
    builder_run(&builder, (NpSpan){10 * US, 30 * US}, (TaskId){1, 0});
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){40 * US, 299 * MS}, 0);
    for (int64_t i = 0; i < 10; i++) {
        int64_t ns = 300 * MS + 100 * US * i;
        add_kernel(&builder, "Op", 1 + i, ns - 10 * US, (NpSpan){ns, ns + 90 * US});
    }
    builder_track(&builder, 301 * MS, (TaskId){1, 11}, TRACK_COPY);
    builder_run(&builder, (NpSpan){301 * MS + 10 * US, 301 * MS + 50 * US}, (TaskId){1, 11});

    g_autoptr(json_object) report = report_on(&builder);
    assert_json(report, DEVICE "/time/start_up_ns", "299990000");
    assert_json(report, DEVICE "/time/span_ns", "1050000");
    assert_json(report, DEVICE "/time/compute_ns", "900000");
    assert_json(report, DEVICE "/time/copy_ns", "40000");
    assert_json(report, DEVICE "/time/idle_ns", "110000");
    assert_json(report, DEVICE "/gaps/0/duration_ns", "20000");
    test_assert_contains(np_json_as_text(at(report, DEVICE "/start_up_gap/host")), "(99.7%)");
    assert_findings(report, "");
}

/* A wait before a kernel that has run already is no compilation. */
static void test_early_stall(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (int64_t i = 0; i < 22; i++) {
        int64_t ns = 100 * US * (i + 1) + (i < 2 ? 0 : 300 * MS);
        add_kernel(&builder, "Op", i, ns - 10 * US, (NpSpan){ns, ns + 90 * US});
    }
    g_autoptr(json_object) report = report_on(&builder);
    assert_json(report, DEVICE "/time/start_up_ns", "0");
    test_assert_contains(evidence_of(report, "stall"), "did nothing for 300 ms");
}

/* Twenty calls of one kernel, 300 ms without work, and then these kernels. */
static json_object *report_with_later_kernels(const char *const *names)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    builder.types_are_names = true;
    for (int64_t i = 0; i < 20 || names[i - 20]; i++) {
        int64_t ns = 100 * US * (i + 1) + (i < 20 ? 0 : 300 * MS);
        add_kernel(&builder, i < 20 ? "Op" : names[i - 20], i, ns - 5 * US,
                   (NpSpan){ns, ns + 90 * US});
    }
    return report_on(&builder);
}

static void test_later_first_call(void)
{
    g_autoptr(json_object) report = report_with_later_kernels(OPTIONS("Setup", "New", "New"));
    assert_json(report, DEVICE "/time/first_calls_ns", "300010000");
    assert_json(report, DEVICE "/time/span_ns", "2280000");
    assert_json(report, DEVICE "/time/idle_ns", "210000");
    assert_json(report, DEVICE "/time/longest_starved_ns", "10000");
    assert_json(report, DEVICE "/first_call_gap/next", "\"Setup\"");
    assert_json(report, DEVICE "/gaps/0/duration_ns", "10000");
    assert_findings(report, "");

    g_autoptr(json_object) once = report_with_later_kernels(OPTIONS("New", "Op", "Other", "Other"));
    assert_findings(once, "stall");
    g_autoptr(json_object) known = report_with_later_kernels(OPTIONS("Op", "New", "New"));
    assert_findings(known, "stall");
}

/* Neither a selection nor a lost file is mended by recording with another option. */
static void test_no_false_hints(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 4);
    g_autofree char *capture = builder_close(&builder);
    g_auto(TestRun) late = test_npuprof("report", capture, "--from=50s");
    test_assert_contains(late.out, "no work was recorded in what is selected");
    g_assert_null(strstr(late.out, "record with"));

    g_auto(TestRun) cut =
        test_script(capture, "truncate -s 9 device_0/data/ffts_profile*_0 host/data/*api_event*_0");
    test_assert_status(cut, 0);
    g_auto(TestRun) lost = test_npuprof("report", capture);
    test_assert_status(lost, 3);
    g_assert_null(strstr(lost.out, "record with"));
}

/* Each run calls its kernel only once. */
static void test_runs_of_one_call(void)
{
    g_autofree char *first = test_folder(), *second = test_folder();
    for (int64_t i = 1; i <= 2; i++) {
        Builder builder = builder_open(i == 1 ? first : second);
        add_kernel(&builder, "Op", 0, 90 * US, (NpSpan){100 * US, (100 + 20 * i) * US});
        g_free(builder_close(&builder));
    }
    g_autoptr(json_object) report = report_of(0, first, second);
    assert_json(report, "/runs/0/iteration_ns", "20000");
    assert_json(report, "/runs/1/iteration_ns", "40000");
}

static void test_kernels_queued_before_the_capture(void)
{
    enum {
        QUEUED = 1499
    };
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (int64_t i = 0; i <= QUEUED; i++)
        add_kernel(&builder, i < QUEUED ? NULL : "Op", 5000 + i, 50 * US,
                   (NpSpan){100 * US * (i + 1), 100 * US * (i + 2)});
    g_autoptr(json_object) report = report_on(&builder);
    assert_json(report, DEVICE "/time/compute_ns", "150000000");
    assert_json(report, DEVICE "/time/idle_ns", "0");
    assert_json(report, DEVICE "/gaps", "[]");
}

/* The capture has one anchor, as the vendor's do. Each kernel is launched late, or 5 ms early. */
static json_object *report_with_drift(double ppm, int64_t lead_ns)
{
    enum {
        BURSTS = 800,
        KERNELS = 10
    };
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (int64_t i = 0; i < (int64_t)BURSTS * KERNELS; i++) {
        int64_t ns = 10 * MS * (1 + i / KERNELS) + 40 * US * (i % KERNELS);
        int64_t on_device_ns = ns + (int64_t)((double)ns * ppm / 1e6);
        add_kernel(&builder, "Op", i, ns - 10 * US - lead_ns,
                   (NpSpan){on_device_ns, on_device_ns + 2 * US});
    }
    return report_on(&builder);
}

static void test_drift(void)
{
    for (int ppm = -100; ppm <= 100; ppm += 100) {
        g_autoptr(json_object) starved = report_with_drift(ppm, 0);
        assert_json(starved, DEVICE "/time/starved_gaps", "7999");
        assert_findings(starved, "launch-bound");
        /* Only the first kernel of each burst is late. */
        g_autoptr(json_object) ahead = report_with_drift(ppm, 5 * MS);
        assert_json(ahead, DEVICE "/time/starved_gaps", "799");
    }
}

/* The gap spans many chunks of calls. The one that fills most of it is the very first. */
static void test_gap_with_many_calls(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    add_kernel(&builder, "Op", 0, 90 * US, (NpSpan){100 * US, 200 * US});
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_COPY, (NpSpan){200 * US, 60 * MS + 200 * US}, 0);
    for (int64_t i = 0; i < 20000; i++) {
        int64_t ns = 60 * MS + 200 * US + 2 * US * i;
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){ns, ns + US / 2}, 0);
    }
    add_kernel(&builder, "Op", 1, 100 * MS + 199 * US, (NpSpan){100 * MS + 200 * US, 101 * MS});
    g_autoptr(json_object) report = report_on(&builder);
    assert_json(report, DEVICE "/gaps/0/in_calls_ns", "70000100");
    test_assert_contains(np_json_as_text(at(report, DEVICE "/gaps/0/host")), "(60.0%)");
}

/* Far more spans than the curve of activity holds: busy for 25% of the time, then for 75%. */
static void test_activity_of_a_long_job(void)
{
    enum {
        KERNELS = 60000
    };
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (int64_t i = 0; i < KERNELS; i++) {
        int64_t ns = 4 * US * (i + 10);
        builder_run(&builder, (NpSpan){ns, ns + (i < KERNELS / 2 ? US : 3 * US)}, (TaskId){1, i});
    }
    g_autofree char *capture = builder_close(&builder);
    g_autoptr(json_object) report = report_of(3, capture);
    for (size_t bin = 0; bin < 120; bin++)
        g_assert_cmpfloat(
            np_json_as_number(np_json_at(at(report, DEVICE "/activity/compute"), bin)), ==,
            bin < 60 ? 25 : 75);
}

/* A kernel on another stream reaches far beyond the step. */
static void test_one_exported_step(void)
{
    g_autofree char *folder = test_folder(), *results = test_folder();
    Builder builder = sample_begin(folder, 4);
    builder_launch(&builder, 105 * US, (TaskId){2, 1}, "Long");
    builder_run(&builder, (NpSpan){110 * US, 480 * US}, (TaskId){2, 1});
    builder_counters(&builder, (NpSpan){110 * US, 480 * US}, (TaskId){2, 1}, NP_NONE, 6000, false);
    g_autofree char *capture = builder_close(&builder);
    g_auto(TestRun) run =
        test_npuprof("export", capture, "-o", results, "--only=summary", "--step=2");
    test_assert_status(run, 0);
    g_autoptr(json_object) report = report_of(0, results);
    assert_json(report, DEVICE "/steps/total_ns", "90000");
    assert_json(report, DEVICE "/time/span_ns", "90000");
}

/* The capture lasts 100 s, and its log ends within the first. */
static void test_hung_kernel(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 4);
    builder_launch(&builder, 500 * US, (TaskId){1, 5}, "Stuck");
    builder_edge(&builder, 510 * US, (TaskId){1, 5}, NP_NONE, false);
    g_autofree char *capture = builder_close(&builder);

    /* Until the log is marked as finished, it may only have been cut short. */
    g_autoptr(json_object) cut = report_of(3, capture);
    assert_findings(cut, "");
    g_autofree char *log = test_glob_one("%s/device_0/data/stars_soc*", capture);
    g_autofree char *done = g_strconcat(log, ".done", NULL);
    test_write(done, "filesize:576\n", -1);
    g_autoptr(json_object) report = report_of(0, capture);
    assert_findings(report, "dead-device");
    test_assert_contains(evidence_of(report, "dead-device"),
                         "finished nothing in the last 100 s of the capture. Its log ends while "
                         "Stuck was running on stream 1, since 510 us");
}

/* A lost file is named before what follows from it, and its time is no stall. */
static void test_lost_slices(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    builder.slice_size = 64000;
    for (int64_t i = 1; i < 3000; i++)
        add_kernel(&builder, "Op", i, i * MS - 5 * US, (NpSpan){i * MS, (i + 1) * MS});
    g_autofree char *capture = builder_close(&builder);
    g_auto(GStrv) lost = test_glob("%s/device_0/data/stars_soc*slice_2*", capture);
    for (char **file = lost; *file; file++)
        test_remove(*file);
    g_autoptr(json_object) report = report_of(3, capture);
    json_object *problems = at(report, "/captures/0/problems");
    test_assert_contains(np_json_as_text(np_json_at(problems, 0)), "slice 2 is missing");
    test_assert_contains(np_json_as_text(np_json_at(problems, np_json_length(problems) - 1)),
                         "launched but not in the task log");
    g_assert_cmpfloat(number_at(report, DEVICE "/gaps/0/duration_ns"), >, 400 * MS);
    assert_findings(report, "");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/time/start-up", test_start_up);
    g_test_add_func("/report/time/early-stall", test_early_stall);
    g_test_add_func("/report/time/kernels-queued-before-the-capture",
                    test_kernels_queued_before_the_capture);
    g_test_add_func("/report/time/later-first-call", test_later_first_call);
    g_test_add_func("/report/time/no-false-hints", test_no_false_hints);
    g_test_add_func("/report/time/runs-of-one-call", test_runs_of_one_call);
    g_test_add_func("/report/time/drift", test_drift);
    g_test_add_func("/report/time/gap-with-many-calls", test_gap_with_many_calls);
    g_test_add_func("/report/time/activity-of-a-long-job", test_activity_of_a_long_job);
    g_test_add_func("/report/time/one-exported-step", test_one_exported_step);
    g_test_add_func("/report/time/hung-kernel", test_hung_kernel);
    g_test_add_func("/report/time/lost-slices", test_lost_slices);
    return g_test_run();
}
