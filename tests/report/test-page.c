/* The page of --html, in headless Chromium. */
#include <unistd.h>

#include "export/sample.h"
#include "report/jobs.h"

#define HOSTILE "</script><script>document.title='taken'</script><img src=x><!--"

static TestRun load_page(const char *chromium, const char *folder, const char *page)
{
    g_autofree char *home = g_strconcat("HOME=", folder, NULL);
    g_autofree char *profile = g_strconcat("--user-data-dir=", folder, "/profile", NULL);
    g_autofree char *address = g_filename_to_uri(page, NULL, NULL);
    return test_run(OPTIONS(home),
                    OPTIONS(chromium, "--headless", "--disable-gpu", "--disable-quic",
                            "--no-first-run", "--disable-background-networking",
                            "--disable-component-update", "--disable-sync",
                            "--enable-logging=stderr", profile, "--dump-dom", address,
                            geteuid() == 0 ? "--no-sandbox" : NULL));
}

/* What user.js saw in the report of that folder. */
static json_object *use_page(const char *chromium, const char *captures)
{
    g_autofree char *folder = test_folder(), *page = g_build_filename(folder, "page.html", NULL);
    g_auto(TestRun) report = test_npuprof("report", captures, "--html", page);
    test_assert_status(report, 0);
    g_autofree char *script_path = test_source("tests/report/user.js"),
                    *script = test_read(script_path, NULL);
    g_autofree char *text = test_read(page, NULL),
                    *used = g_strconcat(text, "<script>", script, "</script>", NULL);
    test_write_in(folder, "page.html", used);

    g_auto(TestRun) browser = load_page(chromium, folder, page);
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
    assert_json(seen, "/foreign", "0");
    assert_json(seen, "/requests", "0");
    g_assert_false(
        g_regex_match_simple("undefined|NaN|null|\\[object", np_json_text(seen, "text"), 0, 0));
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

    g_autoptr(json_object) seen = use_page(chromium, folder);
    assert_json(seen, "/listed", "[\"<script>\",\"Op4\",\"Op3\",\"Op2\",\"Op1\",\"" HOSTILE "\"]");
    assert_json(seen, "/ascending",
                "[\"" HOSTILE "\",\"Op1\",\"Op2\",\"Op3\",\"Op4\",\"<script>\"]");
    assert_json(seen, "/found", "[\"" HOSTILE "\",\"<script>\"]");
    g_assert_true(g_str_has_prefix(np_json_text(seen, "title"), "npuprof: "));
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

    g_autoptr(json_object) seen = use_page(chromium, folder);
    assert_json(
        seen, "/sections",
        "[\"Findings\",\"Ranks\",\"Where the device's time went\",\"Operators\",\"Kernels\","
        "\"Longest idle gaps\",\"Collectives\",\"Host APIs\",\"Completeness\"]");
    assert_json(seen, "/lanes", "3");
    assert_json(seen, "/tables", "[\"PipeUtilization\"]");
    const char *const phrases[] = {"Straggler. Rank 2 ", "This data is simulated",
                                   "with an uncertainty of", "add_vector: vector kernel",
                                   "aiv_mte2_ratio"};
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        test_assert_contains(np_json_text(seen, "text"), phrases[i]);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/page/hostile-names", test_hostile_names);
    g_test_add_func("/report/page/ranks-and-kernels", test_ranks_and_kernels);
    return g_test_run();
}
