/* The page of --html, in headless Chromium. */
#include <unistd.h>

#include "base/strv.h"
#include "export/sample.h"
#include "report/jobs.h"

#define HOSTILE "</script><script>document.title='taken'</script><img src=x><!--"
#define LONG_NAME                                                                                  \
    "Decoder/layers.31/self_attention/rotary_embedding/ApplyRotaryPosEmb_high_performance_77"

enum {
    DESKTOP = 1280,
    NARROW = 500 /* Chromium has no narrower window. */
};

static TestRun load_page(const char *chromium, const char *folder, const char *page, int width)
{
    g_autofree char *home = g_strconcat("HOME=", folder, NULL);
    g_autofree char *profile = g_strconcat("--user-data-dir=", folder, "/profile", NULL);
    g_autofree char *address = g_filename_to_uri(page, NULL, NULL);
    g_autofree char *size = g_strdup_printf("--window-size=%d,800", width);
    return test_run(OPTIONS(home),
                    OPTIONS(chromium, "--headless", "--disable-gpu", "--disable-quic",
                            "--no-first-run", "--disable-background-networking",
                            "--disable-component-update", "--disable-sync",
                            "--enable-logging=stderr", profile, size, "--dump-dom", address,
                            geteuid() == 0 ? "--no-sandbox" : NULL));
}

/* What user.js saw in the page that a command writes, in a window of that width. */
static json_object *use_page(const char *chromium, int width, int status,
                             const char *const *command)
{
    g_autofree char *folder = test_folder(), *page = g_build_filename(folder, "page.html", NULL);
    g_autoptr(GPtrArray) arguments = np_strv_new();
    np_strv_addv(arguments, (const char **)command);
    np_strv_add(arguments, "--html", page);
    g_auto(GStrv) argv = np_strv_end(arguments);
    g_auto(TestRun) report = test_npuprof_argv((const char *const *)argv);
    test_assert_status(report, status);
    g_autofree char *script_path = test_source("tests/report/user.js"),
                    *script = test_read(script_path, NULL);
    g_autofree char *text = test_read(page, NULL),
                    *used = g_strconcat(text, "<script>", script, "</script>", NULL);
    test_write_in(folder, "page.html", used);

    g_auto(TestRun) browser = load_page(chromium, folder, page, width);
    test_assert_status(browser, 0);
    if (strstr(browser.err, ":CONSOLE"))
        g_error("the page complained:\n%s", browser.err);
    test_assert_contains(browser.out, "<p id=\"seen\">");
    char *encoded = strchr(strstr(browser.out, "<p id=\"seen\">"), '>') + 1;
    *strchr(encoded, '<') = '\0';
    gsize size = 0;
    g_base64_decode_inplace(encoded, &size)[size] = '\0';
    json_object *seen = json_tokener_parse(encoded);
    assert_json(seen, "/errors", "[]");
    g_assert_cmpfloat(number_at(seen, "/width"), ==, width);
    assert_json(seen, "/overflows", "false");
    assert_json(seen, "/foreign", "0");
    assert_json(seen, "/requests", "0");
    g_assert_false(
        g_regex_match_simple("undefined|NaN|null|\\[object", json_text_of(seen, "text"), 0, 0));
    return seen;
}

static void test_hostile_names(void)
{
    static const char *const names[] = {"<script>", HOSTILE};
    g_autofree char *chromium = program_or_skip("chromium"), *folder = test_folder();
    if (!chromium)
        return;
    Builder builder = sample_begin(folder, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        NpSpan run = {(1000 + 500 * (int)i) * US, (1200 + 305 * (int)i) * US};
        builder_launch(&builder, run.start_ns - US, (TaskId){2, i}, names[i]);
        builder_run(&builder, run, (TaskId){2, i});
        builder_counters(&builder, run, (TaskId){2, i}, NP_NONE, 6000, false);
    }
    g_free(builder_close(&builder));

    g_autoptr(json_object) seen = use_page(chromium, DESKTOP, 0, OPTIONS("report", folder));
    assert_json(seen, "/listed", "[\"<script>\",\"Op4\",\"Op3\",\"Op2\",\"Op1\",\"" HOSTILE "\"]");
    assert_json(seen, "/ascending",
                "[\"" HOSTILE "\",\"Op1\",\"Op2\",\"Op3\",\"Op4\",\"<script>\"]");
    assert_json(seen, "/found", "[\"" HOSTILE "\",\"<script>\"]");
    g_assert_true(g_str_has_prefix(json_text_of(seen, "title"), "npuprof: "));
}

static void test_ranks_and_kernels(void)
{
    g_autofree char *chromium = program_or_skip("chromium");
    if (!chromium)
        return;
    g_autofree char *folder = jobs_new(3, OPTIONS("--steps=2", "--layers=2", "--straggler=2"));
    g_autofree char *kernels = test_installed("lib/npuprof/sim/sample-kernels");
    g_auto(TestRun) op = test_npuprof("op", "-o", folder, "--sim", "Ascend910B3",
                                      "--aic-metrics=PipeUtilization", "--", kernels);
    test_assert_status(op, 0);

    g_autoptr(json_object) seen = use_page(chromium, NARROW, 0, OPTIONS("report", folder));
    assert_json(seen, "/sections",
                "[\"Findings\",\"Ranks\",\"Where the device's time "
                "went\",\"Operators\",\"Efficiency\",\"Kernels\","
                "\"Longest idle gaps\",\"Collectives\",\"Host APIs\",\"Completeness\"]");
    assert_json(seen, "/lanes", "3");
    assert_json(seen, "/tables", "[\"PipeUtilization\"]");
    const char *const phrases[] = {"Straggler. Rank 2 ",     "This data is simulated",
                                   "with an uncertainty of", "add_vector: vector kernel",
                                   "aiv_mte2_ratio",         "Of cube peak",
                                   "Bus bandwidth"};
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        test_assert_contains(json_text_of(seen, "text"), phrases[i]);
}

/* Steps 1 to 12 take 90 us. Step 13 takes 900 us, of which its kernel has 500. */
static char *write_steps(const char *folder)
{
    Builder builder = sample_begin(folder, 12);
    NpSpan run = {1400 * US, 1900 * US};
    builder_keypoint(&builder, 1300 * US, SAMPLE_STEP_START, 13, NP_NONE);
    builder_launch(&builder, 1390 * US, (TaskId){1, 13}, LONG_NAME);
    builder_run(&builder, run, (TaskId){1, 13});
    builder_counters(&builder, run, (TaskId){1, 13}, NP_NONE, 6000, false);
    builder_keypoint(&builder, 2200 * US, SAMPLE_STEP_END, 13, NP_NONE);
    return builder_close(&builder);
}

static void test_steps_and_names(const void *data)
{
    int width = GPOINTER_TO_INT(data);
    g_autofree char *chromium = program_or_skip("chromium"), *folder = test_folder();
    if (!chromium)
        return;
    g_autofree char *capture = write_steps(folder);
    test_write_in(capture, "host/data/aging.additional.tensor_info.slice_1", "cut short");
    g_autoptr(json_object) seen =
        use_page(chromium, width, 3, OPTIONS("report", capture, "--step=2-13"));
    const char *badge = json_text_of(seen, "badge_line");
    g_assert_true(g_str_has_prefix(badge, "INCOMPLETE "));
    test_assert_contains(badge, "tensor_info");
    test_assert_contains(json_text_of(seen, "text"), "Selected: steps 2-13.");

    assert_json(seen, "/x_axis", "[\"2\",\"4\",\"6\",\"8\",\"10\",\"12\"]");
    assert_json(seen, "/y_axis", "[\"0\",\"450 us\",\"900 us\"]");
    assert_json(seen, "/opened/0", "\"Why step 2?|Duration|90.0 us|90.0 us\"");
    assert_json(seen, "/opened/11", "\"Why step 13?|Duration|900 us|90.0 us\"");

    assert_json(seen, "/by_name/8", "\"Op9\"");
    assert_json(seen, "/by_name/9", "\"Op10\"");
    assert_json(seen, "/long_name/scrolled", width == NARROW ? "true" : "false");
    assert_json(seen, "/long_name/start_in_view", "true");
    assert_json(seen, "/long_name/middle_cut", "true");
    assert_json(seen, "/long_name/end_in_view", "true");
}

static void test_runs(void)
{
    g_autofree char *chromium = program_or_skip("chromium");
    if (!chromium)
        return;
    g_autofree char *one = jobs_new(1, OPTIONS("--steps=2", "--layers=1"));
    g_autofree char *other = jobs_new(1, OPTIONS("--steps=3", "--layers=1", "--slow=MatMulV2"));
    g_autoptr(json_object) runs =
        use_page(chromium, NARROW, 0, OPTIONS("report", one, other, "--by=shape"));
    for (const char *const *phrase =
             OPTIONS("2 separate runs", "One iteration of", "Against the fastest", "Input shapes");
         *phrase; phrase++)
        test_assert_contains(json_text_of(runs, "text"), *phrase);

    g_autoptr(json_object) diff =
        use_page(chromium, DESKTOP, 1, OPTIONS("diff", one, other, "--fail-over=5"));
    assert_json(diff, "/sections", "[\"Totals\",\"Operators\"]");
    assert_json(diff, "/listed/0", "\"MatMulV2\"");
    test_assert_contains(json_text_of(diff, "text"), "FAILED: over 5% slower");
}

/* Its axes go from 0.1 to 1,000 FLOPs a byte, and from 100 GFLOP/s to 1 PFLOP/s. */
static void test_roofline(void)
{
    g_autofree char *chromium = program_or_skip("chromium"), *folder = test_folder();
    if (!chromium)
        return;
    test_write_in(folder, "saved.json",
                  "{\"schema\":1,\"complete\":true,\"kernels\":[{\"name\":\"gemv\",\"roofline\":[{"
                  "\"unit\":\"cube\",\"flops_per_byte\":1,\"flops_per_s\":1e12,"
                  "\"peak_flops_per_s\":1e14,\"peak_bytes_per_s\":1e12}]}]}");
    g_autofree char *saved = g_build_filename(folder, "saved.json", NULL);
    g_autoptr(json_object) seen = use_page(chromium, NARROW, 0, OPTIONS("report", saved));
    assert_json(seen, "/x_axis", "[\"0.1\",\"1\",\"10\",\"100\",\"1000\"]");
    g_assert_cmpstr(np_json_as_text(at(seen, "/y_axis/0")), ==, "100 GFLOP/s");
    g_assert_cmpstr(
        np_json_as_text(at(seen, "/dots/0")), ==,
        "cube: 1.00 TFLOP/s at 1 FLOP/B, under roofs of 100 TFLOP/s and 1.00 TB/s|25%|75%");
    assert_json(seen, "/roofs", "[\"M0,100L75,25H100\"]");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/page/hostile-names", test_hostile_names);
    g_test_add_func("/report/page/ranks-and-kernels", test_ranks_and_kernels);
    g_test_add_data_func("/report/page/steps-and-names", GINT_TO_POINTER(DESKTOP),
                         test_steps_and_names);
    g_test_add_data_func("/report/page/steps-and-names-narrow", GINT_TO_POINTER(NARROW),
                         test_steps_and_names);
    g_test_add_func("/report/page/runs", test_runs);
    g_test_add_func("/report/page/roofline", test_roofline);
    return g_test_run();
}
