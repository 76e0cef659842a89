/*
 * Python's `with Pool()` ends its workers with SIGTERM, and what their devices hold would be lost.
 * A handler would change how a worker takes signals, so the sender has the captures finished first.
 * Like kill itself, all of this may run in a signal handler.
 */
#include "control/quick-exit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <npuprof/symbols.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 2000
};

static int (*next_kill)(pid_t process, int number);

__attribute__((constructor)) static void find_next_kill(void)
{
    next_kill = npuprof_symbol_find(RTLD_NEXT, "kill");
}

/* Gives "" for a file that cannot be read. */
static const char *read_proc(pid_t process, pid_t thread, const char *name, char *text, size_t room)
{
    snprintf(text, room, "/proc/%d/task/%d/%s", process, thread, name);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    text[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

/* A process that handles, ignores or blocks SIGTERM may live on, and ends its captures itself. */
static bool dies_of_sigterm(pid_t process)
{
    static const char *const masks[] = {"\nSigBlk:", "\nSigIgn:", "\nSigCgt:"};
    char status[4096];
    read_proc(process, process, "status", status, sizeof status);
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        const char *line = strstr(status, masks[i]);
        if (!line || strtoull(line + strlen(masks[i]), NULL, 16) >> (SIGTERM - 1) & 1)
            return false;
    }
    return !strstr(status, "\nState:\tT"); /* A stopped one would not answer. */
}

/* 0 if the process has no capture. It does not use opendir, which allocates. */
static pid_t find_exit_thread(pid_t process)
{
    _Alignas(struct dirent64) char entries[1024];
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task", process);
    int folder = open(text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return 0;
    pid_t found = 0;
    for (long size;
         !found && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; !found && at < size;
             at += ((struct dirent64 *)(entries + at))->d_reclen) {
            pid_t thread =
                (pid_t)strtol(entries + at + offsetof(struct dirent64, d_name), NULL, 10);
            if (strcmp(read_proc(process, thread, "comm", text, sizeof text),
                       NP_EXIT_THREAD_NAME "\n") == 0)
                found = thread;
        }
    }
    close(folder);
    return found;
}

static void have_captures_finished(pid_t process)
{
    pid_t thread = find_exit_thread(process);
    if (!thread || !dies_of_sigterm(process) ||
        syscall(SYS_tgkill, process, thread, NP_EXIT_REQUEST_SIGNAL) != 0)
        return;
    for (int waited = 0; waited < PATIENCE_MS && syscall(SYS_tgkill, process, thread, 0) == 0;
         waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

__attribute__((visibility("default"))) int kill(pid_t pid, int sig)
{
    int saved_errno = errno;
    if (sig == SIGTERM && pid > 0 && pid != getpid())
        have_captures_finished(pid);
    errno = saved_errno;
    return next_kill ? next_kill(pid, sig) : (int)syscall(SYS_kill, pid, sig);
}
