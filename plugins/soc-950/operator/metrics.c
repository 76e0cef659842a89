/* The columns without a formula need an instrumented kernel. */
#include "../parts.h"
#include "instructions.h"

#include <npuprof/chip/operator.h>

#define CUBE NPUPROF_ON_CUBE
#define VECTOR NPUPROF_ON_VECTOR
#define BOTH NPUPROF_ON_BOTH

// clang-format off
/* On this chip a ratio is of the core's own cycles, in a mixed kernel too. */
#define RATIO(flags, name, count) {flags, name "_ratio", "rate(" count ", cycles)"}
#define PIPE(flags, pipe) NPUPROF_CYCLE_TIME_COLUMN(flags, pipe, pipe), RATIO(flags, pipe, pipe)

static const npuprof_operator_term terms[] = {
    {"cube", "e810", NPUPROF_TERM_PIPE, CUBE},
    {"vec", "e1281", NPUPROF_TERM_PIPE, VECTOR},
    {"scalar", "e1", NPUPROF_TERM_PIPE, BOTH},
    {"mte1", "e1794", NPUPROF_TERM_PIPE, CUBE},
    {"mte2", "e514", NPUPROF_TERM_PIPE, BOTH},
    {"mte3", "e515", NPUPROF_TERM_PIPE, BOTH},
    {"fixpipe", "e1812", NPUPROF_TERM_PIPE, CUBE},
    {"bytes_read", "128 * e1058"},
    {"bytes_written", "128 * e1059"},
    {"GM_to_L1", "bytes_read", NPUPROF_TERM_PATH, CUBE},
    {"L0C_to_L1", "128 * e1806", NPUPROF_TERM_PATH, CUBE},
    {"L0C_to_GM", "bytes_written", NPUPROF_TERM_PATH, CUBE},
    {"GM_to_UB", "128 * excess(e1058, e1407 + e1408)", NPUPROF_TERM_PATH, VECTOR},
    {"l2_read_hits", "e1060 + e1063"},
    {"l2_reads", "l2_read_hits + e1061 + e1062 + e1064 + e1065"},
    {"l2_write_hits", "e1066 + e1069"},
    {"l2_writes", "l2_write_hits + e1067 + e1068 + e1070 + e1071"},
    {"l2_hit_rate", "quotient(l2_read_hits + l2_write_hits, l2_reads + l2_writes) * 100"},
    {NULL},
};

static const npuprof_operator_column pipes[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    PIPE(CUBE, "cube"),
    PIPE(VECTOR, "vec"),
    PIPE(BOTH, "scalar"),
    PIPE(CUBE, "mte1"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "mte1", "256 * e1799"),
    PIPE(BOTH, "mte2"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "mte2", "GM_to_L1"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(VECTOR, "mte2", "GM_to_UB"),
    PIPE(BOTH, "mte3"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "mte3", "256 * excess(e1801, e1806 + e1058 / 2)"),
    {VECTOR, "mte3_active_bw(GB/s)", NULL},
    PIPE(CUBE, "fixpipe"),
    NPUPROF_ACTIVE_BANDWIDTH_COLUMN(CUBE, "fixpipe", "128 * (e1804 + e1806 + e1815 + e1059)"),
    {BOTH, "icache_miss_rate", "rate(e53, e52)"},
    {0},
};

static const npuprof_operator_column arithmetic[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    RATIO(CUBE, "cube", "cube"),
    RATIO(CUBE, "cube_fp", "e808"),
    RATIO(CUBE, "cube_int", "e809"),
    {CUBE, "cube_total_instr_number", "e768"},
    {CUBE, "cube_fp_instr_number", "e789"},
    {CUBE, "cube_int_instr_number", "e790"},
    RATIO(VECTOR, "vec", "vec"),
    RATIO(VECTOR, "vec_vf", "e1282"),
    RATIO(VECTOR, "vec_sfu", "e1283"),
    RATIO(VECTOR, "vec_simt_vf", "e1284"),
    {0},
};

static const npuprof_operator_column memory[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l1_read_bw", "256 * e1799"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l1_write_bw", "128 * e1801"),
    {VECTOR, "ub_to_gm_bw(GB/s)", NULL},
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "gm_to_ub_bw", "GM_to_UB"),
    NPUPROF_MAIN_MEMORY_BANDWIDTH_COLUMNS,
    {CUBE, "mte1_instructions", "e1792"},
    RATIO(CUBE, "mte1", "mte1"),
    {BOTH, "mte2_instructions", "e512"},
    RATIO(BOTH, "mte2", "mte2"),
    {BOTH, "mte3_instructions", "e513"},
    RATIO(BOTH, "mte3", "mte3"),
    NPUPROF_MAIN_MEMORY_KILOBYTES_COLUMNS,
    NPUPROF_PATH_COLUMNS(CUBE, "GM_to_L1", ""),
    NPUPROF_PATH_COLUMNS(CUBE, "L0C_to_L1", ""),
    NPUPROF_PATH_COLUMNS(CUBE, "L0C_to_GM", ""),
    NPUPROF_PATH_COLUMNS(VECTOR, "GM_to_UB", ""),
    {VECTOR | NPUPROF_UNPREFIXED, "UB_to_GM_datas(KB)", NULL},
    {VECTOR | NPUPROF_UNPREFIXED, "UB_to_GM_bw_usage_rate(%)", NULL},
    {0},
};

static const npuprof_operator_column memory_l0[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0a_read_bw", "64 * e772"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0a_write_bw", "256 * e1795"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0b_read_bw", "256 * e774"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0b_write_bw", "256 * e1797"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0c_read_bw_cube", "1024 * e778"),
    NPUPROF_BANDWIDTH_COLUMN(CUBE, "l0c_write_bw_cube", "1024 * e776"),
    {0},
};

static const npuprof_operator_column memory_ub[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_read_bw_vector", "256 * e1393"),
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_write_bw_vector", "256 * e1394"),
    {VECTOR, "ub_read_bw_gm(GB/s)", NULL},
    NPUPROF_BANDWIDTH_COLUMN(VECTOR, "ub_write_bw_gm", "GM_to_UB"),
    {0},
};

static const npuprof_operator_column l2_cache[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    {BOTH, "read_close_hit", "e1060"},
    {BOTH, "read_close_miss", "e1061"},
    {BOTH, "read_close_victim", "e1062"},
    {BOTH, "read_far_hit", "e1063"},
    {BOTH, "read_far_miss", "e1064"},
    {BOTH, "read_far_victim", "e1065"},
    {BOTH, "read_hit_rate(%)", "quotient(l2_read_hits, l2_reads) * 100"},
    {BOTH, "write_close_hit", "e1066"},
    {BOTH, "write_close_miss", "e1067"},
    {BOTH, "write_close_victim", "e1068"},
    {BOTH, "write_far_hit", "e1069"},
    {BOTH, "write_far_miss", "e1070"},
    {BOTH, "write_far_victim", "e1071"},
    {BOTH, "write_hit_rate(%)", "quotient(l2_write_hits, l2_writes) * 100"},
    {0},
};

static const npuprof_operator_column conflicts[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    RATIO(CUBE, "cube_wait", "e11"),
    RATIO(CUBE, "mte1_wait", "e13"),
    RATIO(VECTOR, "vec_stu_cflt", "e1366"),
    RATIO(VECTOR, "vec_ldu_cflt", "e1344"),
    RATIO(VECTOR, "vec_sfu_cflt", "e1376 + e1377 + e1378 + e1379"),
    RATIO(VECTOR, "vec_wait", "e12"),
    RATIO(BOTH, "mte2_wait", "e14"),
    RATIO(BOTH, "mte3_wait", "e15"),
    {0},
};

static const npuprof_operator_table tables[] = {
    NPUPROF_DEFAULT_TABLES,
    {"Occupancy", npuprof_occupancy_columns},
    {NULL},
};
// clang-format on

const npuprof_operator_metrics soc_950_operator_metrics = {
    .size = sizeof soc_950_operator_metrics,
    .data_file = "operator/soc-950.ini",
    .terms = terms,
    .tables = tables,
    NPUPROF_OPERATOR_SIZES,
    .instructions = &soc_950_instructions,
};
