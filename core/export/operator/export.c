#include "export/operator/export.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/strv.h"
#include "base/text.h"
#include "dump/summary.h"
#include "export/operator/files.h"
#include "operator/folder.h"

#include <string.h>
#include <sys/stat.h>

#define SUMMARIES_MAX 20

/* The OPPROF_* folder between `path` and a launch below it; else `path`. */
static char *folder_of(const char *path, const char *launch)
{
    const char *name = strstr(launch + strlen(path), "/" NP_OP_FOLDER_PREFIX);
    g_autofree char *base = g_path_get_basename(path);
    if (!name || g_str_has_prefix(base, NP_OP_FOLDER_PREFIX))
        return g_strdup(path);
    return g_strndup(launch, (gsize)(strchrnul(name + 1, '/') - launch));
}

GStrv np_operator_find_folders(const char *path)
{
    g_autofree char *root = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) launches = np_op_folder_launches(root);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = np_strv_new();
    for (char **launch = launches; *launch; launch++) {
        char *folder = folder_of(root, *launch);
        if (g_hash_table_add(seen, folder))
            np_strv_add(folders, folder);
    }
    return np_strv_end(folders);
}

/* The time of the launch and not of the export, so that a second export replaces the first. */
static char *stamp_of(const char *dump)
{
    struct stat status = {0};
    stat(dump, &status);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(status.st_mtim.tv_sec);
    g_autofree char *seconds = time ? g_date_time_format(time, "%Y%m%d%H%M%S") : g_strdup("0");
    return g_strdup_printf("_%s%03d", seconds, (int)(status.st_mtim.tv_nsec / NP_NS_PER_MS));
}

static void add_summary(const NpOperatorProfile *profile, const char *destination, GString *results)
{
    g_auto(NpKernelSummary) summary = np_kernel_summarize(profile);
    g_autofree char *text = np_kernel_summary_text(profile, &summary);
    g_autofree char *place = np_text_printable(destination);
    g_string_append_printf(results, "%s  Files         %s\n", text, place);
}

static void add_problems(const NpOperatorProfile *profile, const char *relative, GString *problems)
{
    for (unsigned i = 0; i < profile->problems->len; i++) {
        g_autofree char *line = g_strconcat(relative + (*relative == '/'), *relative ? ": " : "",
                                            profile->problems->pdata[i], NULL);
        g_autofree char *printable = np_text_printable(line);
        g_string_append_printf(problems, "%s\n", printable);
    }
}

gboolean np_export_operator_folder(const char *folder, const char *output,
                                   const NpOperatorReaderOptions *options, GString *results,
                                   GString *problems, GError **error)
{
    g_autoptr(NpOperatorReader) reader = np_operator_reader_new(options, error);
    if (!reader)
        return FALSE;
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    unsigned count = g_strv_length(launches);
    for (unsigned i = 0; i < count; i++) {
        const char *relative = launches[i] + strlen(folder);
        g_autoptr(NpOperatorProfile) profile = np_operator_profile_read(reader, launches[i]);
        g_autofree char *destination = g_build_filename(output ? output : folder, relative, NULL);
        g_autofree char *suffix = *relative ? stamp_of(profile->dump) : g_strdup("");
        if (!np_operator_write_files(profile, destination, suffix, error))
            return FALSE;
        if (i < SUMMARIES_MAX)
            add_summary(profile, destination, results);
        add_problems(profile, relative, problems);
    }
    if (count > SUMMARIES_MAX)
        g_string_append_printf(
            results, "%u more launches are exported; export one's folder for its summary\n",
            count - SUMMARIES_MAX);
    return count || np_fail(error, NP_ERROR_INVALID, "%s holds no operator dump", folder);
}
