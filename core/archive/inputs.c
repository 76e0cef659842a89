#include "archive/inputs.h"

#include "archive/scratch.h"
#include "archive/survey.h"
#include "archive/unpack.h"
#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/path-alias.h"
#include "base/text.h"

/* The folder has the input's name, which labels a run and an export's subfolder. */
static char *folder_for(const char *path, guint number, GError **error)
{
    const char *scratch = np_scratch_folder(error);
    if (!scratch)
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *name = g_path_get_basename(absolute);
    char *folder = g_strdup_printf("%s/%u/%s", scratch, number, name);
    np_path_alias_add(folder, absolute);
    return folder;
}

static gboolean unpack_in(const char *archive, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, NP_FOLDER_MODE) != 0)
        return np_fail_errno(error, "cannot unpack %s in %s", archive, g_get_tmp_dir());
    return np_unpack(archive, folder, error);
}

static void say_unopened(const GPtrArray *archives, const char *remedy)
{
    if (archives->len == 0)
        return;
    g_autofree char *first = np_text_printable(archives->pdata[0]);
    if (archives->len == 1)
        np_log("%s is not opened: %s", first, remedy);
    else
        np_log("%u archives such as %s are not opened: %s", archives->len, first, remedy);
}

/* Inner archives stay closed, since each level would multiply the limit on its size. */
static gboolean unpack_archive(const char *path, guint number, char **folder, GError **error)
{
    if (!(*folder = folder_for(path, number, error)) || !unpack_in(path, *folder, error))
        return FALSE;
    g_auto(NpArchiveSurvey) inside = np_survey_archives(*folder);
    say_unopened(inside.archives, "unpack the outer archive, and name that folder");
    return TRUE;
}

/* Leaves `folder` NULL if the input is to be read as it is. */
static gboolean unpack_folder(const char *path, guint number, char **folder, GError **error)
{
    g_auto(NpArchiveSurvey) survey = np_survey_archives(path);
    if (survey.has_unpacked || survey.archives->len == 0) {
        say_unopened(survey.archives,
                     "the folder also holds unpacked profiles, so name each archive too");
        return TRUE;
    }
    if (!(*folder = folder_for(path, number, error)))
        return FALSE;
    for (guint i = 0; i < survey.archives->len; i++) {
        const char *archive = survey.archives->pdata[i];
        g_autofree char *place = g_build_filename(*folder, archive + strlen(path), NULL);
        if (!unpack_in(archive, place, error))
            return FALSE;
    }
    return TRUE;
}

gboolean np_unpack_inputs(GStrv paths, GError **error)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; paths[i]; i++) {
        g_autofree char *folder = g_strdup(g_hash_table_lookup(folders, paths[i]));
        if (!folder && !(np_is_archive(paths[i]) ? unpack_archive : unpack_folder)(paths[i], i,
                                                                                   &folder, error))
            return FALSE;
        if (!folder)
            continue;
        g_hash_table_insert(folders, paths[i], folder);
        paths[i] = g_steal_pointer(&folder);
    }
    return TRUE;
}
