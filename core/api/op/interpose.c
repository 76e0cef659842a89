#include "api/op/interpose.h"

#include "api/preload/next.h"
#include "base/guest.h"
#include "driver/real.h"

/*
 * ACL's public functions call functions with the suffix Impl, which we interpose. Up to CANN 9.1
 * those are in a library of their own. From 9.2 they are inside libruntime.so, which is linked with
 * -Bsymbolic, so their calls of rtMalloc and the like cannot be interposed as well.
 */
static void *find_real(const char *name)
{
    if (g_str_has_prefix(name, "Hccl"))
        return np_real_lookup(NP_HCCL_LIBRARY, name);
    void *real = np_real_lookup(NP_RUNTIME_LIBRARY, name);
    return real || !g_str_has_suffix(name, "Impl") ? real : np_real_lookup(NP_ACL_LIBRARY, name);
}

/*
 * The program's own call goes on to the next library that defines the function, which may be
 * another tool's. There is none when the runtime was loaded locally.
 */
NpIntercepted intercepted(Interposed *function, NpCall call)
{
    call.function = atomic_load_explicit(&function->next, memory_order_acquire);
    if (!call.function) {
        NP_KEEP_ERRNO;
        void *real = find_real(function->name);
        void *next = np_preload_next ? np_preload_next(function->name) : NULL;
        call.function = next ? next : real;
        atomic_store_explicit(&function->real, real ? real : next, memory_order_relaxed);
        atomic_store_explicit(&function->next, call.function, memory_order_release);
    }
    return (NpIntercepted){call, atomic_load_explicit(&function->real, memory_order_relaxed)};
}
