/* What Debian's static archives call and glibc 2.28 lacks. It is linked into the tarball only. */
#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/types.h>

/* GLib then closes the descriptors one by one, as it does on an old kernel. */
int close_range(unsigned first, unsigned last, int flags)
{
    (void)first, (void)last, (void)flags;
    errno = ENOSYS;
    return -1;
}

void arc4random_buf(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = getrandom((char *)buffer + done, size - done, 0);
        if (got < 0 && errno != EINTR)
            abort();
        done += got > 0 ? (size_t)got : 0;
    }
}
