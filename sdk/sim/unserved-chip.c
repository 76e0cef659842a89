/* The model of a chip that no shipped plugin serves, to show what happens on one. */
#include <npuprof/sim/encoders.h>

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend610", 10, 8, 1000},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {43,  &npuprof_sim_hwts_counters},
    {44,  &npuprof_sim_track},
    {45,  &npuprof_sim_hwts_task_log},
    {46},
    {47,  &npuprof_sim_l2},
    {132},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 2,
    .counter_khz = 38400,
    .parts = parts,
    .channels = channels,
    .events = &npuprof_sim_eight_slot_events,
    .task_id_bits = 16,
};
