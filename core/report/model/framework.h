/* What a report says in a framework's own terms. The notes at the top of model/digest.h hold. */
#pragma once

#include "report/model/schema.h"

/* All calls of one of the framework's operators. "Self" leaves out the operators inside it. */
typedef struct {
    char *name;
    double count, host_ns, self_host_ns, device_ns, self_device_ns;
    /* The line that accounts for most of its own device time, or else of its own host time. */
    char *source;
    double source_ns;
} NpFrameworkOperator;

/* The blocks that one operator at one source line had allocated. */
typedef struct {
    char *name, *source;
    double blocks, bytes;
} NpMemoryHolder;

/* A device's tensors, when they took the most memory. */
typedef struct {
    double device, time_ns, allocated_bytes, reserved_bytes;
    /* Bytes allocated before the part that was read, whose holders are unknown. */
    double earlier_bytes;
    GArray *holders; /* NpMemoryHolder, the largest first. */
} NpMemoryPeak;

extern const NpSchema np_framework_operator_schema, np_memory_holder_schema, np_memory_peak_schema;

/* Adds up two lists of NpFrameworkOperator by name, and empties the second. */
void np_framework_operators_merge(GArray *operators, GArray *more);

/* Sorts a list by own device time and then own host time, and cuts it to NP_MAX_LISTED. */
void np_framework_operators_finish(GArray *operators);

/* The share of an operator's time that its `source` accounts for. */
double np_source_share(const NpFrameworkOperator *row);
