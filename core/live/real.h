/* The real functions behind an interposer. */
#pragma once

#include <stdatomic.h>

/*
 * Looks `name` up through the handle of `library`, a file name. RTLD_NEXT would miss a library
 * that was loaded locally, as Python loads them. One that is not loaded yet is taken from
 * $ASCEND_HOME_PATH/lib64, or else from the search path. NULL if either is absent. Keeps errno.
 */
void *np_real_lookup(const char *library, const char *name);

/* A lookup that is remembered once it succeeds: `static NpReal real = {"libx.so", "f"};` */
typedef struct {
    const char *library;
    const char *name;
    void *_Atomic address; /* Released after the lookup, acquired before a call. */
} NpReal;

static inline void *np_real(NpReal *real)
{
    void *address = atomic_load_explicit(&real->address, memory_order_acquire);
    if (!address) {
        address = np_real_lookup(real->library, real->name);
        atomic_store_explicit(&real->address, address, memory_order_release);
    }
    return address;
}
