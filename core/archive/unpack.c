#include "archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"

/* Real captures shrink 5 to 30 times, and a thousand ranks have some 100,000 files. */
#define FREE_BYTES (INT64_C(1) << 30)
#define MOST_GROWTH 200
#define MOST_ENTRIES 500000
/* At this many entries, the rest are counted before any more are unpacked. */
#define SURVEYED_ENTRIES 20000
#define MOST_DEPTH 64
#define PEEKED_ENTRIES 100
#define PEEKED_BYTES (64 << 20)

#define BLOCK_BYTES (1 << 17)
#define TAR_BLOCK_BYTES 512

static const char *const endings[] = {".tar.gz",  ".tgz",  ".tar.bz2", ".tbz2", ".tar.xz", ".txz",
                                      ".tar.zst", ".tzst", ".tar.lz4", ".tar",  ".zip"};

typedef struct {
    const char *path, *folder;
    struct archive *archive;
    gzFile gzip; /* NULL for any other format. */
    void *block;
    int64_t bytes, most_bytes, room;
    unsigned entries, links;
} Unpacking;

static void unpacking_clear(Unpacking *unpacking)
{
    archive_read_free(unpacking->archive);
    g_clear_pointer(&unpacking->gzip, gzclose);
    g_free(unpacking->block);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unpacking, unpacking_clear)

size_t np_archive_stem_length(const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && g_ascii_strcasecmp(path + length - ending, endings[i]) == 0)
            return length - ending;
    }
    return length;
}

/* zlib checks a gzip file's checksum, which libarchive does not. */
static la_ssize_t read_gzip(struct archive *archive, void *self, const void **block)
{
    const Unpacking *unpacking = self;
    int size = gzread(unpacking->gzip, unpacking->block, BLOCK_BYTES), status = Z_OK;
    *block = unpacking->block;
    if (size <= 0)
        gzerror(unpacking->gzip, &status);
    if (status == Z_OK)
        return size;
    archive_set_error(archive, EILSEQ, status == Z_BUF_ERROR ? "it ends early" : "wrong gzip data");
    return ARCHIVE_FATAL;
}

/* Only a zip's directory, at its end, shows that no file is missing. So it is never streamed. */
static bool open_archive(Unpacking *unpacking)
{
    struct archive *archive = unpacking->archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_seekable(archive);
    unpacking->gzip = gzopen(unpacking->path, "rbe");
    if (unpacking->gzip &&
        (gzbuffer(unpacking->gzip, BLOCK_BYTES) != 0 || gzdirect(unpacking->gzip)))
        g_clear_pointer(&unpacking->gzip, gzclose);
    if (!unpacking->gzip)
        return archive_read_open_filename(archive, unpacking->path, BLOCK_BYTES) == ARCHIVE_OK;
    unpacking->block = g_malloc(BLOCK_BYTES);
    return archive_read_open(archive, unpacking, NULL, read_gzip, NULL) == ARCHIVE_OK;
}

bool np_is_archive(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, R_OK) != 0)
        return false;
    g_auto(Unpacking) trial = {path};
    return path[np_archive_stem_length(path)] || open_archive(&trial);
}

bool np_archive_peek(const char *path, bool (*wanted)(const char *name), char **found)
{
    g_auto(Unpacking) trial = {path};
    struct archive_entry *entry;
    if (!open_archive(&trial))
        return false;
    for (bool goes_on = true; goes_on && !*found && trial.entries++ < PEEKED_ENTRIES;) {
        int status = archive_read_next_header(trial.archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return status == ARCHIVE_EOF;
        const char *name = archive_entry_pathname(entry);
        if (name && wanted(name))
            *found = g_strdup(name);
        goes_on =
            archive_entry_size(entry) <= PEEKED_BYTES - archive_filter_bytes(trial.archive, 0);
    }
    return true;
}

static gboolean fail_as_damaged(const Unpacking *unpacking, GError **error)
{
    const char *cause = archive_error_string(unpacking->archive);
    return np_fail(error, NP_ERROR_INVALID,
                   "%s is cut short or damaged (%s); copy it again, or unpack what is left and "
                   "name that folder",
                   unpacking->path, cause ? cause : "it ends early");
}

static gboolean fail_to_write(const Unpacking *unpacking, GError **error)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return np_fail(error, NP_ERROR_FAILED,
                       "no room to unpack %s in %s; set TMPDIR to a folder with more",
                       unpacking->path, g_get_tmp_dir());
    return np_fail_errno(error, "cannot unpack %s", unpacking->path);
}

static gboolean count_bytes(Unpacking *unpacking, int64_t bytes, GError **error)
{
    if (bytes > unpacking->most_bytes - unpacking->bytes)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s unpacks to more than 1 GiB and %d times its own size; if you trust it, "
                       "unpack it yourself and name the folder",
                       unpacking->path, MOST_GROWTH);
    unpacking->bytes += MAX(bytes, 0);
    errno = ENOSPC;
    return unpacking->bytes <= unpacking->room || fail_to_write(unpacking, error);
}

/* Only headers are read, which is quick beside making as many files and removing them. */
static bool has_too_many_entries(const Unpacking *unpacking)
{
    g_auto(Unpacking) survey = {unpacking->path};
    struct archive_entry *entry;
    for (bool goes_on = open_archive(&survey); goes_on && survey.entries <= MOST_ENTRIES;
         survey.entries++) {
        int status = archive_read_next_header(survey.archive, &entry);
        goes_on = (status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
                  archive_entry_size(entry) <=
                      unpacking->most_bytes - archive_filter_bytes(survey.archive, 0);
    }
    return survey.entries > MOST_ENTRIES;
}

static gboolean count_entry(Unpacking *unpacking, GError **error)
{
    if (++unpacking->entries == SURVEYED_ENTRIES && has_too_many_entries(unpacking))
        unpacking->entries = MOST_ENTRIES + 1;
    return unpacking->entries <= MOST_ENTRIES ||
           np_fail(error, NP_ERROR_INVALID,
                   "%s has more than %d files and folders; if you trust it, unpack it yourself and "
                   "name the folder",
                   unpacking->path, MOST_ENTRIES);
}

/* What macOS and Windows add to a folder. */
static bool is_litter(const char *name)
{
    return g_str_has_prefix(name, "._") ||
           g_strv_contains((const char *const[]){"__MACOSX", ".DS_Store", "Thumbs.db", NULL}, name);
}

/*
 * Sets the entry's place, with the folders above it made; or leaves it NULL for litter. Like tar,
 * it drops a leading slash. Archivers on Windows write backslashes.
 */
static gboolean find_place(Unpacking *unpacking, const char *name, char **place, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/\\", MOST_DEPTH + 1);
    if (g_strv_contains((const char *const *)parts, "..") || g_strv_length(parts) > MOST_DEPTH)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has the path %.200s, which leads out of it or is more than %d deep; "
                       "pack the capture again from the folder above it",
                       unpacking->path, name, MOST_DEPTH);
    g_autoptr(GString) path = g_string_new(unpacking->folder);
    for (char **part = parts; *part; part++) {
        if (is_litter(*part))
            return TRUE;
        if (!**part || g_str_equal(*part, "."))
            continue;
        if (mkdir(path->str, NP_FOLDER_MODE) == 0 && !count_entry(unpacking, error))
            return FALSE;
        g_string_append_printf(path, "/%s", *part);
    }
    *place = g_strdup(path->str);
    return TRUE;
}

/* A size in the header was counted already, but a zip's may be untrue. */
static gboolean copy_data(Unpacking *unpacking, int fd, int64_t size, GError **error)
{
    const void *block;
    size_t length;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(unpacking->archive, &block, &length, &offset)) ==
           ARCHIVE_OK) {
        int64_t end = offset + (int64_t)length;
        if (end > size && !count_bytes(unpacking, end - size, error))
            return FALSE;
        size = MAX(size, end);
        if (!np_write_all_at(fd, (uint64_t)offset, block, length))
            return fail_to_write(unpacking, error);
    }
    if (status != ARCHIVE_EOF)
        return fail_as_damaged(unpacking, error);
    return ftruncate(fd, size) == 0 || fail_to_write(unpacking, error);
}

static gboolean write_file(Unpacking *unpacking, struct archive_entry *entry, const char *place,
                           GError **error)
{
    unlink(place);
    int fd = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NP_FILE_MODE);
    if (fd < 0)
        return fail_to_write(unpacking, error);
    gboolean written = copy_data(unpacking, fd, MAX(archive_entry_size(entry), 0), error);
    close(fd);
    return written;
}

static gboolean write_link(Unpacking *unpacking, const char *name, const char *place,
                           GError **error)
{
    g_autofree char *original = NULL;
    if (!find_place(unpacking, name, &original, error))
        return FALSE;
    return !original || link(original, place) == 0 || errno == EEXIST ||
           fail_to_write(unpacking, error);
}

static gboolean unpack_entry(Unpacking *unpacking, struct archive_entry *entry, GError **error)
{
    const char *name = archive_entry_pathname(entry);
    g_autofree char *place = NULL;
    if (!name)
        return fail_as_damaged(unpacking, error);
    if (archive_entry_is_encrypted(entry))
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has a password; unpack it yourself and name the folder",
                       unpacking->path);
    if (!count_entry(unpacking, error) ||
        !count_bytes(unpacking, archive_entry_size(entry), error) ||
        !find_place(unpacking, name, &place, error))
        return FALSE;
    if (!place)
        return TRUE;
    if (archive_entry_hardlink(entry))
        return write_link(unpacking, archive_entry_hardlink(entry), place, error);
    if (archive_entry_filetype(entry) == AE_IFDIR || g_str_has_suffix(name, "\\"))
        return mkdir(place, NP_FOLDER_MODE) == 0 || errno == EEXIST ||
               fail_to_write(unpacking, error);
    if (archive_entry_filetype(entry) == AE_IFREG)
        return write_file(unpacking, entry, place, error);
    if (archive_entry_filetype(entry) == AE_IFLNK && unpacking->links++ == 0)
        np_log("%s: symbolic links such as %s are left out; tar -h packs what they lead to",
               unpacking->path, name);
    return TRUE;
}

/* libarchive takes a tar that stops between two files for whole, and leaves the checksum unread. */
static gboolean check_end(Unpacking *unpacking, GError **error)
{
    struct archive *archive = unpacking->archive;
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
        archive_filter_bytes(archive, 0) - archive_read_header_position(archive) < TAR_BLOCK_BYTES)
        return fail_as_damaged(unpacking, error);
    const void *block;
    for (la_ssize_t size; unpacking->gzip && (size = read_gzip(archive, unpacking, &block)) != 0;) {
        if (size < 0)
            return fail_as_damaged(unpacking, error);
        if (!count_bytes(unpacking, size, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean unpack_entries(Unpacking *unpacking, GError **error)
{
    if (!open_archive(unpacking))
        return fail_as_damaged(unpacking, error);
    struct archive_entry *entry;
    for (int status;
         (status = archive_read_next_header(unpacking->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_as_damaged(unpacking, error);
        if (!unpack_entry(unpacking, entry, error))
            return FALSE;
    }
    return check_end(unpacking, error);
}

gboolean np_unpack(const char *path, const char *folder, GError **error)
{
    struct stat file;
    struct statvfs disk;
    if (stat(path, &file) != 0 || statvfs(folder, &disk) != 0)
        return np_fail_errno(error, "cannot unpack %s", path);
    g_auto(Unpacking) unpacking = {
        path, folder, .most_bytes = MAX(FREE_BYTES, MOST_GROWTH * file.st_size),
        .room = disk.f_blocks > 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : INT64_MAX};
    /* libarchive gives names in the locale's encoding, and none where that lacks a character. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), own = uselocale(utf8);
    sighandler_t on_size = signal(SIGXFSZ, SIG_IGN);
    gboolean unpacked = unpack_entries(&unpacking, error);
    signal(SIGXFSZ, on_size);
    uselocale(own);
    if (utf8)
        freelocale(utf8);
    return unpacked;
}
