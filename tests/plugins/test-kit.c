/* `npuprof plugins`, and its conformance kit on sound and on faulty plugins. */
#include "chips.h"

static TestRun check_fixture(const char *defect)
{
    g_autofree char *folder = test_folder();
    g_autofree char *library = g_strdup_printf("%s/%s.so", folder, defect);
    place_fixture(folder, defect);
    return test_npuprof("plugins", "--check", library);
}

static void test_shipped_chip(const void *name)
{
    g_auto(TestRun) run = test_npuprof("plugins", "--check", name);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "cut at every byte");
    g_assert_null(strstr(run.out, "skipped"));
}

static void test_defects(void)
{
    static const char *const cases[][2] = {
        {"too_new", "FAILED   descriptor"},
        {"leaks", "channel 1 still runs after stop"},
        {"no_rollback", "when start number 2 fails, channel 50 still runs after start has failed"},
        {"forgets_cut_records", "other events when cut at byte 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = check_fixture(cases[i][0]);
        test_assert_status(run, 1);
        test_assert_contains(run.out, cases[i][1]);
        test_assert_contains(run.out, "does not conform");
    }
    g_auto(TestRun) sound = check_fixture("none");
    test_assert_status(sound, 0);
    g_auto(TestRun) oldest = check_fixture("oldest");
    test_assert_status(oldest, 0);
    test_assert_contains(oldest.out, "the decoder has no stamp");
}

static void test_missing_event(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *installed = test_installed("lib/npuprof/plugins/soc-310p.so");
    g_autofree char *library = g_build_filename(folder, "soc-310p.so", NULL);
    g_auto(TestRun) copy = test_run(NULL, (const char *[]){"cp", installed, library, NULL});
    test_assert_status(copy, 0);
    test_write_in(folder, "soc-310p.ini",
                  "[plugin]\nkind = soc\n[soc]\nchip_ids = 4\nmetric_groups = PipeUtilization\n"
                  "[metrics]\ntask = metrics/task-8-slots.ini\n"
                  "[events]\nPipeUtilization = 0x8,0x9,0xb,0xc,0xd,0x54,0x55\n");
    g_auto(TestRun) run = test_npuprof("plugins", "--check", library);
    test_assert_status(run, 1);
    test_assert_contains(run.out, "PipeUtilization: mac_time needs an event that is not collected");
}

static void test_list(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *settings = test_folder();
    g_autofree char *config = g_build_filename(settings, "my.ini", NULL);
    g_autofree char *text = g_strdup_printf("[plugins]\npath = %s:%s/absent\n", folder, folder);
    place_fixture(folder, "too_new");
    test_write_in(folder, "odd.ini", "[plugin]\nkind = module\ndescription = a\033[2Jb\n");
    test_write_in(settings, "my.ini", text);
    g_auto(TestRun) run = test_npuprof("plugins", "--config", config);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "soc-910b      chip    ok");
    test_assert_contains(run.out, "too_new       chip    skipped\n    reason    it is too new");
    test_assert_contains(run.out, "reason    No such file");
    g_assert_null(strchr(run.out, '\033'));

    g_auto(TestRun) unknown = test_npuprof("plugins", "--check", "soc-911");
    test_assert_status(unknown, 2);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (const char *const *name = chip_names; *name; name++) {
        g_autofree char *path = g_strconcat("/kit/", *name, NULL);
        g_test_add_data_func(path, *name, test_shipped_chip);
    }
    g_test_add_func("/kit/defects", test_defects);
    g_test_add_func("/kit/missing-event", test_missing_event);
    g_test_add_func("/kit/list", test_list);
    return g_test_run();
}
