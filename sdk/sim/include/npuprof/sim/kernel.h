/* A simulated kernel is a host function with a cost model. In libruntime.so. */
#ifndef NPUPROF_SIM_KERNEL_H
#define NPUPROF_SIM_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum npuprof_sim_kernel_kind {
    NPUPROF_SIM_CUBE,
    NPUPROF_SIM_VECTOR,
    NPUPROF_SIM_MIXED, /* Each block is one cube and two vector sub-blocks. */
    NPUPROF_SIM_AICPU, /* A cycle is a nanosecond. */
} npuprof_sim_kernel_kind;

typedef enum npuprof_sim_pipe {
    NPUPROF_SIM_PIPE_SCALAR,
    NPUPROF_SIM_PIPE_VECTOR,
    NPUPROF_SIM_PIPE_CUBE,
    NPUPROF_SIM_PIPE_MTE1,
    NPUPROF_SIM_PIPE_MTE2,
    NPUPROF_SIM_PIPE_MTE3,
    NPUPROF_SIM_PIPE_FIXPIPE,
    NPUPROF_SIM_PIPE_COUNT,
} npuprof_sim_pipe;

/* What the counter of `event` reads for block 0; block b reads value + b * step. */
typedef struct npuprof_sim_counter {
    uint32_t event;
    uint64_t value;
    uint64_t step;
} npuprof_sim_counter;

/* A value for a kernel's `cycles`: it starts, and never ends. */
#define NPUPROF_SIM_ENDLESS UINT32_MAX

/* Longer than any job, and short enough to be added to a time. */
#define NPUPROF_SIM_FOREVER_NS (UINT64_C(30) * 24 * 3600 * 1000000000)

typedef struct npuprof_sim_kernel {
    const char *name;
    npuprof_sim_kernel_kind kind;
    uint32_t cycles;                      /* The cycles of block 0, at the clock of the cores. */
    uint32_t cycles_step;                 /* Block b takes cycles + b * cycles_step. */
    uint8_t busy[NPUPROF_SIM_PIPE_COUNT]; /* Percent of its cycles that each pipe works. */
    /* Values to plant in the counters. They must outlive the launches. */
    const npuprof_sim_counter *counters;
    size_t counter_count;
    void (*run)(const void *args); /* Once per launch; may be NULL. */
} npuprof_sim_kernel;

/*
 * An ELF64 image of the kernels, for rtDevBinaryRegister, rtRegisterAllKernel and aclrtBinaryLoad*.
 * Each is a function symbol; a name that ends in _<n> or _<n>_mix_aic has tiling key n.
 * It points to the kernels' names, so it is valid in this process only. Free it with free().
 */
void *npuprof_sim_binary_new(const npuprof_sim_kernel *kernels, size_t count, size_t *size);

typedef struct npuprof_sim_tensor {
    bool output;
    uint32_t data_type; /* 0 FLOAT, 1 FLOAT16, 3 INT32, 27 BF16. The format is always ND. */
    uint32_t shape[8];  /* Ends at the first 0. */
} npuprof_sim_tensor;

/* A kernel as a framework sees it. */
typedef struct npuprof_sim_op {
    const char *name;
    const char *type;
    const npuprof_sim_kernel *kernel; /* Run with NULL arguments. */
    uint32_t blocks;
    const npuprof_sim_tensor *tensors;
    size_t tensor_count;
} npuprof_sim_op;

typedef struct npuprof_sim_model {
    const char *name;
    const npuprof_sim_op *ops;
    size_t op_count;
} npuprof_sim_model;

#ifdef __cplusplus
}
#endif

#endif
