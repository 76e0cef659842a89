/* Macros with which the exported functions enter the engine. */
#pragma once

#include "base/guest.h"
#include "bus/lock.h"

/* Begins an entry point. It returns `in_child` in a forked child that cannot be profiled. */
#define ENTER(in_child)                                                                            \
    if (np_in_forked_child())                                                                      \
        return in_child;                                                                           \
    NP_KEEP_ERRNO

/* ENTER for an entry point that starts or stops something: it also holds the control lock. */
#define ENTER_CONTROL(in_child)                                                                    \
    ENTER(in_child);                                                                               \
    NP_CONTROL_SCOPE

enum {
    BAD_ARGUMENT = -1
};
