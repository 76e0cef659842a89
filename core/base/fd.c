#include "base/fd.h"

#include "base/guest.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436 /* The number is the same on x86-64 and aarch64. */
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE 2
#endif

/* The process's main thread always has the job's table. */
#define JOB_STDERR_PATH "/proc/self/fd/2"

enum {
    /* Just below 64, at which the kernel must grow the table and so wait for every CPU. */
    HIGH_NUMBER = 56,
    /* Bounds the closing one by one that kernels before 5.9 need. */
    INHERITED_NUMBERS_MAX = 1 << 16,
};

static NpFd first_stderr = {.number = -1}; /* Constant once we are loaded. */
static bool stderr_is_pipe;
static _Thread_local bool has_own_table;

static bool is_file_of(const NpFd *descriptor, const struct stat *status)
{
    return descriptor->number >= 0 && status->st_dev == descriptor->device &&
           status->st_ino == descriptor->inode;
}

bool np_fd_is_same_file(const NpFd *descriptor, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && is_file_of(descriptor, &status);
}

int np_fd_number(const NpFd *descriptor)
{
    if (np_fd_is_same_file(descriptor, descriptor->number))
        return descriptor->number;
    errno = EBADF;
    return -1;
}

bool np_fd_close(NpFd *descriptor)
{
    int fd = np_fd_number(descriptor);
    *descriptor = NP_NO_FD;
    return fd >= 0 && close(fd) == 0;
}

NpFd np_fd_adopt(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NP_NO_FD;
    NpFd descriptor = {fd, status.st_dev, status.st_ino};
    if (has_own_table || fd >= HIGH_NUMBER)
        return descriptor;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_NUMBER);
    if (moved < 0 && fd > STDERR_FILENO)
        return descriptor;
    if (moved < 0)
        moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    NP_KEEP_ERRNO;
    np_fd_close(&descriptor);
    return (NpFd){moved, status.st_dev, status.st_ino};
}

/* Leaves the calling thread a copy of the table with only the standard three in it. */
static bool copy_standard_descriptors(void)
{
#ifdef __SANITIZE_THREAD__
    return false; /* The sanitizer confuses equal numbers in two descriptor tables. */
#else
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        return true;
    long limit = sysconf(_SC_OPEN_MAX);
    /* Above the bound a copy could stay open, and keep one of the job's pipes from ending. */
    if (limit > INHERITED_NUMBERS_MAX || unshare(CLONE_FILES) != 0)
        return false;
    for (int fd = STDERR_FILENO + 1; fd < limit; fd++)
        close(fd);
    return true;
#endif
}

void np_thread_own_descriptors(void)
{
    has_own_table = copy_standard_descriptors();
    if (!has_own_table)
        return;
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    /* A copy of a pipe would keep its reader from seeing that the job has closed it. */
    if (stderr_is_pipe || np_fd_number(&first_stderr) < 0)
        close(STDERR_FILENO);
}

/* Lines that a thread with its own table could not write, for the next thread that can. */
static struct {
    pthread_mutex_t lock; /* Only tried, so a fork cannot leave anyone waiting for it. */
    pid_t process;
    size_t size;
    char text[4096];
} postponed = {PTHREAD_MUTEX_INITIALIZER};

static void postpone(const void *bytes, size_t size)
{
    if (pthread_mutex_trylock(&postponed.lock) != 0)
        return;
    if (size <= sizeof postponed.text - postponed.size) {
        memcpy(postponed.text + postponed.size, bytes, size);
        postponed.size += size;
        postponed.process = getpid();
    }
    pthread_mutex_unlock(&postponed.lock);
}

__attribute__((destructor)) static void write_postponed(void)
{
    if (pthread_mutex_trylock(&postponed.lock) != 0)
        return;
    if (postponed.size > 0 && postponed.process == getpid() && np_fd_number(&first_stderr) >= 0)
        np_write_without_signal(STDERR_FILENO, postponed.text, postponed.size);
    postponed.size = 0;
    pthread_mutex_unlock(&postponed.lock);
}

/* Reopens the job's stderr pipe, for a thread whose own descriptor table has no copy of it. */
static bool write_to_reopened_pipe(const void *bytes, size_t size)
{
    struct stat status;
    if (stat(JOB_STDERR_PATH, &status) != 0 || !is_file_of(&first_stderr, &status))
        return false;
    int fd = open(JOB_STDERR_PATH, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written =
        np_fd_is_same_file(&first_stderr, fd) && np_write_without_signal(fd, bytes, size) > 0;
    close(fd);
    return written;
}

bool np_stderr_takes_messages(void)
{
    return np_fd_number(&first_stderr) >= 0 || isatty(STDERR_FILENO);
}

void np_write_to_stderr(const void *bytes, size_t size)
{
    if (np_stderr_takes_messages()) {
        write_postponed();
        np_write_without_signal(STDERR_FILENO, bytes, size);
    } else if (stderr_is_pipe && !write_to_reopened_pipe(bytes, size)) {
        postpone(bytes, size);
    }
}

/* A descriptor 2 that closes on exec is no stderr, but a file of the job's that got its number. */
__attribute__((constructor(101))) static void remember_stderr(void)
{
    NP_KEEP_ERRNO;
    struct stat status;
    if (fcntl(STDERR_FILENO, F_GETFD) != 0 || fstat(STDERR_FILENO, &status) != 0)
        return;
    first_stderr = (NpFd){STDERR_FILENO, status.st_dev, status.st_ino};
    stderr_is_pipe = S_ISFIFO(status.st_mode);
}
