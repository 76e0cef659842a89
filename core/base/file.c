#include "base/file.h"

#include <errno.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

char *np_read_small_file(const char *path, size_t limit, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit) {
        errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    char *text = NULL;
    g_autoptr(GError) error = NULL;
    /* GLib does not promise errno, and a stale ENOENT would pass for an absent file. */
    if (!g_file_get_contents(path, &text, size, &error))
        errno = error->code == G_FILE_ERROR_ACCES ? EACCES : EIO;
    return text;
}

bool np_write_all_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

NpFileIdentity np_act_as_owner(const char *path)
{
    struct stat status;
    if (geteuid() != 0 || stat(path, &status) != 0 || status.st_uid == 0)
        return (NpFileIdentity){0};
    NpFileIdentity earlier = {true, setfsuid(status.st_uid), setfsgid(status.st_gid)};
    if (stat(path, &status) != 0)
        np_file_identity_restore(&earlier);
    return earlier;
}

void np_file_identity_restore(NpFileIdentity *earlier)
{
    if (!earlier->changed)
        return;
    setfsuid(earlier->user);
    setfsgid(earlier->group);
    earlier->changed = false;
}
