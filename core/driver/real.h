/* The real functions behind an interposer. */
#pragma once

#include <npuprof/symbols.h>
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

/* A checked table of one library's functions, which is filled once that library can be had. */
typedef struct {
    const char *library;
    const npuprof_symbol *symbols; /* One for each member of the caller's struct. */
    size_t count;
    void *_Atomic functions; /* Released once it is filled, acquired before its use. */
} NpRealTable;

/* The filled struct. NULL while the library or a required function is absent. Keeps errno. */
const void *np_real_table(NpRealTable *table);
