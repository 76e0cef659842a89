#include "driver/real.h"

#include "base/guest.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* No GLib here: interposers must go on forwarding in a forked child. */
static void *open_library(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    const char *home = secure_getenv("ASCEND_HOME_PATH");
    char path[PATH_MAX];
    if (!handle && home && snprintf(path, sizeof path, "%s/lib64/%s", home, library) < PATH_MAX)
        handle = dlopen(path, RTLD_LAZY);
    return handle ? handle : dlopen(library, RTLD_LAZY);
}

/* The handle is never closed, so that the addresses stay valid. */
static bool resolve(const char *library, const npuprof_symbol *symbols, size_t count, void *table)
{
    void *handle = open_library(library);
    bool usable = handle && !npuprof_symbols_resolve(handle, symbols, count, table);
    dlerror(); /* Clear the error, or the program's own dlerror() would return it. */
    return usable;
}

void *np_real_lookup(const char *library, const char *name)
{
    NP_KEEP_ERRNO;
    void *address;
    return resolve(library, &(npuprof_symbol){name, 0, true}, 1, &address) ? address : NULL;
}

/* No lock is taken: a caller may be a library's constructor, which holds the dynamic loader's. */
const void *np_real_table(NpRealTable *table)
{
    void *filled = atomic_load_explicit(&table->functions, memory_order_acquire);
    if (filled)
        return filled;
    NP_KEEP_ERRNO;
    void *own = calloc(table->count, sizeof(void *));
    if (own && resolve(table->library, table->symbols, table->count, own) &&
        atomic_compare_exchange_strong(&table->functions, &filled, own))
        return own;
    free(own);
    return filled;
}
