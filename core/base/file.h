/* The modes of what we create, and reads and writes that GLib lacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Our files and folders give no more access than the vendor's do. */
#define NP_FILE_MODE 0640
#define NP_FOLDER_MODE 0750

/*
 * A regular file's bytes, with a NUL added. The caller frees them. `size` may be NULL.
 * NULL with errno on failure: EFBIG for more than `limit` bytes, EINVAL for another kind of file.
 */
char *np_read_small_file(const char *path, size_t limit, size_t *size);

/* Repeats pwrite(2) until all bytes are written. False, with errno, on failure. */
bool np_write_all_at(int fd, uint64_t offset, const void *bytes, size_t size);

/* The ids that a thread had for file access before np_act_as_owner. */
typedef struct {
    bool changed;
    uid_t user;
    gid_t group;
} NpFileIdentity;

/*
 * For root: the calling thread, and those that it starts, use files as the owner of `path` does,
 * until the result is cleared. What they make is then that user's, and no link of the user's can
 * lead them to a file of root's. It does nothing for other users, or where the owner could not
 * reach `path`.
 */
NpFileIdentity np_act_as_owner(const char *path);
void np_file_identity_restore(NpFileIdentity *earlier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpFileIdentity, np_file_identity_restore)
