#include "base/paths.h"
#include "capture/write/pool-folder.h"
#include "cli/doctor/checks.h"
#include "plugin/registry.h"

#include <errno.h>
#include <link.h>
#include <npuprof/symbols.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LOAD_REMEDY "use 'npuprof record', or run: eval \"$(npuprof env)\""

enum {
    COMFORTABLE_OUTPUT = 1 << 30,
    LEAST_OUTPUT = 20 << 20
};

static void check_versions(void)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *prefix = np_installed_path("");
    np_finding(NP_FINE, "npuprof", NULL, NPUPROF_VERSION " in %s, on %s %s %s", prefix,
               system.sysname, system.release, system.machine);
}

static void check_plugins(const NpSettings *settings)
{
    g_autoptr(NpRegistry) registry = np_registry_new(np_settings_text(settings, "plugins.path"));
    g_autoptr(GString) loaded = g_string_new(NULL);
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        g_autoptr(GError) error = NULL;
        if (np_registry_shadowing(registry, *plugin))
            continue;
        if (np_plugin_load(*plugin, &error))
            g_string_append_printf(loaded, "%s%s", loaded->len ? ", " : "",
                                   np_plugin_name(*plugin));
        else
            np_finding(NP_WARNING, "plugins", "see 'npuprof plugins'", "%s", error->message);
    }
    if (loaded->len)
        np_finding(NP_FINE, "plugins", NULL, "%s", loaded->str);
    else
        np_finding(NP_PROBLEM, "plugins", "install npuprof again", "none can be loaded");
}

/* The loader itself is asked: its search has too many rules to repeat. */
static void check_collector_library(void)
{
    void *library = dlopen("libprofapi.so", RTLD_LAZY);
    struct link_map *found = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &found) != 0)
        np_finding(NP_WARNING, "libprofapi", LOAD_REMEDY, "a program started from here gets none");
    else if (npuprof_symbol_find(library, "np_gate") ||
             npuprof_symbol_find(library, "npuprof_preloaded"))
        np_finding(NP_FINE, "libprofapi", NULL, "a program started from here gets ours, %s",
                   found->l_name);
    else
        np_finding(NP_WARNING, "libprofapi", LOAD_REMEDY,
                   "a program started from here gets %s, which is not ours", found->l_name);
}

/* False, with errno, unless files can be made in the folder. */
static bool free_space(const char *folder, uint64_t *bytes)
{
    g_autofree char *inside = g_strconcat(folder, "/.", NULL);
    struct statvfs status;
    if (access(inside, W_OK | X_OK) != 0 || statvfs(folder, &status) != 0)
        return false;
    *bytes = (uint64_t)status.f_bavail * status.f_frsize;
    return true;
}

static char *nearest_existing(const char *path)
{
    char *existing = g_strdup(path);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS)) {
        g_autofree char *missing = existing;
        existing = g_path_get_dirname(missing);
    }
    return existing;
}

static void check_output(const NpSettings *settings)
{
    const char *remedy = "choose another folder with -o, or with 'dir' under [output]";
    g_autofree char *output = np_settings_output_dir(settings);
    g_autofree char *existing = nearest_existing(output);
    uint64_t bytes;
    if (!free_space(existing, &bytes)) {
        np_finding(NP_PROBLEM, "output", remedy, "cannot write in %s: %s", existing,
                   g_strerror(errno));
        return;
    }
    NpDiagnosis diagnosis = bytes < LEAST_OUTPUT         ? NP_PROBLEM
                            : bytes < COMFORTABLE_OUTPUT ? NP_WARNING
                                                         : NP_FINE;
    np_finding(diagnosis, "output", diagnosis == NP_FINE ? NULL : remedy, "%s, with %.2f GiB free",
               output, (double)bytes / (1 << 30));
}

static void check_pool(const NpSettings *settings)
{
    g_autofree char *output = np_settings_output_dir(settings);
    g_auto(GStrv) folders = np_pool_folders(output);
    g_autoptr(GError) first_refusal = NULL;
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *judged =
            g_str_equal(*folder, output) ? nearest_existing(output) : g_strdup(*folder);
        if (!np_pool_folder_has_room(judged, NP_POOL_FILE_SIZE,
                                     first_refusal ? NULL : &first_refusal))
            continue;
        np_finding(NP_FINE, "pool", NULL, "%s has room, so records survive a crash%s%s", *folder,
                   first_refusal ? "; " : "", first_refusal ? first_refusal->message : "");
        return;
    }
    np_finding(NP_WARNING, "pool", "set NPUPROF_POOL_DIR to a folder with more room",
               "%s, and no local disk has room, so a crash would lose the latest records",
               first_refusal ? first_refusal->message : "no folder was tried");
}

void np_check_machine(const NpSettings *settings)
{
    check_versions();
    check_plugins(settings);
    check_collector_library();
    check_output(settings);
    check_pool(settings);
}
