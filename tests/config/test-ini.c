/* INI files as people type them, and the order of the files. */
#include "config/settings.h"
#include "config/table.h"
#include "support/support.h"

#include <string.h>
#include <unistd.h>

static char *write_ini(const char *folder, const char *relative, const char *text, gssize size)
{
    char *path = g_build_filename(folder, relative, NULL);
    test_write(path, text, size);
    return path;
}

static NpSettings *load(const char *text, GError **error)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = write_ini(folder, "job.ini", text, -1);
    return np_settings_load(path, error);
}

static void assert_gives(const char *text, const char *key, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) settings = load(text, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(np_settings_text(settings, key), ==, expected);
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(load(text, &error));
    test_assert_contains(error->message, message);
}

static const char *pick(const char *const *options)
{
    return options[g_test_rand_int_range(0, (int)g_strv_length((char **)options))];
}
#define PICK(...) pick((const char *const[]){__VA_ARGS__, NULL})

static void type_entry(GString *text, const char *key, const char *value, const char *end)
{
    const char *quote = PICK("", "\"", "'");
    g_string_append_printf(text, "%s%s%s%s%s%s%s%s", PICK("", "  ", "\t"), key,
                           PICK("=", " = ", ": ", "\t=\t", "\xc2\xa0=\xc2\xa0"), quote, value,
                           quote, PICK("", " ", " ; a = b", "\t# it's \"so\""), end);
    g_string_append_printf(text, "%s%s", PICK("", "; l2 = off", "  # [other]"), end);
}

static void test_any_typing(void)
{
    assert_gives("[recorder]\nkeep = 30 seconds", "recorder.keep", "30s");
    assert_gives("[recorder]\nhang = 1.5 Minutes", "recorder.hang", "90s");
    assert_gives("[output]\nfolder_limit = 0.5TB", "output.folder_limit", "524288MB");
    assert_refused("[recorder]\nsize = 1,5GB", "'1,5GB' is not valid");
    for (int round = 0; round < 200; round++) {
        const char *end = PICK("\n", "\r\n", "\r");
        g_autoptr(GString) text = g_string_new(PICK("", "\xef\xbb\xbf"));
        g_string_append_printf(text, "%s%s", PICK("[collect]", " [ Collect ] ; why"), end);
        type_entry(text, PICK("l2", "L2"), PICK("on", "True", "YES", "1"), end);
        type_entry(text, PICK("ai_core", "AI-Core"), PICK("off", "FALSE", "no", "0"), end);
        type_entry(text, "task_time", PICK("l2", "L2", "level2"), end);
        type_entry(text, "host_sys", PICK("cpu,mem", "CPU, Mem"), end);
        type_entry(text, "aic_freq", PICK("20", "020", "20 Hz"), end);
        g_string_append_printf(text, "[OUTPUT]%s", end);
        type_entry(text, "storage_limit", PICK("2048MB", "2 gb", "2G", "2048 MiB", "2.0GiB"), end);
        type_entry(text, "dir", "/Data/run#2;a=b c", end);

        g_autoptr(GError) error = NULL;
        g_autoptr(NpSettings) settings = load(text->str, &error);
        g_assert_no_error(error);
        g_assert_true(np_settings_flag(settings, "collect.l2"));
        g_assert_false(np_settings_flag(settings, "collect.ai_core"));
        g_assert_cmpstr(np_settings_text(settings, "collect.task_time"), ==, "l2");
        g_assert_cmpstr(np_settings_text(settings, "collect.host_sys"), ==, "cpu,mem");
        g_assert_cmpint(np_settings_number(settings, "collect.aic_freq"), ==, 20);
        g_assert_cmpint(np_settings_number(settings, "output.storage_limit"), ==, 2048);
        g_assert_cmpstr(np_settings_text(settings, "output.dir"), ==, "/Data/run#2;a=b c");
        g_assert_true(g_str_has_suffix(np_settings_origin(settings, "collect.task_time"), ":6"));
    }
}

static void test_long_lines(void)
{
    g_autofree char *filler = g_strnfill(3000, 'x');
    g_autofree char *text = g_strdup_printf(
        "[collect]\n; %s l2 = on\n[output]\ndir%300s= /%s ; %s\n", filler, "", filler, filler);
    g_autofree char *path = g_strconcat("/", filler, NULL);
    assert_gives(text, "output.dir", path);
    assert_gives(text, "collect.l2", "off");
    g_autofree char *faulty = g_strconcat(text, "bad = 1\n", NULL);
    assert_refused(faulty, "job.ini:5: ");
}

static void test_refusals(void)
{
    static const char *const rows[][2] = {
        {"[collect]\n\ntask_tiem = l1", "job.ini:3: 'collect.task_tiem' is not a setting; did you "
                                        "mean 'task_time' in [collect]?"},
        {"[colect]\nenabled = on", "'enabled' in [collect]"},
        {"[collect]\nstorage_limit = 1GB", "'storage_limit' in [output]"},
        {"[collect]\noutput = /x", "'dir' in [output]"},
        {"l2 = on", "'l2' in [collect]"},
        {"[module.aicpu]\nenable = off", "'enabled' in [module.aicpu]"},
        {"[channel.160]\nperiod = 1", "'period' in [channel.<1 to 159>]"},
        {"[collect]\naic_mode = sample", "job.ini:2: aic_mode: 'sample' is not valid"},
        {"[collect]\naic_mode = samplebased", "did you mean 'sample-based'?"},
        {"[collect]\nhost_sys = cpu,netwrk", "did you mean 'network'?"},
        {"[collect]\nfp_point = conv1", "only programs set it"},
        {"[collect]\nl2 =", "it takes on, off"},
        {"[collect]\naic_freq = 101", "1 to 100 Hz"},
        {"[collect]\naic_freq = 1.5", "1 to 100 Hz"},
        {"[collect]\nduration = 5m", "1 to 4294967295 s"},
        {"[collect]\ndelay = -1", "'-1' is not valid"},
        {"[collect]\ndelay = 99999999999999999999999", "is not valid"},
        {"[output]\nstorage_limit = 500", "200MB or more"},
        {"[output]\nstorage_limit = 199MB", "200MB or more"},
        {"[output]\ndir = \"/a", "must end with it"},
        {"[collect] enabled = on", "job.ini:1: a [section] stands alone"},
        {"[collect\nl2 = on", "job.ini:1: a [section] stands alone"},
        {"[collect]\nl2 on", "job.ini:2: 'l2 on' is not of the form"},
        {"[collect]\nl2 ; = on\nbad = 1", "job.ini:2: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(rows[i][0], rows[i][1]);
}

static void test_unreadable(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *wide = write_ini(folder, "wide.ini", "\xff\xfe[\0c\0", 6);
    const char *const rows[][2] = {{"/no/such.ini", "cannot read /no/such.ini: No such file"},
                                   {folder, "Is a directory"},
                                   {"/dev/zero", "over 1 MiB"},
                                   {wide, "is not UTF-8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(np_settings_load(rows[i][0], &error));
        test_assert_contains(error->message, rows[i][1]);
    }
}

static void test_order_of_files(void)
{
    g_autofree char *home = test_folder();
    g_autofree char *user = write_ini(home, "npuprof/npuprof.ini", "[collect]\nl2=on\ndelay=1", -1);
    g_autofree char *named = write_ini(home, "named.ini", "[collect]\ndelay=2\nhccl=on", -1);
    g_autofree char *given = write_ini(home, "given.ini", "[collect]\ndelay=3", -1);
    g_autofree char *before = g_strdup(g_getenv("XDG_CONFIG_HOME"));
    g_setenv("XDG_CONFIG_HOME", home, TRUE);
    g_setenv("NPUPROF_CONFIG", named, TRUE);
    g_autoptr(NpSettings) by_variable = np_settings_load(NULL, NULL);
    g_autoptr(NpSettings) by_flag = np_settings_load(given, NULL);
    g_unsetenv("NPUPROF_CONFIG");

    /* A relative one would be read from the current folder. */
    g_autofree char *current = g_get_current_dir();
    g_assert_no_errno(chdir(home));
    g_setenv("XDG_CONFIG_HOME", ".", TRUE);
    g_autoptr(NpSettings) by_neither = np_settings_load(NULL, NULL);
    g_assert_no_errno(chdir(current));
    g_setenv("XDG_CONFIG_HOME", before, TRUE);

    g_assert_true(g_str_has_prefix(np_settings_origin(by_variable, "collect.l2"), user));
    g_assert_cmpint(np_settings_number(by_variable, "collect.delay"), ==, 2);
    g_assert_cmpint(np_settings_number(by_flag, "collect.delay"), ==, 3);
    g_assert_false(np_settings_flag(by_flag, "collect.hccl"));
    g_assert_null(np_settings_origin(by_neither, "collect.l2"));
}

static void test_plugin_folders(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = write_ini(folder, "a.ini", "[plugins]\npath = :/opt/x::build: .", -1);
    g_autoptr(NpSettings) settings = np_settings_load(path, NULL);
    g_autofree char *expected = g_strdup_printf("/opt/x:%s/build:%s", folder, folder);
    g_assert_cmpstr(np_settings_text(settings, "plugins.path"), ==, expected);
    g_assert_false(np_settings_set(settings, "plugins.path", "/a:b", "test", NULL));
}

static void test_modules_and_channels(void)
{
    g_autoptr(NpSettings) settings = load("[module.AICPU]\nenabled=off\n[module.host-sys]\n"
                                          "enabled=no\n[channel.53]\nread=off\nperiod=20",
                                          NULL);
    g_assert_false(np_settings_module_enabled(settings, 36, NULL));
    g_assert_false(np_settings_module_enabled(settings, 100, "host-sys"));
    g_assert_true(np_settings_module_enabled(settings, 100, "mstx"));
    g_assert_true(np_settings_module_enabled(settings, 45, NULL));
    g_assert_cmpint(np_settings_channel(settings, 53, "enabled"), ==, 1);
    g_assert_cmpint(np_settings_channel(settings, 53, "read"), ==, 0);
    g_assert_cmpint(np_settings_channel(settings, 53, "period"), ==, 20);
    g_assert_cmpint(np_settings_channel(settings, 50, "period"), ==, 0);
}

static void test_defaults_are_valid(void)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    const NpSetting *rows = np_settings_rows(settings);
    for (const NpSetting *setting = rows; setting->key; setting++) {
        g_autofree char *text = np_setting_parse(setting, setting->initial, NULL);
        g_assert_cmpstr(text, ==, setting->initial);
        if (setting->enables)
            g_assert_cmpint(np_setting_among(rows, setting->enables)->type, ==, NP_SETTING_SWITCH);
    }
}

static void test_garbled(void)
{
    g_autofree char *folder = test_folder();
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int piece = g_test_rand_int_range(0, 12); piece > 0; piece--)
            g_string_append(text, PICK("[", "]", "[collect]\n", "[channel.", "[module.", ".", "=",
                                       ":", "\"", "'", " ", ";", "#", "\n", "\r", "l2", "on", "7",
                                       "host_sys=", ",", "\xff", "\xef\xbb\xbf", "%s"));
        g_autofree char *path = write_ini(folder, "garbled.ini", text->str, -1);
        g_autoptr(GError) error = NULL;
        g_autoptr(NpSettings) settings = np_settings_load(path, &error);
        g_assert_true(!settings != !error);
        if (error)
            test_assert_contains(error->message, "garbled.ini:");
    }
}

static void test_shipped_profiles(void)
{
    g_autofree char *folder = test_installed("share/npuprof/profiles");
    g_auto(GStrv) profiles = test_glob("%s/*.ini", folder);
    g_assert_cmpint(g_strv_length(profiles), >=, 5);
    for (char **profile = profiles; *profile; profile++) {
        g_autoptr(GError) error = NULL;
        np_settings_free(np_settings_load(*profile, &error));
        g_assert_no_error(error);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/ini/any-typing", test_any_typing);
    g_test_add_func("/ini/long-lines", test_long_lines);
    g_test_add_func("/ini/refusals", test_refusals);
    g_test_add_func("/ini/unreadable", test_unreadable);
    g_test_add_func("/ini/order-of-files", test_order_of_files);
    g_test_add_func("/ini/plugin-folders", test_plugin_folders);
    g_test_add_func("/ini/modules-and-channels", test_modules_and_channels);
    g_test_add_func("/ini/defaults-are-valid", test_defaults_are_valid);
    g_test_add_func("/ini/garbled", test_garbled);
    g_test_add_func("/ini/shipped-profiles", test_shipped_profiles);
    return g_test_run();
}
