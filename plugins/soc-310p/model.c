/* The Ascend 310P, for the simulator. */
#include <npuprof/sim/encoders.h>

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend310P3 Ascend310P", 8,  7, 1060},
    {"Ascend310P1",            10, 8, 1060},
    {"Ascend310P5",            8,  7, 800},
    {"Ascend310P7",            8,  7, 550},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {3,   &npuprof_sim_pcie},
    {7,   &npuprof_sim_ddr},
    {8,   &npuprof_sim_llc, .argument = 4},
    {9,   &npuprof_sim_hccs},
    {10,  &npuprof_sim_scheduler_cpu},
    {43,  &npuprof_sim_hwts_counters},
    {44,  &npuprof_sim_track},
    {45,  &npuprof_sim_hwts_task_log},
    {46},
    {47,  &npuprof_sim_l2},
    {130, &npuprof_sim_memory, .last = 131},
    {132, &npuprof_sim_frequency, .argument = 1},
    {135, .last = 141},
    {142, &npuprof_sim_module_memory},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 4,
    .architecture = 1,
    .counter_khz = 38400,
    .parts = parts,
    .channels = channels,
    .events = &npuprof_sim_eight_slot_events,
    .task_id_bits = 16,
};
