/* What the interposers of libnpuprof-op.so share. */
#pragma once

#include "api/preload/next.h"
#include "base/guest.h"
#include "live/real.h"
#include "operator/calls.h"

/* Declares an exported function, and begins its definition. The types are those of the ABI. */
#define INTERPOSE(name, ...)                                                                       \
    int name(__VA_ARGS__);                                                                         \
    int name(__VA_ARGS__)

typedef struct {
    NpReal real;
    void *_Atomic next; /* Released after the lookup, acquired before a call. */
} Interposed;

/*
 * The program's own call goes on to the next library that defines the function, which may be
 * another tool's. There is none when the runtime was loaded locally.
 */
static inline NpIntercepted intercepted(Interposed *function, NpCall call)
{
    void *real = np_real(&function->real);
    call.function = atomic_load_explicit(&function->next, memory_order_acquire);
    if (!call.function) {
        NP_KEEP_ERRNO;
        void *next = np_preload_next ? np_preload_next(function->real.name) : NULL;
        call.function = next ? next : real;
        atomic_store_explicit(&function->next, call.function, memory_order_release);
    }
    return (NpIntercepted){call, real ? real : call.function};
}

/* An argument of a call. */
#define A(value) ((uintptr_t)(value))

/* Declares `call`: the interposer's own function of `library`, with these arguments. */
#define INTERCEPT(library, ...)                                                                    \
    static Interposed interposed = {{library, __func__}};                                          \
    const NpIntercepted call = intercepted(&interposed, (NpCall){.arguments = {__VA_ARGS__}})
