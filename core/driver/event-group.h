/*
 * The host's half of the AI CPU handshake. When profiling starts, the AI CPU process registers its
 * channel, looks for a named event group of the host process for 100 ms, and posts an event to it.
 * If it finds no group it starts none of its modules, though the channel is listed all the same.
 * One thread at a time.
 *
 * The handshake: profimpl/collect/job_wrapper/src/prof_drv_event.cpp and
 * msprof/devprof/src/devprof_drv_aicpu.cpp, under src/dfx/msprof/collector/dvvp/ in hicann/runtime.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NP_GROUP_NONE,    /* The channel, or the driver, has no handshake. */
    NP_GROUP_PENDING, /* The AI CPU process is not yet bound to this one. */
    NP_GROUP_OPEN,
    NP_GROUP_FAILED,
} NpEventGroupState;

typedef struct {
    NpEventGroupState state;
    int failure; /* The driver's result, once it has failed. */
    uint32_t device, id;
    const char *name;
} NpEventGroup;

/* Open and close the group of a device's channel. Nothing in this header waits. */
NpEventGroup np_event_group_open(uint32_t device, uint32_t channel);
void np_event_group_close(NpEventGroup *group);

/* Opens a pending group if it can. True when the channel may have appeared since the last call. */
bool np_event_group_poll(NpEventGroup *group);
