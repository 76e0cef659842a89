/* Helpers for metric tables, and the tables of the cores with eight counter slots. */
#ifndef NPUPROF_CHIP_FORMULAS_H
#define NPUPROF_CHIP_FORMULAS_H

#include <npuprof/metrics.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rows of npuprof_metric. `shown` is BOTH, CUBE or VECTOR. */
// clang-format off
#define NPUPROF_METRIC(name, formula, shown, ...) \
    {name, NPUPROF_FORMULA_##formula, NPUPROF_SHOWN_##shown, {__VA_ARGS__}, 0}
#define NPUPROF_PIPE(name, shown, event) NPUPROF_METRIC(name, PIPE, shown, {event, 1})
#define NPUPROF_RATIO(name, shown, event) NPUPROF_METRIC(name, RATIO, shown, {event, 1})
#define NPUPROF_COUNT(name, event) NPUPROF_METRIC(name, COUNT, BOTH, {event, 1})
#define NPUPROF_BANDWIDTH(name, shown, event, bits) \
    NPUPROF_METRIC(name, BANDWIDTH, shown, {event, bits})
#define NPUPROF_QUOTIENT(name, shown, event, divisor) \
    {name, NPUPROF_FORMULA_QUOTIENT, NPUPROF_SHOWN_##shown, {{event, 1}}, divisor}

/* ArithmeticUtilization. Cores differ in the operations of an int32 and a miscellaneous cycle. */
#define NPUPROF_ARITHMETIC_METRICS(int32_operations, misc_operations) \
    NPUPROF_RATIO("mac_fp16_ratio", CUBE, 0x49), \
    NPUPROF_RATIO("mac_int8_ratio", CUBE, 0x4a), \
    NPUPROF_RATIO("vec_fp32_ratio", VECTOR, 0x4b), \
    NPUPROF_METRIC("vec_fp16_ratio", RATIO, VECTOR, {0x4c, 1}, {0x4d, 1}), \
    NPUPROF_RATIO("vec_int32_ratio", VECTOR, 0x4e), \
    NPUPROF_RATIO("vec_misc_ratio", VECTOR, 0x4f), \
    NPUPROF_METRIC("cube_fops", COUNT, CUBE, {0x49, 8192}, {0x4a, 16384}), \
    NPUPROF_METRIC("vector_fops", COUNT, VECTOR, {0x4c, 128}, {0x4d, 64}, {0x4b, 64}, \
                   {0x4e, int32_operations}, {0x4f, misc_operations})

/* Memory and MemoryL0. Cores differ in the bits that some of the accesses move. */
#define NPUPROF_MEMORY_METRICS(l1_write_bits) \
    NPUPROF_BANDWIDTH("ub_read_bw", VECTOR, 0x15, 1024), \
    NPUPROF_BANDWIDTH("ub_write_bw", VECTOR, 0x16, 1024), \
    NPUPROF_BANDWIDTH("l1_read_bw", CUBE, 0x31, 4096), \
    NPUPROF_BANDWIDTH("l1_write_bw", CUBE, 0x32, l1_write_bits), \
    NPUPROF_BANDWIDTH("main_mem_read_bw", BOTH, 0x12, 64), \
    NPUPROF_BANDWIDTH("main_mem_write_bw", BOTH, 0x13, 64)
#define NPUPROF_MEMORY_L0_METRICS(l0b_read_bits, l0c_cube_bits) \
    NPUPROF_BANDWIDTH("l0a_read_bw", CUBE, 0x1b, 4096), \
    NPUPROF_BANDWIDTH("l0a_write_bw", CUBE, 0x1c, 4096), \
    NPUPROF_BANDWIDTH("l0b_read_bw", CUBE, 0x21, l0b_read_bits), \
    NPUPROF_BANDWIDTH("l0b_write_bw", CUBE, 0x22, 2048), \
    NPUPROF_BANDWIDTH("l0c_read_bw", VECTOR, 0x27, 2048), \
    NPUPROF_BANDWIDTH("l0c_write_bw", VECTOR, 0x29, 2048), \
    NPUPROF_BANDWIDTH("l0c_read_bw_cube", CUBE, 0x28, l0c_cube_bits), \
    NPUPROF_BANDWIDTH("l0c_write_bw_cube", CUBE, 0x2a, l0c_cube_bits)

/* Rows of npuprof_pipe. Some groups name the same pipes with a suffix. */
#define NPUPROF_CORE_PIPES(suffix) \
    {"mac" suffix, NPUPROF_PIPE_ARITHMETIC, "multiplies matrices"}, \
    {"vec" suffix, NPUPROF_PIPE_ARITHMETIC, "computes vectors"}, \
    {"scalar" suffix, NPUPROF_PIPE_SCALAR, "runs scalar code"}, \
    {"mte1" suffix, NPUPROF_PIPE_OTHER, "feeds the matrix unit"}, \
    {"mte2" suffix, NPUPROF_PIPE_MEMORY, "loads data"}, \
    {"mte3" suffix, NPUPROF_PIPE_MEMORY, "stores data"}, \
    {"fixpipe" suffix, NPUPROF_PIPE_OTHER, "drains the matrix unit"}
// clang-format on

extern const npuprof_pipe npuprof_core_pipes[];

extern const npuprof_metric npuprof_pipe_metrics[];      /* PipeUtilization */
extern const npuprof_metric npuprof_memory_ub_metrics[]; /* MemoryUB */
extern const npuprof_metric npuprof_conflict_metrics[];  /* ResourceConflictRatio */
extern const npuprof_metric npuprof_l2_cache_metrics[];  /* L2Cache */

#ifdef __cplusplus
}
#endif

#endif
