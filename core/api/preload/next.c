#include "api/preload/next.h"

#include <npuprof/symbols.h>

void *np_preload_next(const char *name)
{
    void *address;
    npuprof_symbols_resolve(RTLD_NEXT, &(npuprof_symbol){name}, 1, &address);
    if (!address)
        dlerror(); /* Or the host would find our message there. */
    return address;
}
