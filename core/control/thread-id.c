#include "control/thread-id.h"

#include "base/fork.h"

#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local uint32_t thread_id;

uint32_t np_current_thread_id(void)
{
    if (!thread_id)
        thread_id = (uint32_t)syscall(SYS_gettid);
    return thread_id;
}

static void forget(void)
{
    thread_id = 0;
}
NP_IN_FORKED_CHILD(forget)
