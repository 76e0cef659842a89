/* The runtime's types of task. Their numbers differ between releases, so they go by name. */
#pragma once

#include "analysis/rules/task-key.h"

typedef enum {
    NP_TYPE_COMPUTES = 1 << 0, /* Inside a node call, it runs that node's operator. */
    NP_TYPE_AI_CORE = 1 << 1,
    NP_TYPE_AI_CPU = 1 << 2,
    NP_TYPE_SIMT = 1 << 3,
    NP_TYPE_SUBTASKS = 1 << 4, /* Its subtasks do the work, and the device knows their types. */
    NP_TYPE_COPY = 1 << 5,
    NP_TYPE_NOTIFY_WAIT = 1 << 6, /* Waits for another rank, or for a graph. */
    NP_TYPE_EVENT_WAIT = 1 << 7,
    NP_TYPE_REPLAYS = 1 << 8,      /* Starts a graph. */
    NP_TYPE_PROFILER = 1 << 9,     /* Switches profiling on or off. */
    NP_TYPE_FLIP = 1 << 10,        /* No task: its stream's ids begin anew. */
    NP_TYPE_MAINTENANCE = 1 << 11, /* The runtime's own business, which still takes a task id. */
    NP_TYPE_KERNEL = 1 << 12,      /* MSPTI lists it, with a node call or without. */
} NpTaskTypeTrait;

typedef struct {
    uint32_t traits; /* NpTaskTypeTrait bits. */
    uint32_t
        op_type; /* An MsprofGeTaskType for a kernel that needs no node to be one; or NP_NONE. */
} NpTaskType;

NpTaskType np_task_type(const char *name);

/* The name of a common type, for when the runtime's own is not at hand. NULL for the others. */
const char *np_task_type_default_name(uint32_t number);
