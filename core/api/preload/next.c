#include "api/preload/next.h"

#include <npuprof/symbols.h>

void *np_preload_next(const char *name)
{
    return npuprof_symbol_find(RTLD_NEXT, name);
}
