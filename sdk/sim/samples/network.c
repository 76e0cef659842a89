#include "network.h"

#include <npuprof/sim/control.h>

enum {
    FP16 = 1,
    INT32 = 3,
    TOKENS = 384, /* The matrix products then reach about 85% of a 910B3's peak. */
    HIDDEN = 4096,
    WIDE = 11008,
    SHORTENING = 100
};

// clang-format off
#define IN(...) {false, FP16, {__VA_ARGS__}}
#define OUT(...) {true, FP16, {__VA_ARGS__}}

static const struct {
    const char *name, *type;
    npuprof_sim_kernel_kind kind;
    uint32_t cycles;
    npuprof_sim_tensor tensors[4];
} layer_ops[LAYER_OP_COUNT] = {
    {"attention_norm", "RmsNorm", NPUPROF_SIM_VECTOR, 36000,
     {IN(TOKENS, HIDDEN), IN(HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"qkv", "MatMulV2", NPUPROF_SIM_CUBE, 270000,
     {IN(TOKENS, HIDDEN), IN(HIDDEN, 3 * HIDDEN), OUT(TOKENS, 3 * HIDDEN)}},
    {"rotary", "Mul", NPUPROF_SIM_VECTOR, 20000,
     {IN(TOKENS, 32, 128), IN(TOKENS, 1, 128), OUT(TOKENS, 32, 128)}},
    {"heads", "Transpose", NPUPROF_SIM_VECTOR, 27000, {IN(TOKENS, 32, 128), OUT(32, TOKENS, 128)}},
    {"attention", "FlashAttentionScore", NPUPROF_SIM_MIXED, 320000,
     {IN(32, TOKENS, 128), IN(32, TOKENS, 128), IN(32, TOKENS, 128), OUT(32, TOKENS, 128)}},
    {"projection", "MatMulV2", NPUPROF_SIM_CUBE, 92000,
     {IN(TOKENS, HIDDEN), IN(HIDDEN, HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"attention_residual", "Add", NPUPROF_SIM_VECTOR, 16000,
     {IN(TOKENS, HIDDEN), IN(TOKENS, HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"mlp_norm", "RmsNorm", NPUPROF_SIM_VECTOR, 36000,
     {IN(TOKENS, HIDDEN), IN(HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"up", "MatMulV2", NPUPROF_SIM_CUBE, 240000,
     {IN(TOKENS, HIDDEN), IN(HIDDEN, WIDE), OUT(TOKENS, WIDE)}},
    {"activation", "Swish", NPUPROF_SIM_VECTOR, 45000, {IN(TOKENS, WIDE), OUT(TOKENS, WIDE)}},
    {"down", "MatMulV2", NPUPROF_SIM_CUBE, 240000,
     {IN(TOKENS, WIDE), IN(WIDE, HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"mlp_residual", "Add", NPUPROF_SIM_VECTOR, 16000,
     {IN(TOKENS, HIDDEN), IN(TOKENS, HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"weight_gradient", "BatchMatMul", NPUPROF_SIM_CUBE, 180000,
     {IN(2, HIDDEN, TOKENS), IN(2, TOKENS, HIDDEN), OUT(2, HIDDEN, HIDDEN)}},
    {"gradient_cast", "Cast", NPUPROF_SIM_VECTOR, 12000, {IN(TOKENS, HIDDEN), OUT(TOKENS, HIDDEN)}},
    {"update", "ApplyAdamW", NPUPROF_SIM_VECTOR, 54000,
     {IN(1024, HIDDEN), IN(1024, HIDDEN), OUT(1024, HIDDEN)}},
};

/* Scalar, vector, cube, MTE1, MTE2, MTE3, fixpipe; by kind. */
static const uint8_t compute_bound[][NPUPROF_SIM_PIPE_COUNT] = {
    [NPUPROF_SIM_CUBE]   = {12, 5,  88, 46, 41, 4,  18},
    [NPUPROF_SIM_VECTOR] = {15, 81, 0,  0,  38, 24, 0},
    [NPUPROF_SIM_MIXED]  = {22, 68, 76, 39, 35, 17, 21},
};
static const uint8_t memory_bound[][NPUPROF_SIM_PIPE_COUNT] = {
    [NPUPROF_SIM_CUBE]   = {12, 5,  27, 21, 94, 4,  11},
    [NPUPROF_SIM_VECTOR] = {9,  16, 0,  0,  92, 47, 0},
    [NPUPROF_SIM_MIXED]  = {14, 23, 25, 19, 90, 33, 12},
};
// clang-format on

static void shorten(Node *node, const NetworkTraits *traits)
{
    if (!traits->short_kernels)
        return;
    node->kernel.cycles /= SHORTENING;
    node->kernel.cycles_step = 0;
}

void node_init_input(Node *node, const NetworkTraits *traits)
{
    static const npuprof_sim_tensor batch = {true, INT32, {TOKENS}};
    *node = (Node){
        .op = {"input/GetNext", "GetNext", &node->kernel, 1, &batch, 1},
        .kernel = {"GetNext", NPUPROF_SIM_AICPU, 25000},
    };
    shorten(node, traits);
}

static void apply_traits(Node *node, const NetworkTraits *traits)
{
    npuprof_sim_kernel *kernel = &node->kernel;
    memcpy(kernel->busy, (traits->memory_bound ? memory_bound : compute_bound)[kernel->kind],
           sizeof kernel->busy);
    if (traits->few_blocks)
        node->op.blocks = MAX(node->op.blocks / 8, 1);
    if (g_strcmp0(traits->slow_type, node->op.type) == 0)
        kernel->cycles += kernel->cycles / 2;
    if (traits->aicpu_fallback && strcmp(node->op.type, "Transpose") == 0) {
        *kernel = (npuprof_sim_kernel){kernel->name, NPUPROF_SIM_AICPU, 600000};
        node->op.blocks = 1;
    }
    shorten(node, traits);
}

void node_init(Node *node, const NetworkTraits *traits, unsigned layer, unsigned index)
{
    __typeof__(layer_ops[0]) *row = &layer_ops[index];
    uint32_t cube_cores, vector_cores;
    npuprof_sim_core_counts(&cube_cores, &vector_cores);
    bool on_vector_cores = row->kind == NPUPROF_SIM_VECTOR && vector_cores;
    *node = (Node){
        .op = {node->name, row->type, &node->kernel, on_vector_cores ? vector_cores : cube_cores,
               row->tensors},
        .kernel = {row->type, row->kind, row->cycles, row->cycles / 2000},
    };
    while (node->op.tensor_count < G_N_ELEMENTS(row->tensors) &&
           row->tensors[node->op.tensor_count].shape[0])
        node->op.tensor_count++;
    g_snprintf(node->name, sizeof node->name, "layer%u/%s", layer, row->name);
    apply_traits(node, traits);
}
