#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <npuprof/compat/prof_common.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"
#include "capture/write/files.h"

#define MAX_DEPTH 16
#define FIRST_CALLS "host/data/aging.api_event.data.slice_0"

/* Where macOS's archiver, Synology and Windows keep shadows or deleted copies of a folder. */
static const char *const system_folders[] = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", NULL};

/* Links are followed, so each folder is known by its inode. */
static bool is_new_folder(GHashTable *seen, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_hash_table_add(seen, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                  (uintmax_t)status.st_ino));
}

static void say_left_out(const char *path, const char *cause)
{
    g_autofree char *printable = np_text_printable(path);
    np_log("any capture in %s is left out: %s", printable, cause);
}

typedef struct {
    NpClaim *claim; /* May be NULL. */
    void *user;
    GHashTable *seen;
    GPtrArray *found;
} Search;

/* A PROF_* folder that cannot be listed counts, so that opening it says what is wrong. */
static void look_into(const char *path, const Search *search, GPtrArray *deeper)
{
    g_autofree char *name = g_path_get_basename(path);
    bool named_as_capture = g_str_has_prefix(name, "PROF_");
    if (named_as_capture && !g_file_test(path, G_FILE_TEST_EXISTS))
        say_left_out(path, "it is a link to nothing");
    if (!is_new_folder(search->seen, path))
        return;
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    int cause = errno;
    if (entries ? np_is_capture(path) : named_as_capture) {
        g_ptr_array_add(search->found, g_strdup(path));
        return;
    }
    g_autofree char *inside = NULL;
    if (search->claim && search->claim(path, &inside, search->user))
        g_ptr_array_add(search->found, g_strdup(path));
    if (inside)
        is_new_folder(search->seen, inside);
    if (!entries)
        say_left_out(path, g_strerror(cause));
    else if (named_as_capture && entries->len == 0)
        say_left_out(path, "the folder is empty");
    for (guint i = 0; entries && i < entries->len; i++) {
        if (g_str_has_suffix(entries->pdata[i], "host\\info.json"))
            say_left_out(path, "its folders became names with backslashes, as from a zip made on "
                               "Windows; unpack that with unzip or bsdtar");
        if (!g_strv_contains(system_folders, entries->pdata[i]) &&
            !g_str_has_prefix(entries->pdata[i], NP_DRAFT_PREFIX))
            g_ptr_array_add(deeper, g_build_filename(path, entries->pdata[i], NULL));
    }
}

GPtrArray *np_capture_find(const char *path, GError **error)
{
    return np_capture_find_with_claims(path, NULL, NULL, error);
}

GPtrArray *np_capture_find_with_claims(const char *path, NpClaim *claim, void *user, GError **error)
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
            look_into(level->pdata[i], &(Search){claim, user, seen, found}, deeper);
        g_ptr_array_unref(level);
        level = deeper;
    }
    g_ptr_array_sort(found, np_compare_paths);
    return found;
}

/* A digest of the host's metadata and first call, which copies share. NULL without the metadata. */
static char *identity_of(const char *path)
{
    static const char *const files[] = {"start_info", "info.json", "sample.json"};
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *file = g_build_filename(path, "host", files[i], NULL);
        g_autofree char *text = np_read_small_file(file, NP_METADATA_SIZE_MAX, NULL);
        const char *object = text ? strchr(g_strchomp(text), '{') : NULL;
        if (!object)
            return NULL;
        g_checksum_update(sum, (const guchar *)object, -1);
    }
    g_autofree char *calls = g_build_filename(path, FIRST_CALLS, NULL);
    guchar first_call[sizeof(struct MsprofApi)] = {0};
    int fd = open(calls, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, first_call, sizeof first_call) > 0)
        g_checksum_update(sum, first_call, sizeof first_call);
    if (fd >= 0)
        close(fd);
    return g_strdup(g_checksum_get_string(sum));
}

/* How much of a collection a capture holds. */
typedef struct {
    /* The size of its records. Texts are left out, as their line ends may have changed. */
    int64_t bytes;
    guint devices;
    bool complete;
} Extent;

static Extent extent_of(const char *path)
{
    g_autoptr(NpCapture) capture = np_capture_open(path, NULL);
    if (!capture)
        return (Extent){-1};
    Extent extent = {0, capture->devices->len, np_is_complete(capture->completeness)};
    for (guint i = 0; i < capture->completeness->streams->len; i++) {
        const NpStreamCounts *counts = capture->completeness->streams->pdata[i];
        if (!g_str_has_suffix(counts->stream, "_dic") &&
            !g_str_has_prefix(counts->stream, "host/host_"))
            extent.bytes += (int64_t)counts->bytes;
    }
    return extent;
}

void np_capture_drop_copies(GPtrArray *paths)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; paths->len > 1 && i < paths->len;) {
        g_autofree char *identity = identity_of(paths->pdata[i]);
        void *place = NULL;
        if (!identity || !g_hash_table_lookup_extended(places, identity, NULL, &place)) {
            if (identity)
                g_hash_table_insert(places, g_steal_pointer(&identity), GUINT_TO_POINTER(i));
            i++;
            continue;
        }
        void **kept = &paths->pdata[GPOINTER_TO_UINT(place)];
        void *copy = paths->pdata[i];
        Extent first = extent_of(*kept), second = extent_of(copy);
        /* Two whole captures with other records are not copies, whatever their metadata says. */
        if (first.complete && second.complete && first.devices == second.devices &&
            first.bytes != second.bytes) {
            i++;
            continue;
        }
        if (second.bytes > first.bytes) {
            paths->pdata[i] = *kept;
            *kept = copy;
        }
        g_autofree char *line = g_strdup_printf("%s is left out: it is a copy of %s",
                                                (char *)paths->pdata[i], (char *)*kept);
        g_autofree char *printable = np_text_printable(line);
        np_log("%s", printable);
        g_ptr_array_remove_index(paths, i);
    }
}
