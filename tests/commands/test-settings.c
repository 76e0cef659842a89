/* npuprof config and env, and the files that are made from the table of settings. */
#include "support/support.h"

#include <string.h>

static void assert_current(const char *file, const char *option)
{
    g_autofree char *path = test_source(file);
    g_autofree char *committed = test_read(path, NULL);
    g_auto(TestRun) run = test_npuprof("config", option);
    test_assert_status(run, 0);
    if (!g_str_equal(run.out, committed))
        g_test_fail_printf("%s is stale; run: npuprof config %s > %s", file, option, file);
}

static void test_generated_files(void)
{
    assert_current("docs/settings.md", "--reference");
    assert_current("conf/npuprof.ini", "--template");
}

static char *without_origins(const char *listing)
{
    g_autoptr(GRegex) origin = g_regex_new(" +; [^\"\n]*$", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(origin, listing, -1, 0, "", 0, NULL);
}

static void assert_same_settings(const char *listing, const char *ini_text)
{
    g_autofree char *file = test_new_file("again.ini", ini_text);
    g_auto(TestRun) run = test_npuprof("config", "--config", file);
    test_assert_status(run, 0);
    g_autofree char *expected = without_origins(listing);
    g_autofree char *got = without_origins(run.out);
    g_assert_cmpstr(got, ==, expected);
}

static void test_listing_reads_back(void)
{
    g_autofree char *file = test_new_file("job.ini", "[output]\ndir = '/a b ; c'\n[channel.53]\n"
                                                     "read = no\n[module.mstx]\nenabled = 0\n");
    g_auto(TestRun) run = test_npuprof("config", "--config", file);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "dir = \"/a b ; c\"");
    test_assert_contains(run.out, "job.ini:2\n");
    test_assert_contains(run.out, "[module.mstx]\nenabled = off");
    assert_same_settings(run.out, run.out);
}

static void test_template_holds_the_defaults(void)
{
    g_auto(TestRun) defaults = test_npuprof("config");
    g_auto(TestRun) template = test_npuprof("config", "--template");
    *strstr(template.out, "#[module.") = '\0';
    g_autoptr(GRegex) comment = g_regex_new("^#", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *active = g_regex_replace_literal(comment, template.out, -1, 0, "", 0, NULL);
    assert_same_settings(defaults.out, active);
}

static void test_acl_json(void)
{
    g_autofree char *good = test_new_file("acl.json", "{\"profiler\": {\"task_time\": \"l0\"}}");
    g_auto(TestRun) run = test_npuprof("config", "--acl-json", good);
    test_assert_status(run, 0);
    g_assert_true(g_regex_match_simple("task_time = l0 +; acl.json", run.out, 0, 0));
}

static void test_bad_file(void)
{
    g_autofree char *file = test_new_file("job.ini", "[collect]\nenable = on\n");
    g_auto(TestRun) run = test_npuprof("config", "--config", file);
    test_assert_status(run, 1);
    test_assert_contains(run.err, "job.ini:2: 'collect.enable' is not a setting");
    g_assert_cmpstr(run.out, ==, "");
}

static void test_words_of_plugins(void)
{
    static const char *const rows[][2] = {
        {"[collect]\naic_metrics = memoryub\n[module.Host-Sys]\nenabled = off"},
        {"[collect]\naic_metrics = custom:0x8, 10"},
        {"[collect]\naic_metrics = Memroy", "job.ini:2: aic_metrics: 'Memroy' .* 'Memory'\\?"},
        {"[module.aicup]\nenabled = off", "job.ini:2: no module 'aicup' .*module.aicpu"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *file = test_new_file("job.ini", rows[i][0]);
        g_auto(TestRun) run = test_npuprof("config", "--config", file);
        test_assert_status(run, rows[i][1] ? 1 : 0);
        g_assert_true(g_regex_match_simple(rows[i][1] ? rows[i][1] : "^$", run.err, 0, 0));
    }
}

static void test_env(void)
{
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *compat = test_installed("lib/npuprof/compat");
    const char *script = "unset LD_LIBRARY_PATH; eval \"$(\"$0\" env)\"; echo \"$LD_LIBRARY_PATH\";"
                         "export LD_LIBRARY_PATH=\"/it's mine:$LD_LIBRARY_PATH\";"
                         "eval \"$(\"$0\" env)\"; echo \"$LD_LIBRARY_PATH\"";
    g_auto(TestRun) run = test_run(NULL, (const char *[]){"/bin/sh", "-c", script, npuprof, NULL});
    /* No empty item, which would stand for the current folder. */
    g_autofree char *expected = g_strdup_printf("%s\n%s:/it's mine\n", compat, compat);
    g_assert_cmpstr(run.out, ==, expected);
}

static TestRun run_deployed(const char *output, const char *collect)
{
    g_autofree char *text = g_strdup_printf("[output]\ndir = %s\n[collect]\n%s", output, collect);
    g_autofree char *file = test_new_file("deploy.ini", text);
    g_autofree char *variable = g_strconcat("NPUPROF_CONFIG=", file, NULL);
    g_autofree char *train = test_installed("lib/npuprof/sim/sample-train");
    return test_run((const char *[]){variable, NULL},
                    (const char *[]){train, "--steps", "1", NULL});
}

static void test_deployment(void)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) misspelt = run_deployed(output, "enabled = on\ntask_tiem = l0");
    test_assert_status(misspelt, 0);
    test_assert_contains(misspelt.err, "deploy.ini:5: ");
    g_auto(GStrv) none = test_glob("%s/*", output);
    g_assert_null(none[0]);

    g_auto(TestRun) run = run_deployed(output, "enabled = on");
    test_assert_status(run, 0);
    g_free(test_glob_one("%s/PROF_*/device_0/end_info.0", output));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/config/generated-files", test_generated_files);
    g_test_add_func("/config/listing-reads-back", test_listing_reads_back);
    g_test_add_func("/config/template-holds-the-defaults", test_template_holds_the_defaults);
    g_test_add_func("/config/acl-json", test_acl_json);
    g_test_add_func("/config/bad-file", test_bad_file);
    g_test_add_func("/config/words-of-plugins", test_words_of_plugins);
    g_test_add_func("/config/deployment", test_deployment);
    g_test_add_func("/env/loader-path", test_env);
    return g_test_run();
}
