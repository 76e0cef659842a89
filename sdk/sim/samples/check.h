#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program if a call of the runtime fails. */
#define CHECK(call) check_result(#call, call)

static inline void check_result(const char *call, int result)
{
    if (result == 0)
        return;
    fprintf(stderr, "%s: %s failed with %d\n", program_invocation_short_name, call, result);
    exit(EXIT_FAILURE);
}
