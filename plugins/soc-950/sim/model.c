/* The Ascend 950, for the simulator. */
#include "encoders.h"

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend950PR_9589 Ascend950??_958* Ascend950",      32, 64, 1650, .bin = 1},
    {"Ascend950PR_950z",                                 4,  8,  1650, .bin = 6},
    {"Ascend950DT_950?",                                 8,  16, 1650, .bin = 34},
    {"Ascend950??_957*",                                 28, 56, 1650, .bin = 7},
    {"Ascend950??_959? Ascend950DT_95A? Ascend910_95??", 36, 72, 1800},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {1,   &npuprof_sim_hbm},
    {3,   &npuprof_sim_pcie},
    {4,   &npuprof_sim_network, .argument = 100},
    {6,   &npuprof_sim_dvpp},
    {8,   &npuprof_sim_llc, .argument = 4},
    {9,   &npuprof_sim_hccs},
    {10,  &npuprof_sim_scheduler_cpu},
    {SOC_950_FIRST_TRACE_CHANNEL, &soc_950_instructions, .last = 28},
    {44,  &soc_950_track},
    {50,  &soc_950_task_log},
    {52,  &soc_950_soc_samples},
    {53,  &soc_950_counters},
    {54,  &soc_950_core_samples, .argument = 36},
    {129, &npuprof_sim_network, .argument = 5000},
    {130, &npuprof_sim_memory, .last = 131},
    {132}, /* The clock is only in the SoC's samples, as on a real 950. */
    {133, &npuprof_sim_qos},
    {134, &npuprof_sim_soc_counters, .argument = 6},
    {135, .last = 141},
    {142, &npuprof_sim_module_memory},
    {146, &soc_950_unified_bus},
    {147, &soc_950_ccu_instructions},
    {148, &soc_950_ccu_channels},
    {149},
    {151},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

static const npuprof_sim_events events = {
    .busy = {[NPUPROF_SIM_PIPE_SCALAR] = {0x1},
             [NPUPROF_SIM_PIPE_VECTOR] = {0x501},
             [NPUPROF_SIM_PIPE_CUBE] = {0x301, 0x32a},
             [NPUPROF_SIM_PIPE_MTE1] = {0x701, 0x702},
             [NPUPROF_SIM_PIPE_MTE2] = {0x202},
             [NPUPROF_SIM_PIPE_MTE3] = {0x203},
             [NPUPROF_SIM_PIPE_FIXPIPE] = {0x714}},
    .rare = {0x35, 0x74, 0x75, 0x57f, 0x580},
};

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 15,
    .counter_khz = 1000000,
    .parts = parts,
    .channels = channels,
    .events = &events,
    .device_wide_task_ids = true,
    .wide_stream_ids = true,
    .knows_soc_string = true,
    .split_cores = true,
    .host_pull = true,
    .has_ccu = true,
    .switch_placeholders = true,
    .query = npuprof_sim_answer_qos,
};
