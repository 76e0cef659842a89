/*
 * One device's counter records, kept until their tasks claim them. They have a channel of their
 * own, so they come before or after the task log's. One thread at a time, unless stated.
 */
#pragma once

#include "collect/device-task.h"
#include "live/join.h"

/* What the cores did for one run. 0 is unknown. */
typedef struct {
    uint64_t time_ns;
    uint64_t cube_operations;
    uint64_t vector_operations;
} NpCoreWork;

/* `device` must outlive it. NULL without memory. Freeing logs how many runs went without. */
NpLiveCounters *np_live_counters_new(const NpServedDevice *device);
void np_live_counters_free(NpLiveCounters *counters);

/*
 * Call these on the thread that starts the channels: the first for each value that the plugin
 * describes, then the second once.
 */
void np_live_counters_describe(NpLiveCounters *counters, const char *key, const char *value);
void np_live_counters_prepare(NpLiveCounters *counters);

/* Takes counter records, and changes of the cores' clock. */
void np_live_counters_add(NpLiveCounters *counters, const npuprof_event *events, size_t count);

/* Records are missing from this channel or from the task log, so their orders no longer agree. */
void np_live_counters_note_loss(NpLiveCounters *counters);

/*
 * Takes the counters of a run. `block_dim` is as the host reported it, or 0. False, with nothing
 * taken, while records may still come and the run is not `overdue`.
 */
bool np_live_counters_take(NpLiveCounters *counters, const NpLiveRun *run, uint32_t block_dim,
                           bool overdue, NpCoreWork *work);
