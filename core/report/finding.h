#pragma once

#include "report/json.h"

typedef enum {
    NP_FINDING_STRAGGLER,
    NP_FINDING_LAUNCH_BOUND,
    NP_FINDING_EXPOSED_COMMUNICATION,
    NP_FINDING_MEMORY_BOUND,
    NP_FINDING_AI_CPU_FALLBACK,
    NP_FINDING_UNUSED_CORES,
    NP_FINDING_DROPPED_CLOCK,
} NpFindingKind;

/* Appends one to a list: the time that it concerns, its share, and the evidence in words. */
void np_finding_add(json_object *findings, NpFindingKind kind, double time_ns, double share,
                    const char *evidence, ...) G_GNUC_PRINTF(5, 6);
