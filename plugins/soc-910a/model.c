/* The Ascend 910A, for the simulator. */
#include <npuprof/sim/encoders.h>

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend910A Ascend910B Ascend910Pro? Ascend910PremiumA", 32, 0, 1000},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {1,   &npuprof_sim_hbm},
    {3,   &npuprof_sim_pcie},
    {4,   &npuprof_sim_network, .argument = 100},
    {6,   &npuprof_sim_dvpp},
    {7,   &npuprof_sim_ddr},
    {8,   &npuprof_sim_llc, .argument = 4},
    {9,   &npuprof_sim_hccs},
    {10,  &npuprof_sim_scheduler_cpu},
    {43,  &npuprof_sim_hwts_counters},
    {44,  &npuprof_sim_track, .argument = 1},
    {45,  &npuprof_sim_hwts_task_log, .argument = 1},
    {46},
    {47,  &npuprof_sim_l2},
    {129, &npuprof_sim_network, .argument = 5000},
    {130, &npuprof_sim_memory, .last = 131},
    {142, &npuprof_sim_module_memory},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 1,
    .counter_khz = 100000,
    .parts = parts,
    .channels = channels,
    .events = &npuprof_sim_eight_slot_events,
    .task_id_bits = 16,
};
