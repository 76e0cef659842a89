#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int log_file = -1; /* It guards no other data. */

void sim_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "npuprof simulator: %s\n", text);
}

void sim_log_open(const char *path)
{
    int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640) : -1;
    if (path && file < 0)
        sim_complain("cannot open the log %s: %s", path, g_strerror(errno));
    int previous = atomic_exchange(&log_file, file);
    if (previous >= 0)
        close(previous);
}

bool sim_log_is_on(void)
{
    return log_file >= 0;
}

void sim_log(const char *format, ...)
{
    if (!sim_log_is_on())
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* One write, so that lines of several threads and processes stay whole. */
    size_t length = strlen(text);
    text[length] = '\n';
    if (write(log_file, text, length + 1) < 0)
        sim_complain("cannot write the log: %s", g_strerror(errno));
}
