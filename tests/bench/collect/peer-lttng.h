#pragma once

#include <stdbool.h>

/* Nanoseconds of thread CPU for an event of 40 bytes. */
typedef struct {
    double off;
    double burst[2]; /* With one thread and with two. */
    double sustained;
} LttngCosts;

/* Starts a session daemon, measures, and stops it. False, with a message, if it cannot trace. */
bool measure_lttng(LttngCosts *costs);
