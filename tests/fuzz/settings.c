/* Every source of settings. The first byte chooses one, and its text follows. */
#include "base/paths.h"
#include "config/source.h"
#include "config/table.h"
#include "config/vendor.h"
#include "fuzz/target.h"

#include <unistd.h>

typedef enum {
    INI,
    ACL_JSON,
    GE_OPTIONS,
    PARAMETERS,
    PROF_JSON,
    ACL_CONFIG, /* The type is one more byte. */
    SOURCE_COUNT
} Source;

static char *file;

void fuzz_set_up(void)
{
    g_autofree char *folder = test_folder();
    file = g_build_filename(folder, "settings", NULL);
    /* Reading the installed INI file for each input would take most of the time. */
    g_autofree char *installed = test_installed("lib");
    g_autofree char *link = g_build_filename(folder, "lib", NULL);
    g_assert_cmpint(symlink(installed, link), ==, 0);
    np_set_installed_prefix(folder);
}

static void add_text(GPtrArray *seeds, Source source, const char *text)
{
    fuzz_add_seed(seeds, &(uint8_t){source}, 1, text, strlen(text));
}

/* Seeds write JSON with single quotes. */
static void add_json(GPtrArray *seeds, Source source, const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    add_text(seeds, source, quoted);
}

/* Names the setting in each source that has it, so that the fuzzer need not guess spellings. */
static void add_setting(GPtrArray *seeds, const NpSetting *setting)
{
    g_autofree char *section = g_strdelimit(g_strdup(setting->key), "*", '7');
    char *name = strrchr(section, '.');
    *name++ = '\0';
    g_autofree char *ini = g_strdup_printf("[%s]\n%s = %s\n", section, name, setting->initial);
    g_autofree char *json =
        g_strdup_printf(setting->type == NP_SETTING_NUMBER ? "{'%s':%s}" : "{'%s':'%s'}",
                        np_setting_vendor_name(setting), setting->initial);
    if (!(setting->traits & NP_SETTING_INTERNAL))
        add_text(seeds, INI, ini);
    if (setting->traits & NP_SETTING_ACL_JSON)
        add_json(seeds, ACL_JSON, json);
    if (setting->traits & NP_SETTING_GE)
        add_json(seeds, GE_OPTIONS, json);
    if (setting->acl_config && *setting->initial)
        fuzz_add_seed(seeds, (uint8_t[]){ACL_CONFIG, setting->acl_config}, 2, setting->initial,
                      strlen(setting->initial));
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    g_autoptr(NpSettings) defaults = np_settings_new();
    for (const NpSetting *setting = np_settings_rows(defaults); setting->key; setting++)
        add_setting(seeds, setting);
    add_text(seeds, INI,
             NP_BYTE_ORDER_MARK
             "; a comment\r\n[Collect]\r\n  task-time = \"l2\" # why\r\n"
             "host_sys = cpu, mem\naic_metrics = Custom:0x8,0xa\n[output]\ndir = ~/out\n"
             "storage_limit = 300MB\n[plugins]\npath = a:../b:/c\n[module.hccl]\nenabled = no\n");
    add_json(seeds, ACL_JSON,
             "{'switch':'on','output':'out','dvpp_freq':20,'storage_limit':'1GB'}");
    add_json(seeds, GE_OPTIONS, "{'output':'/x','training_trace':'on','fp_point':'a','hccl':'on'}");
    add_json(seeds, PROF_JSON,
             "{'cann':{'modules':[{'module':'ACL','prof_switch':'off'}],"
             "'reporters':[{'reporter':'COMPACT','reporter_switch':'off'}]},"
             "'device':{'channels':[{'channel':50,'peroid':20,'prof_switch':'on',"
             "'reporter_switch':'off','channel_buffer_size':2097152,'driver_buffer_size':0}]}}");
    g_autofree char *parameters = np_settings_to_parameter_text(defaults);
    add_text(seeds, PARAMETERS, parameters);
}

static NpSettings *read_source(Source source, const char *text, size_t size, GError **error)
{
    if (source == INI || source == PROF_JSON)
        g_assert_true(fuzz_write(file, text, size));
    if (source == INI)
        return np_settings_load(file, error);

    g_autoptr(NpSettings) settings = np_settings_new();
    gboolean taken = TRUE;
    if (source == ACL_JSON)
        taken = np_settings_apply_acl_json(settings, text, size, error);
    else if (source == GE_OPTIONS)
        taken = np_settings_apply_ge_options(settings, text, size, error);
    else if (source == PARAMETERS)
        taken = np_settings_apply_parameters(settings, text, size, error);
    else if (source == PROF_JSON)
        np_settings_apply_prof_json(settings, file);
    else if (size > 0)
        taken = np_settings_apply_acl_config(settings, (uint8_t)*text, text + 1, size - 1, error);
    return taken ? g_steal_pointer(&settings) : NULL;
}

/* A launcher hands its settings to the job as parameter JSON, which the job must then accept. */
static void check_hand_over(const NpSettings *settings)
{
    g_autofree char *parameters = np_settings_to_parameter_text(settings);
    g_autoptr(NpSettings) received = np_settings_new();
    g_autoptr(GError) error = NULL;
    np_settings_apply_parameters(received, parameters, strlen(parameters), &error);
    g_assert_no_error(error);
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    if (size == 0)
        return FALSE;
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) settings =
        read_source(*input % SOURCE_COUNT, (const char *)input + 1, size - 1, &error);
    g_assert_true((settings == NULL) == (error != NULL));
    if (!settings)
        return FALSE;
    g_strfreev(np_settings_device_options(settings));
    check_hand_over(settings);
    return TRUE;
}
