#include "live/real.h"

#include "base/guest.h"

#include <limits.h>
#include <npuprof/symbols.h>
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

void *np_real_lookup(const char *library, const char *name)
{
    NP_KEEP_ERRNO;
    /* The handle is never closed, so that the address stays valid. */
    void *handle = open_library(library);
    void *address = NULL;
    if (handle)
        npuprof_symbols_resolve(handle, &(npuprof_symbol){name}, 1, &address);
    if (!address)
        dlerror(); /* Or the host would find our message there. */
    return address;
}
