#include "capture/write/pool-file.h"

#include "base/error.h"
#include "base/guest.h"
#include "base/strv.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "npuprof-pool-"

/* Locks on the open file, which a mapping keeps after its descriptor is closed. */
enum {
    OWNER_BYTE,
    RECOVERY_BYTE
};

static struct flock byte_lock(short type, off_t byte)
{
    return (struct flock){.l_type = type, .l_start = byte, .l_len = 1};
}

const char *np_pool_folder(void)
{
    const char *folder = secure_getenv("NPUPROF_POOL_DIR");
    return folder && g_path_is_absolute(folder) ? folder : "/dev/shm";
}

GStrv np_pool_file_list(void)
{
    g_autoptr(GPtrArray) paths = np_strv_new();
    g_autoptr(GDir) folder = g_dir_open(np_pool_folder(), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(np_pool_folder(), name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, NAME_PREFIX) && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode) && status.st_uid == geteuid())
            np_strv_add(paths, path);
    }
    return np_strv_end(paths);
}

static gboolean allocate(int fd)
{
    /* Growing a file past this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(NpPoolFile))
        errno = EFBIG;
    else
        do
            errno = posix_fallocate(fd, 0, sizeof(NpPoolFile));
        while (errno == EINTR);
    return errno == 0;
}

char *np_pool_file_create(NpPoolFile *address, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("%s/" NAME_PREFIX "%d-XXXXXX", np_pool_folder(), (int)getpid());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        np_fail_errno(error, "cannot make a file in %s", np_pool_folder());
        return NULL;
    }
    struct flock owner = byte_lock(F_WRLCK, OWNER_BYTE);
    gboolean mapped = fcntl(fd, F_OFD_SETLK, &owner) == 0 && allocate(fd) &&
                      mmap(address, sizeof *address, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                           fd, 0) != MAP_FAILED;
    if (!mapped) {
        np_fail_errno(error, "cannot reserve %zu MiB in %s", sizeof *address >> 20,
                      np_pool_folder());
        unlink(path);
    }
    close(fd);
    if (!mapped)
        return NULL;
    /* A child must neither write here nor keep the pool looking alive. */
    madvise(address, sizeof *address, MADV_DONTFORK);
    address->magic = NP_POOL_MAGIC;
    return g_steal_pointer(&path);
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
    if (!g_str_has_prefix(name, NAME_PREFIX))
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

void np_dead_pool_clear(NpDeadPool *dead)
{
    if (!dead->pool)
        return;
    munmap(dead->pool, sizeof *dead->pool);
    unlock_and_close(dead->fd);
    dead->pool = NULL;
}
