/* A simulated job with a file capture, an MSPTI client and a subscription all on. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    SOAK_LIMIT_MIB = 200, /* The lowest storage limit. */
    SOAK_EAGER_OPS = 61,  /* Launched one by one in each round. */
    SOAK_MODEL_OPS = 6,   /* Replayed by the model in each round. */
    SOAK_OPS = SOAK_EAGER_OPS + SOAK_MODEL_OPS,
    SOAK_COLLECTIVES = 30, /* In each round. */
};

/* Operator N is named "op_N". Its cycles, and so its duration, tell it from all others. */
static inline uint32_t soak_cycles(unsigned op)
{
    return 1800 + 180 * op;
}

void soak_job_start(const char *output);
void soak_job_run_round(uint64_t round);

/* Asserts that the live consumers got all of that many rounds. */
void soak_job_stop(uint64_t rounds);
