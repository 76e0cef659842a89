/* Counter records that have no time go to their key's executions in turn. A loss shifts them. */
#pragma once

#include "analysis/device.h"

typedef struct {
    uint32_t group;    /* The first execution with its key. */
    uint32_t counters; /* As in NpTask. */
    uint32_t losses;   /* The places before it where its stream has lost records. */
} NpOrderedCounters;

/* Steps past the next execution of the group that should have counters. NP_NONE at its end. */
uint32_t np_next_counted_task(const NpDeviceReader *reader, NpKeyGroup group, uint32_t *place);

/*
 * For a task log or counters with losses. Where a key's records and executions differ in number,
 * those before the first loss are matched from the front, and those after the last from the back.
 * The rest get no counters. `losses` is the number of places in all.
 */
void np_counters_realign(const NpDeviceReader *reader, GArray *records, uint32_t losses);
