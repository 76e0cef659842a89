/* A collective that a kernel on the AI CPU expands into tasks, on streams of the group's own. */
#pragma once

#include "runtime.h"

/* The streams of one group. It starts zeroed, and the streams go with their device. */
typedef struct {
    SimStream *kernels, *main, *side;
    unsigned described_at; /* The module's count of starts when they were last described. */
} SimExpansionStreams;

typedef struct {
    SimModule *module;
    SimExpansionStreams *streams;
    const char *group, *kernel;
    uint32_t rank, ranks;
    uint64_t count, bytes, wait, transfer; /* The last two are nanoseconds. */
    int32_t data_type;
    bool reduces;
} SimExpansion;

/* Whether HCCL_OP_EXPANSION_MODE chooses the AI CPU. A stream that is captured keeps the host. */
bool sim_expansion_is_chosen(SimStream *stream);

/*
 * Runs the collective. Its tasks wait for all that `stream` has queued. Returns when they end, or 0
 * on failure.
 */
uint64_t sim_expansion_run(SimStream *stream, const SimExpansion *expansion);

/* Like sim_expansion_run, for MC2: a collective that is fused with a matrix product on `stream`. */
bool sim_expansion_run_fused(SimStream *stream, const SimExpansion *expansion);
