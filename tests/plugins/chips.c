#include "chips.h"

const char *const chip_names[] = {"soc-310b", "soc-310p", "soc-910a", "soc-910b", "soc-950", NULL};

NpPlugin *chip_plugin(const char *name)
{
    g_autoptr(NpRegistry) registry = np_registry_new(NULL);
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = np_registry_find_soc(registry, NULL, NP_NO_CHIP_ID, name, &error);
    g_assert_no_error(error);
    return plugin;
}

void place_fixture(const char *folder, const char *defect)
{
    g_autofree char *library = g_strconcat(defect, ".so", NULL);
    g_autofree char *manifest = g_strconcat(defect, ".ini", NULL);
    g_autofree char *built = g_build_filename(FIXTURE_DIR, library, NULL);
    gsize size;
    g_autofree char *bytes = test_read(built, &size);
    g_autofree char *placed = g_build_filename(folder, library, NULL);
    test_write(placed, bytes, (gssize)size);
    test_write_in(folder, manifest,
                  "[plugin]\nkind = soc\n[soc]\npatterns = Fixture\nchip_ids = 99\n");
    g_autofree char *samples = g_strconcat(defect, ".samples", NULL);
    test_write_in(folder, samples,
                  "[a task]\nstream = stars_soc.data\n"
                  "record = 0000 d36b 0300 0700 01\nrecord = 4100 d36b 0300 0700 02\n"
                  "event = task_start stream=3 task=7 tick=1 type=AI_CORE class=ai_core\n"
                  "event = task_end stream=3 task=7 tick=2 type=AI_CORE class=ai_core\n");
}

char *place_example_chip(void)
{
    char *folder = test_folder();
    g_auto(TestRun) run =
        test_script(folder, "cp -r \"$PREFIX\"/share/npuprof/examples/soc-x1/. .\n"
                            "cp " FIXTURE_DIR "/soc-x1{,.sim}.so .");
    test_assert_status(run, 0);
    return folder;
}
