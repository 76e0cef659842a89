/* A child process waits for the end of a pipe that only the command holds, and removes the folder.
 */
#include "archive/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/write/files.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static char *folder;
static pid_t remover;
static atomic_int lifeline = -1;

/* It keeps the signals blocked, and leaves the group that a terminal or a scheduler kills. */
static _Noreturn void remove_at_end(const char *path, const int ends[2])
{
    char byte;
    setsid();
    close(ends[1]);
    while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    np_remove_tree(path);
    _exit(0);
}

void np_scratch_remove(void)
{
    int end = atomic_exchange(&lifeline, -1);
    if (end >= 0)
        close(end);
    while (remover > 0 && waitpid(remover, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void on_ending(int number)
{
    np_scratch_remove();
    signal(number, SIG_DFL);
    raise(number);
}

static gboolean make_folder(GError **error)
{
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *path = g_build_filename(parent, "npuprof-unpacked-XXXXXX", NULL);
    int ends[2];
    if (!mkdtemp(path))
        return np_fail_errno(error, "cannot make a folder in %s, which TMPDIR can replace", parent);
    if (pipe2(ends, O_CLOEXEC) != 0 || (remover = fork()) < 0) {
        np_fail_errno(error, "cannot start the process that removes %s", path);
        np_remove_tree(path);
        return FALSE;
    }
    if (remover == 0)
        remove_at_end(path, ends);
    close(ends[0]);
    lifeline = ends[1];
    folder = g_steal_pointer(&path);
    atexit(np_scratch_remove);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = on_ending}, NULL);
    }
    return TRUE;
}

const char *np_scratch_folder(GError **error)
{
    if (folder)
        return folder;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    make_folder(error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return folder;
}
