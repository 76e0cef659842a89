#include "../parts.h"

#include <npuprof/chip/operator.h>

/* There is one kind of core. */
#define CORE NPUPROF_ON_CUBE

// clang-format off
/* The events of the data types count instructions, so each type gets its share of the pipe. */
#define VECTOR_TYPE(name, count) NPUPROF_RATIO_COLUMN(CORE, name, "vec * (" count ") / e1")

static const npuprof_operator_term terms[] = {
    {"cube", "e10", NPUPROF_TERM_PIPE, CORE},
    {"vec", "e8", NPUPROF_TERM_PIPE, CORE},
    {"scalar", "e9", NPUPROF_TERM_PIPE, CORE},
    {"mte1", "e11", NPUPROF_TERM_PIPE, CORE},
    {"mte2", "e12", NPUPROF_TERM_PIPE, CORE},
    {"mte3", "e13", NPUPROF_TERM_PIPE, CORE},
    {"main_mem_read", "512 * e18", NPUPROF_TERM_PATH, CORE},
    {"main_mem_write", "512 * e19", NPUPROF_TERM_PATH, CORE},
    {"l2_requests", "l120 + l121"},
    /* Through the misses, so that more hits than requests come out unknown. */
    {"l2_misses", "l2_requests - l106"},
    {NULL},
};

static const npuprof_operator_column pipes[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_PIPE_COLUMNS(CORE, "cube"),
    NPUPROF_PIPE_COLUMNS(CORE, "scalar"),
    NPUPROF_PIPE_COLUMNS(CORE, "mte1"),
    NPUPROF_PIPE_COLUMNS(CORE, "mte2"),
    NPUPROF_PIPE_COLUMNS(CORE, "mte3"),
    {CORE, "icache_miss_rate", "quotient(e85, e84)"},
    NPUPROF_PIPE_COLUMNS(CORE, "vec"),
    {0},
};

static const npuprof_operator_column arithmetic[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_RATIO_COLUMN(CORE, "cube", "cube"),
    NPUPROF_RATIO_COLUMN(CORE, "cube_fp16", "cube * e73 / (e73 + e74)"),
    NPUPROF_RATIO_COLUMN(CORE, "cube_int8", "cube * e74 / (e73 + e74)"),
    {CORE, "cube_fops", "8192 * e73 + 16384 * e74"},
    {CORE, "cube_total_instr_number", "e3"},
    NPUPROF_RATIO_COLUMN(CORE, "vec", "vec"),
    VECTOR_TYPE("vec_fp32", "e75"),
    VECTOR_TYPE("vec_fp16", "e76 + e77 + e174"),
    VECTOR_TYPE("vec_int32", "e78"),
    VECTOR_TYPE("vec_int16", "e186"),
    VECTOR_TYPE("vec_misc", "e79"),
    {CORE, "vec_fops", "64 * e75 + 128 * e76 + 64 * e77 + 32 * e174 + 16 * e78 + 32 * e186"
                       " + 16 * e79"},
    {0},
};

static const npuprof_operator_column memory[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l1_read_bw", "512 * e49"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l1_write_bw", "256 * e50"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "ub_to_gm_bw", "16 * e61"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "gm_to_ub_bw", "16 * e62"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "main_mem_read_bw", "main_mem_read"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "main_mem_write_bw", "main_mem_write"),
    {CORE, "mte1_instructions", "e4"},
    NPUPROF_RATIO_COLUMN(CORE, "mte1", "mte1"),
    {CORE, "mte2_instructions", "e5"},
    NPUPROF_RATIO_COLUMN(CORE, "mte2", "mte2"),
    {CORE, "mte3_instructions", "e6"},
    NPUPROF_RATIO_COLUMN(CORE, "mte3", "mte3"),
    {0},
};

static const npuprof_operator_column memory_l0[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0a_read_bw", "512 * e27"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0a_write_bw", "512 * e28"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0b_read_bw", "512 * e33"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0b_write_bw", "128 * e34"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0c_read_bw_cube", "1024 * e40"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0c_write_bw_cube", "1024 * e42"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0c_read_bw", "256 * e39"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "l0c_write_bw", "256 * e41"),
    {0},
};

static const npuprof_operator_column memory_ub[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CORE, "ub_read_bw_vector", "32 * e67"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "ub_write_bw_vector", "32 * e68"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "ub_read_bw_scalar", "16 * e55"),
    NPUPROF_BANDWIDTH_COLUMN(CORE, "ub_write_bw_scalar", "16 * e56"),
    {0},
};

static const npuprof_operator_column l2_cache[] = {
    {CORE, "l2_cache_hit_rate(%)", "quotient(100 * (l2_requests - l2_misses), l2_requests)"},
    {0},
};

static const npuprof_operator_column conflicts[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_RATIO_COLUMN(CORE, "cube_wait", "e88"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_wait", "e89"),
    NPUPROF_RATIO_COLUMN(CORE, "mte1_wait", "e90"),
    NPUPROF_RATIO_COLUMN(CORE, "mte2_wait", "e91"),
    NPUPROF_RATIO_COLUMN(CORE, "mte3_wait", "e92"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_total_cflt", "e100 + e101 + e102 + e103"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_bankgroup_cflt", "e100"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_bank_cflt", "e101"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_resc_cflt", "e102"),
    NPUPROF_RATIO_COLUMN(CORE, "vec_mte_cflt", "e103"),
    {0},
};

static const npuprof_operator_table tables[] = {
    NPUPROF_DEFAULT_TABLES,
    {NULL},
};
// clang-format on

const npuprof_operator_metrics soc_310p_operator_metrics = {
    .size = sizeof soc_310p_operator_metrics,
    .data_file = "operator/soc-310p.ini",
    .terms = terms,
    .tables = tables,
    NPUPROF_OPERATOR_SIZES,
};
