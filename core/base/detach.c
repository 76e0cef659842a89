#include "base/detach.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 256 << 10
};

/* The C library's other name for clone, which ThreadSanitizer does not mistake for a fork. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

typedef struct {
    char *const *arguments;
    char *const *environment;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
} Launch;

/* Runs in the child, with the memory of its suspended parent. The exit status is an errno. */
static int spawn(void *data)
{
    Launch *launch = data;
    pid_t ignored;
    return posix_spawn(&ignored, launch->arguments[0], &launch->files, &launch->attributes,
                       launch->arguments, launch->environment);
}

static void prepare(Launch *launch, int input)
{
    posix_spawn_file_actions_init(&launch->files);
    posix_spawn_file_actions_adddup2(&launch->files, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&launch->files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!np_stderr_takes_messages())
        posix_spawn_file_actions_adddup2(&launch->files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&launch->attributes);
    posix_spawnattr_setflags(&launch->attributes, POSIX_SPAWN_SETSID);
}

bool np_run_detached(char *const *arguments, char *const *environment, int input)
{
    Launch launch = {arguments, environment};
    prepare(&launch, input);
    g_autofree char *stack = g_malloc(STACK_SIZE);
    /* None of the job's handlers may run in the child. The program starts with them all blocked. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    /* The flags name no signal for its end, so the job's own waits do not see this child. */
    const int flags = CLONE_VM | CLONE_VFORK;
    pid_t child = __clone(spawn, stack + STACK_SIZE, flags, &launch);
    /* QEMU's user mode makes only children that signal their end (linux-user/syscall.c). */
    if (child < 0 && errno == EINVAL)
        child = __clone(spawn, stack + STACK_SIZE, flags | SIGCHLD, &launch);
    int failure = child < 0 ? errno : 0, status = 0;
    if (child > 0 && waitpid(child, &status, __WALL) == child)
        failure = WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    posix_spawn_file_actions_destroy(&launch.files);
    posix_spawnattr_destroy(&launch.attributes);
    errno = failure;
    return !failure;
}
