/* acl.json, GE's options, aclprofSetConfig, the parameter JSON, profSwitch and prof.json. */
#include "base/error.h"
#include "config/source.h"
#include "config/table.h"
#include "config/vendor.h"
#include "support/support.h"

#include <string.h>

#define START_BITS (UINT64_C(1) << 63 | UINT64_C(1) << 31)

typedef gboolean (*Apply)(NpSettings *settings, const char *text, size_t size, GError **error);

/* Tests write JSON with single quotes. The copy has no final NUL, as a caller's need not. */
static NpSettings *try_json(Apply apply, const char *text, GError **error)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    g_autofree char *exact = g_memdup(quoted, MAX(strlen(quoted), 1));
    g_autoptr(NpSettings) settings = np_settings_new();
    return apply(settings, exact, strlen(quoted), error) ? g_steal_pointer(&settings) : NULL;
}

static NpSettings *from_json(Apply apply, const char *text)
{
    g_autoptr(GError) error = NULL;
    NpSettings *settings = try_json(apply, text, &error);
    g_assert_no_error(error);
    return settings;
}

static void test_vendor_switch_words(void)
{
    g_autoptr(NpSettings) acl = from_json(np_settings_apply_acl_json, "{'switch':'on'}");
    g_assert_cmphex(np_settings_switch(acl) | START_BITS, ==, 0xC0000000A4000947);
    g_autoptr(NpSettings) ge = from_json(np_settings_apply_ge_options, "{'output':'/x'}");
    g_assert_cmphex(np_settings_switch(ge) | START_BITS, ==, 0xC000000084000803);
}

static void test_options(void)
{
    static const struct {
        Apply apply;
        const char *text, *key, *value;
    } rows[] = {
        {np_settings_apply_acl_json, "{}", "collect.enabled", "off"},
        {np_settings_apply_acl_json, "\xef\xbb\xbf{'switch':'on'}\r\n", "collect.enabled", "on"},
        {np_settings_apply_acl_json, "{'task_trace':'l0'}", "collect.task_time", "l0"},
        {np_settings_apply_acl_json, "{'task_time':'l2','task_trace':'on'}", "collect.task_time",
         "l2"},
        {np_settings_apply_acl_json, "{'l2':''}", "collect.l2", "off"},
        {np_settings_apply_acl_json, "{'dvpp_freq':20}", "collect.dvpp_profiling", "on"},
        {np_settings_apply_acl_json, "{'output':'out'}", "output.dir", "out"},
        {np_settings_apply_ge_options, "{}", "collect.enabled", "on"},
        {np_settings_apply_ge_options, "{'task_trace':'l0'}", "collect.task_time", "l1"},
        {np_settings_apply_ge_options, "{'aic_metrics':''}", "collect.ai_core", "on"},
        {np_settings_apply_ge_options, "{'training_trace':'on'}", "collect.training_trace", "on"},
        {np_settings_apply_ge_options, "{'storage_limit':'20MB'}", "output.storage_limit", "200MB"},
        {np_settings_apply_ge_options, "{'storage_limit':'big'}", "output.storage_limit", ""},
        {np_settings_apply_parameters, "{'unknown':[1]}", "collect.task_time", "l1"},
        {np_settings_apply_parameters, "{'prof_level':'level2'}", "collect.task_time", "l2"},
        {np_settings_apply_parameters, "{'prof_level':'off','taskTime':'on','taskTrace':'on'}",
         "collect.task_time", "l1"},
        {np_settings_apply_parameters, "{'taskTime':'on','taskTrace':'off'}", "collect.task_time",
         "off"},
        {np_settings_apply_parameters, "{'host_sys':'cpu','host_mem_profiling':'on'}",
         "collect.host_sys", "cpu,mem"},
        {np_settings_apply_parameters, "{'host_sys_pid':-1}", "collect.host_sys_pid", "0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(NpSettings) settings = from_json(rows[i].apply, rows[i].text);
        g_assert_cmpstr(np_settings_text(settings, rows[i].key), ==, rows[i].value);
    }
}

static void test_refusals(void)
{
    static const struct {
        Apply apply;
        const char *text, *message;
    } rows[] = {
        {np_settings_apply_acl_json, "{'switch':'off','aic_metric':''}", "mean 'aic_metrics'?"},
        {np_settings_apply_acl_json, "{'training_trace':'on'}",
         "acl.json: 'training_trace' is not"},
        {np_settings_apply_acl_json, "{'switch':true}", "takes text in quotes, not true"},
        {np_settings_apply_acl_json, "{'l2':null}", "takes text in quotes, not null"},
        {np_settings_apply_acl_json, "{'dvpp_freq':'20'}", "takes a whole number"},
        {np_settings_apply_acl_json, "{'dvpp_freq':0}", "1 to 100 Hz"},
        {np_settings_apply_acl_json, "{'storage_limit':'20MB'}", "200MB or more"},
        {np_settings_apply_acl_json, "{'task_trace':'l9'}", "task_trace"},
        {np_settings_apply_acl_json, "{'optype':'Add,,Mul'}", "is not valid"},
        {np_settings_apply_acl_json, "{'switch':'on'", "ends too early"},
        {np_settings_apply_acl_json, "{} {}", "more text follows"},
        {np_settings_apply_acl_json, "[]", "not a JSON object"},
        {np_settings_apply_acl_json, "", "not a JSON object"},
        {np_settings_apply_ge_options, "{'switch':'on'}", "GE options: 'switch' is not"},
        {np_settings_apply_ge_options, "{'task_trace':'l9'}", "task_trace"},
        {np_settings_apply_parameters, "{'acl':1}", "acl must be text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(try_json(rows[i].apply, rows[i].text, &error));
        g_assert_error(error, NP_ERROR, NP_ERROR_INVALID);
        test_assert_contains(error->message, rows[i].message);
    }
}

static void test_files_outrank_defaults_of_a_source(void)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    np_settings_set(settings, "collect.runtime_api", "off", "file", NULL);
    np_settings_set(settings, "collect.l2", "on", "file", NULL);
    np_settings_set(settings, "output.dir", "/policy", "file", NULL);
    const char *text = "{\"l2\":\"off\"}";
    g_assert_true(np_settings_apply_acl_json(settings, text, strlen(text), NULL));
    g_assert_false(np_settings_flag(settings, "collect.runtime_api"));
    g_assert_false(np_settings_flag(settings, "collect.l2"));
    g_assert_cmpstr(np_settings_text(settings, "output.dir"), ==, "/policy");
}

static void test_acl_config(void)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    g_assert_true(np_settings_apply_acl_config(settings, 3, "20", 2, NULL));
    g_assert_true(np_settings_apply_acl_config(settings, 8, "cpu,mem", 7, NULL));
    g_assert_true(np_settings_lists(settings, "collect.host_sys", "mem"));
    g_auto(GStrv) options = np_settings_device_options(settings);
    g_assert_cmpstrv(options, ((const char *[]){"collect.sys_hardware_mem",
                                                "collect.sys_hardware_mem_freq", NULL}));
    const int rows[][2] = {
        {0, NP_ERROR_USAGE}, {17, NP_ERROR_USAGE}, {2, NP_ERROR_INVALID}, {5, NP_ERROR_INVALID}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(np_settings_apply_acl_config(settings, rows[i][0], "500", 3, &error));
        g_assert_error(error, NP_ERROR, rows[i][1]);
    }
}

static char *random_value(const NpSetting *setting)
{
    g_auto(GStrv) choices = g_strsplit(setting->choices ? setting->choices : "on off", " ", -1);
    if (setting->type == NP_SETTING_SIZE)
        return g_strdup_printf("%dMB", g_test_rand_int_range(200, 9000));
    if (setting->type != NP_SETTING_NUMBER)
        return g_strdup(choices[g_test_rand_int_range(0, (int)g_strv_length(choices))]);
    /* A rate travels as its period, so only the divisors of 1000 come back unchanged. */
    return g_strdup_printf("%d", (int)setting->min * (g_test_rand_bit() ? 5 : 8));
}

static NpSettings *random_settings(void)
{
    NpSettings *settings = np_settings_new();
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        g_autofree char *value = random_value(setting);
        if ((setting->parameter || setting->traits & NP_SETTING_FLAG) && g_test_rand_bit())
            g_assert_true(np_settings_set(settings, setting->key, value, "test", NULL));
    }
    return settings;
}

static void test_parameters_round_trip(void)
{
    for (int round = 0; round < 100; round++) {
        g_autoptr(NpSettings) sent = random_settings();
        g_autofree char *text = np_settings_to_parameter_text(sent);
        g_assert_cmpint(strlen(text), <, 3072); /* With a path of 1024, it fits profData. */
        g_autoptr(NpSettings) received = from_json(np_settings_apply_parameters, text);
        np_settings_set(sent, "collect.enabled", "on", "test", NULL);
        g_auto(GStrv) keys = np_settings_keys(sent);
        for (char **key = keys; *key; key++)
            g_assert_cmpstr(np_settings_text(received, *key), ==, np_settings_text(sent, *key));
    }
}

static void test_switch_round_trip(void)
{
    for (int round = 0; round < 100; round++) {
        g_autoptr(NpSettings) sent = random_settings();
        g_autoptr(NpSettings) received = random_settings();
        np_settings_set(received, "collect.optype", np_settings_text(sent, "collect.optype"),
                        "test", NULL);
        np_settings_apply_switch(received, np_settings_switch(sent), "test");
        g_assert_cmphex(np_settings_switch(received), ==, np_settings_switch(sent));
    }
}

/* What the vendor's launcher passed on real machines. */
static void test_real_parameters(void)
{
    g_autofree char *captures = test_reference("captures/real");
    if (!captures)
        return;
    g_auto(GStrv) files = test_glob("%s/*/PROF_*/host/sample.json", captures);
    g_assert_nonnull(files[0]);
    for (char **file = files; *file; file++) {
        g_autofree char *text = test_read(*file, NULL);
        g_autoptr(NpSettings) settings = from_json(np_settings_apply_parameters, text);
        g_autoptr(json_object) theirs = np_source_parse_object(text, strlen(text), NULL);
        g_autoptr(json_object) ours = np_settings_to_parameters(settings);
        const char *const same[] = {"ai_core_metrics", "prof_level", "aicore_sampling_interval"};
        for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
            json_object *value = json_object_object_get(theirs, same[i]);
            if (value)
                g_assert_true(json_object_equal(json_object_object_get(ours, same[i]), value));
        }
        json_object_object_foreach(ours, name, value)
        {
            json_object *their_value = json_object_object_get(theirs, name);
            if (their_value)
                g_assert_cmpint(json_object_get_type(value), ==, json_object_get_type(their_value));
        }
    }
}

static void test_prof_json(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "prof.json", NULL);
    char text[] =
        "{'cann': {'modules': [{'module': 'DATA_PREPROCESS', 'prof_switch': 'off'},"
        " {'module': 'ACL', 'prof_switch': 'on'}, {'module': 'ACL', 'prof_switch': 'off'},"
        " {'module': 'HCCL', 'prof_switch': 'on'}, {'module': 'NEW'}, 7],"
        " 'reporters': [{'reporter': 'COMPACT', 'reporter_switch': 'off'}]},"
        " 'device': {'channels': [{'channel': 53, 'prof_switch': 'off', 'peroid': 30},"
        " {'channel': 50, 'peroid': 1001}, {'channel': 999, 'prof_switch': 'off'}]}}";
    test_write(path, g_strdelimit(text, "'", '"'), -1);
    g_autoptr(NpSettings) settings = np_settings_new();
    np_settings_set(settings, "module.hccl.enabled", "off", "file", NULL);
    np_settings_apply_prof_json(settings, path);

    g_assert_false(np_settings_module_enabled(settings, 36, NULL));
    g_assert_false(np_settings_module_enabled(settings, 61, NULL));
    g_assert_true(np_settings_module_enabled(settings, 48, NULL));
    g_assert_false(np_settings_module_enabled(settings, 3, NULL));
    g_assert_false(np_settings_flag(settings, "records.compact"));
    g_assert_true(np_settings_flag(settings, "records.api_event"));
    g_assert_cmpint(np_settings_channel(settings, 53, "enabled"), ==, 0);
    g_assert_cmpint(np_settings_channel(settings, 53, "period"), ==, 30);
    g_assert_cmpint(np_settings_channel(settings, 50, "period"), ==, 0);
}

static void test_garbled(void)
{
    const Apply readers[] = {np_settings_apply_acl_json, np_settings_apply_ge_options,
                             np_settings_apply_parameters};
    for (int round = 0; round < 3000; round++) {
        char text[] = "{'l2':'on','dvpp_freq':20,'host_sys':'cpu','acl':'on','delayTime':'3'}";
        for (int edits = g_test_rand_int_range(1, 4); edits > 0; edits--)
            text[g_test_rand_int_range(0, sizeof text - 1)] = (char)g_test_rand_int_range(0, 256);
        g_autoptr(GError) error = NULL;
        g_autoptr(NpSettings) settings = try_json(readers[round % 3], text, &error);
        g_assert_true(!settings != !error);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/vendor/switch-words", test_vendor_switch_words);
    g_test_add_func("/vendor/options", test_options);
    g_test_add_func("/vendor/refusals", test_refusals);
    g_test_add_func("/vendor/files-outrank-defaults", test_files_outrank_defaults_of_a_source);
    g_test_add_func("/vendor/acl-config", test_acl_config);
    g_test_add_func("/vendor/parameters-round-trip", test_parameters_round_trip);
    g_test_add_func("/vendor/switch-round-trip", test_switch_round_trip);
    g_test_add_func("/vendor/real-parameters", test_real_parameters);
    g_test_add_func("/vendor/prof-json", test_prof_json);
    g_test_add_func("/vendor/garbled", test_garbled);
    return g_test_run();
}
