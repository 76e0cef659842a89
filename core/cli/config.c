#include "base/error.h"
#include "cli/command.h"
#include "cli/reference.h"
#include "config/source.h"
#include "config/vendor.h"
#include "plugin/vocabulary.h"

#include <string.h>

/* As aclInit does, takes the file's "profiler" object and leaves the rest to others. */
static gboolean apply_acl_file(NpSettings *settings, const char *path, GError **error)
{
    size_t size = 0;
    g_autofree char *text = np_source_read(path, &size, error);
    if (!text)
        return FALSE;
    g_autoptr(json_object) file = np_source_parse_object(text, size, error);
    if (!file) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    json_object *profiler = json_object_object_get(file, "profiler");
    if (!profiler)
        return np_fail(error, NP_ERROR_INVALID, "%s has no \"profiler\" object", path);
    const char *options = json_object_to_json_string(profiler);
    return np_settings_apply_acl_json(settings, options, strlen(options), error);
}

static int print_in_force(const char *config_file, const char *acl_file)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) settings = np_vocabulary_load_settings(config_file, &error);
    bool reads_acl = acl_file && !np_environment_has_parameters();
    if (!settings || (reads_acl && !apply_acl_file(settings, acl_file, &error)) ||
        !np_settings_apply_environment(settings, &error) || !np_vocabulary_check(settings, &error))
        return np_command_fail(&np_command_config, error);
    np_settings_apply_filters(settings);
    np_print_settings(settings);
    return NP_EXIT_OK;
}

static int run(int argc, char **argv)
{
    g_autofree char *config_file = NULL;
    g_autofree char *acl_file = NULL;
    gboolean template = FALSE;
    gboolean reference = FALSE;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_file, "Read settings from this file too",
         "INI"},
        {"acl-json", 0, 0, G_OPTION_ARG_FILENAME, &acl_file,
         "Show what a program gets that gives this file to aclInit", "FILE"},
        {"template", 0, 0, G_OPTION_ARG_NONE, &template, "Print a commented file to start from"},
        {"reference", 0, 0, G_OPTION_ARG_NONE, &reference, "Describe every setting, in Markdown"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_config, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_config, error);
    if (argc > 1)
        return np_command_misused(&np_command_config, "name the file with --config %s", argv[1]);

    if (!template && !reference)
        return print_in_force(config_file, acl_file);
    g_autoptr(NpSettings) plugins = np_settings_load_plugin_path(config_file);
    if (template)
        np_print_settings_template(plugins);
    else
        np_print_settings_reference(plugins);
    return NP_EXIT_OK;
}

const NpCommand np_command_config = {
    .name = "config",
    .arguments = "",
    .summary = "Print the settings in force, and where each came from",
    .example = "npuprof config --config job.ini",
    .run = run,
};
