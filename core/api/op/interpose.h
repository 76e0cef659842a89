/* What the interposers of libnpuprof-op.so share. */
#pragma once

#include "replay/calls.h"

/* Declares an exported function, and begins its definition. The types are those of the ABI. */
#define INTERPOSE(name, ...)                                                                       \
    int name(__VA_ARGS__);                                                                         \
    int name(__VA_ARGS__)

/* The definitions that an interposer stands in front of. They are looked up by its first call. */
typedef struct {
    const char *name;
    void *_Atomic real;
    void *_Atomic next; /* Released after `real` is stored, acquired before either is used. */
} Interposed;

NpIntercepted intercepted(Interposed *function, NpCall call);

/* Converts a call's argument to a machine word. */
#define A(value) ((uintptr_t)(value))

/* Declares `call`: the interposer's own function, with these arguments. */
#define INTERCEPT(...)                                                                             \
    static Interposed interposed = {__func__};                                                     \
    const NpIntercepted call = intercepted(&interposed, (NpCall){.arguments = {__VA_ARGS__}})

/*
 * Defines an interposer for any parameter list. `result` is an expression of `call` and of the
 * words w0, w1 and so on, in which the parameters arrive.
 */
#define INTERPOSE_WORDS(name, result)                                                              \
    INTERPOSE(name, void *w0, void *w1, void *w2, void *w3, void *w4, void *w5, void *w6,          \
              void *w7, void *w8, void *w9, void *w10, void *w11)                                  \
    {                                                                                              \
        INTERCEPT(A(w0), A(w1), A(w2), A(w3), A(w4), A(w5), A(w6), A(w7), A(w8), A(w9), A(w10),    \
                  A(w11));                                                                         \
        return result;                                                                             \
    }

/* A parameter of 32 or 16 bits leaves the rest of its word undefined. */
#define U16(word) ((uint16_t)A(word))
#define U32(word) ((uint32_t)A(word))
