/* What Debian's static archives call and glibc 2.28 lacks. It is linked into the tarball only. */
#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* GLib then closes the descriptors one by one, as it does on an old kernel. */
int close_range(unsigned fd, unsigned max_fd, int flags)
{
    (void)fd, (void)max_fd, (void)flags;
    errno = ENOSYS;
    return -1;
}

void arc4random_buf(void *buf, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = getrandom((char *)buf + done, size - done, 0);
        if (got < 0 && errno != EINTR)
            abort();
        done += got > 0 ? (size_t)got : 0;
    }
}
