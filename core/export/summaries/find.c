#include "export/summaries/find.h"

#include <fnmatch.h>

#include "base/log.h"
#include "base/strv.h"
#include "capture/read/folder.h"
#include "capture/read/input.h"
#include "capture/write/account.h"
#include "export/export.h"

#define MAX_DEPTH 16
#define STAMP_DIGITS 14

static const char *const operator_summaries[] = {"kernel_details", "op_summary"};

bool np_is_csv_file(const char *path)
{
    return fnmatch("*.csv", path, FNM_CASEFOLD) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* The part of NAME[_slice][_N...][_STAMP].csv before the stamp; NULL for any other file. */
static char *without_stamp(const char *file, const char *name)
{
    if (!g_str_has_prefix(file, name))
        return NULL;
    const char *numbers = file + strlen(name);
    numbers += g_str_has_prefix(numbers, "_slice_") ? strlen("_slice") : 0;
    const char *end = numbers + strspn(numbers, "_0123456789"), *stamp = end;
    while (stamp > numbers && g_ascii_isdigit(stamp[-1]))
        stamp--;
    bool is_stamped = end - stamp >= STAMP_DIGITS;
    if (!g_str_equal(end, ".csv") || (end > numbers && !is_stamped))
        return NULL;
    return g_strndup(file, (gsize)((is_stamped ? stamp - 1 : end) - file));
}

/* A folder's list is in numeric order, so a later export replaces an earlier one. */
GPtrArray *np_summary_files(const char *folder, const char *name)
{
    GPtrArray *files = np_strv_new();
    g_autoptr(GPtrArray) entries = np_list_folder(folder), parts = np_strv_new();
    for (guint i = 0; entries && i < entries->len; i++) {
        char *part = without_stamp(entries->pdata[i], name);
        if (!part)
            continue;
        /* The slices of one export never add to the whole file of another. */
        if (parts->len > 0 && (g_str_equal(parts->pdata[0], name) || g_str_equal(part, name)) &&
            !g_str_equal(parts->pdata[0], part)) {
            g_ptr_array_set_size(parts, 0);
            g_ptr_array_set_size(files, 0);
        }
        guint earlier;
        if (g_ptr_array_find_with_equal_func(parts, part, g_str_equal, &earlier)) {
            g_ptr_array_remove_index(parts, earlier);
            g_ptr_array_remove_index(files, earlier);
        }
        g_ptr_array_add(parts, part);
        g_ptr_array_add(files, g_build_filename(folder, entries->pdata[i], NULL));
    }
    return files;
}

GPtrArray *np_operator_summary_files(const char *path)
{
    GPtrArray *files = np_strv_new();
    if (np_is_csv_file(path))
        np_strv_add(files, path);
    for (size_t i = 0; i < G_N_ELEMENTS(operator_summaries) && files->len == 0; i++)
        g_ptr_array_extend_and_steal(files, np_summary_files(path, operator_summaries[i]));
    return files;
}

bool np_is_summaries(const char *path)
{
    g_autoptr(GPtrArray) files = np_operator_summary_files(path);
    return files->len > 0;
}

int np_summaries_rank(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *above =
        g_canonicalize_filename(np_is_csv_file(path) ? "../.." : "..", absolute);
    g_autoptr(GPtrArray) entries = np_list_folder(above);
    int rank = -1, found = 0;
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *name = entries->pdata[i];
        if (fnmatch("profiler_info_[0-9]*.json", name, 0) == 0) {
            rank = (int)MIN(g_ascii_strtoull(strrchr(name, '_') + 1, NULL, 10), INT_MAX);
            found++;
        }
    }
    return found == 1 ? rank : -1;
}

/*
 * Recognises summaries that people have renamed, such as "before_op_summary.csv" or "kernel_details
 * (1).csv".
 */
static bool is_renamed_summary(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool is_named = false;
    for (size_t i = 0; i < G_N_ELEMENTS(operator_summaries); i++)
        is_named |= strcasestr(name, operator_summaries[i]) != NULL;
    return is_named && *name != '.' && np_is_csv_file(path);
}

static bool has_account(const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        if (fnmatch("completeness_*.txt", entries->pdata[i], 0) == 0)
            return true;
    }
    return false;
}

static void look_into(GPtrArray *found, const char *folder, bool in_exports, int depth)
{
    g_autoptr(GPtrArray) entries = depth <= MAX_DEPTH ? np_list_folder(folder) : NULL;
    if (!entries || (!in_exports && has_account(entries)))
        return;
    bool is_summaries = np_is_summaries(folder);
    if (is_summaries)
        np_strv_add(found, folder);
    for (guint i = 0; i < entries->len; i++) {
        const char *name = entries->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!is_summaries && is_renamed_summary(folder, name))
            np_strv_add(found, path);
        else if (!np_folder_parse_name(name, &(int){0}) && !g_str_equal(name, "__MACOSX") &&
                 !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            look_into(found, path, in_exports, depth + 1);
    }
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) &&
           (path[length] == '/' || !path[length] || g_str_has_suffix(folder, "/"));
}

static bool has_task_log(const NpFolder *folder, const NpPlugin *plugin)
{
    for (guint i = 0; i < folder->streams->len; i++) {
        const NpStream *stream = folder->streams->pdata[i];
        const npuprof_stream *known = np_plugin_stream_named(plugin, stream->name);
        if (known && known->role == NPUPROF_STREAM_TASK_LOG && stream->counts->bytes > 0)
            return true;
    }
    return false;
}

static bool has_device_records(NpRegistry *plugins, const char *fallback, const char *path)
{
    g_autoptr(NpCapture) capture = np_input_open(plugins, path, NULL);
    for (guint d = 0; capture && d < capture->devices->len; d++) {
        const NpFolder *folder = capture->devices->pdata[d];
        const NpPlugin *plugin = np_registry_find_soc(plugins, np_folder_info(folder, NP_INFO_SOC),
                                                      capture->chip_id, fallback, NULL);
        if (plugin && has_task_log(folder, plugin))
            return true;
    }
    return false;
}

static bool is_frameworks_output(NpRegistry *plugins, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (NpPlugin *const *plugin = np_registry_modules(plugins); *plugin; plugin++) {
        if (g_strcmp0(np_plugin_value(*plugin, "input", "output"), name) == 0)
            return true;
    }
    return false;
}

/* Takes out of `summaries` those within a folder, and returns the first of them, or NULL. */
static char *take_within(GPtrArray *summaries, const char *folder)
{
    char *first = NULL;
    for (guint i = summaries->len; i-- > 0;) {
        if (is_within(summaries->pdata[i], folder)) {
            g_free(first);
            first = g_ptr_array_steal_index(summaries, i);
        }
    }
    return first;
}

/* A framework's output repeats the summaries of the capture beside it. */
static void drop_repeats(NpRegistry *plugins, GPtrArray *summaries)
{
    g_autoptr(GPtrArray) outputs = np_strv_new();
    for (guint i = summaries->len; i-- > 0;) {
        if (is_frameworks_output(plugins, summaries->pdata[i]))
            g_ptr_array_add(outputs, g_ptr_array_steal_index(summaries, i));
    }
    for (guint i = 0; i < outputs->len; i++) {
        g_autofree char *above = g_path_get_dirname(outputs->pdata[i]);
        g_free(take_within(summaries, above));
    }
    g_ptr_array_extend_and_steal(summaries, g_steal_pointer(&outputs));
    g_ptr_array_sort(summaries, np_compare_paths);
}

GPtrArray *np_input_find_with_summaries(NpRegistry *plugins, const char *fallback, const char *path,
                                        bool in_exports, GError **error)
{
    if (np_is_csv_file(path))
        return np_operator_summary_files(path);
    GPtrArray *inputs = np_input_find(plugins, path, error);
    if (!inputs)
        return NULL;
    g_autoptr(GPtrArray) summaries = np_strv_new();
    look_into(summaries, path, in_exports && inputs->len == 0, 0);
    drop_repeats(plugins, summaries);
    guint captures = inputs->len;
    for (guint i = 0; i < captures; i++) {
        g_autofree char *inside = take_within(summaries, inputs->pdata[i]);
        if (!inside || has_device_records(plugins, fallback, inputs->pdata[i]))
            continue;
        np_log("%s has no task records that can be read, so its CSV files are used",
               (char *)inputs->pdata[i]);
        g_free(inputs->pdata[i]);
        inputs->pdata[i] = g_steal_pointer(&inside);
    }
    /* Beside captures, a folder of another name is most likely an export of one of them. */
    for (guint i = 0; i < summaries->len; i++) {
        const char *folder = summaries->pdata[i];
        if (captures == 0 || is_frameworks_output(plugins, folder) ||
            g_str_has_suffix(folder, "/" NP_VENDOR_OUTPUT_FOLDER))
            np_strv_add(inputs, folder);
    }
    g_ptr_array_sort(inputs, np_compare_paths);
    return inputs;
}
