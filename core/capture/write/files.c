#include "capture/write/files.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/guest.h"
#include "base/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE_KEY "filesize:"
#define TIME_KEY "endtime  :"

enum {
    DONE_FILE_SIZE_MAX = 256,
    ALLOCATED_WRITE_MIN = 128 << 10,
    OPEN_FOLDERS_MAX = 8
};

static int open_for_writing(const char *path)
{
    /* A capture being recovered may be someone else's work: follow no link out of it. */
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    int fd = open(path, flags, NP_FILE_MODE);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, NP_FOLDER_MODE) == 0 ? open(path, flags, NP_FILE_MODE) : -1;
}

static gboolean cut(int fd, uint64_t size)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           ((uint64_t)status.st_size <= size || ftruncate(fd, (off_t)size) == 0);
}

gboolean np_file_write_at(const char *path, uint64_t offset, const void *bytes, size_t size,
                          GError **error)
{
    NpFd file = np_fd_adopt(open_for_writing(path));
    if (file.number < 0)
        return np_fail_errno(error, "cannot write %s", path);
    /* ext4 then books the space at once and not page by page, which is a third of a large write. */
    if (size >= ALLOCATED_WRITE_MIN)
        fallocate(file.number, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
    if (!np_write_all_at(file.number, offset, bytes, size) ||
        !cut(np_fd_number(&file), offset + size)) {
        np_fail_errno(error, "cannot write %s", path);
        cut(np_fd_number(&file), offset); /* A part of a record would shift the rest. */
        np_fd_close(&file);
        return FALSE;
    }
    /* A network file system reports a full disk only here. */
    return np_fd_close(&file) || np_fail_errno(error, "cannot write %s", path);
}

gboolean np_file_replace(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *draft = g_strconcat(folder, "/.", name, NULL);
    if (np_file_write_at(draft, 0, text, strlen(text), error) &&
        (rename(draft, path) == 0 || np_fail_errno(error, "cannot write %s", path)))
        return TRUE;
    unlink(draft);
    return FALSE;
}

static gboolean write_done_file(const char *path, uint64_t size, const char *more, GError **error)
{
    g_autofree char *done_path = g_strconcat(path, ".done", NULL);
    g_autofree char *text = g_strdup_printf(SIZE_KEY "%" PRIu64 "\n%s", size, more);
    return np_file_write_at(done_path, 0, text, strlen(text), error);
}

gboolean np_file_mark_published(const char *path, uint64_t size, GError **error)
{
    return write_done_file(path, size, "", error);
}

gboolean np_file_mark_slice(const char *path, NpSliceEnd end, GError **error)
{
    g_autofree char *more =
        g_strdup_printf("starttime:0\n" TIME_KEY "%" PRId64 "\n%s", end.written_ns,
                        end.channel_stopped ? NP_DONE_CHANNEL_STOPPED : "");
    return write_done_file(path, end.size, more, error);
}

gboolean np_file_mark_done(const char *path, uint64_t size, GError **error)
{
    return np_file_mark_slice(path, (NpSliceEnd){size}, error);
}

bool np_file_read_slice_end(const char *path, NpSliceEnd *end)
{
    g_autofree char *done_path = g_strconcat(path, ".done", NULL);
    g_autofree char *text = np_read_small_file(done_path, DONE_FILE_SIZE_MAX, NULL);
    const char *time = text && g_str_has_prefix(text, SIZE_KEY) ? strstr(text, TIME_KEY) : NULL;
    if (time)
        *end = (NpSliceEnd){g_ascii_strtoull(text + strlen(SIZE_KEY), NULL, 10),
                            g_ascii_strtoll(time + strlen(TIME_KEY), NULL, 10),
                            strstr(time, NP_DONE_CHANNEL_STOPPED) != NULL};
    return time != NULL;
}

bool np_file_may_grow_to(size_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size;
}

bool np_file_allocate(int fd, size_t size)
{
    do
        errno = posix_fallocate(fd, 0, (off_t)size);
    while (errno == EINTR);
    return errno == 0;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void np_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

char *np_make_draft_folder(const char *parent, GError **error)
{
    g_autofree char *draft = g_build_filename(parent, NP_DRAFT_PREFIX "XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, NP_FOLDER_MODE) == 0 && g_mkdtemp_full(draft, NP_FOLDER_MODE))
        return g_steal_pointer(&draft);
    np_fail_errno(error, "cannot write in %s", parent);
    return NULL;
}

char *np_file_read_small(const char *path, size_t limit, GError **error)
{
    char *text = np_read_small_file(path, limit, NULL);
    /* A Windows editor may have saved it. */
    if (text && g_str_has_prefix(text, NP_BYTE_ORDER_MARK))
        memmove(text, text + strlen(NP_BYTE_ORDER_MARK),
                strlen(text) + 1 - strlen(NP_BYTE_ORDER_MARK));
    if (text || errno == ENOENT || errno == ENOTDIR)
        return text;
    if (errno == EINVAL || errno == EFBIG)
        np_fail(error, NP_ERROR_INVALID, "%s is not a file of at most %zu bytes", path, limit);
    else
        np_fail_errno(error, "cannot read %s", path);
    return NULL;
}
