#include "capture/write/unfinished-mark.h"

#include "base/boot-id.h"
#include "base/error.h"
#include "capture/write/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define MARK_FILE "host/npuprof_unfinished"
#define HEADING "npuprof unfinished capture, format 1"
/* Its width is fixed, so that it can be written again in its place. */
#define RENEWED_FORMAT "%020" PRId64 "\n"

enum {
    HEADING_LINE,
    TOKEN_LINE,
    HOST_LINE,
    POOL_LINE,
    BOOT_LINE, /* Release 0.1.0 wrote neither this line nor the next. */
    RENEWED_LINE,
    LINES,
    SIZE_LIMIT = 8192,
    /* It allows for a file system's caches, and for machines whose clocks differ. */
    SILENT_SECONDS = 120,
};

NpFd np_unfinished_mark_create(const char *capture, uint64_t token, const char *pool,
                               GError **error)
{
    g_autofree char *path = g_build_filename(capture, MARK_FILE, NULL);
    char boot_id[NP_BOOT_ID_SIZE];
    np_read_boot_id(boot_id);
    g_autofree char *text =
        g_strdup_printf(HEADING "\n%" PRIx64 "\n%s\n%s\n%s\n" RENEWED_FORMAT, token,
                        g_get_host_name(), pool, boot_id, (int64_t)time(NULL));
    if (!np_file_replace(path, text, error))
        return NP_NO_FD;
    NpFd file = np_fd_adopt(open(path, O_WRONLY | O_CLOEXEC));
    if (file.number < 0)
        np_fail_errno(error, "cannot open %s", path);
    else /* Some file systems have no locks. The pool's own lock then still serves this machine. */
        fcntl(file.number, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    return file;
}

void np_unfinished_mark_renew(const NpFd *mark)
{
    g_autofree char *line = g_strdup_printf(RENEWED_FORMAT, (int64_t)time(NULL));
    int fd = np_fd_number(mark);
    off_t offset = lseek(fd, -(off_t)strlen(line), SEEK_END);
    if (offset > 0)
        np_write_all_at(fd, (uint64_t)offset, line, strlen(line));
}

/* The time is in the text, since a copy of the capture would make the file's own time recent. */
static gboolean is_renewed_elsewhere(GStrv lines)
{
    char boot_id[NP_BOOT_ID_SIZE];
    np_read_boot_id(boot_id);
    gint64 renewed;
    return g_strv_length(lines) > LINES && !g_str_equal(lines[BOOT_LINE], boot_id) &&
           g_ascii_string_to_signed(lines[RENEWED_LINE], 10, 0, G_MAXINT64, &renewed, NULL) &&
           time(NULL) - renewed < SILENT_SECONDS;
}

static gboolean is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FALSE;
    struct flock lock = {.l_type = F_WRLCK};
    gboolean locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return locked;
}

NpUnfinishedMark *np_unfinished_mark_read(const char *capture, GError **error)
{
    g_autofree char *path = g_build_filename(capture, MARK_FILE, NULL);
    g_autofree char *text = np_file_read_small(path, SIZE_LIMIT, error);
    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n", text, G_REGEX_RAW, 0);
    if (g_strv_length(lines) <= BOOT_LINE || !g_str_equal(lines[HEADING_LINE], HEADING)) {
        np_fail(error, NP_ERROR_INVALID, "%s is damaged, or from a later npuprof", path);
        return NULL;
    }
    NpUnfinishedMark *mark = g_new(NpUnfinishedMark, 1);
    *mark = (NpUnfinishedMark){
        .token = g_ascii_strtoull(lines[TOKEN_LINE], NULL, 16),
        .host = g_strdup(lines[HOST_LINE]),
        .pool = g_strdup(lines[POOL_LINE]),
        .locked = is_locked(path),
        .renewed_elsewhere = is_renewed_elsewhere(lines),
    };
    return mark;
}

gboolean np_unfinished_mark_remove(const char *capture, GError **error)
{
    g_autofree char *path = g_build_filename(capture, MARK_FILE, NULL);
    return unlink(path) == 0 || errno == ENOENT || np_fail_errno(error, "cannot remove %s", path);
}

void np_unfinished_mark_free(NpUnfinishedMark *mark)
{
    g_free(mark->host);
    g_free(mark->pool);
    g_free(mark);
}
