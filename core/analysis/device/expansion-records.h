/* What the AI CPU says of the collectives that it expands into tasks, found by the task it is
 * about.
 */
#pragma once

#include <npuprof/compat/prof_common.h>

#include "analysis/device/batch.h"
#include "analysis/device/events.h"

typedef struct {
    int64_t time_ns;
    NpTaskKey key;   /* The key of the task that it describes; for an edge, the kernel's. */
    uint32_t kind;   /* One of the three NPUPROF_EVENT_COLLECTIVE* kinds. */
    uint32_t stream; /* The event's stream, even on a chip whose keys have none. */
    union {
        struct MsprofAicpuHcclOpInfo collective;
        struct MsprofAicpuHcclTaskInfo task;
        struct {
            NpTaskKey task;
            bool is_last;
        } edge;
    };
} NpExpansionRecord;

typedef struct NpExpansionRecords NpExpansionRecords;

/* NULL if the device has no stream of the AI CPU. It leaves the account to the task reader. */
NpExpansionRecords *np_expansion_records_new(const NpDeviceInput *input, const NpPass *pass);
void np_expansion_records_free(NpExpansionRecords *records);

/*
 * Takes the oldest record with the execution's key that was made before its end. Executions must
 * come by start. NULL if there is none. It is valid until the next call.
 */
const NpExpansionRecord *np_expansion_records_take(NpExpansionRecords *records,
                                                   const NpExecution *execution);
