/*
 * File managers, archivers and sync tools repeat and rename a capture's files. An entry that is no
 * part of a capture is passed over, unless its name shows that it once was one.
 */
#include <sys/stat.h>

#include "capture/read/folder.h"

/* What follows a blank or a bracket, as in "a (1).b", "a - Copy.b" and "a 2.b"; and "a.b~". */
#define COPY_MARK "[ (][^.]*|~$"

/* The name without a copy's marks and added suffixes, if it begins as `pattern` asks; or NULL. */
static char *original_name(const char *name, const GRegex *marks, const GRegex *pattern)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *plain = g_regex_replace_literal(marks, valid, -1, 0, "", 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, plain, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* -1 if there is no such entry, and 0 for a folder. */
static int64_t size_of(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    return S_ISREG(status.st_mode) ? status.st_size : 0;
}

/* The tail that `lower_case_from` starts is lower-case in every capture. */
static void restore_case(char *name, const char *lower_case_from)
{
    for (char *letter = strcasestr(name, lower_case_from); letter && *letter; letter++)
        *letter = g_ascii_tolower(*letter);
}

typedef struct {
    const char *pattern; /* Matches the names that belong there. */
    const char *lower_case_from;
} Names;

static const Names folder_names = {"^(host|device_(0|[1-9][0-9]*))(?![[:alnum:]])", ""};
static const Names metadata_names = {
    "^(data(?![[:alnum:]])|sample\\.json|npuprof_account\\.json|"
    "(info\\.json|start_info|end_info|host_start\\.log|dev_start\\.log)(\\.[0-9]+)?)",
    ""};
static const Names slice_names = {"^.+\\.slice_[0-9]+", ".slice_"};

/* The writer's and the vendor's analyzer's marks beside a file hold no records. */
static bool is_mark(const char *name)
{
    return strcasestr(name, ".done") || g_str_has_suffix(name, ".complete");
}

static void check_entry(NpCapture *capture, const char *folder, const char *name,
                        const char *original)
{
    g_autofree char *path = g_build_filename(capture->path, folder, NULL);
    g_autofree char *label = g_build_filename(folder, name, NULL);
    int64_t original_size = size_of(path, original);
    if (original_size < 0)
        np_completeness_problem(capture->completeness,
                                "%s: not read, as its name was changed; name it %s again, and "
                                "unpack it if it is packed",
                                label, original);
    else if (size_of(path, name) > original_size)
        np_completeness_problem(capture->completeness,
                                "%s: not read, though it is longer than %s; keep the right one of "
                                "the two under the second name",
                                label, original);
    else
        np_completeness_note(capture->completeness, "%s: taken for a copy of %s, and not read",
                             label, original);
}

static void check_entries(NpCapture *capture, const char *folder, const Names *names)
{
    g_autofree char *path = g_build_filename(capture->path, folder, NULL);
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    g_autoptr(GRegex) marks = g_regex_new(COPY_MARK, 0, 0, NULL);
    g_autoptr(GRegex) pattern = g_regex_new(names->pattern, G_REGEX_CASELESS, 0, NULL);
    g_autofree char *own_name = g_path_get_basename(path);
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *name = entries->pdata[i];
        g_autofree char *original = is_mark(name) ? NULL : original_name(name, marks, pattern);
        if (original)
            restore_case(original, names->lower_case_from);
        if (original && !g_str_equal(name, original))
            check_entry(capture, folder, name, original);
        else if (*folder && g_str_equal(name, own_name))
            np_completeness_problem(capture->completeness,
                                    "%s/%s: not read, as the folder was copied into itself; move "
                                    "what it holds one level up",
                                    folder, name);
    }
}

static void check_folder(NpCapture *capture, const NpFolder *folder)
{
    g_autofree char *data = g_build_filename(folder->name, "data", NULL);
    check_entries(capture, folder->name, &metadata_names);
    check_entries(capture, data, &slice_names);
}

static void note_inner_captures(NpCapture *capture)
{
    g_autoptr(GPtrArray) entries = np_list_folder(capture->path);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *path = g_build_filename(capture->path, entries->pdata[i], NULL);
        if (np_is_capture(path))
            np_completeness_note(capture->completeness,
                                 "%s: a capture inside this one, which is read only when named",
                                 (char *)entries->pdata[i]);
    }
}

void np_capture_check_strays(NpCapture *capture)
{
    check_entries(capture, "", &folder_names);
    check_folder(capture, capture->host);
    for (guint i = 0; i < capture->devices->len; i++)
        check_folder(capture, capture->devices->pdata[i]);
    note_inner_captures(capture);
}
