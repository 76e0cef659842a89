#include "fuzz/archive.h"
#include "support/assertions.h"

#include <glib/gstdio.h>

enum {
    SEPARATOR_SIZE = sizeof ARCHIVE_SEPARATOR - 1,
    LONGEST_NAME = 200
};

void archive_append(GString *archive, const char *name, const void *bytes, size_t size)
{
    g_string_append_printf(archive, ARCHIVE_SEPARATOR "%s\n", name);
    g_string_append_len(archive, bytes, (gssize)size);
}

static gboolean matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, name))
            return TRUE;
    return FALSE;
}

static void append_below(GString *archive, const char *folder, size_t root_length,
                         const char *const *left_out)
{
    g_auto(GStrv) paths = test_glob("%s/*", folder);
    for (char **path = paths; *path; path++) {
        const char *name = *path + root_length + 1;
        if (matches_any(left_out, name))
            continue;
        if (g_file_test(*path, G_FILE_TEST_IS_DIR)) {
            append_below(archive, *path, root_length, left_out);
            continue;
        }
        gsize size;
        g_autofree char *bytes = test_read(*path, &size);
        archive_append(archive, name, bytes, size);
    }
}

void archive_append_folder(GString *archive, const char *folder, const char *const *left_out)
{
    append_below(archive, folder, strlen(folder), left_out);
}

static void unpack_file(const char *folder, const char *entry, size_t size)
{
    const char *newline = memchr(entry, '\n', MIN(size, LONGEST_NAME));
    if (!newline)
        return;
    g_autofree char *name = g_strndup(entry, newline - entry);
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    if (!strstr(name, ".."))
        fuzz_write(path, newline + 1, entry + size - (newline + 1));
}

void archive_unpack(const char *folder, const uint8_t *bytes, size_t size)
{
    test_remove(folder);
    g_assert_no_errno(g_mkdir(folder, 0750));
    const char *end = (const char *)bytes + size;
    for (const char *at = memmem(bytes, size, ARCHIVE_SEPARATOR, SEPARATOR_SIZE); at;) {
        const char *entry = at + SEPARATOR_SIZE;
        at = memmem(entry, end - entry, ARCHIVE_SEPARATOR, SEPARATOR_SIZE);
        unpack_file(folder, entry, (at ? at : end) - entry);
    }
}
