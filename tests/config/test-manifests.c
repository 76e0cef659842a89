/* Settings that plugins declare in their manifests. */
#include "config/table.h"
#include "config/vendor.h"
#include "plugin/registry.h"
#include "plugin/vendor-names.h"
#include "support/support.h"

#include <string.h>

#define HEAD "[plugin]\nkind = settings\n"
#define SWITCH "type = switch\ndefault = off\nhelp = h\n"
#define NUMBER "type = number\ndefault = 4\nhelp = h\n"

#define PROBE                                                                                      \
    HEAD "description = The probe\n"                                                               \
         "[setting.probe]\ntype = switch\ndefault = no\nhelp = Run the probe\nsampler = yes\n"     \
         "[Setting.Probe-Depth]\ntype = number\ndefault = 4\nmax = 9\nunit = m\nhelp = How deep\n" \
         "enables = collect.probe\noptions = acl.json\nvendor_name = depth\n"                      \
         "[setting.probe_lanes]\ntype = list\nchoices = 1, 2, Left_Hand\nhelp = Its lanes\n"       \
         "[setting.probe_label]\ntype = text\ndefault = none yet\nhelp = A label\n"                \
         "[setting.probe_map]\ntype = file\nhelp = A map\n"

/* Why the manifest is refused, beside the others in its folder; or NULL. */
static char *fault_in(const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autoptr(GError) error = NULL;
    return np_plugin_load(np_plugin_of_manifest(path), &error) ? NULL : g_strdup(error->message);
}

static char *fault_of(const char *text)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "mine.ini", text);
    return fault_in(folder, "mine.ini");
}

static void test_refusals(void)
{
    static const char *const rows[][2] = {
        {"[setting.a]\nhelp = h", "mine.ini:4: [setting.a]: it needs the key 'type'"},
        {"[setting.a]\ntype = text", "it needs the key 'help'"},
        {"[setting.a]\ntype = number\nhelp = h", "it needs the key 'default'"},
        {"[setting.a]\ntype = choice\nhelp = h\ndefault = x", "it needs the key 'choices'"},
        {"[setting.a]\ntype = int", "mine.ini:4: [setting.a]: type: 'int' is not one of switch,"},
        {"[setting.a]\n" NUMBER "maks = 3", "mine.ini:7: [setting.a]: 'maks' is not one of its"},
        {"[setting.a]\n" NUMBER "max = 3", "mine.ini:5: [setting.a]: default: '4' is not valid"},
        {"[setting.a]\n" NUMBER "min = 4\nmax = 3", "max: it is below min"},
        {"[setting.a]\n" NUMBER "min = -1", "min: '-1' is not a number"},
        {"[setting.a]\n" SWITCH "min = 1", "its type takes no 'min'"},
        {"[setting.a]\n" SWITCH "options = json", "'json' is not one of acl.json, ge"},
        {"[setting.a]\n" SWITCH "parameter = a:period_ms", "only a number or a list"},
        {"[setting.a]\n" NUMBER "parameter = a:period_ms", "a rate needs a min"},
        {"[setting.a]\ntype = list\nhelp = h\nchoices = x y", "'x y' is not one word"},
        {"[setting.a.b]\n" SWITCH, "'a.b' is not one word"},
        {"[setting.a Chip1]\n" SWITCH, "the same for all parts"},
        {"[settings.a]\n" SWITCH, "did you mean [setting.a]?"},
        {"[setting.l2]\n" SWITCH, "its name is taken by collect.l2 of npuprof"},
        {"[setting.output]\n" SWITCH, "its name is taken by output.dir"},
        {"[setting.host_sys]\n" SWITCH, "its name is taken by collect.host_sys of host-sys"},
        {"[setting.a]\n" SWITCH "parameter = result_dir", "its parameter is taken by output.dir"},
        {"[setting.a]\n" SWITCH "acl_config = 3", "its acl_config is taken"},
        {"[setting.a]\n" SWITCH "enables = collect.l3", "mine.ini:7: enables: 'collect.l3' is not"},
        {"[setting.a]\n" SWITCH "enables = collect.delay", "collect.delay is not a switch"},
        {"[setting.a]\n" SWITCH "excludes = hccl", "did you mean 'collect.hccl'?"},
        {"[module]\nwhen = collect.l2, collect.host_sis", "did you mean 'collect.host_sys'?"},
        {"[host]\nlacks = l3, dvpp_frq", "did you mean 'dvpp_freq'?"},
        {"[names]\nnotify_wiat = W", "did you mean 'notify_wait'?"},
        {"[names]\nstep = a*b", "with a * only at its start or its end"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strconcat(HEAD, rows[i][0], NULL);
        g_autofree char *fault = fault_of(text);
        test_assert_contains(fault ? fault : "it is taken", rows[i][1]);
    }
}

static void test_as_people_type(void)
{
    g_assert_null(fault_of(
        "[Plugin]\r\nKind = Settings\r\n[module]\r\nwhen = collect.l2,\xc2\xa0"
        "collect.a\r\n[SETTING.A]\r\n  Type: \"Switch\" ; why\r\nDefault = YES\r\nhelp = h"));
}

/* The first file's check covers the folder, and must not cover the others. */
static void test_each_file_is_checked(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run =
        test_script(folder, "mkdir own open; printf '"
                            "[plugin]\\nkind = settings\\n"
                            "' | tee own/{a,b,d}.ini > open/c.ini\n"
                            "chmod o+w own/b.ini open; ln -s ../open/c.ini own; printf "
                            "'[plugins]\\npath = own' > job.ini\n"
                            "npuprof plugins --config job.ini | awk '/^[a-d] / { print $1, $3 }'");
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, "a ok\nb skipped\nc skipped\nd ok\n");
}

static void test_shared_names(void)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "a.ini", HEAD "[setting.depth]\n" NUMBER);
    test_write_in(folder, "b.ini", HEAD "[setting.depth]\n" NUMBER);
    test_write_in(folder, "c.ini", HEAD "[setting.depth]\n" SWITCH);
    test_write_in(folder, "samplers.ini", HEAD "[setting.dvpp_freq]\n" NUMBER);
    g_assert_null(fault_in(folder, "a.ini"));
    g_assert_null(fault_in(folder, "b.ini"));
    g_autofree char *fault = fault_in(folder, "c.ini");
    test_assert_contains(fault, "its name is taken by collect.depth of a");

    /* A plugin that replaces an installed one decides its settings. */
    g_autoptr(NpSettings) settings = np_settings_new();
    g_assert_cmpstr(np_settings_text(settings, "collect.dvpp_freq"), ==, "50");
    g_assert_true(np_settings_set(settings, "plugins.path", folder, "test", NULL));
    g_assert_cmpstr(np_settings_text(settings, "collect.dvpp_freq"), ==, "4");
    g_assert_cmpstr(np_settings_text(settings, "collect.sys_lp"), ==, "on");
}

/* The file names the plugin's folder only after it has used the plugin's settings. */
static NpSettings *load_beside(const char *folder, const char *collect, GError **error)
{
    g_autofree char *text = g_strconcat("[collect]\n", collect, "\n[plugins]\npath = own\n", NULL);
    test_write_in(folder, "job.ini", text);
    g_autofree char *path = g_build_filename(folder, "job.ini", NULL);
    return np_settings_load(path, error);
}

static void test_values_reach_the_job(void)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "own/probe.ini", PROBE);
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) sent = load_beside(
        folder, "probe-depth = 0 m\nprobe_lanes = 1, left_hand\nprobe_label =\nprobe_map = m/a",
        &error);
    g_assert_no_error(error);
    g_autoptr(NpSettings) job = load_beside(folder, "", NULL);
    g_assert_cmpstr(np_settings_text(job, "collect.probe_label"), ==, "none yet");

    g_autofree char *parameters = np_settings_to_parameter_text(sent);
    g_assert_true(np_settings_apply_parameters(job, parameters, strlen(parameters), NULL));
    g_autofree char *map = g_build_filename(folder, "m/a", NULL);
    g_assert_cmpstr(np_settings_text(job, "collect.probe"), ==, "off");
    g_assert_cmpstr(np_settings_text(job, "collect.probe_depth"), ==, "0");
    g_assert_cmpstr(np_settings_text(job, "collect.probe_lanes"), ==, "1,Left_Hand");
    g_assert_cmpstr(np_settings_text(job, "collect.probe_label"), ==, "");
    g_assert_cmpstr(np_settings_text(job, "collect.probe_map"), ==, map);

    const char *options = "{\"depth\":7}";
    g_assert_true(np_settings_apply_acl_json(job, options, strlen(options), NULL));
    g_assert_cmpint(np_settings_number(job, "collect.probe_depth"), ==, 7);
    g_assert_true(np_settings_flag(job, "collect.probe"));
    np_settings_stop_samplers(job, true);
    g_assert_false(np_settings_flag(job, "collect.probe"));
    g_assert_false(np_settings_flag(job, "collect.sys_lp"));

    g_assert_null(load_beside(folder, "\nprobe_depth = 10", &error));
    test_assert_contains(error->message, "job.ini:3: probe_depth: '10' is not valid");
}

static void test_unknown_key_names_the_refusal(void)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "own/probe.ini", HEAD "[setting.depth]\ntype = number\nhelp = h");
    g_autoptr(GError) error = NULL;
    g_assert_null(load_beside(folder, "depth = 1", &error));
    test_assert_contains(error->message, "job.ini:2: 'collect.depth' is not a setting");
    test_assert_contains(error->message, "(probe is skipped: ");
    test_assert_contains(error->message, "it needs the key 'default')");
}

static void test_command_follows(void)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "own/probe.ini",
                  PROBE "[setting.sim]\n" SWITCH "[setting.rule]\n" SWITCH);
    test_write_in(folder, "job.ini", "[plugins]\npath = own");
    g_auto(TestRun) run = test_script(
        folder,
        "npuprof record --config job.ini --help | sed -n '/^The probe/,/^$/p' | tr -s ' '\n"
        "npuprof config --config job.ini --reference | grep probe_depth\n"
        "npuprof config --config job.ini --template | grep -A2 'How deep'\n"
        "npuprof complete record --config job.ini --probe-lanes=1,L\n"
        "npuprof record --no-summary -o out --depth 3 --rule=on --config job.ini --delay=1 \\\n"
        "    printenv PROFILER_SAMPLECONFIG | grep -o '\"collect[^,]*'\n"
        "! npuprof record --depth=3 true --config job.ini");
    test_assert_status(run, 0);
    g_assert_cmpstr(
        run.out, ==,
        "The probe:\n"
        " --probe=on|off Run the probe [off]\n"
        " --depth=M How deep [4]\n"
        " --probe-lanes=1,2,Left_Hand Its lanes\n"
        " --probe-label=TEXT A label [none yet]\n"
        " --probe-map=FILE A map\n"
        " --rule=on|off h [off]\n\n"
        "| `probe_depth` † | How deep | 0 to 9 m | 4 | `--depth`, acl.json as `depth` |\n"
        "## How deep.\n## Takes 0 to 9 m.\n#probe_depth = 4\n"
        "words\n1,Left_Hand\n"
        "\"collect.probe\":\"on\"\n\"collect.probe_depth\":\"3\"\n"
        "\"collect.probe_lanes\":\"\"\n\"collect.probe_label\":\"none yet\"\n"
        "\"collect.probe_map\":\"\"\n\"collect.sim\":\"off\"\n"
        "\"collect.rule\":\"on\"\n");
    g_assert_null(strstr(run.err, "is ignored"));
    test_assert_contains(run.err, "Unknown option --depth=3");
}

static void test_module_that_is_off_exports_nothing(void)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, "off.ini", "[module.hccl]\nenabled = off");
    g_auto(TestRun) run = test_script(
        folder, "npuprof record -o p --no-summary --sim Ascend910B3 -- \\\n"
                "    \"$PREFIX/lib/npuprof/sim/sample-train\" --steps 1 --layers 1\n"
                "npuprof export p --only summary -o on; npuprof export p --only summary -o off "
                "--config off.ini\n"
                "ls on/communication_links_*; diff on/op_summary_* off/op_summary_*\n"
                "! ls off/communication_links_*");
    test_assert_status(run, 0);
}

static void test_vendor_names(void)
{
    g_assert_false(np_name_means("MyWait", NP_MEANS_NOTIFY_WAIT));
    g_assert_null(fault_of(HEAD "[names]\nnotify_wait = MyWait, Long*, *Short"));
    np_registry_shared(NULL); /* For the installed names. */
    static const char *const waits[] = {"MyWait", "Notify_Wait", "Long", "Longer", "VeryShort"};
    static const char *const others[] = {"", "MyWai", "MyWaits", "mywait", "aLong", "Shorter"};
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        g_assert_true(np_name_means(waits[i], NP_MEANS_NOTIFY_WAIT));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(np_name_means(others[i], NP_MEANS_NOTIFY_WAIT));
    g_assert_true(np_name_means("HcomSEND_1", NP_MEANS_POINT_TO_POINT));
}

/* Whatever a manifest holds, each row that it gets has a valid default, which a job takes back. */
static void test_garbled(void)
{
    static const char *const pieces[] = {
        "[setting.a]\n",
        "[setting.b]\n",
        "[setting.]\n",
        SWITCH,
        NUMBER,
        "type = list\n",
        "type = choice\n",
        "type = file\n",
        "help = h\n",
        "default = 0\n",
        "default =\n",
        "default = x\n",
        "choices = x, 1\n",
        "choices =\n",
        "min = 5\n",
        "max = 0\n",
        "max = 5\n",
        "unit = ms\n",
        "sampler = on\n",
        "parameter = p\n",
        "parameter = p:period_us\n",
        "parameter = q:integer\n",
        "repeats = r:x,\n",
        "repeats = r:1, s\n",
        "enables = collect.b\n",
        "enables = collect.a\n",
        "excludes = collect.a\n",
        "excludes =\n",
        "vendor_name = b\n",
        "\xff\n",
    };
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(HEAD "[setting.a]\n");
        g_string_append(text, g_test_rand_bit() ? SWITCH : NUMBER);
        for (int count = g_test_rand_int_range(0, 6); count > 0; count--)
            g_string_append(text, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        g_autofree char *folder = test_folder();
        test_write_in(folder, "mine.ini", text->str);
        g_autofree char *fault = fault_in(folder, "mine.ini");
        test_assert_contains(fault ? fault : "mine.ini:", "mine.ini:");

        g_autoptr(NpSettings) settings = np_settings_new();
        np_settings_set(settings, "plugins.path", folder, "test", NULL);
        for (const NpSetting *row = np_settings_rows(settings); row->key; row++)
            if (g_strcmp0(row->plugin, "mine") == 0)
                g_assert_true(np_settings_request(settings, row, row->initial, "test", NULL));
        g_autofree char *parameters = np_settings_to_parameter_text(settings);
        g_autoptr(GError) error = NULL;
        if (!np_settings_apply_parameters(settings, parameters, strlen(parameters), &error))
            g_error("%s\n%s", error->message, text->str);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/manifests/refusals", test_refusals);
    g_test_add_func("/manifests/as-people-type", test_as_people_type);
    g_test_add_func("/manifests/each-file-is-checked", test_each_file_is_checked);
    g_test_add_func("/manifests/shared-names", test_shared_names);
    g_test_add_func("/manifests/values-reach-the-job", test_values_reach_the_job);
    g_test_add_func("/manifests/unknown-key-names-the-refusal", test_unknown_key_names_the_refusal);
    g_test_add_func("/manifests/command-follows", test_command_follows);
    g_test_add_func("/manifests/module-that-is-off", test_module_that_is_off_exports_nothing);
    g_test_add_func("/manifests/vendor-names", test_vendor_names);
    g_test_add_func("/manifests/garbled", test_garbled);
    return g_test_run();
}
