/*
 * Usage: try-settings NPUPROF FOLDER < CASES
 *
 * A case is a line with a source of settings, a tab and the source's text. This prints each again
 * with a tab and its outcome: what it changes in the settings, in the parameter JSON and in the
 * switch word. Built against a release's headers and libnpuprof.so, it tells what that release made
 * of them, so it uses only functions that 0.1.0 had. FOLDER is for its files.
 */
#include "base/paths.h"
#include "config/vendor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFUSED "refused"

static const char *command;
static json_object *default_parameters;

static void add_parameters(GPtrArray *changes, json_object *parameters, json_object *before)
{
    json_object_object_foreach(parameters, name, value)
    {
        if (!json_object_equal(value, json_object_object_get(before, name)))
            g_ptr_array_add(changes,
                            g_strdup_printf("%s:%s", name, json_object_to_json_string(value)));
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Takes the list. */
static char *join_sorted(GPtrArray *changes)
{
    g_ptr_array_sort(changes, compare_texts);
    g_ptr_array_add(changes, NULL);
    g_auto(GStrv) texts = (GStrv)g_ptr_array_free(changes, FALSE);
    return g_strjoinv(" ", texts);
}

static char *describe(const NpSettings *settings)
{
    GPtrArray *changes = g_ptr_array_new();
    g_auto(GStrv) keys = np_settings_keys(settings);
    for (char **key = keys; *key; key++)
        if (np_settings_origin(settings, *key))
            g_ptr_array_add(changes,
                            g_strdup_printf("%s=%s", *key, np_settings_text(settings, *key)));
    g_auto(GStrv) options = np_settings_device_options(settings);
    for (char **key = options; *key; key++)
        g_ptr_array_add(changes, g_strconcat("device:", *key, NULL));
    json_object *parameters = np_settings_to_parameters(settings);
    add_parameters(changes, parameters, default_parameters);
    json_object_put(parameters);
    g_ptr_array_add(changes,
                    g_strdup_printf("0x%" G_GINT64_MODIFIER "x", np_settings_switch(settings)));
    return join_sorted(changes);
}

/* "\n" in the text stands for a line's end. */
static NpSettings *read_ini(const char *text)
{
    g_autofree char *lines = g_strcompress(text);
    FILE *file = fopen("case.ini", "w");
    g_assert_true(file && fputs(lines, file) >= 0 && fclose(file) == 0);
    return np_settings_load("case.ini", NULL);
}

static NpSettings *read_options(const char *source, const char *text)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    /* Or acl.json would choose the folder of this program. */
    np_settings_set(settings, "output.dir", "/given", "test", NULL);
    size_t size = strlen(text);
    gboolean taken;
    if (g_str_equal(source, "acl.json"))
        taken = np_settings_apply_acl_json(settings, text, size, NULL);
    else if (g_str_equal(source, "ge"))
        taken = np_settings_apply_ge_options(settings, text, size, NULL);
    else if (g_str_equal(source, "parameters"))
        taken = np_settings_apply_parameters(settings, text, size, NULL);
    else /* The number of a type of aclprofSetConfig. */
        taken = np_settings_apply_acl_config(settings, strtoul(source, NULL, 10), text, size, NULL);
    return taken ? g_steal_pointer(&settings) : NULL;
}

/* What `record` hands to its program. */
static char *try_flags(const char *flags)
{
    g_autofree char *quoted = g_shell_quote(command);
    g_autofree char *line =
        g_strdup_printf("%s record %s -- printenv PROFILER_SAMPLECONFIG", quoted, flags);
    g_autofree char *out = NULL, *err = NULL;
    int status = 0;
    g_assert_true(g_spawn_command_line_sync(line, &out, &err, &status, NULL));
    json_object *parameters = json_tokener_parse(out);
    if (!parameters)
        return g_strdup_printf(REFUSED " with %d", WEXITSTATUS(status));
    g_autofree char *here = g_get_current_dir();
    const char *folder = json_object_get_string(json_object_object_get(parameters, "result_dir"));
    GPtrArray *changes = g_ptr_array_new();
    g_ptr_array_add(changes, g_strconcat("in:.", folder + strlen(here), NULL));
    json_object_object_del(parameters, "result_dir");
    json_object_object_del(parameters, "msprofBinPid");
    add_parameters(changes, parameters, default_parameters);
    json_object_put(parameters);
    return join_sorted(changes);
}

static char *try_case(const char *source, const char *text)
{
    if (g_str_equal(source, "flags"))
        return try_flags(text);
    if (g_str_equal(source, "default")) {
        g_autoptr(NpSettings) defaults = np_settings_new();
        json_object *parameter = json_object_object_get(default_parameters, text);
        return g_strdup(parameter ? json_object_to_json_string(parameter)
                                  : np_settings_text(defaults, text));
    }
    g_autoptr(NpSettings) settings =
        g_str_equal(source, "ini") ? read_ini(text) : read_options(source, text);
    return settings ? describe(settings) : g_strdup(REFUSED);
}

int main(int argc, char **argv)
{
    if (argc != 3 || chdir(argv[2]) != 0)
        return EXIT_FAILURE;
    command = argv[1];
    g_autofree char *prefix = g_canonicalize_filename("../..", command);
    np_set_installed_prefix(prefix);
    g_autoptr(NpSettings) defaults = np_settings_new();
    default_parameters = np_settings_to_parameters(defaults);
    char line[8192];
    while (fgets(line, sizeof line, stdin)) {
        g_auto(GStrv) fields = g_strsplit_set(line, "\t\n", -1);
        g_autofree char *outcome = try_case(fields[0], fields[1]);
        printf("%s\t%s\t%s\n", fields[0], fields[1], outcome ? outcome : "absent");
    }
    json_object_put(default_parameters);
    return EXIT_SUCCESS;
}
