/* The modes of what we create, and reads and writes that GLib lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No more open than the vendor's. */
#define NP_FILE_MODE 0640
#define NP_FOLDER_MODE 0750

/*
 * A regular file's bytes, with a NUL added. The caller frees them. `size` may be NULL.
 * NULL with errno on failure: EFBIG for more than `limit` bytes, EINVAL for another kind of file.
 */
char *np_read_small_file(const char *path, size_t limit, size_t *size);

/* pwrite(2) to the last byte. False with errno. */
bool np_write_all_at(int fd, uint64_t offset, const void *bytes, size_t size);
