/* The output folder, and the list in it from which a launcher learns of new captures. */
#include "base/file.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/strv.h"
#include "config/settings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *np_settings_output_dir(const NpSettings *settings)
{
    const char *given = np_settings_text(settings, "output.dir");
    const char *work_path = secure_getenv("ASCEND_WORK_PATH");
    g_autofree char *folder = !*given && work_path && *work_path
                                  ? g_build_filename(work_path, "profiling_data", NULL)
                                  : g_strdup(given);
    return g_canonicalize_filename(folder, NULL);
}

/* The vendor's name and format: one folder's name on each line. */
static char *list_path(const NpSettings *settings)
{
    g_autofree char *folder = np_settings_output_dir(settings);
    return g_strdup_printf("%s/%s_profiling_output_record", folder,
                           np_settings_text(settings, "output.launcher_pid"));
}

void np_settings_announce_capture(const NpSettings *settings, const char *capture)
{
    if (!np_settings_flag(settings, "output.launcher_pid"))
        return;
    g_autofree char *path = list_path(settings);
    g_autofree char *name = g_path_get_basename(capture);
    g_autofree char *line = g_strconcat(name, "\n", NULL);
    /* One appending write, because the program's other processes do the same. */
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, NP_FILE_MODE);
    if (fd < 0 || np_write_without_signal(fd, line, strlen(line)) < 0)
        np_log("cannot add %s to %s: %s", name, path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
}

GStrv np_settings_take_announced_captures(const NpSettings *settings)
{
    g_autofree char *folder = np_settings_output_dir(settings);
    g_autofree char *path = list_path(settings);
    g_autofree char *list = NULL;
    if (g_file_get_contents(path, &list, NULL, NULL))
        unlink(path);

    g_auto(GStrv) names = g_strsplit(list ? list : "", "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) captures = np_strv_new();
    for (char **name = names; *name; name++) {
        g_autofree char *capture = g_build_filename(folder, *name, NULL);
        if (g_str_has_prefix(*name, "PROF_") && !strchr(*name, '/') &&
            g_hash_table_add(seen, *name))
            np_strv_add(captures, capture);
    }
    return np_strv_end(captures);
}
