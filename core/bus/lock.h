/*
 * The control lock orders starts, stops, device notifications and commands. It is recursive, since
 * the modules' callbacks run under it and call back in. Reports never take it.
 *
 * Take it before your own locks (collect/README.md has the whole order), and do not wait under
 * it for a thread that may need it, such as one that runs a client's code.
 */
#pragma once

#include <stdbool.h>

void np_control_lock(void);
void np_control_unlock(void);

/* Takes the control lock, or returns false after the timeout. */
bool np_control_try_lock(int timeout_ms);

/* Whether the calling thread holds it. */
bool np_control_is_held(void);

static inline void np_control_leave_scope(const bool *unused)
{
    (void)unused;
    np_control_unlock();
}

/* Holds the lock until the end of the block. */
#define NP_CONTROL_SCOPE                                                                           \
    __attribute__((cleanup(np_control_leave_scope), unused)) bool np_control_scope =               \
        (np_control_lock(), true)

/*
 * The table lock guards this layer's small tables, which callers must reach even while a start or
 * a stop waits for them. It nests inside the control lock. Of others' code, only a
 * module's open_aicpu_output runs under it.
 */
void np_tables_lock(void);
void np_tables_unlock(void);

static inline void np_tables_leave_scope(const bool *unused)
{
    (void)unused;
    np_tables_unlock();
}

#define NP_TABLES_SCOPE                                                                            \
    __attribute__((cleanup(np_tables_leave_scope), unused)) bool np_tables_scope =                 \
        (np_tables_lock(), true)
