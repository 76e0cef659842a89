/* A scoped lock. It replaces GMutexLocker, whose lock the thread sanitizer cannot see. */
#pragma once

#include <pthread.h>

static inline void np_unlock_at_scope_end(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

/* Holds the mutex to the end of the enclosing block. */
#define NP_LOCK_SCOPE(lock)                                                                        \
    __attribute__((cleanup(np_unlock_at_scope_end), unused)) pthread_mutex_t *const scope_lock =   \
        (pthread_mutex_lock(lock), (lock))
