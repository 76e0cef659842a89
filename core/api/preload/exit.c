/*
 * _exit runs no exit handler, and Python's multiprocessing ends its forked workers with it. What a
 * device still holds would be lost, so the engine gets one call first, in a process that has one.
 */
#include <npuprof/symbols.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The engine finds this by its name and sets it. See control/quick-exit.c. */
EXPORTED extern void (*_Atomic npuprof_before_exit)(int status);
void (*_Atomic npuprof_before_exit)(int status);

static void (*next_exit)(int status);

/* Ahead of time, because _exit is called in signal handlers and after vfork, where dlsym is unsafe.
 */
__attribute__((constructor)) static void find_next_exit(void)
{
    next_exit = npuprof_symbol_find(RTLD_NEXT, "_exit");
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORTED void _exit(int status)
{
    void (*before)(int) = npuprof_before_exit;
    if (before)
        before(status);
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
