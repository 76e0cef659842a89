/* The hooks that other tools set with MsprofRegisterProfileCallback. */
#pragma once

#include <npuprof/compat/prof_common.h>
#include <stdatomic.h>

/* Indexed by ProfileCallbackType. A hook is stored with release, and loaded with acquire. */
extern void *_Atomic hooks[PROFILE_DEVICE_STATE_C_CALLBACK + 1]
    __attribute__((visibility("hidden")));

static inline void *hook(enum ProfileCallbackType type)
{
    return atomic_load_explicit(&hooks[type], memory_order_acquire);
}
