#include "export/print.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static gboolean write_all(const char *text, GError **error)
{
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

/* SIGPIPE is put back, since a program that is started later would inherit its being ignored. */
gboolean np_print(const char *text, GError **error)
{
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    fflush(stdout);
    gboolean written = write_all(text, error);
    signal(SIGPIPE, handler);
    return written;
}
