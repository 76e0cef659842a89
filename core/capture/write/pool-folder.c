#include "capture/write/pool-folder.h"

#include "base/error.h"
#include "base/strv.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    FREE_SPACE_SHARE = 8
};

/* Local file systems that keep reserved space for good, so a store to the mapping cannot fail. */
static const uint32_t fit_file_systems[] = {
    TMPFS_MAGIC,      EXT4_SUPER_MAGIC,      0x58465342 /* XFS */,
    F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
};

static const char *folder_named_by(const char *variable)
{
    const char *folder = secure_getenv(variable);
    return folder && g_path_is_absolute(folder) ? folder : NULL;
}

GStrv np_pool_folders(const char *output)
{
    const char *choices[] = {folder_named_by("NPUPROF_POOL_DIR") ?: "/dev/shm", "/var/tmp", "/tmp",
                             folder_named_by("TMPDIR"), output};
    g_autoptr(GPtrArray) folders = np_strv_new();
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i] && !g_ptr_array_find_with_equal_func(folders, choices[i], g_str_equal, NULL))
            np_strv_add(folders, choices[i]);
    return np_strv_end(folders);
}

char *np_pool_folder_ring_template(const char *folder, uint64_t size)
{
    return g_strdup_printf("%s/" NP_RING_NAME_PREFIX "%uM-%d-XXXXXX", folder,
                           (unsigned)(size >> 20), (int)getpid());
}

/*
 * The size of everyone's pools and rings in the folder. A ring's name tells its size, also before
 * it has grown to that.
 */
static uint64_t reserved_bytes(const char *folder)
{
    uint64_t bytes = 0;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_prefix(name, NP_POOL_NAME_PREFIX))
            bytes += NP_POOL_FILE_SIZE;
        else if (g_str_has_prefix(name, NP_RING_NAME_PREFIX))
            bytes += MIN(g_ascii_strtoull(name + strlen(NP_RING_NAME_PREFIX), NULL, 10), UINT32_MAX)
                     << 20;
    }
    return bytes;
}

/* Adds the paths of this user's entries with that prefix. `type` is S_IFREG or S_IFDIR. */
static void find_own(const char *folder, const char *prefix, mode_t type, GPtrArray *paths)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type &&
            status.st_uid == geteuid())
            np_strv_add(paths, path);
    }
}

static bool is_fit(const char *folder, const struct statfs *system)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fit_file_systems); i++)
        if ((uint32_t)system->f_type == fit_file_systems[i])
            return true;
    return g_strcmp0(folder, folder_named_by("NPUPROF_POOL_DIR")) == 0;
}

gboolean np_pool_folder_has_room(const char *folder, uint64_t more, GError **error)
{
    struct statfs system;
    if (access(folder, W_OK | X_OK) != 0 || statfs(folder, &system) != 0)
        return np_fail_errno(error, "cannot make a file in %s", folder);
    if (!is_fit(folder, &system))
        return np_fail(error, NP_ERROR_UNSUPPORTED, "%s is not on a local disk", folder);
    uint64_t free_bytes = (uint64_t)system.f_bavail * (uint64_t)system.f_bsize;
    bool is_unlimited = system.f_blocks == 0; /* A tmpfs with size=0. */
    if (is_unlimited || reserved_bytes(folder) + more <= free_bytes / FREE_SPACE_SHARE)
        return TRUE;
    return np_fail(error, NP_ERROR_FAILED, "the %u MiB that are free in %s are left to the job",
                   (unsigned)(free_bytes >> 20), folder);
}

GStrv np_pool_file_list(void)
{
    g_autoptr(GPtrArray) paths = np_strv_new();
    g_auto(GStrv) folders = np_pool_folders(NULL);
    for (char **folder = folders; *folder; folder++) {
        find_own(*folder, NP_POOL_NAME_PREFIX, S_IFREG, paths);
        if (np_pool_folder_has_room(*folder, NP_POOL_FILE_SIZE, NULL))
            break;
    }
    return np_strv_end(paths);
}

GStrv np_ring_list(void)
{
    g_autoptr(GPtrArray) paths = np_strv_new();
    g_auto(GStrv) folders = np_pool_folders(NULL);
    for (char **folder = folders; *folder; folder++)
        find_own(*folder, NP_RING_NAME_PREFIX, S_IFDIR, paths);
    return np_strv_end(paths);
}
