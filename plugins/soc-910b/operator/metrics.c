#include "../parts.h"

#include <npuprof/chip/operator.h>

#define CUBE NPUPROF_ON_CUBE
#define VECTOR NPUPROF_ON_VECTOR
#define BOTH NPUPROF_ON_BOTH

// clang-format off
/* The events of the data types count instructions, so each type gets its share of the pipe. */
#define VECTOR_TYPE(name, count) NPUPROF_RATIO_COLUMN(VECTOR, name, "vec * (" count ") / e1")
#define WAIT_FLAG(id, event) \
    NPUPROF_CYCLE_TIME_COLUMN(BOTH | NPUPROF_IF_NOT_ZERO, "scalar_wait_id" #id, "e" #event)

static const npuprof_operator_term terms[] = {
    {"cube", "e10", NPUPROF_TERM_PIPE, CUBE},
    {"vec", "e8", NPUPROF_TERM_PIPE, VECTOR},
    {"scalar", "e9", NPUPROF_TERM_PIPE, BOTH},
    {"mte1", "e770", NPUPROF_TERM_PIPE, CUBE},
    {"mte2", "e12", NPUPROF_TERM_PIPE, BOTH},
    {"mte3", "e13", NPUPROF_TERM_PIPE, BOTH},
    {"fixpipe", "e771", NPUPROF_TERM_PIPE, CUBE},
    {"GM_to_L1", "256 * (e50 - e518)", NPUPROF_TERM_PATH, CUBE},
    {"L1_to_GM", "128 * (4 * e19 + e518 - e524)", NPUPROF_TERM_PATH, CUBE},
    {"L0C_to_L1", "128 * e518", NPUPROF_TERM_PATH, CUBE},
    {"L0C_to_GM", "128 * (e524 - e518)", NPUPROF_TERM_PATH, CUBE},
    {"GM_to_UB", "128 * e62", NPUPROF_TERM_PATH, VECTOR},
    {"UB_to_GM", "128 * e61", NPUPROF_TERM_PATH, VECTOR},
    {"bytes_read", "128 * (e1293 + e1294)"},
    {"bytes_written", "128 * e1292"},
    /* Earlier releases leave out the misses that allocate nothing. */
    {"l2_writes", "e1280 + e1282 + optional(e1283)"},
    {"l2_reads", "e1284 + e1286 + optional(e1287) + e1288 + e1290 + optional(e1291)"},
    {"l2_hit_rate", "quotient(100 * (e1280 + e1284 + e1288), l2_writes + l2_reads)"},
    {NULL},
};

static const npuprof_operator_column pipes[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_PIPE_COLUMNS(CUBE, "cube"),
    NPUPROF_PIPE_COLUMNS(VECTOR, "vec"),
    NPUPROF_PIPE_COLUMNS(CUBE, "mte1"),
    NPUPROF_PIPE_COLUMNS(BOTH, "mte2"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(VECTOR, "mte2", "GM_to_UB"),
    NPUPROF_PIPE_COLUMNS(BOTH, "mte3"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "mte3", "L1_to_GM"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(VECTOR, "mte3", "UB_to_GM"),
    NPUPROF_PIPE_COLUMNS(CUBE, "fixpipe"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "fixpipe", "128 * e524"),
    {BOTH, "icache_miss_rate", "quotient(e85, e84)"},
    NPUPROF_PIPE_COLUMNS(BOTH, "scalar"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_single", "e112"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_dual", "e113"),
    NPUPROF_CYCLE_TIME_COLUMN(CUBE, "scalar_mte1_stall", "e107"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_mte2_stall", "e108"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_mte3_stall", "e109"),
    NPUPROF_CYCLE_TIME_COLUMN(CUBE, "scalar_cube_stall", "e110"),
    NPUPROF_CYCLE_TIME_COLUMN(VECTOR, "scalar_stall_by_ub", "e106"),
    NPUPROF_CYCLE_TIME_COLUMN(VECTOR, "scalar_vector_stall", "e111"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_wait_ib", "e114"),
    NPUPROF_CYCLE_TIME_COLUMN(BOTH, "scalar_wait", "e87"),
    /* The vendor sorts these headings as text. */
    WAIT_FLAG(0, 1792), WAIT_FLAG(10, 1782), WAIT_FLAG(11, 1783), WAIT_FLAG(12, 1784),
    WAIT_FLAG(13, 1785), WAIT_FLAG(14, 1786), WAIT_FLAG(15, 1787), WAIT_FLAG(1, 1793),
    WAIT_FLAG(2, 1794), WAIT_FLAG(3, 1795), WAIT_FLAG(4, 1796), WAIT_FLAG(5, 1797),
    WAIT_FLAG(6, 1798), WAIT_FLAG(7, 1799), WAIT_FLAG(8, 1780), WAIT_FLAG(9, 1781),
    {0},
};

static const npuprof_operator_column arithmetic[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_RATIO_COLUMN(CUBE, "cube", "cube"),
    NPUPROF_RATIO_COLUMN(CUBE, "cube_fp16", "cube * e73 / (e73 + e74)"),
    NPUPROF_RATIO_COLUMN(CUBE, "cube_int8", "cube * e74 / (e73 + e74)"),
    {CUBE, "cube_fops", "8192 * e1032 + 16384 * e1033"},
    {CUBE, "cube_total_instr_number", "e3"},
    {CUBE, "cube_fp_instr_number", "e1032"},
    {CUBE, "cube_int_instr_number", "e1033"},
    NPUPROF_RATIO_COLUMN(VECTOR, "vec", "vec"),
    VECTOR_TYPE("vec_fp32", "e75 - e76"),
    VECTOR_TYPE("vec_fp16", "e76 + e77 + e174"),
    VECTOR_TYPE("vec_int32", "e78"),
    VECTOR_TYPE("vec_int16", "e186"),
    VECTOR_TYPE("vec_misc", "e79"),
    {VECTOR, "vec_fops", "64 * (e75 - fp32_includes_fp16 * e76) + 128 * e76 + 64 * e77 + 32 * e174"
                         " + 64 * e78 + 128 * e186 + 32 * e79"},
    {0},
};

static const npuprof_operator_column memory[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l1_read_bw", "128 * e49"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l1_write_bw", "256 * e50"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_to_gm_bw", "UB_to_GM"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "gm_to_ub_bw", "GM_to_UB"),
    NPUPROF_MAIN_MEMORY_BANDWIDTH_COLUMNS,
    {CUBE, "mte1_instructions", "e4"},
    NPUPROF_RATIO_COLUMN(CUBE, "mte1", "mte1"),
    {BOTH, "mte2_instructions", "e5"},
    NPUPROF_RATIO_COLUMN(BOTH, "mte2", "mte2"),
    {BOTH, "mte3_instructions", "e6"},
    NPUPROF_RATIO_COLUMN(BOTH, "mte3", "mte3"),
    NPUPROF_MAIN_MEMORY_KILOBYTES_COLUMNS,
    NPUPROF_PATH_COLUMNS(CUBE, "GM_to_L1", ""),
    NPUPROF_PATH_COLUMNS(CUBE, "L1_to_GM", "(estimate)"),
    NPUPROF_PATH_COLUMNS(CUBE, "L0C_to_L1", ""),
    NPUPROF_PATH_COLUMNS(CUBE, "L0C_to_GM", ""),
    NPUPROF_PATH_COLUMNS(VECTOR, "GM_to_UB", ""),
    NPUPROF_PATH_COLUMNS(VECTOR, "UB_to_GM", ""),
    {0},
};

static const npuprof_operator_column memory_l0[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0a_read_bw", "512 * e27"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0a_write_bw", "256 * e28"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0b_read_bw", "512 * e33"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0b_write_bw", "128 * e34"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0c_read_bw_cube", "1024 * e40"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0c_write_bw_cube", "1024 * e42"),
    {0},
};

static const npuprof_operator_column memory_ub[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_read_bw_vector", "256 * e67"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_write_bw_vector", "256 * e68"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_read_bw_scalar", "16 * e55"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_write_bw_scalar", "16 * e56"),
    {0},
};

static const npuprof_operator_column l2_cache[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    {BOTH, "write_cache_hit", "e1280"},
    {BOTH, "write_cache_miss_allocate", "e1282"},
    {BOTH, "r0_read_cache_hit", "e1284"},
    {BOTH, "r0_read_cache_miss_allocate", "e1286"},
    {BOTH, "r1_read_cache_hit", "e1288"},
    {BOTH, "r1_read_cache_miss_allocate", "e1290"},
    {BOTH, "write_hit_rate(%)", "quotient(100 * e1280, l2_writes)"},
    {BOTH, "read_hit_rate(%)", "quotient(100 * (e1284 + e1288), l2_reads)"},
    {BOTH, "total_hit_rate(%)", "l2_hit_rate"},
    {0},
};

static const npuprof_operator_column conflicts[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_RATIO_COLUMN(CUBE, "cube_wait", "e88"),
    NPUPROF_RATIO_COLUMN(CUBE, "mte1_wait", "e90"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_total_cflt", "e100 + e101 + e102 + e103"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_bankgroup_cflt", "e100"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_bank_cflt", "e101"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_resc_cflt", "e102"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_mte_cflt", "e103"),
    NPUPROF_RATIO_COLUMN(VECTOR, "vec_wait", "e89"),
    NPUPROF_RATIO_COLUMN(BOTH, "mte2_wait", "e91"),
    NPUPROF_RATIO_COLUMN(BOTH, "mte3_wait", "e92"),
    {0},
};

static const npuprof_operator_table tables[] = {
    NPUPROF_DEFAULT_TABLES,
    {"Occupancy", npuprof_occupancy_columns},
    {NULL},
};
// clang-format on

const npuprof_operator_metrics soc_910b_operator_metrics = {
    .size = sizeof soc_910b_operator_metrics,
    .data_file = "operator/soc-910b.ini",
    .terms = terms,
    .tables = tables,
    NPUPROF_OPERATOR_SIZES,
};
