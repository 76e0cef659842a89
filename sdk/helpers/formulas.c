#include <npuprof/chip/formulas.h>

const npuprof_pipe npuprof_core_pipes[] = {NPUPROF_CORE_PIPES(""), {NULL}};

const npuprof_metric npuprof_pipe_metrics[] = {
    NPUPROF_PIPE("vec", VECTOR, 0x8),
    NPUPROF_PIPE("mac", CUBE, 0xa),
    NPUPROF_PIPE("scalar", BOTH, 0x9),
    NPUPROF_PIPE("mte1", CUBE, 0xb),
    NPUPROF_PIPE("mte2", BOTH, 0xc),
    NPUPROF_PIPE("mte3", BOTH, 0xd),
    NPUPROF_QUOTIENT("icache_miss_rate", BOTH, 0x55, 0x54),
    {NULL},
};

const npuprof_metric npuprof_memory_ub_metrics[] = {
    NPUPROF_BANDWIDTH("ub_read_bw_vector", VECTOR, 0x43, 256),
    NPUPROF_BANDWIDTH("ub_write_bw_vector", VECTOR, 0x44, 256),
    NPUPROF_BANDWIDTH("ub_read_bw_scalar", BOTH, 0x37, 128),
    NPUPROF_BANDWIDTH("ub_write_bw_scalar", BOTH, 0x38, 128),
    {NULL},
};

const npuprof_metric npuprof_conflict_metrics[] = {
    NPUPROF_RATIO("vec_bankgroup_cflt_ratio", VECTOR, 0x64),
    NPUPROF_RATIO("vec_bank_cflt_ratio", VECTOR, 0x65),
    NPUPROF_RATIO("vec_resc_cflt_ratio", VECTOR, 0x66),
    {NULL},
};

const npuprof_metric npuprof_l2_cache_metrics[] = {
    NPUPROF_COUNT("write_cache_hit", 0x500),
    NPUPROF_COUNT("write_cache_miss_allocate", 0x502),
    NPUPROF_COUNT("r0_read_cache_hit", 0x504),
    NPUPROF_COUNT("r0_read_cache_miss_allocate", 0x506),
    NPUPROF_COUNT("r1_read_cache_hit", 0x508),
    NPUPROF_COUNT("r1_read_cache_miss_allocate", 0x50a),
    {NULL},
};
