/* Finding plugins, choosing one for a chip, and the reasons why one is skipped. */
#include <npuprof/replay.h>

#include "chips.h"

#include <glib/gstdio.h>
#include <npuprof/plugin.h>

#include <unistd.h>

/* The plugin's name, or the error. */
static char *choose(const char *path, const char *soc, int chip_id, const char *fallback)
{
    g_autoptr(NpRegistry) registry = np_registry_new(path);
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = np_registry_find_soc(registry, soc, chip_id, fallback, &error);
    g_assert_true(!plugin != !error);
    return g_strdup(plugin ? np_plugin_name(plugin) : error->message);
}

static void assert_fixture_gives(const char *path, const char *part)
{
    g_autofree char *outcome = choose(path, "Fixture", 99, NULL);
    test_assert_contains(outcome, part);
}

static void test_matching(void)
{
    static const struct {
        const char *soc;
        int chip_id;
        const char *fallback, *outcome;
    } cases[] = {
        {"Ascend910B3", 5, NULL, "soc-910b"},
        {"Ascend910B4-1", NP_NO_CHIP_ID, NULL, "soc-910b"},
        {"Ascend910_9391", 13, NULL, "soc-910b"},
        {"Ascend910_9599", 5, NULL, "soc-950"},
        {"Ascend950DT_95A1", 15, NULL, "soc-950"},
        {"Ascend310P3", 4, "soc-910b", "soc-310p"},
        {"Ascend310B4", 7, NULL, "soc-310b"},
        {NULL, 5, NULL, "soc-910b"},
        {"", 15, NULL, "soc-950"},
        {"AscendNext", 4, NULL, "soc-310p"},
        {"Ascend910B", 1, NULL, "soc-910a"},
        {"Ascend910ProB", 1, NULL, "soc-910a"},
        {"Ascend610", 2, NULL, "no plugin serves Ascend610, chip id 2; "},
        {"Ascend310", 0, "", "no plugin serves Ascend310, chip id 0; "},
        {NULL, 16, NULL, "no plugin serves chip id 16; "},
        {"Ascend610", 2, "soc-910b", "soc-910b"},
        {NULL, 2, "soc-911", "no plugin serves chip id 2, and the fallback 'soc-911' is no"},
        {NULL, 2, "mstx", "no plugin serves chip id 2, and the fallback 'mstx' is no"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = choose(NULL, cases[i].soc, cases[i].chip_id, cases[i].fallback);
        outcome[MIN(strlen(outcome), strlen(cases[i].outcome))] = '\0';
        g_assert_cmpstr(outcome, ==, cases[i].outcome);
    }
}

static void test_values_by_part(void)
{
    NpPlugin *plugin = chip_plugin("soc-910b");
    g_assert_cmpuint(np_plugin_core_mhz(plugin, NULL), ==, 1800);
    g_assert_cmpuint(np_plugin_core_mhz(plugin, "Ascend910B1"), ==, 1850);
    g_assert_cmpuint(np_plugin_core_mhz(plugin, "Ascend910_9362"), ==, 1500);
    g_assert_cmpuint(np_plugin_counter_khz(plugin, "Ascend910B1"), ==, 50000);
    g_assert_cmpstr(np_plugin_value(plugin, "EVENTS", "ResourceConflictRatio"), ==,
                    "0x64,0x65,0x66");
    g_assert_null(np_plugin_value(plugin, "events", "chip_ids"));
}

static void test_reasons(void)
{
    static const char *const cases[][2] = {
        {"too_new", "too new"},
        {"too_old", "ABI 1, and this npuprof needs 2; rebuild it against this SDK"},
        {"too_short", "has 32 bytes"},
        {"no_decoder", "lacks a decoder"},
        {"no_stop", "start or stop"},
        {"misnamed", "named 'another'"},
        {"no_descriptor", "does not export npuprof_plugin_descriptor"},
        {"unresolved", "function_that_nothing_defines"},
        {"declines", "the moon is down"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *folder = test_folder();
        place_fixture(folder, cases[i][0]);
        /* A broken plugin is not replaced by another chip's. */
        g_autofree char *outcome = choose(folder, "Fixture", 5, "soc-910b");
        test_assert_contains(outcome, " is skipped: ");
        test_assert_contains(outcome, cases[i][1]);
    }
}

static void test_bad_files(void)
{
    static const char *const cases[][3] = {
        {"none.so", "text, and no library", "none.so: "},
        {"none.ini", "[plugin]\nkind = soc\nnonsense\n", "none.ini:3"},
        {"none.ini", "[plugin]\nkind = chip\n", "kind must be"},
        {"none.ini", "[plugin]\nkind = soc\n", "needs 'patterns' or 'chip_ids'"},
        {"none.so", NULL, "none.so: No such file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *folder = test_folder();
        g_autofree char *path = g_build_filename(folder, cases[i][0], NULL);
        place_fixture(folder, "none");
        g_assert_no_errno(g_unlink(path));
        if (cases[i][1])
            test_write_in(folder, cases[i][0], cases[i][1]);
        assert_fixture_gives(folder, cases[i][2]);
    }
}

static void test_grown_elements(void)
{
    g_autofree char *folder = test_folder();
    place_fixture(folder, "newest");
    g_autoptr(NpRegistry) registry = np_registry_new(folder);
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = np_registry_find_soc(registry, NULL, 99, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(np_plugin_stream_of_channel(plugin, 2)->name, ==, "second.data");
}

static void test_oldest_descriptor(void)
{
    g_autofree char *folder = test_folder();
    place_fixture(folder, "oldest");
    g_autoptr(NpRegistry) registry = np_registry_new(folder);
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = np_registry_find_soc(registry, NULL, 99, NULL, &error);
    g_assert_no_error(error);
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    g_assert_cmpuint(descriptor->size, <, sizeof *descriptor);
    g_assert_null(descriptor->tables);
    g_assert_null(descriptor->replay);
    g_assert_null(descriptor->instructions);
    g_assert_true(np_plugin_decoder(plugin)->stamp == NULL);
    g_assert_cmpuint(np_plugin_stream_named(plugin, "stars_soc.data")->channel, ==, 50);
}

static void test_world_writable(void)
{
    static const struct {
        const char *path;
        int mode;
        bool refused;
    } cases[] = {
        {"above/own/none.so", 0646, true},
        {"above/own/none.ini", 0646, true},
        {"above/own", 0757, true},
        {"above/own", 01777, true},
        {"above", 0757, true},
        {"above", 01777, false},
        {"above/own", 0775, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *top = test_folder();
        g_autofree char *folder = g_build_filename(top, "above/own", NULL);
        g_autofree char *opened = g_build_filename(top, cases[i].path, NULL);
        g_assert_no_errno(g_mkdir_with_parents(folder, 0750));
        place_fixture(folder, "none");
        g_assert_no_errno(g_chmod(opened, cases[i].mode));
        g_autofree char *outcome = choose(folder, "Fixture", 99, NULL);
        g_autofree char *refusal = g_strdup_printf("every user may write to %s;", opened);
        if (cases[i].refused)
            test_assert_contains(outcome, refusal);
        else
            g_assert_cmpstr(outcome, ==, "none");
    }
}

static void test_link_into_world_writable(void)
{
    g_autofree char *safe = test_folder();
    g_autofree char *open = test_folder();
    g_autofree char *link = g_build_filename(safe, "none.so", NULL);
    g_autofree char *target = g_build_filename(open, "none.so", NULL);
    place_fixture(safe, "none");
    g_assert_no_errno(g_rename(link, target));
    g_assert_no_errno(symlink(target, link));
    g_assert_no_errno(g_chmod(open, 0777));
    assert_fixture_gives(safe, "every user may write");
}

static void test_not_from_current_folder(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *before = g_get_current_dir();
    place_fixture(folder, "none");
    g_assert_no_errno(g_chdir(folder));
    assert_fixture_gives(NULL, "no plugin serves");
    assert_fixture_gives("::", "no plugin serves");
    assert_fixture_gives(".", "give an absolute path");
    g_assert_no_errno(g_chdir(before));
}

static bool is_mapped(const char *folder)
{
    g_autofree char *maps = test_read("/proc/self/maps", NULL);
    return strstr(maps, folder);
}

static void test_first_that_loads_wins(void)
{
    g_autofree char *broken = test_folder();
    g_autofree char *good = test_folder();
    g_autofree char *hidden = test_folder();
    g_autofree char *path = g_strjoin(":", broken, good, hidden, NULL);
    place_fixture(broken, "none");
    test_write_in(broken, "none.so", "");
    place_fixture(good, "none");
    place_fixture(hidden, "none");

    g_autoptr(NpRegistry) registry = np_registry_new(path);
    g_assert_nonnull(np_registry_find_soc(registry, "Ascend910B3", 5, NULL, NULL));
    g_assert_false(is_mapped(good));
    NpPlugin *plugin = np_registry_find_soc(registry, NULL, NP_NO_CHIP_ID, "none", NULL);
    g_assert_true(g_str_has_prefix(np_plugin_manifest_path(plugin), good));
    g_assert_true(np_registry_shadowing(registry, np_registry_all(registry)[2]) == plugin);
    g_assert_true(is_mapped(good));
    g_assert_false(is_mapped(hidden));
}

static void *choose_on_thread(void *folder)
{
    return choose(folder, "Fixture", 99, NULL);
}

/* The fixture declines a second init. */
static void test_threads_initialise_once(void)
{
    g_autofree char *folder = test_folder();
    place_fixture(folder, "none");
    GThread *threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("chooser", choose_on_thread, folder);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autofree char *outcome = g_thread_join(threads[i]);
        g_assert_cmpstr(outcome, ==, "none");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/registry/matching", test_matching);
    g_test_add_func("/registry/values-by-part", test_values_by_part);
    g_test_add_func("/registry/reasons", test_reasons);
    g_test_add_func("/registry/bad-files", test_bad_files);
    g_test_add_func("/registry/oldest-descriptor", test_oldest_descriptor);
    g_test_add_func("/registry/grown-elements", test_grown_elements);
    g_test_add_func("/registry/world-writable", test_world_writable);
    g_test_add_func("/registry/link-into-world-writable", test_link_into_world_writable);
    g_test_add_func("/registry/not-from-current-folder", test_not_from_current_folder);
    g_test_add_func("/registry/first-that-loads-wins", test_first_that_loads_wins);
    g_test_add_func("/registry/threads-initialise-once", test_threads_initialise_once);
    return g_test_run();
}
