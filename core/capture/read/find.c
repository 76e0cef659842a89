#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/log.h"
#include "capture/read/folder.h"

#define MAX_DEPTH 16

static bool is_data_folder(const char *parent, const char *name)
{
    int device;
    if (!np_folder_parse_name(name, &device))
        return false;
    g_autofree char *data = g_build_filename(parent, name, "data", NULL);
    g_autofree char *info = np_folder_file(parent, name, device, "info.json");
    return g_file_test(data, G_FILE_TEST_IS_DIR) || g_file_test(info, G_FILE_TEST_EXISTS);
}

/* Links are followed, so each folder is known by its inode. */
static bool is_new_folder(GHashTable *seen, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_hash_table_add(seen, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                  (uintmax_t)status.st_ino));
}

static bool is_capture(const char *path, const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++)
        if (is_data_folder(path, entries->pdata[i]))
            return true;
    return false;
}

/* A PROF_* folder that cannot be listed counts, so that opening it says what is wrong. */
static void look_into(const char *path, GHashTable *seen, GPtrArray *found, GPtrArray *deeper)
{
    if (!is_new_folder(seen, path))
        return;
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    int cause = errno;
    g_autofree char *name = g_path_get_basename(path);
    if (entries ? is_capture(path, entries) : g_str_has_prefix(name, "PROF_")) {
        g_ptr_array_add(found, g_strdup(path));
        return;
    }
    if (!entries)
        np_log("any capture in %s is left out: %s", path, g_strerror(cause));
    for (guint i = 0; entries && i < entries->len; i++)
        g_ptr_array_add(deeper, g_build_filename(path, entries->pdata[i], NULL));
}

GPtrArray *np_capture_find(const char *path, GError **error)
{
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    if (!entries) {
        np_fail_errno(error, "cannot read the folder %s", path);
        return NULL;
    }
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) level = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(level, g_strdup(path));
    for (int depth = 0; depth <= MAX_DEPTH && level->len > 0; depth++) {
        GPtrArray *deeper = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; i < level->len; i++)
            look_into(level->pdata[i], seen, found, deeper);
        g_ptr_array_unref(level);
        level = deeper;
    }
    g_ptr_array_sort(found, np_compare_paths);
    return found;
}
