/* Reading a file that someone else made, which may be huge, or a pipe that never ends. */
#pragma once

#include <stddef.h>

/*
 * A regular file's bytes, with a NUL added. The caller frees them. `size` may be NULL.
 * NULL with errno on failure: EFBIG for more than `limit` bytes, EINVAL for another kind of file.
 */
char *np_read_small_file(const char *path, size_t limit, size_t *size);
