#include "bus/lock.h"

#include "base/clock.h"
#include "base/guest.h"

static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;

/* Counted here, since a recursive mutex would not know its owner after a fork. */
static _Thread_local unsigned depth;

void np_control_lock(void)
{
    if (!depth++)
        pthread_mutex_lock(&control);
}

void np_control_unlock(void)
{
    if (!--depth)
        pthread_mutex_unlock(&control);
}

bool np_control_try_lock(int timeout_ms)
{
    struct timespec deadline = np_timespec(np_clock_ns(CLOCK_REALTIME) + timeout_ms * NP_NS_PER_MS);
    if (!depth && pthread_mutex_timedlock(&control, &deadline))
        return false;
    depth++;
    return true;
}

bool np_control_is_held(void)
{
    return depth > 0;
}

void np_tables_lock(void)
{
    pthread_mutex_lock(&tables);
}

void np_tables_unlock(void)
{
    pthread_mutex_unlock(&tables);
}

static void enter_child(void)
{
    np_tables_unlock();
    if (pthread_mutex_trylock(&control))
        np_fork_disable_child();
    else
        pthread_mutex_unlock(&control);
}

/* Before the other handlers, which take the table lock and ask whether the child is disabled. */
__attribute__((constructor(102))) static void watch_forks(void)
{
    static NpForkHandlers handlers = {np_tables_lock, np_tables_unlock, enter_child};
    np_fork_register(&handlers);
}
