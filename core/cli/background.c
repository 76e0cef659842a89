#include "cli/background.h"

#include <string.h>

/*
 * A job's processes are found by their environment, whoever their parent has become. Adopting them
 * as a subreaper would change what the job sees of its own processes.
 */
static gboolean any_environment_holds(const char *text)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_build_filename("/proc", name, "environ", NULL);
        g_autofree char *variables = NULL;
        gsize size;
        if (g_ascii_isdigit(*name) && g_file_get_contents(path, &variables, &size, NULL) &&
            memmem(variables, size, text, strlen(text)))
            return TRUE;
    }
    return FALSE;
}

gboolean np_runs_in_background(const NpSettings *settings, int patience_s)
{
    g_autofree char *launch =
        g_strconcat("\"msprofBinPid\":", np_settings_text(settings, "output.launcher_pid"), NULL);
    gint64 deadline = g_get_monotonic_time() + patience_s * G_TIME_SPAN_SECOND;
    /* A process that is in the middle of a fork or an exec can escape one look. */
    for (int misses = 0; misses < 2; g_usleep(10 * G_TIME_SPAN_MILLISECOND)) {
        misses = any_environment_holds(launch) ? 0 : misses + 1;
        if (misses == 0 && g_get_monotonic_time() >= deadline)
            return TRUE;
    }
    return FALSE;
}
