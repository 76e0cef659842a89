/* The Ascend 310B, for the simulator. */
#include <npuprof/sim/encoders.h>

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend310B4 Ascend310B Ascend310B?", 1, 1, 1224},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {4,   &npuprof_sim_network, .argument = 100},
    {6,   &npuprof_sim_dvpp},
    {7,   &npuprof_sim_ddr},
    {8,   &npuprof_sim_llc, .argument = 1},
    {10,  &npuprof_sim_scheduler_cpu},
    {44,  &npuprof_sim_track},
    {47,  &npuprof_sim_l2},
    {50,  &npuprof_sim_stars_task_log},
    {52,  &npuprof_sim_stars_soc_samples},
    {53,  &npuprof_sim_stars_counters},
    {54,  &npuprof_sim_stars_core_samples},
    {130, &npuprof_sim_memory, .last = 131},
    {135, .last = 141},
    {142, &npuprof_sim_module_memory},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 7,
    .architecture = 2,
    .counter_khz = 47999,
    .parts = parts,
    .channels = channels,
    .events = &npuprof_sim_eight_slot_events,
    .task_id_bits = 16,
    .contexts = true,
};
