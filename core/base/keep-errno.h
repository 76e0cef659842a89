/* A library in someone else's process leaves errno as it found it. */
#pragma once

#include <errno.h>

static inline void np_restore_errno(const int *saved)
{
    errno = *saved;
}

/* First line of a function that the host calls: errno is put back when the function returns. */
#define NP_KEEP_ERRNO __attribute__((cleanup(np_restore_errno), unused)) int np_saved_errno = errno
