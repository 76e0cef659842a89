#include "config/trust.h"

#include "base/error.h"
#include "base/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean refuse_writable(const char *path, GError **error)
{
    return np_fail(error, NP_ERROR_INVALID,
                   "every user may write to %s; run 'chmod o-w' on it, or move the plugin", path);
}

static gboolean check_not_writable(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return np_fail_errno(error, "cannot open %s", path);
    return !(status.st_mode & S_IWOTH) || refuse_writable(path, error);
}

/* Whether only its owner can swap `entry` for something else in `folder`. */
static gboolean check_entry(const char *folder, const char *entry, GError **error)
{
    struct stat above;
    struct stat own;
    if (stat(folder, &above) != 0 || lstat(entry, &own) != 0)
        return np_fail_errno(error, "cannot open %s", entry);
    if (!(above.st_mode & S_IWOTH))
        return TRUE;
    if (!(above.st_mode & S_ISVTX))
        return refuse_writable(folder, error);
    if (own.st_uid == 0 || own.st_uid == geteuid())
        return TRUE;
    return np_fail(error, NP_ERROR_INVALID,
                   "another user made %s in a folder that is open to all; move the plugin", entry);
}

static gboolean check_path(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!check_not_writable(path, error) || !check_not_writable(folder, error))
        return FALSE;

    /* Whoever can swap a folder that holds the engine gains nothing by swapping a plugin. */
    g_autofree char *engine = np_installed_path("lib/npuprof/");
    while (folder[strspn(folder, "/")] != '\0' &&
           !(g_str_has_prefix(engine, folder) && engine[strlen(folder)] == '/')) {
        g_autofree char *entry = g_steal_pointer(&folder);
        folder = g_path_get_dirname(entry);
        if (!check_entry(folder, entry, error))
            return FALSE;
    }
    return TRUE;
}

gboolean np_is_closed_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & S_IWOTH);
}

gboolean np_check_trusted(const char *path, GError **error)
{
    /* A sanitized library in a plain program gets the old realpath, which cannot allocate. */
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return np_fail_errno(error, "cannot open %s", path);
    if (!g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        return np_fail(error, NP_ERROR_INVALID, "%s is not a regular file", path);
    return check_path(path, error) && check_path(resolved, error);
}
