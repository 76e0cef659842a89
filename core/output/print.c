#include "output/print.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

gboolean np_print(const char *text, GError **error)
{
    fflush(stdout);
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = write(STDOUT_FILENO, text, left);
        if (written < 0 && errno != EINTR)
            return errno == EPIPE ||
                   np_fail_errno(error, "cannot write the result to standard output");
        text += MAX(written, 0);
        left -= (size_t)MAX(written, 0);
    }
    return TRUE;
}
