#include "capture/write/pool-file.h"

#include "base/error.h"
#include "base/fd.h"
#include "capture/write/files.h"
#include "capture/write/pool-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

G_STATIC_ASSERT(sizeof(NpPoolFile) == NP_POOL_FILE_SIZE);

#define DYING_PATIENCE_MS 30000

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Locks on the open file, which a mapping keeps after its descriptor is closed. */
enum {
    OWNER_BYTE,
    RECOVERY_BYTE
};

static struct flock byte_lock(short type, off_t byte)
{
    return (struct flock){.l_type = type, .l_start = byte, .l_len = 1};
}

/* Without this, Btrfs looks for new space each time a page is written back. Others refuse it. */
static void forbid_copy_on_write(int fd)
{
    int flags;
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0)
        ioctl(fd, FS_IOC_SETFLAGS, &(int){flags | FS_NOCOW_FL});
}

static gboolean map_new_file(int fd, NpPoolFile *address)
{
    if (!np_file_may_grow_to(sizeof *address))
        return FALSE;
    struct statfs system;
    bool in_memory = fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
    if (!in_memory)
        forbid_copy_on_write(fd);
    struct flock owner = byte_lock(F_WRLCK, OWNER_BYTE);
    if (fcntl(fd, F_OFD_SETLK, &owner) != 0 || ftruncate(fd, sizeof *address) != 0 ||
        mmap(address, sizeof *address, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
            MAP_FAILED)
        return FALSE;
    /* A child must neither write here nor keep the pool looking alive. */
    madvise(address, sizeof *address, MADV_DONTFORK);
    /* Allocating all of a tmpfs file takes milliseconds, so that is put off where it can be. */
    bool on_demand = in_memory && np_pool_file_populate(address, 1) == 0;
    return np_file_allocate(fd, on_demand ? sizeof address->head : sizeof *address);
}

int np_pool_file_populate(void *start, size_t size)
{
    int result;
    do
        result = madvise(start, size, MADV_POPULATE_WRITE) == 0 ? 0 : errno;
    while (result == EINTR);
    return result;
}

static char *create_in(const char *folder, NpPoolFile *address, GError **error)
{
    if (!np_pool_folder_has_room(folder, sizeof *address, error))
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/" NP_POOL_NAME_PREFIX "%d-XXXXXX", folder, (int)getpid());
    NpFd file = np_fd_adopt(mkostemp(path, O_CLOEXEC));
    /* Asked again now that this pool is counted, because the ranks of a job start together. */
    gboolean mapped =
        (file.number >= 0 || np_fail_errno(error, "cannot make a file in %s", folder)) &&
        np_pool_folder_has_room(folder, 0, error) &&
        (map_new_file(file.number, address) ||
         np_fail_errno(error, "cannot reserve %zu MiB in %s", sizeof *address >> 20, folder));
    np_fd_close(&file);
    if (!mapped) {
        unlink(path);
        return NULL;
    }
    np_read_boot_id(address->boot_id);
    address->magic = NP_POOL_MAGIC;
    return g_steal_pointer(&path);
}

char *np_pool_file_create(NpPoolFile *address, const char *output, GError **error)
{
    g_auto(GStrv) folders = np_pool_folders(output);
    g_autoptr(GError) first_refusal = NULL;
    for (char **folder = folders; *folder; folder++) {
        if (g_strcmp0(*folder, output) == 0)
            g_mkdir_with_parents(output, NP_FOLDER_MODE);
        char *path = create_in(*folder, address, first_refusal ? NULL : &first_refusal);
        if (path)
            return path;
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&first_refusal),
                               "no folder can take the recording pool: ");
    return NULL;
}

bool np_pool_file_is_whole(const NpPoolFile *pool)
{
    char boot_id[NP_BOOT_ID_SIZE];
    np_read_boot_id(boot_id);
    return !pool->lacks_chunks &&
           (!*pool->boot_id || !*boot_id || strncmp(pool->boot_id, boot_id, sizeof boot_id) == 0);
}

static NpPoolState examine(int fd, NpPoolAccess access, NpPoolFile **pool)
{
    struct flock recovery = byte_lock(access == NP_POOL_CLAIM ? F_WRLCK : F_RDLCK, RECOVERY_BYTE);
    struct flock owner = byte_lock(F_WRLCK, OWNER_BYTE);
    struct stat status;
    /* The size before the owner: a pool that is being made has no owner only while it is empty. */
    if ((access != NP_POOL_GLANCE && fcntl(fd, F_OFD_SETLKW, &recovery) != 0) ||
        fstat(fd, &status) != 0 || fcntl(fd, F_OFD_GETLK, &owner) != 0)
        return NP_POOL_UNREADABLE;
    if (owner.l_type != F_UNLCK)
        return NP_POOL_ALIVE;
    if (status.st_nlink == 0)
        return NP_POOL_MISSING;

    errno = EPROTO;
    if (status.st_size != sizeof **pool)
        return NP_POOL_UNREADABLE;
    NpPoolFile *copy = mmap(NULL, sizeof *copy, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (copy == MAP_FAILED)
        return NP_POOL_UNREADABLE;
    if (copy->magic != NP_POOL_MAGIC) {
        munmap(copy, sizeof *copy);
        return NP_POOL_UNREADABLE;
    }
    *pool = copy;
    return NP_POOL_DEAD;
}

/* A child that was forked meanwhile shares the lock, so closing alone would not release it. */
static void unlock_and_close(int fd)
{
    struct flock recovery = byte_lock(F_UNLCK, RECOVERY_BYTE);
    fcntl(fd, F_OFD_SETLK, &recovery);
    close(fd);
}

NpPoolState np_pool_file_open(const char *path, NpPoolAccess access, NpDeadPool *dead,
                              GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!g_str_has_prefix(name, NP_POOL_NAME_PREFIX))
        return NP_POOL_MISSING;
    int fd = open(path, (access == NP_POOL_CLAIM ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW |
                            O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return NP_POOL_MISSING;

    NpPoolState state = fd < 0 ? NP_POOL_UNREADABLE : examine(fd, access, &dead->pool);
    if (state == NP_POOL_UNREADABLE && errno == EPROTO)
        np_fail(error, NP_ERROR_INVALID, "%s is not a recording pool that this npuprof reads",
                path);
    else if (state == NP_POOL_UNREADABLE)
        np_fail_errno(error, "cannot read the recording pool %s (run as the job's user)", path);
    if (state == NP_POOL_DEAD)
        dead->fd = fd;
    else if (fd >= 0)
        unlock_and_close(fd);
    return state;
}

bool np_pool_file_wait_for_death(const char *path, NpDeadPool *dead)
{
    NpPoolState state;
    for (int waited_ms = 0;
         (state = np_pool_file_open(path, NP_POOL_READ, dead, NULL)) == NP_POOL_ALIVE &&
         waited_ms < DYING_PATIENCE_MS;
         waited_ms++)
        g_usleep(1000);
    return state == NP_POOL_DEAD;
}

void np_dead_pool_clear(NpDeadPool *dead)
{
    if (!dead->pool)
        return;
    munmap(dead->pool, sizeof *dead->pool);
    unlock_and_close(dead->fd);
    dead->pool = NULL;
}
