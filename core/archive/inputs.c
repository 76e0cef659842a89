#include "archive/inputs.h"

#include "archive/scratch.h"
#include "archive/unpack.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path-alias.h"

/* The folder has the archive's name, which labels a run and an export's subfolder. */
static char *unpack_input(const char *path, guint number, GError **error)
{
    const char *scratch = np_scratch_folder(error);
    if (!scratch)
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *name = g_path_get_basename(absolute);
    g_autofree char *folder = g_strdup_printf("%s/%u/%s", scratch, number, name);
    if (g_mkdir_with_parents(folder, NP_FOLDER_MODE) != 0) {
        np_fail_errno(error, "cannot unpack %s in %s", path, scratch);
        return NULL;
    }
    np_path_alias_add(folder, absolute);
    return np_unpack(path, folder, error) ? g_steal_pointer(&folder) : NULL;
}

gboolean np_unpack_inputs(GStrv paths, GError **error)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; paths[i]; i++) {
        if (!np_is_archive(paths[i]))
            continue;
        char *folder = g_strdup(g_hash_table_lookup(folders, paths[i]));
        if (!folder && !(folder = unpack_input(paths[i], i, error)))
            return FALSE;
        g_hash_table_insert(folders, paths[i], folder);
        paths[i] = folder;
    }
    return TRUE;
}
