/* The operators that sample-train runs. */
#pragma once

#include <glib.h>
#include <npuprof/sim/kernel.h>

enum {
    LAYER_OP_COUNT = 15
};

/* How the network departs from a healthy one. */
typedef struct {
    gboolean short_kernels, memory_bound, aicpu_fallback, few_blocks;
    char *slow_type;
} NetworkTraits;

/* One operator, with room for what it points to. It must not move. */
typedef struct {
    npuprof_sim_op op;
    npuprof_sim_kernel kernel;
    char name[64];
} Node;

void node_init_input(Node *node, const NetworkTraits *traits);
void node_init(Node *node, const NetworkTraits *traits, unsigned layer, unsigned index);
