#include "operator/folder.h"

#include "base/error.h"
#include "base/strv.h"
#include "base/text.h"
#include "capture/write/files.h"
#include "operator/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RANDOM_LETTERS 16
#define NAME_BYTES_MAX 200
#define SEARCH_DEPTH_MAX 16
#define NOTES_SIZE_MAX ((size_t)64 << 20)
#define CLAIM_PREFIX ".run"

static const char *const note_files[] = {[NP_NOTE_SEEN] = ".seen",
                                         [NP_NOTE_FAILED] = ".failed",
                                         [NP_NOTE_KILLED] = ".killed",
                                         [NP_NOTE_RUNS] = ".runs"};

char *np_op_folder_create(const char *parent, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d%H%M%S");
    char letters[RANDOM_LETTERS + 1] = {0};
    for (size_t i = 0; i < RANDOM_LETTERS; i++)
        letters[i] = (char)g_random_int_range('A', 'Z' + 1);
    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    g_autofree char *name = g_strdup_printf(NP_OP_FOLDER_PREFIX "%s_%s", stamp, letters);
    g_autofree char *folder = g_build_filename(absolute, name, NULL);
    if (g_mkdir_with_parents(folder, NP_FOLDER_MODE) == 0)
        return g_steal_pointer(&folder);
    np_fail_errno(error, "cannot write to the output folder %s (-o names another)", absolute);
    return NULL;
}

char *np_op_folder_name(const char *kernel)
{
    char *name = g_strndup(*kernel ? kernel : "_", NAME_BYTES_MAX);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
    if (name[0] == '.' || name[0] == '-')
        name[0] = '_';
    return name;
}

/* Claims a launch's folder for this run. False with EEXIST if another process has it. */
static bool claim(const char *launch, const char *dump, uint64_t run)
{
    if (run == 0)
        return mkdir(launch, NP_FOLDER_MODE) == 0 && mkdir(dump, NP_FOLDER_MODE) == 0;
    g_autofree char *claim_file = g_strdup_printf("%s/" CLAIM_PREFIX "%" PRIu64, launch, run);
    int fd = open(claim_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NP_FILE_MODE);
    return fd >= 0 && close(fd) == 0;
}

char *np_op_folder_claim(const char *folder, uint32_t device, const char *kernel, uint64_t run,
                         uint32_t *next, GError **error)
{
    g_autofree char *name = np_op_folder_name(kernel);
    g_autofree char *parent = g_strdup_printf("%s/device%u/%s", folder, device, name);
    bool possible = run > 0 || g_mkdir_with_parents(parent, NP_FOLDER_MODE) == 0;
    while (possible) {
        g_autofree char *launch = g_strdup_printf("%s/%u", parent, (*next)++);
        g_autofree char *dump = g_build_filename(launch, NP_DUMP_FOLDER, NULL);
        if (claim(launch, dump, run))
            return g_steal_pointer(&dump);
        possible = errno == EEXIST;
    }
    if (run > 0 && errno == ENOENT)
        np_fail(error, NP_ERROR_FAILED, "the program's first run did not launch it");
    else
        np_fail_errno(error, "cannot write in %s", parent);
    return NULL;
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *subfolders(const char *path)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        struct stat status;
        if (lstat(child, &status) == 0 && S_ISDIR(status.st_mode))
            g_ptr_array_add(found, g_steal_pointer(&child));
    }
    g_ptr_array_sort(found, compare_naturally);
    return found;
}

bool np_op_folder_holds_dump(const char *path)
{
    static const char *const signs[] = {NP_DUMP_FACTS, NP_DUMP_RECORD, NPUPROF_DUMP_TASK_LOG};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *file = g_build_filename(path, NP_DUMP_FOLDER, signs[i], NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

char *np_op_folder_basic_info(const char *launch)
{
    g_autoptr(GDir) folder = g_dir_open(launch, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_pattern_match_simple("OpBasicInfo*.csv", name))
            return g_build_filename(launch, name, NULL);
    return NULL;
}

/* Elsewhere such files may be an export of a dump that is found too. */
static bool holds_only_tables(const char *path, unsigned depth)
{
    bool may = depth == 0 || strstr(path, "/" NP_OP_FOLDER_PREFIX);
    g_autofree char *file = may ? np_op_folder_basic_info(path) : NULL;
    return file != NULL;
}

static void find_launches(const char *path, unsigned depth, GPtrArray *launches)
{
    if (np_op_folder_holds_dump(path)) {
        np_strv_add(launches, path);
        return;
    }
    guint before = launches->len;
    g_autoptr(GPtrArray) children = subfolders(path);
    for (unsigned i = 0; depth < SEARCH_DEPTH_MAX && i < children->len; i++)
        find_launches(children->pdata[i], depth + 1, launches);
    if (launches->len == before && holds_only_tables(path, depth))
        np_strv_add(launches, path);
}

GStrv np_op_folder_launches(const char *path)
{
    g_autoptr(GPtrArray) launches = np_strv_new();
    find_launches(path, 0, launches);
    return np_strv_end(launches);
}

void np_op_folder_note(const char *folder, NpNoteKind kind, const char *text)
{
    g_autofree char *one_line = np_text_printable(text);
    np_dump_append_line(folder, note_files[kind], one_line);
}

GStrv np_op_folder_take_notes(const char *folder, NpNoteKind kind)
{
    g_autofree char *path = g_build_filename(folder, note_files[kind], NULL);
    g_autofree char *text = np_file_read_small(path, NOTES_SIZE_MAX, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) notes = np_strv_new();
    for (char **line = lines; *line; line++)
        if (**line && g_hash_table_add(seen, *line))
            np_strv_add(notes, *line);
    unlink(path);
    return np_strv_end(notes);
}

static void remove_claims(const char *launch)
{
    for (unsigned run = 1; run < NP_MAX_PLANNED; run++) {
        g_autofree char *claim_file = g_strdup_printf("%s/" CLAIM_PREFIX "%u", launch, run);
        unlink(claim_file);
    }
}

/* Replaces the only subfolder of `folder` with its own subfolders. */
static gboolean drop_level(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) levels = subfolders(folder);
    if (levels->len != 1)
        return TRUE;
    /* A kernel may have the name of the level that it replaces. */
    g_autofree char *level = g_build_filename(folder, ".level", NULL);
    if (rename(levels->pdata[0], level) != 0)
        return np_fail_errno(error, "cannot move %s", (char *)levels->pdata[0]);
    g_autoptr(GPtrArray) children = subfolders(level);
    for (unsigned i = 0; i < children->len; i++) {
        g_autofree char *name = g_path_get_basename(children->pdata[i]);
        g_autofree char *moved = g_build_filename(folder, name, NULL);
        if (rename(children->pdata[i], moved) != 0)
            return np_fail_errno(error, "cannot move %s", (char *)children->pdata[i]);
    }
    rmdir(level);
    return TRUE;
}

gboolean np_op_folder_finish(const char *folder, GError **error)
{
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    for (char **launch = launches; *launch; launch++)
        remove_claims(*launch);
    /* The device, the kernel and the launch's number. */
    int levels = g_strv_length(launches) == 1 ? 3 : 1;
    for (int level = 0; level < levels; level++)
        if (!drop_level(folder, error))
            return FALSE;
    return TRUE;
}
