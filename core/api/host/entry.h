/* How the entry points enter the engine. */
#pragma once

#include "base/guest.h"
#include "bus/lock.h"

/* First statement of an entry point. A forked child that cannot be profiled returns this. */
#define ENTER(in_child)                                                                            \
    if (np_in_forked_child())                                                                      \
        return in_child;                                                                           \
    NP_KEEP_ERRNO

/* The same, for one that starts or stops something. */
#define ENTER_CONTROL(in_child)                                                                    \
    ENTER(in_child);                                                                               \
    NP_CONTROL_SCOPE

enum {
    BAD_ARGUMENT = -1
};
