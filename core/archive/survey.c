#include "archive/survey.h"

#include "archive/unpack.h"
#include "base/strv.h"
#include "capture/read/folder.h"

#define MOST_DEPTH 4

/* Whether a name, or a part of a path, is that of a profile or of what only a profile holds. */
static bool names_profile(const char *path)
{
    static GRegex *pattern;
    if (!pattern)
        pattern =
            g_regex_new("(^|[/\\\\])((OP)?PROF_|device_\\d|op_summary|kernel_details|OpBasicInfo|"
                        "op_basic_info|npuprof_digest)|_ascend_pt",
                        G_REGEX_RAW, 0, NULL);
    return g_regex_match(pattern, path, 0, NULL);
}

/* It is unpacked where it lies, or in a folder of its name. */
static bool is_unpacked_beside(const char *archive, const char *entry)
{
    g_autofree char *folder = g_path_get_dirname(archive);
    g_autofree char *here = g_build_filename(folder, entry, NULL);
    g_autofree char *below =
        g_strdup_printf("%.*s/%s", (int)np_archive_stem_length(archive), archive, entry);
    return g_file_test(here, G_FILE_TEST_EXISTS) || g_file_test(below, G_FILE_TEST_EXISTS);
}

static void look_into(NpArchiveSurvey *survey, const char *folder, int depth)
{
    g_autoptr(GPtrArray) names = np_list_folder(folder);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] == '.')
            continue;
        if (name[np_archive_stem_length(name)] && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_autofree char *entry = NULL;
            if (!np_archive_peek(path, names_profile, &entry) ||
                (entry && !is_unpacked_beside(path, entry)))
                np_strv_add(survey->archives, path);
        } else if (names_profile(name)) {
            survey->has_unpacked = true;
        } else if (depth < MOST_DEPTH) {
            look_into(survey, path, depth + 1);
        }
    }
}

NpArchiveSurvey np_survey_archives(const char *folder)
{
    NpArchiveSurvey survey = {np_strv_new()};
    look_into(&survey, folder, 1);
    return survey;
}
