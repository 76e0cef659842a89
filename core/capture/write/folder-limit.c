#include "capture/write/folder-limit.h"

#include "base/clock.h"
#include "capture/write/files.h"
#include "capture/write/unfinished-mark.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK_FILE "host/npuprof_limited"
#define HEADING "npuprof capture under a folder limit, format 1"

enum {
    HEADING_LINE,
    NAME_LINE,
    KIND_LINE,
    BYTES_LINE,
    LINES,
    SIZE_LIMIT = 4096,
    STALE_DRAFT_SECONDS = 3600,
};

/* What is deleted as a whole: a capture, or an incident's folder of them. */
typedef struct {
    char *path;
    GPtrArray *captures;
    uint64_t bytes;
    int64_t changed_ns;
    bool is_own, is_running;
} Entry;

gboolean np_folder_limit_mark(const char *capture, const char *name, bool is_snapshot,
                              uint64_t bytes, GError **error)
{
    g_autofree char *path = g_build_filename(capture, MARK_FILE, NULL);
    g_autofree char *text = g_strdup_printf(HEADING "\n%s\n%s\n%" PRIu64 "\n", name,
                                            is_snapshot ? "snapshot" : "capture", bytes);
    return np_file_replace(path, text, error);
}

static bool is_real_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_running(const char *capture)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    return mark && (mark->locked || mark->renewed_elsewhere);
}

static void add_capture(Entry *entry, const NpFolderLimit *limit, const char *capture)
{
    g_autofree char *path = g_build_filename(capture, MARK_FILE, NULL);
    g_autofree char *name = g_path_get_basename(capture);
    struct stat status;
    if (!is_real_folder(capture) || lstat(path, &status) != 0 || status.st_uid != geteuid())
        return;
    g_autofree char *text = np_file_read_small(path, SIZE_LIMIT, NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", LINES + 1);
    if (g_strv_length(lines) <= LINES || !g_str_equal(lines[HEADING_LINE], HEADING) ||
        !g_str_equal(lines[NAME_LINE], name) ||
        (limit->snapshots_only && !g_str_equal(lines[KIND_LINE], "snapshot")))
        return;
    g_ptr_array_add(entry->captures, g_strdup(capture));
    entry->bytes += MIN(g_ascii_strtoull(lines[BYTES_LINE], NULL, 10), UINT64_C(1) << 52);
    entry->changed_ns =
        MAX(entry->changed_ns, status.st_mtim.tv_sec * NP_NS_PER_S + status.st_mtim.tv_nsec);
    entry->is_running |= !entry->is_own && is_running(capture);
}

/* The process that was writing it has been killed. */
static void remove_if_stale_draft(const char *path, const char *name)
{
    struct stat status;
    if (g_str_has_prefix(name, NP_DRAFT_PREFIX) && lstat(path, &status) == 0 &&
        status.st_uid == geteuid() && time(NULL) - status.st_mtime > STALE_DRAFT_SECONDS)
        np_remove_tree(path);
}

static void add_incident(Entry *entry, const NpFolderLimit *limit)
{
    g_autoptr(GDir) listing = is_real_folder(entry->path) ? g_dir_open(entry->path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *capture = g_build_filename(entry->path, name, NULL);
        remove_if_stale_draft(capture, name);
        add_capture(entry, limit, capture);
    }
}

static void clear_entry(void *data)
{
    Entry *entry = data;
    g_free(entry->path);
    g_ptr_array_unref(entry->captures);
}

static int oldest_first(const void *left, const void *right)
{
    int64_t a = ((const Entry *)left)->changed_ns, b = ((const Entry *)right)->changed_ns;
    return (a > b) - (a < b);
}

static GArray *list_entries(const NpFolderLimit *limit)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GDir) listing = g_dir_open(limit->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        Entry entry = {g_build_filename(limit->folder, name, NULL),
                       g_ptr_array_new_with_free_func(g_free),
                       .is_own = g_strcmp0(name, limit->own) == 0};
        remove_if_stale_draft(entry.path, name);
        if (g_str_has_prefix(name, NP_INCIDENT_PREFIX))
            add_incident(&entry, limit);
        else if (g_str_has_prefix(name, "PROF_"))
            add_capture(&entry, limit, entry.path);
        if (entry.captures->len > 0)
            g_array_append_val(entries, entry);
        else
            clear_entry(&entry);
    }
    g_array_sort(entries, oldest_first);
    return entries;
}

NpFolderUse np_folder_limit_survey(const NpFolderLimit *limit)
{
    NpFolderUse use = {0};
    g_autoptr(GArray) entries = list_entries(limit);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        use.fixed += entry->is_own || entry->is_running ? entry->bytes : 0;
        use.running += entry->is_running;
    }
    return use;
}

/* What the user has put beside the records, such as an export, stays. The mark goes last. */
static void delete_capture(const char *capture)
{
    g_autoptr(GDir) listing = g_dir_open(capture, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(capture, name, NULL);
        if (g_str_has_prefix(name, "device_") &&
            g_ascii_string_to_unsigned(name + strlen("device_"), 10, 0, G_MAXINT, NULL, NULL))
            np_remove_tree(path);
    }
    g_autofree char *host = g_build_filename(capture, "host", NULL);
    g_autofree char *records = g_build_filename(host, "data", NULL);
    if (is_real_folder(host))
        np_remove_tree(records);
    np_remove_tree(host);
    rmdir(capture);
}

static void delete_entry(const Entry *entry)
{
    for (guint i = 0; i < entry->captures->len; i++)
        delete_capture(entry->captures->pdata[i]);
    g_autofree char *trigger = g_build_filename(entry->path, NP_INCIDENT_FILE, NULL);
    unlink(trigger);
    rmdir(entry->path);
}

void np_folder_limit_make_room(const NpFolderLimit *limit, uint64_t more)
{
    g_autoptr(GArray) entries = list_entries(limit);
    uint64_t total = more;
    for (guint i = 0; i < entries->len; i++)
        total += g_array_index(entries, Entry, i).bytes;
    for (guint i = 0; i < entries->len && total > limit->limit; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->is_own || entry->is_running)
            continue;
        delete_entry(entry);
        total -= entry->bytes;
    }
}
